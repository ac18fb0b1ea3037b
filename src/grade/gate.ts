import { plural } from "../base/plural.ts"
import type { Gate, Summary } from "./evaluation.ts"
import type { Cause } from "./grade.ts"

/** Fails on any broken rule, or failure that the environment did not cause. A failure outranks an undecided run. */
export function defaultGate({ asked, outcomes, processes }: Summary, failures: Record<Cause["kind"], number>): Gate {
  const failed = phrases([
    [processes.fail, "broke a rule"],
    [failures.agent + failures.unknown, "failed through no fault of the environment"],
  ])
  const undecided = phrases([
    [failures.environment, "failed because of the environment"],
    [asked.outcome ? outcomes.unknown : 0, "had no known outcome"],
    [asked.process ? processes.unknown : 0, "had a rule that could not be decided"],
  ])
  const status = failed.length > 0 ? "failed" : undecided.length > 0 ? "undecided" : "passed"
  return { status, reasons: [...failed, ...undecided] }
}

function phrases(counts: readonly [runs: number, what: string][]): string[] {
  return counts.flatMap(([runs, what]) => (runs > 0 ? [`${plural(runs, "run")} ${what}`] : []))
}
