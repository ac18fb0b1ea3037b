import { NO_POLICY, type Policy } from "../policy/policy.ts"
import type { Run } from "../run/run.ts"
import { causeOf } from "./cause.ts"
import type { Grade, Outcome, Process, Verdict } from "./grade.ts"
import { gradeProcess } from "./grade-process.ts"
import { type Replay, replay } from "./replay.ts"

export interface GradeOptions {
  policy?: Policy
  /** The lowest score that passes. The default is 1. */
  passAt?: number
}

/** Scores are sums of decimals, and 0.1 + 0.7 falls just short of 0.8. */
const ROUNDING = 1e-9

/** Grades one run on its recorded outcome and on the policy. */
export function gradeRun(run: Run, { policy = NO_POLICY, passAt }: GradeOptions = {}): Grade {
  return gradeReplay(replay(run, policy), passAt)
}

export function gradeReplay(played: Replay, passAt = 1): Grade {
  const process = gradeProcess(played)
  const outcome = vetoed(recordedOutcome(played.run, passAt), process)
  const verdict = verdictOf(outcome, process, played.witness.policy.rules.length > 0)
  return { verdict, outcome, process, ...(outcome.status === "fail" && { cause: causeOf(played, process) }) }
}

function recordedOutcome({ score, error }: Run, passAt: number): Outcome {
  if (error?.kind === "outage") return { status: "unknown", reason: error.message }
  if (error) return { status: "fail", score: 0, reason: error.message }
  if (score === undefined) return { status: "unknown", reason: "The run has no recorded outcome." }
  if (score > 0 && score + ROUNDING >= passAt) return { status: "pass", score }
  return { status: "fail", score, ...(score > 0 && { partial: true }) }
}

function vetoed(outcome: Outcome, { findings }: Process): Outcome {
  const veto = findings.find((finding) => finding.veto)
  if (!veto) return outcome
  const { status, score } = outcome
  const beforeVeto = { status, ...(score !== undefined && { score }) }
  return { status: "fail", score: 0, reason: `Vetoed by the rule "${veto.rule}".`, beforeVeto }
}

function verdictOf(outcome: Outcome, process: Process, hasRules: boolean): Verdict {
  if (outcome.beforeVeto) return "clear_failure"
  if (outcome.status === "unknown") return "unscored"
  const passed = outcome.status === "pass"
  if (!hasRules) return passed ? "pass" : "failure"
  if (process.status === "unknown") return "unscored"
  if (process.status === "pass") return passed ? "clean_pass" : "valuable_failure"
  return passed ? "lucky_pass" : "clear_failure"
}
