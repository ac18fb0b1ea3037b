/** Past this share of unscored runs, a rate over the others says little. */
const FEW_UNSCORED = 0.1

interface Rated {
  runs: number
  scored: number
  passRate?: number
  cleanPassRate?: number
  verdicts: { clean_pass?: number; lucky_pass?: number; pass?: number; failure?: number }
}

/**
 * Each rate if every unscored run failed, as it may have: a goal often throws just where the agent erred.
 * A rate that can stand alone has none.
 */
export function lowestRates({ runs, scored, passRate, cleanPassRate, verdicts }: Rated): {
  pass?: number
  clean?: number
} {
  const { clean_pass: clean = 0, lucky_pass: lucky = 0, pass = 0, failure = 0 } = verdicts
  const ifInDoubt = (least: number, rate = 0): number | undefined =>
    least < rate && runs - scored > (rate === 1 ? 0 : runs * FEW_UNSCORED) ? least : undefined
  return {
    pass: ifInDoubt((clean + lucky + pass) / runs, passRate),
    clean: ifInDoubt(clean / (runs - pass - failure), cleanPassRate),
  }
}
