import { plural } from "../../base/plural.ts"
import { Sample } from "../../base/sample.ts"
import type { Summary } from "../evaluation.ts"
import type { Comparison } from "./comparison.ts"
import type { Baseline } from "./ledger.ts"

/** With five trials a side, a coin goes from all heads to all tails once in 1,024 times. */
const ENOUGH_TRIALS = 5

export function comparisonWarnings({ paired, changes }: Comparison, baseline: Baseline, { asked }: Summary): string[] {
  const removed = new Sample()
  for (const change of changes) if (change.kind === "removed" && change.variant === undefined) removed.add(change.case)
  const flaky = changes.filter(({ kind }) => kind === "flaky").length
  const thin = changes.some(
    ({ faults, before, after }) => faults && before && after && before.runs + after.runs < 2 * ENOUGH_TRIALS,
  )
  const hadRules = [...baseline.ledger.entries.values()].some(({ standing }) => standing.process.trials > 0)
  return [
    ...baseline.warnings,
    ...(paired === 0
      ? ["No case has the same id in the baseline, so nothing was compared and every case counts as new."]
      : removed.describe("case", "of the baseline did not run")),
    hadRules && !asked.process && "The baseline was graded on rules, and this evaluation has none.",
    flaky > 0 &&
      thin &&
      `${plural(flaky, "case is", "cases are")} flaky, and with so few trials a case can regress by chance. Run both sides with --trials ${ENOUGH_TRIALS} or more.`,
  ].filter((warning) => warning !== false)
}
