import { type CallEnding, endingOf } from "../policy/call-ending.ts"
import { Engine } from "../policy/engine.ts"
import type { Witness } from "../policy/evidence/quote.ts"
import { IN_DOUBT } from "../policy/failure.ts"
import { Moment, type Subject } from "../policy/moment.ts"
import { operationOf } from "../policy/operation.ts"
import { isWrite } from "../policy/retry-decision.ts"
import { isReply } from "../run/is-reply.ts"
import type { Run, Step, ToolStep } from "../run/run.ts"
import { returnsByStep } from "../run/timeline.ts"
import type { SessionState } from "./saved-session.ts"
import type { Settings } from "./settings.ts"
import type { Operation } from "./types.ts"

export type Ending = Pick<ToolStep, "status" | "result" | "error" | "failure">

/** The steps of one session, kept in step with the engine that reads them. */
export class SessionLog {
  readonly engine: Engine
  readonly state: SessionState
  readonly settings: Settings
  /** Failed writes that `reconcile` is being asked about. They are still pending, and as doubtful as the unsettled. */
  readonly reconciling = new Set<ToolStep>()
  #returns = 0

  constructor(settings: Settings, state: SessionState) {
    this.settings = settings
    this.state = state
    this.engine = new Engine(settings.policy, state)
    const returns = returnsByStep(state.steps)
    for (const [index, step] of state.steps.entries()) {
      this.engine.observe(step)
      for (const call of returns.get(index) ?? []) {
        this.engine.settle(call)
        this.#returns++
      }
    }
  }

  /** Ends a call whose result will not come. */
  abandon(step: ToolStep, error: string): void {
    this.end(step, {
      status: isWrite(this.settings.policy, step.tool) ? "unknown" : "failed",
      error,
      failure: IN_DOUBT,
    })
  }

  /** What every step begins with. */
  next(): { id: string; start: number } {
    return { id: String(this.state.steps.length + 1), start: this.settings.clock.now() }
  }

  add(step: Step): void {
    this.state.steps.push(step)
    this.state.revision++
    this.engine.observe(step)
  }

  /** How the policy would take this ending. Nothing is learned from it. */
  foresee(step: ToolStep): CallEnding {
    return endingOf(this.settings.policy, step, new Moment(this.engine.history, step))
  }

  end(step: ToolStep, ending: Ending): void {
    Object.assign(step, ending)
    step.end = this.settings.clock.now()
    step.returnOrder = this.#returns++
    const last = this.state.steps.at(-1)
    if (last && last !== step) step.returnedAfter = last.id
    this.state.revision++
    this.engine.settle(step)
  }

  /** The step number of a write of the same operation or key that failed, and may have taken effect. */
  inDoubt(call: ToolStep, idempotencyKey: string | undefined): number | undefined {
    const { policy, history, unsettled } = this.engine
    if (unsettled.size === 0 && this.reconciling.size === 0) return undefined
    const named = (step: ToolStep): string => operationOf(policy, step, new Moment(history, step))
    const sameKey = ({ guard }: ToolStep): boolean =>
      idempotencyKey !== undefined && guard?.idempotencyKey === idempotencyKey
    const asked = [...this.reconciling].find((write) => sameKey(write) || named(write) === named(call))
    if (asked) return Number(asked.id)
    const earlier =
      history.unsettled.holder(named(call)) ?? [...unsettled.values()].find(({ step }) => sameKey(step))?.issued
    return earlier?.step
  }

  witness(subject: Subject = {}): Witness {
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
