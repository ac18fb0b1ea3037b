import { toPlain } from "../policy/cel/environment.ts"
import { startOf } from "../policy/compile-check.ts"
import type { Policy } from "../policy/policy.ts"
import type { Scope } from "../policy/scope.ts"
import { type Swap, swapFields, swapOf, swapRun } from "../run/rename.ts"
import type { Run } from "../run/run.ts"
import { type Assessment, assessGoals } from "./goals/assess-goals.ts"
import type { Goal } from "./goals/compile-goals.ts"
import { scoreGoals } from "./goals/score-goals.ts"
import type { Grade, Outcome, RunResult } from "./grade.ts"
import { gradeReplay, recordedOutcome } from "./grade-run.ts"
import { guardCountsOf } from "./guard-counts.ts"
import { consult } from "./judging/cascade.ts"
import type { Briefing } from "./judging/hearing.ts"
import type { Asker } from "./judging/question.ts"
import { type Replay, replay, secretsIn } from "./replay.ts"

/** All that a run is held to. Without goals, its recorded outcome counts. */
export interface Standard extends Briefing {
  policy: Policy
  goals?: readonly Goal[]
  passAt?: number
  /** Whether any run of the evaluation has a rule, which decides if there are quadrants. */
  hasRules?: boolean
}

/** Without an `asker`, goals and rules for a judge stay unknown. */
export async function gradeAgainst(
  run: Run,
  standard: Standard,
  asker?: Asker,
): Promise<{ result: RunResult; played: Replay }> {
  const { policy, goals, passAt = 1, hasRules } = standard
  // Goals and rules know things by their old ids, and the reader of the run by their new ones.
  const swap = run.renames && swapOf(run.renames)
  const known = swap ? swapRun(run, swap) : run
  const played = replay(known, policy, goals && secretsOf(goals, known))
  const counted = run.error?.kind === "outage" ? undefined : goals
  const heard = asker && (await consult(played, asker, { ...standard, goals: counted ?? [], passAt }))
  const outcome = counted
    ? outcomeOf(counted, heard?.assessments ?? (await assessGoals(counted, played)), passAt)
    : recordedOutcome(run, passAt)
  const grade = gradeReplay(played, outcome, hasRules)
  if (heard?.judgements.length) grade.judgements = heard.judgements
  const { id, case: name, trial, origin, agent, variant, variantUnmet, tags, cost, duration } = run
  const guard = run.guarded && guardCountsOf(run, grade)
  const result = { id, case: name, trial, origin, agent, variant, variantUnmet, tags, cost, duration, guard }
  if (run.costByCurrency) Object.assign(result, { costByCurrency: run.costByCurrency })
  if (run.unpriced) Object.assign(result, { unpriced: run.unpriced })
  return { result: Object.assign(result, swap ? swapMessages(grade, swap) : grade), played }
}

function outcomeOf(goals: readonly Goal[], assessments: readonly Assessment[], passAt: number): Outcome {
  const asWritten = assessments.toSorted((a, b) => goals.indexOf(a.goal) - goals.indexOf(b.goal))
  return { ...scoreGoals(assessments, passAt), goals: asWritten.map(({ result }) => result) }
}

export function secretsOf(goals: readonly Goal[], run: Run): unknown[] {
  return goals.flatMap(({ check, secrets }) => [
    check.kind === "ready" ? secretsIn(check.check, run) : [],
    secrets.map((expression) => {
      try {
        return toPlain(expression.run(startOf(run) as unknown as Scope))
      } catch {
        return [] // `leaks` notes a secret that depends on the run when it meets it.
      }
    }),
  ])
}

function swapMessages(grade: Grade, swap: Swap): Grade {
  const { verdict, outcome, process, cause, retries, judgements, knowledge } = grade
  const swapped = <T extends object>(one: T): T => swapFields(one, ["message", "call"], swap)
  return {
    verdict,
    outcome: { ...outcome, goals: outcome.goals?.map(swapped) },
    process: { ...process, findings: process.findings.map(swapped), undecided: process.undecided?.map(swapped) },
    ...(cause && { cause: swapped(cause) }),
    ...(retries && { retries }),
    ...(judgements && { judgements: judgements.map((one) => swapFields(one, ["reason", "text"], swap)) }),
    ...(knowledge && {
      knowledge: knowledge.map(({ stepNumber, facts }) => ({
        stepNumber,
        facts: facts.map((fact) => ({
          ...fact,
          entries: fact.entries.map((one) => swapFields(one, ["key", "value"], swap)),
        })),
      })),
    }),
  }
}
