import type { CaseCount } from "./interval.ts"

const LARGEST_K = 100

/** pass^1, pass^2, …: the mean of C(passes, k) ÷ C(trials, k) over the cases with at least k trials. */
export function passHatK(cases: readonly CaseCount[]): number[] {
  const totals: { sum: number; cases: number }[] = []
  for (const { trials, passes } of cases) {
    let chance = 1
    for (let drawn = 0; drawn < Math.min(trials, LARGEST_K); drawn++) {
      chance *= Math.max(0, passes - drawn) / (trials - drawn)
      const total = totals[drawn] ?? { sum: 0, cases: 0 }
      total.sum += chance
      total.cases++
      totals[drawn] = total
    }
  }
  return totals.map(({ sum, cases }) => sum / cases)
}
