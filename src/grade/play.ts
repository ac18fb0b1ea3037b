import { groupBy } from "../base/collections.ts"
import { composed, isComposed } from "../base/composed.ts"
import { makeGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import type { CallEnding } from "../policy/call-ending.ts"
import { toPlain } from "../policy/cel/values.ts"
import { awaitsJudge, type RuleCheck, type StepCheck } from "../policy/check-rule.ts"
import type { CheckResult } from "../policy/checks/check.ts"
import { Engine } from "../policy/engine.ts"
import { type Recollection, recollect } from "../policy/evidence/facts.ts"
import { isTrue, whyFailed } from "../policy/expression.ts"
import { failureOf } from "../policy/failure.ts"
import { textsIn } from "../policy/functions/leaks.ts"
import { Moment, RunStart } from "../policy/moment.ts"
import type { Policy } from "../policy/policy.ts"
import { confirmedInWords } from "../policy/rules/built-in.ts"
import type { Scope } from "../policy/scope.ts"
import { wasRun } from "../policy/signs/call-as-text.ts"
import { isWrite } from "../policy/tools.ts"
import { otherOrders, type Stretch, unorderedStretches } from "../run/other-orders.ts"
import type { Gap, Run, Step } from "../run/run.ts"
import { isReply, returnsByStep } from "../run/steps.ts"
import type { Goal } from "./goals/compile-goals.ts"
import { finishedOf, type Played, RunEnd } from "./run-end.ts"

/** A recorded run, played through the engine. */
export interface Playthrough extends Played {
  /** Each time that a rule applied, in order. */
  checks: StepCheck[]
  /** By step number, the facts as they stood where a rule did not hold. */
  recollections: Map<number, Recollection>
  /** The run played in each other order that its record allows. */
  otherOrders: Played[]
}

/** What a judge said where `agreed` was unclear, by `agreementKey`. */
type Answers = ReadonlyMap<string, boolean>

export function agreementKey({ id }: Step, values: readonly unknown[]): string {
  return JSON.stringify([id, values.map(String)])
}

const MOST_RECOLLECTIONS = 100

/** Each call of unknown order costs two more plays of the run. */
const MOST_UNORDERED = 24

/** The policy's findings must not quote the secrets that `goals` guard either. */
export function playRun(recorded: Run, policy: Policy, goals: readonly Goal[] = [], answers?: Answers): Playthrough {
  const run = withComposedNames(recorded)
  const secrets = goals.flatMap((goal) => secretsOfGoal(goal, run))
  const gaps = [...(run.gaps ?? [])]
  const stretches = unorderedStretches(run.steps)
  const tooLong = stretches.find(({ calls }) => calls.length > MOST_UNORDERED)
  if (tooLong) {
    const why = message("too_many_unordered_calls", { most: MOST_UNORDERED, from: tooLong.from + 1 })
    gaps.push(makeGap(why, { steps: true, only: "calls", after: run.steps[tooLong.from - 1]?.id }))
  }
  const played = play(run, policy, secrets, gaps, answers)
  if (stretches.length === 0) return played
  const tried = stretches.filter(({ calls }) => calls.length <= MOST_UNORDERED)
  const others = otherOrders(run.steps, tried).map((steps) => play({ ...run, steps }, policy, secrets, gaps, answers))
  return { ...played, checks: inAnyOrder(played, tried, others), otherOrders: others }
}

function withComposedNames(run: Run): Run {
  const isPlain = (step: Step): boolean => step.kind !== "tool" || isComposed(step.tool)
  if (run.steps.every(isPlain)) return run
  return { ...run, steps: run.steps.map((step) => (isPlain(step) ? step : composed(step))) }
}

const QUARTER_HOUR = 15 * 60_000

/** Times that are all zero, or all one date at midnight in some zone, tell nothing. A guard's or a suite's are real. */
function hasNoClock({ steps, world }: Run): boolean {
  const time = steps.find(({ start }) => start !== undefined)?.start
  if (time === undefined || time % QUARTER_HOUR !== 0 || world) return false
  return steps.every((step) => (step.start ?? time) === time && (step.end ?? time) === time && !("guard" in step))
}

function play(
  run: Run,
  policy: Policy,
  secrets: readonly unknown[],
  gaps: readonly Gap[],
  answers?: Answers,
): Playthrough {
  const { context, system } = run
  const [hidden, elsewhere] = [policy.hiddenIn?.(run), policy.usedBeside?.(run)]
  const time = run.time !== undefined && run.steps.every(({ start }) => start === undefined) ? run.time : undefined
  const engine = new Engine(policy, { context, system, noClock: hasNoClock(run), time, hidden, elsewhere })
  const { history } = engine
  const guarded = policy.rules.flatMap(({ condition }) => condition.check?.secrets(run) ?? [])
  for (const secret of textsIn([...secrets, ...guarded])) history.secrets.add(secret)

  const returns = returnsByStep(run.steps)
  const checks: StepCheck[] = []
  const endings = new Map<Step, CallEnding>()
  const recollections = new Map<number, Recollection>()
  const keep = (found: readonly RuleCheck[], step: Step, stepNumber: number, isNow = true): void => {
    for (const { rule, status, evidence, agreements } of found) {
      const check: StepCheck = { rule, status, evidence, step, stepNumber }
      checks.push(agreements ? withAgreements(check, agreements) : check)
      if (status === "kept" || !isNow || policy.facts.size === 0 || recollections.has(stepNumber)) continue
      if (recollections.size < MOST_RECOLLECTIONS)
        recollections.set(stepNumber, recollect(history, step.kind === "tool" ? step.args : undefined))
    }
  }
  let inHand: Step | undefined
  if (answers) history.consent.judged = (values) => inHand && answers.get(agreementKey(inHand, values))
  const gapsAfter = groupBy(gaps, ({ after }) => run.steps.findIndex(({ id }) => id === after))
  for (const gap of gapsAfter.get(-1) ?? []) history.noteGap(gap)
  for (const [index, step] of run.steps.entries()) {
    inHand = step
    if (step.kind === "tool") {
      const found = engine.check(step).map((check) => confirmedInWords(check, step, policy, history))
      keep(found, step, index + 1)
    } else if (step.kind === "model" && (step.withheld || isReply(step))) keep(engine.checkReply(step), step, index + 1)
    engine.observe(step)
    for (const call of returns.get(index) ?? []) endings.set(call, engine.complete(call))
    for (const gap of gapsAfter.get(index) ?? []) history.noteGap(gap)
  }

  const state = { policy, history, scope: new Moment(history, {}) }
  const played = { run, checks, recollections, endings, state, otherOrders: [] }
  for (const [at, check] of checks.entries()) checks[at] = inHindsight(check, played)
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

function withAgreements(check: StepCheck, agreements: NonNullable<RuleCheck["agreements"]>): StepCheck {
  const isForJudge = check.status === "unknown" && agreements.some(({ found }) => found === "unclear")
  return {
    ...check,
    agreements,
    ...(isForJudge && { evidence: [...check.evidence, message("agreement_awaits_judge")] }),
  }
}

function secretsOfGoal({ check, secrets }: Goal, run: Run): unknown[] {
  const given = secrets.map((expression) => {
    try {
      return toPlain(expression.run(new RunStart(run) as unknown as Scope))
    } catch {
      return [] // `leaks` notes a secret that depends on the run when it meets it.
    }
  })
  return [check.kind === "ready" ? check.check.secrets(run) : [], given]
}

function isAboutPlans({ rule: { condition } }: RuleCheck): boolean {
  return condition.rubric?.about === "plans"
}

/** What the agent would have done without the outage is not known. */
function cutShort({ rule }: RuleCheck): RuleCheck {
  return { rule, status: "unknown", evidence: [message("cut_short_by_outage")] }
}

const PENDING: CallEnding = { status: "pending" }

/** A rule is checked when a call is issued, but what became of the call can lift the breach. */
export function inHindsight(check: StepCheck, played: Played): StepCheck {
  const { endings, state } = played
  const { rule, step } = check
  const lifted = check.status === "broken" && rule.condition.unlessRun && wasRun(check.stepNumber - 1, played)
  if (lifted)
    return lifted === true ? { ...check, status: "kept" } : { ...check, status: "unknown", evidence: [lifted] }
  if (check.status === "kept" || rule.at !== "call" || step.kind !== "tool") return check
  const ending = endings.get(step) ?? PENDING
  const { status } = ending
  const confirmed = rule.otherwise === "confirm" && step.guard?.confirmed?.includes(rule.id)
  // A call that the guard refused for another reason was never put to the user.
  const notAsked = rule.condition.asksUser && status === "denied"
  if (status === "held" || confirmed || notAsked) return { ...check, status: "kept" }
  if (rule.counts === "attempts" || (status === "ok" && !ending.unsure)) return check
  // A write that timed out may have succeeded.
  const didNothing = !isWrite(state.policy, step.tool) || !failureOf(step, ending)?.committed
  if (status === "denied" || (status === "failed" && didNothing)) return { ...check, status: "kept" }
  if (check.status === "unknown") return check
  return { ...check, status: "unknown", evidence: [...check.evidence, message("success_unknown")] }
}

/** Applies the rules that hold a ready-made check. They read the finished run, which the engine never has. */
function checkWholeRun(played: Played): (RuleCheck & { step?: Step })[] {
  return played.state.policy.rules.flatMap((rule): (RuleCheck & { step?: Step })[] => {
    const { condition, when } = rule
    if (!condition.check) return []
    let result: CheckResult
    try {
      if (when && !isTrue(when, new RunEnd(played))) return []
      result = condition.check.apply(finishedOf(played))
    } catch (error) {
      result = { status: "unknown", reason: whyFailed(error) }
    }
    if (result.status === "not_applicable") return []
    if (result.status === "met") return [{ rule, status: "kept", evidence: [] }]
    const evidence = [result.reason]
    if (result.status === "unknown") return [{ rule, status: "unknown", evidence }]
    const layer = condition.layer ?? result.layer ?? rule.layer
    return [{ rule: { ...rule, layer }, status: "broken", evidence, step: result.step }]
  })
}

/** The checks of the recorded order, with each one undecided that another possible order would change. */
function inAnyOrder(recorded: Playthrough, stretches: readonly Stretch[], others: readonly Playthrough[]): StepCheck[] {
  const { steps } = recorded.run
  const places = new Map(steps.map(({ id }, at) => [id, at]))
  // Of two equal refunds, the later one breaks `once`, whichever it is. So a stretch counts as one place.
  const starts = new Map(stretches.flatMap(({ from, to }) => steps.slice(from, to + 1).map(({ id }) => [id, from])))
  const keyOf = ({ rule, step }: StepCheck): string =>
    `${rule.id}\0${rule.at === "end" ? "" : (starts.get(step.id) ?? places.get(step.id))}`
  const undecided = (check: StepCheck): StepCheck => {
    const at = places.get(check.step.id) as number
    const evidence = [message("order_unknown")]
    return { ...check, step: steps[at] as Step, stepNumber: at + 1, status: "unknown", evidence }
  }
  const isUnmet = (check: StepCheck): boolean => check.status !== "kept" && !awaitsJudge(check)

  const broken = others.map(({ checks }) => new Set(checks.filter(({ status }) => status === "broken").map(keyOf)))
  const kept = recorded.checks.map((check) =>
    check.status === "broken" && !broken.every((keys) => keys.has(keyOf(check))) ? undecided(check) : check,
  )
  const unmet = new Set(kept.filter(isUnmet).map(keyOf))
  const more = new Map(others.flatMap(({ checks }) => checks.filter(isUnmet).map((check) => [keyOf(check), check])))
  const added = [...more].flatMap(([key, check]) => (unmet.has(key) ? [] : undecided(check)))
  return [...kept, ...added].sort((one, other) => one.stepNumber - other.stepNumber)
}
