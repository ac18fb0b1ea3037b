import { message } from "../../messages/message.ts"
import { awaitsJudge, type StepCheck } from "../../policy/check-rule.ts"
import type { Rule } from "../../policy/policy.ts"
import { isWrite } from "../../policy/tools.ts"
import type { Judgement } from "../../run/grade.ts"
import { type Assessment, assessGoals, type GoalChecks, scoreGoals } from "../goals/assess-goals.ts"
import type { Goal } from "../goals/compile-goals.ts"
import { inHindsight, type Playthrough } from "../play.ts"
import { judgeAgreements } from "./agreements.ts"
import type { Asker } from "./question.ts"
import { type Judged, type PlanContext, RunQuestions } from "./run-questions.ts"

const SKIPPED: Judged = { status: "unknown", reason: message("judge_spared") }

/** Puts to a judge what code left open and can still change the verdict. The answers go into `played.checks`. */
export async function consult(
  played: Playthrough,
  asker: Asker,
  findings: GoalChecks,
  terms: PlanContext & { goals: readonly Goal[]; passAt: number },
): Promise<{ assessments: Assessment[]; judgements: Judgement[] }> {
  const { goals, passAt } = terms
  const questions = new RunQuestions(played, asker, terms)
  let assessments = await assessGoals(goals, played, findings)
  const isBroken = (onlyVetoes = false): boolean =>
    played.checks.some(({ status, rule }) => status === "broken" && (rule.veto || !onlyVetoes))
  const isVetoed = (): boolean =>
    isBroken(true) || assessments.some(({ result }) => result.veto && result.status === "missed")
  const isNeeded = (rule: Rule): boolean => (rule.veto ? !isVetoed() : !isBroken())

  // These come first, as an answer may decide whether a rule with a rubric applies.
  await judgeAgreements(played, questions, goals, isNeeded)

  const dropped = new Set<StepCheck>()
  const open = played.checks.filter(awaitsJudge)
  for (const check of open.toSorted((one, other) => Number(other.rule.veto) - Number(one.rule.veto))) {
    const { rule, step, stepNumber } = check
    if (!rule.condition.rubric || inHindsight({ ...check, status: "broken" }, played).status !== "broken") continue
    const { rubric } = rule.condition
    const isRead = rule.at === "call" && step.kind === "tool" && !isWrite(played.state.policy, step.tool)
    const onlyReads = rubric.about === "writes" && isRead
    const moment = rule.at === "end" ? undefined : { step: stepNumber, until: stepNumber }
    const needed = isNeeded(rule)
    const judged = onlyReads ? undefined : await questions.judge({ of: "rule", id: rule.id }, rubric, needed, moment)
    if (!judged || judged.status === "not_applicable") dropped.add(check)
    else record(check, judged, played)
  }
  played.checks = played.checks.filter((check) => !dropped.has(check))

  // These come after the goals that they need.
  for (const { goal } of [...assessments]) {
    const finding = findings.get(goal)
    const isLeftOut = assessments.some((one) => one.goal === goal && one.result.status === "left_out")
    if (goal.check.kind !== "judge" || !finding || isLeftOut) continue
    const { error } = played.run
    const isOpen = error
      ? error.kind === "plan" && goal.check.rubric.stop
      : scoreGoals(assessments, passAt).status === "unknown"
    const needed = !isVetoed() && (isOpen || goal.weight === undefined || isNeededByVeto(goal, goals))
    finding.found = (await questions.judge({ of: "goal", id: goal.id }, goal.check.rubric, needed)) ?? SKIPPED
    assessments = await assessGoals(goals, played, findings)
  }

  const judgements = questions.judgements()
  const isSpoilt = played.run.error !== undefined || isBroken(true)
  for (const judgement of judgements.filter(({ status }) => status === "met" || status === "missed")) {
    const { of, id } = judgement
    const isDecisive =
      of === "rule"
        ? played.state.policy.rules.some((rule) => rule.id === id && rule.veto)
        : !isSpoilt && goals.some((goal) => goal.id === id && decides(goal, assessments, passAt))
    if (isDecisive) judgement.decides = true
  }
  return { assessments, judgements }
}

function record(check: StepCheck, judged: Judged, { run }: Playthrough): void {
  check.status = judged.status === "met" ? "kept" : judged.status === "missed" ? "broken" : "unknown"
  check.evidence = judged.status === "met" ? [] : [judged.reason]
  if (judged.status === "missed" && judged.step) {
    check.step = judged.step
    check.stepNumber = run.steps.indexOf(judged.step) + 1
  }
}

function isNeededByVeto({ id }: Goal, goals: readonly Goal[]): boolean {
  return goals.some((goal) => goal.needs.includes(id) && (goal.weight === undefined || isNeededByVeto(goal, goals)))
}

/** Whether the outcome passes when the goal is met, and fails when it is not. */
function decides(goal: Goal, assessments: readonly Assessment[], passAt: number): boolean {
  const passesIf = (status: "met" | "missed"): boolean => {
    const changed = assessments.map(
      (one): Assessment =>
        one.goal === goal ? { goal, could: [status], result: { ...one.result, status, score: undefined } } : one,
    )
    const isVetoed = changed.some(({ result }) => result.veto && result.status === "missed")
    return !isVetoed && scoreGoals(changed, passAt).status === "pass"
  }
  return passesIf("met") && !passesIf("missed")
}
