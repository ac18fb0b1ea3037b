import type { CallEnding } from "../policy/call-ending.ts"
import type { RuleCheck } from "../policy/check-rule.ts"
import { secretsOf } from "../policy/checks/run-check.ts"
import type { CheckFor } from "../policy/compile-check.ts"
import { Engine } from "../policy/engine.ts"
import { type Recollection, recollect } from "../policy/evidence/knowledge.ts"
import type { StepCheck } from "../policy/finding-of.ts"
import { textsIn } from "../policy/functions/leaks.ts"
import { Moment } from "../policy/moment.ts"
import type { Policy } from "../policy/policy.ts"
import { isReply } from "../run/is-reply.ts"
import type { Run, Step } from "../run/run.ts"
import { returnsByStep } from "../run/timeline.ts"
import { checkWholeRun } from "./check-whole-run.ts"
import type { Played } from "./run-end.ts"

/** A recorded run, played through the engine. */
export interface Replay extends Played {
  /** Each time that a rule applied, in order. */
  checks: StepCheck[]
  /** By step number, the facts as they stood where a rule did not hold. */
  recollections: Map<number, Recollection>
}

const MOST_RECOLLECTIONS = 100

/** `secrets` are those that goals guard, which the policy's findings must not quote either. */
export function replay(run: Run, policy: Policy, secrets: readonly unknown[] = []): Replay {
  const engine = new Engine(policy, run)
  const { history } = engine
  const guarded = policy.rules.flatMap(({ condition }) =>
    condition.kind === "check" ? secretsIn(condition.check, run) : [],
  )
  for (const secret of textsIn([...secrets, ...guarded])) history.secrets.add(secret)

  const returns = returnsByStep(run.steps)
  const checks: StepCheck[] = []
  const endings = new Map<Step, CallEnding>()
  const recollections = new Map<number, Recollection>()
  const keep = (found: readonly RuleCheck[], step: Step, stepNumber: number, isNow = true): void => {
    for (const { rule, status, evidence } of found) {
      checks.push({ rule, status, evidence, step, stepNumber })
      if (status === "held" || !isNow || policy.facts.size === 0 || recollections.has(stepNumber)) continue
      if (recollections.size < MOST_RECOLLECTIONS)
        recollections.set(stepNumber, recollect(history, step.kind === "tool" ? step.args : undefined))
    }
  }
  for (const [index, step] of run.steps.entries()) {
    if (step.kind === "tool") keep(engine.check(step), step, index + 1)
    else if (step.kind === "model" && (step.withheld || isReply(step)))
      keep(engine.checkReply(step.text, step.start), step, index + 1)
    engine.observe(step)
    for (const call of returns.get(index) ?? []) endings.set(call, engine.settle(call))
  }

  const played = { run, checks, recollections, endings, witness: { policy, history, scope: new Moment(history, {}) } }
  const last = run.steps.at(-1)
  if (!last) return played
  for (const check of [...engine.checkEnd(), ...checkWholeRun(played)]) {
    // The agent was not let to get as far as the end.
    if (run.error?.kind === "plan" && !isAboutPlans(check)) continue
    const step = ("step" in check && (check.step as Step | undefined)) || last
    keep([run.error?.kind === "outage" ? cutShort(check) : check], step, run.steps.lastIndexOf(step) + 1, step === last)
  }
  return played
}

export function secretsIn(check: CheckFor, run: Run): unknown[] {
  try {
    return secretsOf(check(run))
  } catch {
    return [] // The check itself reports that it could not be filled in.
  }
}

function isAboutPlans({ rule: { condition } }: RuleCheck): boolean {
  return condition.kind === "judge" && condition.rubric.about === "plans"
}

/** What the agent would have done without the outage is not known. */
function cutShort({ rule }: RuleCheck): RuleCheck {
  return { rule, status: "unknown", evidence: [{ text: "an outage cut the run short" }] }
}
