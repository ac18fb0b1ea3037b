import type { Message } from "../../base/message.ts"
import { tracebackOf } from "../../base/traceback.ts"
import { hasCode, message, messageIn, reasoned, worded } from "../../messages/message.ts"
import { MET, unknown, unless } from "../../policy/checks/check.ts"
import { ExpressionError } from "../../policy/doubt.ts"
import { explain } from "../../policy/evidence/explain.ts"
import { mask, maskMessage } from "../../policy/evidence/quote.ts"
import { asBoolean, whyFailed } from "../../policy/expression.ts"
import type { GoalResult, Outcome } from "../../run/grade.ts"
import type { Judged } from "../judging/run-questions.ts"
import type { Playthrough } from "../play.ts"
import { copiesOf, finishedOf, type Played, RunEnd } from "../run-end.ts"
import { reaches } from "../verdict.ts"
import type { Goal, Test } from "./compile-goals.ts"
import { answerOf } from "./function-check.ts"

type GoalStatus = "met" | "missed" | "left_out"

export interface Assessment {
  goal: Goal
  result: GoalResult
  /** How the goal may have come out if the goals that it needs were met. Several where something is unknown. */
  could: readonly GoalStatus[]
}

const PATIENCE_MS = 60_000

/** What each goal's own `when` and check gave. A message for `applies` says why that is unknown. */
export type GoalChecks = Map<Goal, Finding>

interface Finding {
  applies: boolean | Message
  found?: Judged
  /** What a function said of a goal that it found met. */
  remark?: { score?: number; reason?: Message }
  traceback?: string
}

/** Each goal comes after those that it needs. What `findings` already holds is not evaluated again. */
export async function assessGoals(
  goals: readonly Goal[],
  played: Played,
  findings: GoalChecks = new Map(),
): Promise<Assessment[]> {
  const end = new RunEnd(played)
  const done = new Map<string, Assessment>()
  const assess = async (goal: Goal): Promise<Assessment> => {
    let assessment = done.get(goal.id)
    if (assessment) return assessment
    const needed: GoalResult[] = []
    for (const other of goals) if (goal.needs.includes(other.id)) needed.push((await assess(other)).result)
    assessment = await assessGoal(goal, needed, end, played, findings)
    done.set(goal.id, assessment)
    return assessment
  }
  for (const goal of goals) await assess(goal)
  return [...done.values()]
}

/** A start for `assessGoals`, in which each goal is unknown that another possible order of the calls would change. */
export async function findingsInAnyOrder(goals: readonly Goal[], played: Playthrough): Promise<GoalChecks> {
  const findings: GoalChecks = new Map()
  if (played.otherOrders.length === 0) return findings
  const recorded = await assessGoals(goals, played, findings)
  for (const other of played.otherOrders) {
    for (const [at, { goal, result }] of (await assessGoals(goals, other)).entries())
      if (result.status !== recorded[at]?.result.status)
        findings.set(goal, { applies: true, found: unless(message("order_unknown"), MET) })
  }
  return findings
}

async function assessGoal(
  goal: Goal,
  needed: GoalResult[],
  end: RunEnd,
  played: Played,
  findings: GoalChecks,
): Promise<Assessment> {
  const { id, weight } = goal
  const base = weight === undefined ? { id, veto: true as const } : { id, weight }
  const traced = (): Pick<GoalResult, "traceback"> => {
    const traceback = findings.get(goal)?.traceback
    return traceback ? { traceback: mask(traceback, played.state) } : {}
  }
  const as = (status: GoalResult["status"], could: GoalStatus[], why: Message, more = {}): Assessment => ({
    goal,
    could,
    result: { ...base, status, ...worded(maskMessage(why, played.state)), ...traced(), ...more },
  })
  const leftOut = (why: Message): Assessment => as("left_out", ["left_out"], why)

  const unmet = needed.find(({ status }) => status === "missed" || status === "left_out")
  if (unmet) {
    const status = unmet.status === "missed" ? "missed" : "left_out"
    return leftOut(message("goal_needs", { goal: unmet.id, status }))
  }
  const finding = findings.get(goal) ?? (await whetherApplies(goal, end))
  findings.set(goal, finding)
  const { applies } = finding
  if (applies === false) return leftOut(message("goal_when_false"))

  if (!finding.found) Object.assign(finding, await check(goal, end, played).catch(notChecked))
  const found = finding.found as Judged
  if (found.status === "not_applicable") return leftOut(found.reason)
  const could: GoalStatus[] = found.status === "unknown" ? ["missed", "met"] : [found.status]
  const level = found.status === "missed" && found.score ? { score: found.score } : {}
  if (applies !== true) return as("unknown", [...could, "left_out"], applies, level)
  if (found.status === "unknown") return as("unknown", could, found.reason)
  const doubtful = needed.find(({ status }) => status === "unknown")
  if (doubtful) return as("unknown", could, message("goal_needs", { goal: doubtful.id, status: "unknown" }), level)
  if (found.status === "met") {
    const { score, reason } = finding.remark ?? {}
    const scored = score === undefined ? {} : { score }
    return reason ? as("met", could, reason, scored) : { goal, could, result: { ...base, status: "met", ...scored } }
  }

  const { step, reason } = found
  const layer = goal.layer ?? found.layer
  const telling = hasCode(reason, "goal_check_false") ? undefined : reason
  const why = goal.message ? message("goal_with_advice", { reason: telling, advice: goal.message }) : reason
  const place = step && { step: step.id, stepNumber: played.run.steps.indexOf(step) + 1 }
  return as("missed", could, why, { ...level, ...(layer && { layer }), ...place })
}

async function whetherApplies({ when }: Goal, end: RunEnd): Promise<Finding> {
  try {
    return { applies: !when || asBoolean(await valueOfTest(when, end)) }
  } catch (error) {
    return { applies: whyUnknown("when", error), ...tracebackOf(error) }
  }
}

type Checked = Omit<Finding, "applies">

function notChecked(error: unknown): Checked {
  return { found: unknown(whyUnknown("check", error)), ...tracebackOf(error) }
}

async function check({ check }: Goal, end: RunEnd, played: Played): Promise<Checked> {
  if (check.kind === "judge")
    return { found: unknown(message("check_in_doubt", { reason: message("rule_awaits_judge") })) }
  if (check.kind === "ready") return { found: await check.check.apply(finishedOf(played)) }
  if (check.kind === "function") {
    const { pass, score, reason, traceback } = await answerOf(check.call, () => valueOfTest(check, end))
    if (pass) return { found: MET, remark: { score, reason } }
    return { found: { status: "missed", reason: reason ?? message("goal_check_false"), score }, traceback }
  }
  if (asBoolean(check.expression.run(end))) return { found: MET }
  const explained = explain(check.expression, false, undefined, { ...played.state, scope: end })
  const evidence = explained.map(({ code, values }) => ({ code, values }))
  return { found: { status: "missed", reason: message("finding", { evidence }) } }
}

function valueOfTest(test: Test, end: RunEnd): unknown {
  if (test.kind === "expression") return test.expression.run(end)
  const value = test.call(copiesOf(end))
  return value instanceof Promise ? inTime(value) : value
}

function inTime(promise: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new ExpressionError(message("goal_timed_out", { seconds: PATIENCE_MS / 1000 }))),
      PATIENCE_MS,
    )
    promise.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

function whyUnknown(key: "when" | "check", error: unknown): Message {
  return message("goal_not_evaluated", { key, error: whyFailed(error) })
}

/** Each unknown goal that another needs doubles the cases to try, so past this many the bounds are simply 0 and 1. */
const MOST_BRANCHES = 4096

const WORST_FIRST: readonly GoalStatus[] = ["missed", "left_out", "met"]
const BEST_FIRST = WORST_FIRST.toReversed()

/** The goals' own outcome. A broken veto is the caller's to apply, as a rule can be one too. */
export function scoreGoals(assessments: readonly Assessment[], passAt: number): Outcome {
  const scores = possibleScores(assessments)
  const [only] = scores
  const score = scores.every((one) => one === only) ? only : undefined
  const known = score === undefined ? {} : { score }
  if (scores.every((one) => one !== undefined && !reaches(one, passAt))) {
    return { status: "fail", ...known, ...(score !== undefined && score > 0 && { partial: true }) }
  }
  const doubtful = assessments.filter(({ result }) => result.status === "unknown")
  const doubtfulVeto = doubtful.find(({ result, could }) => result.veto && could.includes("missed"))
  if (!doubtfulVeto && scores.every((one) => one !== undefined && reaches(one, passAt)))
    return { status: "pass", ...known }
  const open = (doubtfulVeto ?? doubtful[0])?.result
  const why = open && message("goal_unknown", { goal: open.id, reason: messageIn(open, open.message ?? "") })
  return { status: "unknown", ...reasoned(why ?? message("no_goal_applied")) }
}

/** The worst and the best score of each way that the unknown goals could turn out; `undefined` where nothing applies. */
function possibleScores(assessments: readonly Assessment[]): (number | undefined)[] {
  const needed = new Set(assessments.flatMap(({ goal }) => goal.needs))
  let branches: Map<string, GoalStatus>[] = [new Map()]
  for (const { goal, could, result } of assessments) {
    if (could.length === 1 || !(needed.has(goal.id) || result.score)) continue
    if (branches.length * could.length > MOST_BRANCHES) return [0, 1]
    branches = branches.flatMap((branch) => could.map((status) => new Map(branch).set(goal.id, status)))
  }
  return branches.flatMap((branch) => [WORST_FIRST, BEST_FIRST].map((order) => scoreIf(assessments, branch, order)))
}

function scoreIf(
  assessments: readonly Assessment[],
  chosen: ReadonlyMap<string, GoalStatus>,
  order: readonly GoalStatus[],
): number | undefined {
  const metIds = new Set<string>()
  let [met, counted, vetoApplied] = [0, 0, false]
  for (const { goal, could, result } of assessments) {
    const { id, needs, weight } = goal
    const status = chosen.get(id) ?? order.find((one) => could.includes(one))
    if (status === "left_out" || !needs.every((need) => metIds.has(need))) continue
    if (status === "met") metIds.add(id)
    if (weight === undefined) vetoApplied ||= status === "met"
    else [met, counted] = [met + weight * (status === "met" ? 1 : (result.score ?? 0)), counted + weight]
  }
  // Rounded, so that weights of 0.1, 0.2 and 0.7 give a score of 0.3 and not 0.30000000000000004.
  return counted > 0 ? Number((met / counted).toPrecision(15)) : vetoApplied ? 1 : undefined
}
