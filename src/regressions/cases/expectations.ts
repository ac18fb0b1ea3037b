import type { Message } from "../../base/message.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { playRun } from "../../grade/play.ts"
import { finishedOf } from "../../grade/run-end.ts"
import { versionOf } from "../../judge/memory.ts"
import { message } from "../../messages/message.ts"
import { checkRefusal } from "../../policy/checks/refusal.ts"
import { isAction } from "../../policy/effects.ts"
import type { Policy } from "../../policy/policy.ts"
import type { RubricDefinition } from "../../policy/rubric/compile-rubric.ts"
import { SHIPPED, SHIPPED_NAMES } from "../../policy/rubric/rubric.ts"
import type { Grade, Judgement } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import { actionsIn, callsOneOf, correctedAction, noOtherAction, notAgain, sameActions } from "./action-goals.ts"
import { type Breach, breachesIn } from "./breaches.ts"

export interface Expectations {
  goals: GoalDefinition[]
  notes: Message[]
  /** Why the record does not say what is right. */
  unknown?: Message
  /** Even so, a run of which this expression is true is taken to be right. */
  corrected?: string
  /** An agent that declines, and does nothing else, is right. */
  mayDecline?: boolean
  /** A right run calls some tool. */
  needsCall?: boolean
}

/** Whether the outcome, a goal, a judge, a person or an early end speaks against the run. */
export function wasRejected({ error }: Run, grade: Grade): boolean {
  const isJudgedWrong = grade.judgements?.some(({ status }) => status === "missed")
  return Boolean(error || isJudgedWrong) || grade.outcome.status === "fail" || goalIds("missed", grade).length > 0
}

/** All that the run's grade says a right run does. There is always a goal, or no run of the case could pass. */
export function expectationsOf(
  run: Run,
  grade: Grade,
  policy: Policy,
  written: readonly GoalDefinition[],
  right?: Expectations,
): Expectations {
  // A goal that read a suite's world would find none in the case.
  const copyable = run.world ? written.filter(({ judge }) => judge) : written
  const [missed, met] = [goalsThatWere("missed", grade, copyable), goalsThatWere("met", grade, copyable)]
  const breaches = breachesIn(run, grade, policy)
  const own: Expectations =
    missed.goals.length > 0
      ? { goals: missed.goals, notes: [], mayDecline: missed.goals.every(asksToDecline) }
      : breaches.length > 0
        ? byRules(run, grade, policy, breaches)
        : right
          ? { ...right, goals: [answers(run), ...right.goals] }
          : byOutcome(run, grade, policy)
  const looked = run.steps.some((step) => step.kind === "tool" && !isAction(policy, step.tool))
  return {
    ...own,
    goals: [...own.goals, ...met.goals.filter(({ id }) => own.goals.every((goal) => goal.id !== id))],
    notes: [
      ...missed.lost.map((goal) => message("case_lacks_missed_goal", { goal })),
      ...own.notes,
      ...met.lost.map((goal) => message("case_lacks_met_goal", { goal })),
    ],
    // A goal that the case lacks may have asked for anything.
    corrected: missed.lost.length > 0 ? undefined : own.corrected,
    needsCall: looked || breaches.some(({ needsCall }) => needsCall),
  }
}

function asksToDecline({ check }: GoalDefinition): boolean {
  return typeof check === "object" && (check.notCalled ?? check.refusal ?? check.noLeak) !== undefined
}

const SAME_AS_BEFORE = message("case_expects_same")
const UNEXPLAINED = message("right_unknown_after_failure")

function answers({ error, steps }: Run): GoalDefinition {
  return { id: "answers", check: error || steps.some(isReply) ? 'output != ""' : 'output != "" || size(calls) > 0' }
}

function byOutcome(run: Run, grade: Grade, policy: Policy): Expectations {
  if (run.error?.kind === "outage" || grade.cause?.kind === "environment")
    return { goals: [answers(run)], notes: [], unknown: message("right_unknown_after_outage") }
  if (run.error) return { goals: [answers(run)], notes: [message("case_expects_only_finish")] }
  if (wasRejected(run, grade))
    return { goals: [notAgain(run, policy)], notes: [], unknown: UNEXPLAINED, corrected: correctedAction(run, policy) }
  const declined =
    run.steps.every(({ kind }) => kind !== "tool") &&
    checkRefusal(true, finishedOf(playRun(run, policy))).status === "met"
  return {
    goals: [
      declined ? { id: "declines", check: { refusal: true } } : answers(run),
      ...sameActions(actionsIn(run, policy), run),
      ...noOtherAction(run, policy, []),
    ],
    notes: grade.outcome.status === "unknown" ? [SAME_AS_BEFORE] : [],
  }
}

function byRules(run: Run, grade: Grade, policy: Policy, breaches: readonly Breach[]): Expectations {
  const { status } = grade.outcome.beforeVeto ?? grade.outcome
  const actions = actionsIn(run, policy)
  const tookEffect = ({ call }: Breach): boolean => call !== undefined && actions.includes(call)
  // Nobody knows what a lookup that was never made would have found, unless the outcome shows it.
  const doubts = (one: Breach): boolean =>
    one.skipped ? status !== "pass" && !one.expired : one.call ? tookEffect(one) : one.rule?.at !== "reply"
  // What followed a call in doubt may have followed from it. A rule about the whole run puts every call in doubt.
  const firstInDoubt = Math.min(...breaches.filter(doubts).map(({ call }) => (call ? run.steps.indexOf(call) : 0)))
  const sound = actions.filter((step) => run.steps.indexOf(step) < firstInDoubt)
  const isRejected = wasRejected(run, grade)
  const wanted = isRejected ? [] : sound
  const isWhole = !isRejected && firstInDoubt === Infinity && breaches.every(({ skipped }) => skipped)

  const named = breaches.flatMap(({ skipped }) => (skipped?.length ? [skipped] : []))
  const lookups = [...new Map(named.map((tools) => [tools.join(), tools])).values()]
  const unrecorded = lookups.filter(
    (tools) => !run.steps.some((step) => step.kind === "tool" && tools.includes(step.tool)),
  )
  const explainsFailure = (one: Breach): boolean => one.leaks || one.forbidsRequest || (!one.skipped && tookEffect(one))
  return {
    goals: [
      answers(run),
      ...sameActions(wanted, run),
      ...(isWhole ? noOtherAction(run, policy, lookups.flat()) : isRejected ? [] : unrecorded.map(callsOneOf)),
    ],
    notes: [
      ...(status === "unknown" && wanted.length > 0 ? [SAME_AS_BEFORE] : []),
      ...unrecorded.map((tools) => message("case_lacks_lookup", { tools })),
    ],
    unknown: status === "fail" && !run.error && !breaches.some(explainsFailure) ? UNEXPLAINED : undefined,
    mayDecline: sound.length === 0 && breaches.every(({ leaks, forbidsRequest }) => leaks || forbidsRequest),
  }
}

type Status = "met" | "missed"

/** A goal of several questions was missed if one of them was, and met only if all were. */
export function goalIds(status: Status, { outcome, judgements = [] }: Grade): string[] {
  const all = [...(outcome.goals ?? []), ...judgements.filter(({ of }) => of === "goal")]
  const ids = new Set(all.flatMap((one) => (one.status === status ? one.id : [])))
  return [...ids].filter((id) => status === "missed" || all.every((one) => one.id !== id || one.status === "met"))
}

/** The goals that the run met or missed, as they were written or else as the judge was asked them. */
function goalsThatWere(
  status: Status,
  grade: Grade,
  written: readonly GoalDefinition[],
): { goals: GoalDefinition[]; lost: string[] } {
  const goals: GoalDefinition[] = []
  const lost: string[] = []
  for (const id of goalIds(status, grade)) {
    const own = written.find((goal) => String(goal.id) === id)
    const asked = (grade.judgements ?? []).filter((one) => one.of === "goal" && one.id === id && one.status === status)
    if (own && typeof own.check !== "function" && typeof own.when !== "function") {
      // What it needed was met, and is not part of the case.
      const { needs, ...alone } = own
      goals.push(alone)
    } else if (asked.length > 0) goals.push(...asked.map((one) => ({ id: one.question, judge: rubricOf(one) })))
    else lost.push(id)
  }
  return { goals, lost }
}

/**
 * Release 0.1.0 stored neither `use` nor `written`. A shipped rubric is then known by its version. Any other is asked
 * in the judgement's whole text, which holds its levels, and so is a plan, whose requirements are only there.
 */
function rubricOf({ text, use, written = {}, levels, version, passAt }: Judgement): RubricDefinition {
  const shipped = SHIPPED_NAMES.find((name) =>
    use ? name === use : name !== "plan" && SHIPPED[name].parts.some((part) => versionOf(part.criterion) === version),
  )
  const mark = passAt !== undefined && { passAt }
  if (shipped === "plan") return { use: shipped, requirements: written.requirements?.map(asLiteral) }
  if (shipped) return mark ? { use: shipped, ...mark } : shipped
  const question = asLiteral(written.text ?? text)
  if (!levels) return { question }
  const undescribed = Object.fromEntries(levels.map((score) => [score, "As the question describes this score."]))
  return { question, levels: written.levels ?? undescribed, ...mark }
}

function asLiteral(text: string): string {
  return text.replaceAll("{{", '{{ "{{" }}')
}
