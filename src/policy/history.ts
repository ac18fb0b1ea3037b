import { composed } from "../base/composed.ts"
import { DAY } from "../base/duration.ts"
import type { Message } from "../base/message.ts"
import { message, messageIn } from "../messages/message.ts"
import type { Failure, Gap, ModelStep, Step, ToolStatus, ToolStep } from "../run/run.ts"
import { Consent } from "./consent/consent.ts"
import { type Doubt, type MissingSteps, NoEvidence } from "./doubt.ts"
import { type Clock, type Fact, FactState, type Origin, viewOfFacts } from "./facts/fact-state.ts"
import type { Returned, RunSoFar } from "./functions/function.ts"
import { FUNCTIONS, type FunctionName } from "./functions/index.ts"
import type { Hidden } from "./hidden.ts"
import { Usage, type UsedElsewhere } from "./limits/usage.ts"
import type { CallView } from "./scope.ts"
import { mayRepeat, operationOf, type ToolSettings } from "./tools.ts"

/** A call that was issued, and what is known by now of how it ended. */
export interface Issued extends Origin {
  call: ToolStep
  status: ToolStatus
  /** How it went wrong, where the record says. */
  failure?: Failure
  /** Why the record cannot tell whether a repeat of it is a fault. */
  doubt?: Message
  view?: CallView
}

/** Which calls hold which key, so that "has this been done?" takes the same time however long the run is. */
class Claims {
  readonly #holders = new Map<string, Set<Issued>>()
  readonly #keys = new Map<Issued, string[]>()

  take(key: string, call: Issued): void {
    this.#holders.set(key, (this.#holders.get(key) ?? new Set<Issued>()).add(call))
    this.#keys.set(call, [...(this.#keys.get(call) ?? []), key])
  }

  release(call: Issued): void {
    for (const key of this.#keys.get(call) ?? []) this.#holders.get(key)?.delete(call)
    this.#keys.delete(call)
  }

  /** The first holder whose ending is clear, or else the first. */
  holder(key: string): Issued | undefined {
    let first: Issued | undefined
    for (const call of this.#holders.get(key) ?? []) {
      if (!call.doubt) return call
      first ??= call
    }
    return first
  }
}

export interface RunSetting {
  /** Trusted values from the host or the case. */
  context?: Record<string, unknown>
  /** The top-level system prompt. */
  system?: string
  /** The times of the steps tell nothing. */
  noClock?: boolean
  /** The time of the whole conversation, where no step has one. */
  time?: number
  hidden?: Hidden
  elsewhere?: UsedElsewhere
}

const MOST_SKEW_MS = 60_000

export function partOf({ unrecorded, text }: Pick<ModelStep, "unrecorded" | "text">): Doubt | undefined {
  return unrecorded && text !== undefined ? { reason: message("reply_in_part"), isPart: true } : undefined
}

/** All that has happened in one run so far, as far as a policy can read it. */
export class History implements RunSoFar {
  readonly facts: Record<string, unknown>
  readonly seen: Record<string, unknown>
  readonly factStates = new Map<string, FactState>()
  readonly calls: CallView[] = []
  /** The place in the run of each of `calls`. */
  readonly callSteps: number[] = []
  /** Calls that have not returned, by step id. */
  readonly pending = new Map<string, Issued>()
  readonly returned: Returned[] = []
  /** The keys of `once` rules, and of the yeses that calls have used. */
  readonly done = new Claims()
  /** The shares of `limit` rules. */
  readonly usage: Usage
  readonly consent: Consent = new Consent(this)
  /** The writes whose effect is not known, by step id, and their operations. */
  readonly unsettled = new Map<string, Issued>()
  readonly unsettledOperations = new Claims()
  readonly context: Record<string, unknown>
  readonly clock: Clock = { turn: 0 }
  /** Every secret that `leaks` has been given. */
  readonly secrets = new Set<string>()
  /** The last message to the user: "" before the first, and absent when it was not recorded. */
  lastReply: string | undefined = ""
  lastReplyDoubt?: Doubt
  /** The names of the tools that were called. */
  readonly called = new Set<string>()
  /** Why steps of each kind may have happened by now that are not on record. */
  readonly missing: MissingSteps = {}
  /** Why the steps so far may not have come before the one in hand, in its conversation. */
  mixed?: Message
  /** The step id of the latest call. */
  lastCall = ""
  readonly steps: Step[] = []
  readonly system?: string
  userUnrecorded?: Message
  readonly policy: ToolSettings
  /** Absent unless the server redacted some of the run. */
  readonly hidden?: Hidden
  readonly #noClock: boolean
  readonly #time?: number
  readonly #user: string[] = []
  /** A `WeakMap` keyed by the history would keep every run alive until a full collection. */
  readonly #readers = new Map<object, unknown>()
  readonly #functions: Partial<Record<FunctionName, unknown>> = {}

  constructor(
    policy: ToolSettings & { facts: ReadonlyMap<string, Fact> },
    { context = {}, system, noClock = false, time, hidden, elsewhere }: RunSetting,
  ) {
    this.policy = policy
    this.hidden = hidden
    this.usage = new Usage(elsewhere)
    this.#noClock = noClock
    this.#time = time
    this.context = composed(context)
    this.system = system
    for (const [name, fact] of policy.facts) this.factStates.set(name, new FactState(fact, this.clock))
    this.facts = viewOfFacts("facts", this.factStates)
    this.seen = viewOfFacts("seen", this.factStates)
  }

  get user(): readonly string[] {
    if (this.userUnrecorded) throw new NoEvidence(this.userUnrecorded)
    return this.#user
  }

  /** The last reply, as a rule about the whole run reads it. */
  get ending(): { reply?: string; replyDoubt?: Doubt } {
    const { replies } = this.missing
    return { reply: this.lastReply, replyDoubt: replies ? { reason: replies } : this.lastReplyDoubt }
  }

  /** From here on, the record lacks what the gap says. */
  noteGap({ code, values, message: stored, steps, only, mixed, userText }: Gap): void {
    const gap = messageIn({ code, values }, stored)
    if (userText) this.userUnrecorded ??= message("record_gap", { gap })
    if (!steps) return
    const why = mixed
      ? message("steps_may_be_mixed", { gap })
      : message("steps_may_be_missing", { ...(only && { only }), gap })
    if (mixed) this.mixed ??= why
    for (const kind of only ? [only] : (["calls", "replies"] as const)) this.missing[kind] ??= why
    if (!only) this.userUnrecorded ??= why
  }

  /** An earlier write of the call's operation whose effect is not known. */
  unsettledOf(call: Pick<ToolStep, "tool" | "args">): Issued | undefined {
    return this.unsettled.size === 0
      ? undefined
      : this.unsettledOperations.holder(operationOf(this.policy, call, this.context))
  }

  /** An earlier write that failed with an unknown effect, and that the call may repeat in other words. */
  unsettledLike(call: Pick<ToolStep, "tool" | "args">): Issued | undefined {
    for (const write of this.unsettled.values()) {
      if (write.failure && mayRepeat(this.policy, write.call, call, this.context)) return write
    }
    return undefined
  }

  noteUser({ text, unrecorded, start }: Step & { kind: "user" }): void {
    this.clock.turn++
    this.advance(start)
    if (unrecorded) this.userUnrecorded ??= message("user_message_unrecorded")
    if (text !== undefined) this.#user.push(composed(text))
    this.#expire()
  }

  /** The clock never runs backwards. A time that is well before an earlier one counts as none. */
  advance(time: number | undefined): void {
    if (time === undefined || this.#noClock || time < (this.clock.time ?? time) - MOST_SKEW_MS) return
    this.clock.timedTurn = this.clock.turn
    if (time <= (this.clock.time ?? -Infinity)) return
    this.clock.time = time
    this.#expire()
  }

  /**
   * When the call in hand was made, for a limit: at its own time, or else at the latest in its turn. One time for a whole
   * run says nothing of the waits in it, but still places it among other runs, unless it is a bare date.
   */
  timeOf(start: number | undefined): number | undefined {
    const { time, timedTurn, turn } = this.clock
    if (!this.#noClock && this.#time === undefined) return start ?? (timedTurn === turn ? time : undefined)
    const only = this.#time ?? start ?? this.steps.find((step) => step.start !== undefined)?.start
    return only !== undefined && only % DAY !== 0 ? only : undefined
  }

  /** A function of the policy language, as it is in this run. */
  functionNamed(name: FunctionName): unknown {
    this.#functions[name] ??= FUNCTIONS.get(name)?.forRun?.(this) ?? FUNCTIONS.get(name)?.call
    return this.#functions[name]
  }

  reader<Reader>(key: object, make: () => Reader): Reader {
    if (!this.#readers.has(key)) this.#readers.set(key, make())
    return this.#readers.get(key) as Reader
  }

  #expire(): void {
    for (const state of this.factStates.values()) state.expire()
  }
}
