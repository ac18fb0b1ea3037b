export interface Counted {
  hits: number
  runs: number
}

export const rateOf = ({ hits, runs }: Counted): number => (runs === 0 ? 0 : hits / runs)

/**
 * By how many standard deviations `recent` lies above `before`: the signed root of the likelihood-ratio statistic,
 * which stays near to normal where a few hits would throw the usual z-test far off.
 */
export function riseScore(recent: Counted, before: Counted): number {
  const pooled = (recent.hits + before.hits) / (recent.runs + before.runs)
  const term = (seen: number, expected: number): number => (seen === 0 ? 0 : seen * Math.log(seen / expected))
  const half = ({ hits, runs }: Counted): number => term(hits, runs * pooled) + term(runs - hits, runs * (1 - pooled))
  return Math.sign(rateOf(recent) - rateOf(before)) * Math.sqrt(Math.max(0, 2 * (half(recent) + half(before))))
}
