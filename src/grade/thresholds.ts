import type { Summary } from "./evaluation.ts"
import type { GateOptions } from "./gate.ts"

export type Rates = Pick<Summary, "passRate" | "cleanPassRate" | "passHatK">

/** pass^k is a mean of products, and may fall just short of the decimal that it equals. */
const ROUNDING = 1e-9

/** A rate that cannot be computed, or that only the environment's failures keep too low, decides nothing. */
export function missedThresholds(
  summary: Summary,
  { minCleanPassRate, minPassHatK, k = Math.max(1, summary.passHatK.length) }: GateOptions,
  atBest: () => Rates,
): { failed: string[]; undecided: string[] } {
  const [failed, undecided]: [string[], string[]] = [[], []]
  const check = (name: string, least: number | undefined, read: (rates: Rates) => number | undefined, lack: string) => {
    if (least === undefined) return
    const rate = summary.asked.outcome ? read(summary) : undefined
    if (rate === undefined) undecided.push(`${name} cannot be computed, since ${lack}`)
    else if (rate + ROUNDING < least) {
      const missed = `${name} is ${shareText(rate, least)}, below ${shareText(least)}`
      if ((read(atBest()) ?? 0) + ROUNDING < least) failed.push(missed)
      else undecided.push(`${missed} because of the environment`)
    }
  }
  const { asked, withoutRules, scored } = summary
  const lack = asked.process ? `no run ${withoutRules ? "with a rule " : ""}was scored` : "there is no rule"
  check("the clean pass rate", minCleanPassRate, (rates) => rates.cleanPassRate, lack)
  // Or the cases that have no rule, which the clean pass rate leaves out, could all fail.
  if (withoutRules && scored > 0) check("the pass rate", minCleanPassRate, (rates) => rates.passRate, lack)
  const trials = k === 1 ? "a scored trial" : `${k} scored trials`
  check(`pass^${k}`, minPassHatK, (rates) => rates.passHatK[k - 1], `no case has ${trials}`)
  return { failed, undecided }
}

/** A percentage, with more decimals where one would not tell it from `limit`. */
export function shareText(share: number, limit?: number): string {
  const near = limit === undefined || Math.abs(share - limit) < 0.001
  return `${Number((100 * share).toFixed(near ? 4 : 1))}%`
}
