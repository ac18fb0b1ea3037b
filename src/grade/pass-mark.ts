/** Scores are sums of decimals, and 0.1 + 0.7 falls just short of 0.8. */
const ROUNDING = 1e-9

export function reaches(score: number, passAt: number): boolean {
  return score > 0 && score + ROUNDING >= passAt
}
