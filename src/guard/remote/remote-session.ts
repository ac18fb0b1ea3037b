import { ToolError } from "../../base/errors.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { isWrite } from "../../policy/tools.ts"
import type { Step as AnyStep } from "../../run/run.ts"
import type { SpentConfirmations } from "../confirmations.ts"
import { clearing } from "../guard-stream.ts"
import { type Admitted, runAttempt } from "../run-call.ts"
import { type ConfirmationRequest, readSaved, type SessionState } from "../saved-session.ts"
import { GuardedSession } from "../session.ts"
import { SessionLog } from "../session-log.ts"
import type { GuardSettings } from "../settings.ts"
import type { Decision, Guard, Operation, SavedSession } from "../types.ts"
import type { GuardRequest } from "./shapes.ts"

export interface GuardAnswer {
  status: string
  /** Present when the answer lets the client run a tool. */
  call?: string
  attempt?: number
  [field: string]: unknown
}

/** The guard's own session, and by step id the calls that were allowed and have not ended. */
export interface RemoteState {
  saved: SavedSession
  running: Record<string, Running>
}

interface Running {
  idempotencyKey: string
  timeoutMs: number
  dueAt: number
}

/** What one request did to a session, but for its confirmations. */
export interface RemoteChange extends Pick<SessionState, "revision" | "policy"> {
  /** The call that it tried again or ended, then those that it added. A call that runs has its terms beside it. */
  steps: { step: AnyStep; running?: Running }[]
}

type Step = Admitted<unknown, unknown>["step"]

const OVERDUE = "its result was not reported in time"

/**
 * A session whose tools run in the client. A call stays pending until its result or a settlement comes, however late
 * that is. Requests reach it through `applyRequest`.
 */
export class RemoteSession {
  core: GuardedSession
  readonly #log: SessionLog
  readonly #running: Map<string, Running & { step: Step }>
  #decision?: Decision
  #waitMs = 0
  /** Of the latest request: the earlier call that it changed, and how many steps there were before it. */
  #changed?: Step
  #stepsBefore = 0
  #lastRequest: Promise<unknown> = Promise.resolve()

  constructor(guard: Guard, settings: GuardSettings, { saved, running }: RemoteState, spent?: SpentConfirmations) {
    const onDecision = (decision: Decision): void => {
      this.#decision = decision
      settings.onDecision?.(decision)
    }
    // It is the client that waits.
    const sleep = async (milliseconds: number): Promise<void> => {
      this.#waitMs = milliseconds
    }
    const log = new SessionLog({ ...settings, onDecision, clock: { ...settings.clock, sleep } }, readSaved(saved))
    this.#log = log
    this.core = new GuardedSession(guard, log, spent)
    this.#running = new Map(
      Object.entries(running).map(([id, call]) => [id, { ...call, step: log.state.steps[Number(id) - 1] as Step }]),
    )
  }

  /** One request at a time, each as if the session had just been opened. */
  inTurn<Answer>(request: () => Answer | Promise<Answer>): Promise<Answer> {
    const answer = this.#lastRequest.then(async () => {
      this.#decision = undefined
      this.#waitMs = 0
      this.#changed = undefined
      this.#stepsBefore = this.steps
      for (const step of this.#overdueWrites) this.#log.givenUp.add(step)
      const answer = await request()
      await this.#log.limits.idle
      return answer
    })
    this.#lastRequest = answer.catch(() => {})
    return answer
  }

  get mode(): "enforce" | "shadow" {
    return this.#log.settings.enforced ? "enforce" : "shadow"
  }

  get state(): RemoteState {
    const running = [...this.#running].map(([id, { step: _, ...call }]) => [id, call])
    return { saved: this.#log.state, running: Object.fromEntries(running) }
  }

  /** It holds the session's own objects, so it must be written out before the next request. */
  get lastChange(): RemoteChange {
    const { revision, policy, steps } = this.#log.state
    const changed = [...(this.#changed ? [this.#changed] : []), ...steps.slice(this.#stepsBefore)]
    return {
      revision,
      policy,
      steps: changed.map((step) => {
        const { step: runs, ...running } = this.#running.get(step.id) ?? {}
        return runs ? { step, running: running as Running } : { step }
      }),
    }
  }

  /** Takes in what requests did to another copy of this session, and the confirmations that they left. */
  catchUp(changes: readonly RemoteChange[], confirmations: ConfirmationRequest[]): void {
    const { state } = this.#log
    for (const { revision, policy, steps } of changes) {
      Object.assign(state, { revision, policy })
      for (const { step, running } of steps) {
        this.#log.catchUp(step)
        if (running) this.#running.set(step.id, { ...running, step: state.steps[Number(step.id) - 1] as Step })
        else this.#running.delete(step.id)
      }
    }
    state.confirmations = confirmations
    // It voids those that were asked for under another policy.
    this.core = new GuardedSession(this.core.guard, this.#log)
  }

  /** Those that wait, and those that were granted and not used. */
  get confirmationRequests(): readonly ConfirmationRequest[] {
    return this.#log.state.confirmations
  }

  get revision(): number {
    return this.#log.state.revision
  }

  get steps(): number {
    return this.#log.state.steps.length
  }

  get unsettled(): Operation[] {
    return [...this.core.unsettled, ...this.#overdueWrites.map((step) => this.#log.operation(step, OVERDUE))]
  }

  /** Whether a call that an earlier answer allowed may still run. Once it is overdue, someone may be reconciling it. */
  mayRun(call: string, attempt: number | undefined): boolean {
    const running = this.#running.get(call)
    return running !== undefined && attemptOf(running.step) === attempt && !this.#isOverdue(call)
  }

  async call({ tool, args, callId, idempotencyKey: key, timeoutMs }: GuardRequest<"call">): Promise<GuardAnswer> {
    const admitted = await this.core.admit(tool, args, { callId, idempotencyKey: key })
    if ("status" in admitted) return { ...admitted }
    const { step, idempotencyKey } = admitted
    this.#running.set(step.id, { step, idempotencyKey, timeoutMs, dueAt: Date.now() + timeoutMs })
    return { status: "allowed", call: step.id, idempotencyKey, attempt: 1, shadow: this.#shadow() }
  }

  async result({ call, result, error }: GuardRequest<"result">): Promise<GuardAnswer> {
    const running = this.#running.get(call)
    if (!running) {
      throw new Refusal(409, message("call_not_running"))
    }
    const { step, idempotencyKey, timeoutMs } = running
    this.#changed = step
    const execute = (): unknown => {
      if (error) throw new ToolError(error.message, error)
      return result
    }
    const ended = await runAttempt(this.#log, { step, args: step.args, execute, idempotencyKey }, attemptOf(step))
    if (!ended) {
      running.dueAt = Date.now() + this.#waitMs + timeoutMs
      this.#log.givenUp.delete(step)
      return { status: "retry", call, idempotencyKey, attempt: attemptOf(step), afterMs: this.#waitMs }
    }
    this.#running.delete(call)
    // The client has these already.
    const { result: _, error: __, ...answer }: GuardAnswer = { ...ended }
    return answer
  }

  async settle({ operation, committed, result }: GuardRequest<"settle">): Promise<void> {
    const overdue = this.#overdueWrites.find(({ id }) => id === operation)
    if (overdue) {
      this.#changed = overdue
      this.#running.delete(operation)
      this.#log.abandon(overdue, OVERDUE)
    }
    await this.core.settle(operation, committed ? { committed, result } : { committed })
  }

  reply({ text, partial }: GuardRequest<"reply">): GuardAnswer {
    const length = partial ? clearing(this.#log)(text) : undefined
    if (length !== undefined) return { status: "ok", cleared: text.slice(0, length) }
    return { ...this.core.reply(text), shadow: this.#shadow() }
  }

  get #overdueWrites(): Step[] {
    const steps = [...this.#running.values()].map(({ step }) => step)
    return steps.filter(({ id, tool }) => this.#isOverdue(id) && isWrite(this.#log.settings.policy, tool))
  }

  #isOverdue(call: string): boolean {
    return (this.#running.get(call)?.dueAt ?? Number.POSITIVE_INFINITY) <= Date.now()
  }

  #shadow(): object | undefined {
    if (!this.#decision || this.#decision.enforced) return undefined
    const { action, reason, findings, undecided } = this.#decision
    return { action, reason, rules: action === "allow" ? [] : [...findings, ...undecided].map(({ rule }) => rule) }
  }
}

function attemptOf({ guard }: Step): number {
  return (guard.retried?.length ?? 0) + 1
}
