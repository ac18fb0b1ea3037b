import { addGuardCounts, noGuardCounts } from "../../grade/guard-counts.ts"
import type { GuardCounts } from "../../run/grade.ts"
import { ALL_TIME, type RunMeasures } from "../../store/runs/measures.ts"

/** What the guard stopped in all served runs, or would have. Only the runs in which it did are read. */
export async function servedStops(measures: RunMeasures): Promise<GuardCounts> {
  const total = noGuardCounts()
  for (const act of ["stopped", "shadow"] as const) {
    for await (const page of measures.graded({ ...ALL_TIME, guard: act })) {
      for (const { guard } of page) {
        if (!guard) continue
        const { shadow, ...enforced } = guard
        addGuardCounts(
          total,
          act === "shadow" ? { ...noGuardCounts(), shadow } : { ...enforced, retried: 0, unsettled: 0 },
        )
      }
    }
  }
  return total
}
