import { message, messageIn, reasoned } from "../messages/message.ts"
import { mask, maskMessage } from "../policy/evidence/quote.ts"
import type { Outcome, Process, Verdict } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { Played } from "./run-end.ts"

/** Scores are sums of decimals, and 0.1 + 0.7 falls just short of 0.8. */
const ROUNDING = 1e-9
const NO_OUTCOME = reasoned(message("no_recorded_outcome"))

export function reaches(score: number, passAt: number): boolean {
  return score > 0 && score + ROUNDING >= passAt
}

export function recordedOutcome({ score }: Run, passAt: number): Outcome {
  if (score === undefined) return { status: "unknown", ...NO_OUTCOME }
  return reaches(score, passAt)
    ? { status: "pass", score }
    : { status: "fail", score, ...(score > 0 && { partial: true }) }
}

/** A graded outcome as it was before any veto. */
export function withoutVeto(outcome: Outcome): Outcome {
  return outcome.beforeVeto ? { ...outcome.beforeVeto, goals: outcome.goals } : outcome
}

export function verdictOf(outcome: Outcome, process: Process, hasRules: boolean): Verdict {
  if (outcome.status === "unknown") return "unscored"
  const passed = outcome.status === "pass"
  if (!hasRules) return passed ? "pass" : "failure"
  if (outcome.beforeVeto) return "clear_failure"
  if (process.status === "unknown") return "unscored"
  if (process.status === "pass") return passed ? "clean_pass" : "valuable_failure"
  return passed ? "lucky_pass" : "clear_failure"
}

function unlessCutShort(outcome: Outcome, { run: { error }, state }: Played): Outcome {
  if (!error) return outcome
  const reason = {
    ...reasoned(maskMessage(messageIn(error, error.message), state)),
    ...(error.traceback && { traceback: mask(error.traceback, state) }),
  }
  if (error.kind === "outage") return { status: "unknown", ...reason }
  return { status: "fail", score: 0, ...reason, ...(outcome.goals && { goals: outcome.goals }) }
}

/** The outcome once an early end and the vetoes have had their say. */
export function finalOutcome(own: Outcome, { findings }: Process, played: Played): Outcome {
  const outcome = unlessCutShort(own, played)
  const { status, score, goals, traceback } = outcome
  const rule = findings.find(({ veto }) => veto)
  const goal = goals?.find((one) => one.veto && one.status === "missed")
  const why = rule
    ? message("vetoed_by_rule", { rule: rule.rule })
    : goal && message("vetoed_by_goal", { goal: goal.id })
  if (!why) return outcome
  return {
    status: "fail",
    score: 0,
    ...reasoned(why),
    beforeVeto: { status, ...(score !== undefined && { score }) },
    ...(goals && { goals }),
    ...(traceback && { traceback }),
  }
}
