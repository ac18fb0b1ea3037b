import { type CallEnding, endingOf } from "../policy/call-ending.ts"
import { Engine } from "../policy/engine.ts"
import { IN_DOUBT } from "../policy/failure.ts"
import type { Issued } from "../policy/history.ts"
import { Moment, type Subject } from "../policy/moment.ts"
import type { RunState } from "../policy/policy.ts"
import { isWrite, mayRepeat, operationOf } from "../policy/tools.ts"
import type { Run, Step, ToolStep } from "../run/run.ts"
import { isReply, returnsByStep } from "../run/steps.ts"
import type { SessionState } from "./saved-session.ts"
import { SessionLimits } from "./session-limits.ts"
import type { GuardSettings } from "./settings.ts"
import { traceEnding, traceStep } from "./spans.ts"
import type { Operation } from "./types.ts"

export type RecordedEnding = Pick<ToolStep, "status" | "result" | "error" | "failure">

/** The steps of one session, kept in step with the engine that reads them. */
export class SessionLog {
  readonly engine: Engine
  readonly state: SessionState
  readonly settings: GuardSettings
  readonly limits: SessionLimits
  /** Calls that are still pending, but whose result is no longer expected: aborted, overdue, or being reconciled. */
  readonly givenUp = new WeakSet<ToolStep>()
  #returns = 0
  /** The number of the latest step in which the user spoke. */
  #lastUser = 0

  constructor(settings: GuardSettings, state: SessionState) {
    this.settings = settings
    this.state = state
    this.engine = new Engine(settings.policy, { context: state.context, system: state.system })
    this.limits = this.engine.history.usage.keeper = new SessionLimits(settings, state.id)
    const returns = returnsByStep(state.steps)
    for (const [index, step] of state.steps.entries()) {
      this.#observe(step)
      for (const call of returns.get(index) ?? []) this.#restoreEnding(call)
    }
    this.limits.isRestoring = false
  }

  /** Takes in a step as another process recorded it: the next one, or a later state of a pending call. */
  catchUp(recorded: Step): void {
    const { steps } = this.state
    const known = steps[Number(recorded.id) - 1]
    const step = known ? Object.assign(known, recorded) : recorded
    this.limits.isRestoring = true
    if (!known) {
      steps.push(step)
      this.#observe(step)
    }
    if (step.kind === "tool") {
      this.givenUp.delete(step)
      if (step.status !== "pending") this.#restoreEnding(step)
    }
    this.limits.isRestoring = false
  }

  #observe(step: Step): void {
    if (step.kind === "user") this.#lastUser = Number(step.id)
    this.engine.observe(step)
  }

  #restoreEnding(call: ToolStep): void {
    this.engine.complete(call)
    this.#returns++
  }

  /** Ends a call whose result will not come. */
  abandon(step: ToolStep, error: string): void {
    const status = isWrite(this.settings.policy, step.tool) ? "unknown" : "failed"
    this.end(step, { status, error, failure: IN_DOUBT })
    traceEnding(this, step)
  }

  /** What every step begins with. */
  next(): { id: string; start: number } {
    return { id: String(this.state.steps.length + 1), start: this.settings.clock.now() }
  }

  add(step: Step): void {
    this.state.steps.push(step)
    this.state.revision++
    this.#observe(step)
    traceStep(this, step)
  }

  /** How the policy would take this ending. Nothing is learned from it. */
  foresee(step: ToolStep): CallEnding {
    return endingOf(this.settings.policy, step, new Moment(this.engine.history, step))
  }

  end(step: ToolStep, ending: RecordedEnding): void {
    Object.assign(step, ending)
    step.end = this.settings.clock.now()
    step.returnOrder = this.#returns++
    const last = this.state.steps.at(-1)
    if (last && last !== step) step.returnedAfter = last.id
    this.state.revision++
    this.engine.complete(step)
  }

  /** Another write that this call could do a second time, as it is still running or its effect is not known. */
  repeatedBy(call: ToolStep, idempotencyKey: string | undefined): Issued | undefined {
    const { policy, history } = this.engine
    const { pending, unsettled, context } = history
    if (!isWrite(policy, call.tool)) return undefined
    const isRepeated = ({ call: write }: Issued): boolean => {
      if (write === call || !isWrite(policy, write.tool)) return false
      if (idempotencyKey !== undefined && write.guard?.idempotencyKey === idempotencyKey) return true
      if (write.tool !== call.tool) return false
      // Two messages to one person may well be sent together, so their words count while the first is awaited.
      return this.#isAwaited(write)
        ? operationOf(policy, write, context) === operationOf(policy, call, context)
        : mayRepeat(policy, write, call, context)
    }
    return [...unsettled.values(), ...pending.values()].find(isRepeated)
  }

  /** A call that still runs once it was given up, or the conversation has gone on, is as doubtful as one that timed out. */
  #isAwaited(call: ToolStep): boolean {
    if (call.status !== "pending" || this.givenUp.has(call)) return false
    return this.#lastUser < Number(call.id)
  }

  runState(subject: Subject = {}): RunState {
    const { policy, history } = this.engine
    return { policy, history, scope: new Moment(history, subject) }
  }

  operation(step: ToolStep, reason = step.error ?? "its result does not show what it did"): Operation {
    const { id, tool, args, guard } = step
    const idempotencyKey = guard?.idempotencyKey ?? ""
    return { id, session: this.state.id, tool, args: structuredClone(args), idempotencyKey, reason }
  }

  toRun(): Run {
    const { id, context, system, steps } = this.state
    const input = steps.find((step) => step.kind === "user")?.text
    const output = steps.findLast(isReply)?.text
    return JSON.parse(JSON.stringify({ id, conversationId: id, input, output, system, context, steps }))
  }
}
