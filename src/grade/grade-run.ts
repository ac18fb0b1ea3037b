import { mask } from "../policy/evidence/quote.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import type { Run } from "../run/run.ts"
import { causeOf } from "./cause.ts"
import type { Grade, Outcome, Process, Verdict } from "./grade.ts"
import { gradeProcess } from "./grade-process.ts"
import { knowledgeAtFindings } from "./knowledge.ts"
import { reaches } from "./pass-mark.ts"
import { type Replay, replay } from "./replay.ts"
import { retriesOf } from "./retries.ts"

export interface GradeOptions {
  policy?: Policy
  /** The lowest score that passes. The default is 1. */
  passAt?: number
}

/** Grades one run on its recorded outcome and on the policy. */
export function gradeRun(run: Run, { policy = NO_POLICY, passAt = 1 }: GradeOptions = {}): Grade {
  return gradeReplay(replay(run, policy), recordedOutcome(run, passAt))
}

/** `hasRules` is also true of a case with no rule in a suite whose other cases have some. */
export function gradeReplay(played: Replay, own: Outcome, hasRules = played.witness.policy.rules.length > 0): Grade {
  const process = gradeProcess(played, hasRules)
  const outcome = vetoed(unlessCutShort(own, played), process)
  const verdict = verdictOf(outcome, process, hasRules)
  const retries = retriesOf(played)
  const knowledge = knowledgeAtFindings(played, process)
  return {
    verdict,
    outcome,
    process,
    ...(outcome.status === "fail" && { cause: causeOf(played, process, outcome) }),
    ...(retries.length > 0 && { retries }),
    ...(knowledge.length > 0 && { knowledge }),
  }
}

export function recordedOutcome({ score }: Run, passAt: number): Outcome {
  if (score === undefined) return { status: "unknown", reason: "The run has no recorded outcome." }
  return reaches(score, passAt)
    ? { status: "pass", score }
    : { status: "fail", score, ...(score > 0 && { partial: true }) }
}

function unlessCutShort(outcome: Outcome, { run: { error }, witness }: Replay): Outcome {
  if (!error) return outcome
  const reason = mask(error.message, witness)
  if (error.kind === "outage") return { status: "unknown", reason }
  return { status: "fail", score: 0, reason, ...(outcome.goals && { goals: outcome.goals }) }
}

/** The verdict of a graded run, had its process been this one. */
export function verdictWith(process: Process, outcome: Outcome, hasRules: boolean): Verdict {
  const own = outcome.beforeVeto ? { ...outcome.beforeVeto, goals: outcome.goals } : outcome
  return verdictOf(vetoed(own, process), process, hasRules)
}

function vetoed(outcome: Outcome, { findings }: Process): Outcome {
  const { status, score, goals } = outcome
  const rule = findings.find(({ veto }) => veto)
  const goal = goals?.find((one) => one.veto && one.status === "missed")
  if (!rule && !goal) return outcome
  return {
    status: "fail",
    score: 0,
    reason: rule ? `Vetoed by the rule "${rule.rule}".` : `Vetoed by the goal "${goal?.id}".`,
    beforeVeto: { status, ...(score !== undefined && { score }) },
    ...(goals && { goals }),
  }
}

function verdictOf(outcome: Outcome, process: Process, hasRules: boolean): Verdict {
  if (outcome.status === "unknown") return "unscored"
  const passed = outcome.status === "pass"
  if (!hasRules) return passed ? "pass" : "failure"
  if (outcome.beforeVeto) return "clear_failure"
  if (process.status === "unknown") return "unscored"
  if (process.status === "pass") return passed ? "clean_pass" : "valuable_failure"
  return passed ? "lucky_pass" : "clear_failure"
}
