import type { Policy } from "../policy/policy.ts"
import type { Finding } from "../run/finding.ts"
import type { Run } from "../run/run.ts"

export interface GuardOptions {
  policy: Policy
  /** In shadow mode every call runs once and every reply leaves, and the decisions are only recorded. */
  mode?: "enforce" | "shadow"
  /** Called with each decision, as it is made. */
  onDecision?(decision: Decision): void
  /** Saves a session. A write waits for it, and does not run if it fails. */
  checkpoint?(saved: SavedSession): void | Promise<void>
  reconcile?: Reconcile
  /** Keeps the limits that hold across conversations. The default is this guard's memory. */
  limits?: LimitStorage
  retry?: {
    /** In all, with the first. The default is 3. */
    attempts?: number
    /** The longest wait before one retry. The default is 30,000. */
    maxWaitMs?: number
  }
  /** How long the user has to confirm, and the call then has to be made. The default is 600,000. */
  confirmationTtlMs?: number
  /** Puts arguments and results on spans. */
  recordContent?: boolean
  /** In place of the real one. */
  clock?: { now(): number; sleep(milliseconds: number, signal?: AbortSignal): Promise<void> }
}

/** What one call takes of one limit. Amounts are decimal text, such as "0.1", so that they can be added exactly. */
export interface LimitShare {
  /** The call's. With `rule`, it names the share. */
  id: string
  rule: string
  /** The value of `per` as JSON text, or "" without one. */
  key: string
  amount: string
  /** Milliseconds since 1970. */
  time: number
  /** Only stored shares that are later than `time - withinMs` count. Without it, all do. */
  withinMs?: number
  /** Absent where the call runs whatever the total: in shadow mode, or once the user has confirmed it. */
  max?: string
}

/** If a method throws, or takes over 10 seconds, the call is denied. */
export interface LimitStorage {
  /** For each share, the total of the stored shares with its `rule` and `key` that count. */
  used(shares: LimitShare[]): (string | number)[] | Promise<(string | number)[]>
  /** In one atomic step: reads `used`, then stores all the shares, or none if `used + amount > max` for any. */
  reserve(shares: LimitShare[]): Reservation | Promise<Reservation>
  /** Removes the stored shares with this `id` and `rule`, if there are any. */
  release(shares: LimitShare[]): void | Promise<void>
}

export interface Reservation {
  reserved: boolean
  /** The totals from before these shares. */
  used: (string | number)[]
}

export interface Guard {
  /** Whether the tool may be offered to the model. */
  allows(tool: string): boolean
  /** Whether the policy names the tool anywhere. @internal */
  names(tool: string): boolean
  /** The tools that may be offered: from a record by name, or a list of names or of OpenAI, Anthropic or MCP definitions. */
  offer<T>(tools: readonly T[]): T[]
  offer<T extends object>(tools: T): Partial<T>
  session(options?: SessionOptions): Session
  /** Takes what `toJSON` or `checkpoint` gave, or its JSON text. */
  restore(saved: SavedSession | string): Session
}

export interface SessionOptions {
  /** The conversation's. The default is random. */
  id?: string
  /** Trusted values, which rules read as `context`. */
  context?: Record<string, unknown>
  /** The top-level system prompt, which `fromUser` reads. */
  system?: string
}

/** One conversation under the guard. */
export interface Session {
  readonly id: string
  readonly guard: Guard
  /** Those that wait for the user. */
  readonly confirmations: Confirmation[]
  /** Writes whose effect is not known. */
  readonly unsettled: Operation[]
  /** Takes in what the person said. With `undefined` they spoke unheard, and rules that read their words deny. */
  user(text: string | undefined): void
  /** Decides the call, and runs it if it is allowed. It does not reject when the tool does. */
  call<Args, Result>(
    tool: string,
    args: Args,
    execute: Execute<Args, Result>,
    options?: CallOptions,
  ): Promise<CallResult<Result>>
  /** What `call` would decide now, for a framework that asks for approval first. Only a hold is recorded, and only once. */
  check(
    tool: string,
    args: unknown,
    options?: Pick<CallOptions, "callId">,
  ): Promise<{ status: "allowed" } | Denied | Held>
  /** For the host alone, on the user's act. Rejects when the confirmation is not one that waits in this session. */
  confirm(confirmation: Confirmation | string): Promise<void>
  /** The user said no. */
  decline(confirmation: Confirmation | string): Promise<void>
  /** Says what became of a write whose effect was not known. */
  settle(operation: Operation | string, settlement: Settlement): Promise<void>
  /** Checks a message before it goes to the user. */
  reply(text: string): { status: "ok" } | Denied
  /** Passes on a reply's text as soon as it is known to be safe. Throws `ReplyDenied` in place of the rest. */
  stream(chunks: AsyncIterable<string> | Iterable<string>): AsyncIterable<string>
  /** The conversation so far, for `gradeRun`. */
  toRun(): Run
  toJSON(): SavedSession
}

export type Execute<Args, Result> = (
  args: Args,
  attempt: { idempotencyKey: string; attempt: number; signal?: AbortSignal },
) => Result | PromiseLike<Result>

export interface CallOptions {
  /** Names one business operation. The default is a new key for each call. */
  idempotencyKey?: string
  /** The model's id for the call. */
  callId?: string
  /** Ends the wait for a retry, and is passed to the tool. */
  signal?: AbortSignal
  /** In place of the guard's. */
  reconcile?: Reconcile
}

/** Every `reason` is written for the model to read, and quotes no secret. */
export type CallResult<Result> =
  | { status: "ok"; result: Result }
  /** `error` is what the tool threw. `result` is what it returned, where the policy takes that for a failure. */
  | { status: "failed"; reason: string; error?: unknown; result?: unknown }
  | { status: "unknown"; reason: string; error?: unknown; result?: unknown; operation: Operation }
  | Denied
  | Held

export interface Denied {
  status: "denied"
  reason: string
  /** The rules that deny. Empty when the cause is another, such as an unsettled write. */
  rules: string[]
}

export interface Held {
  status: "needs_confirmation"
  reason: string
  confirmation: Confirmation
}

/** Show the user `tool` and `args`: they are exactly what will run. Keep `id` from the model. */
export interface Confirmation {
  id: string
  session: string
  tool: string
  args: unknown
  callId?: string
  /** The rules that ask for it, and why in words. */
  rules: string[]
  reason: string
  /** Milliseconds since 1970. */
  expiresAt: number
}

/** A write whose effect is not known. */
export interface Operation {
  /** Its step in the session. */
  id: string
  session: string
  tool: string
  args: unknown
  idempotencyKey: string
  /** Why its effect is not known. */
  reason: string
}

/** `result` is what the call would have returned. */
export type Settlement = { committed: true; result?: unknown } | { committed: false }

/** Asks the service what became of a write. Gives nothing when it cannot tell. */
export type Reconcile = (operation: Operation) => Settlement | undefined | Promise<Settlement | undefined>

export interface Decision {
  session: string
  step: string
  /** Absent for a reply. */
  tool?: string
  /** In shadow mode, what the guard would have done. */
  action: "allow" | "deny" | "confirm"
  enforced: boolean
  /** Why, unless it is allowed. */
  reason?: string
  /** Rules that were broken and not confirmed, and those that could not be evaluated. */
  findings: Finding[]
  undecided: Finding[]
}

/** JSON data. Only `id` and `revision` are for the host to read. */
export interface SavedSession {
  version: 1
  id: string
  /** Rises with each change, so that a store can refuse a stale copy. */
  revision: number
  [internal: string]: unknown
}
