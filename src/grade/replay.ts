import type { CallEnding } from "../policy/call-ending.ts"
import type { RuleCheck } from "../policy/check-rule.ts"
import { Engine } from "../policy/engine.ts"
import type { Witness } from "../policy/evidence/quote.ts"
import { Moment } from "../policy/moment.ts"
import type { Policy } from "../policy/policy.ts"
import { isReply } from "../run/is-reply.ts"
import type { Run, Step } from "../run/run.ts"
import { returnsByStep } from "../run/timeline.ts"

export interface StepCheck extends RuleCheck {
  step: Step
  stepNumber: number
}

/** A recorded run, played through the engine. */
export interface Replay {
  run: Run
  /** Each time that a rule applied, in order. */
  checks: StepCheck[]
  /** A call that never returned has no entry. */
  endings: Map<Step, CallEnding>
  /** The end of the run, by which every secret is known. */
  witness: Witness
}

export function replay(run: Run, policy: Policy): Replay {
  const engine = new Engine(policy, run)
  const returns = returnsByStep(run.steps)
  const checks: StepCheck[] = []
  const endings = new Map<Step, CallEnding>()
  const keep = (found: readonly RuleCheck[], step: Step, stepNumber: number): void => {
    for (const { rule, status, evidence } of found) checks.push({ rule, status, evidence, step, stepNumber })
  }
  for (const [index, step] of run.steps.entries()) {
    if (step.kind === "tool") keep(engine.check(step), step, index + 1)
    else if (isReply(step)) keep(engine.checkReply(step.text, step.start), step, index + 1)
    engine.observe(step)
    for (const call of returns.get(index) ?? []) endings.set(call, engine.settle(call))
  }
  const last = run.steps.at(-1)
  if (last) keep(engine.checkEnd(), last, run.steps.length)
  const { history } = engine
  return { run, checks, endings, witness: { policy, history, scope: new Moment(history, {}) } }
}
