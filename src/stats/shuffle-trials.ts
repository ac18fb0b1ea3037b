import type { Pair } from "./paired-test.ts"

/** If a case's trials were dealt to the two sides at random: each count of passes for `after`, with its chance. */
export function shuffleTrials({ before, after }: Pair): [passes: number, chance: number][] {
  const passes = before.passes + after.passes
  const [least, most] = [Math.max(0, passes - before.trials), Math.min(passes, after.trials)]
  // Hypergeometric terms by their ratios, in logarithms so that thousands of trials do not overflow.
  const logs = [0]
  for (let drawn = least, log = 0; drawn < most; drawn++) {
    log += Math.log(((passes - drawn) * (after.trials - drawn)) / ((drawn + 1) * (before.trials - passes + drawn + 1)))
    logs.push(log)
  }
  const peak = logs.reduce((high, log) => Math.max(high, log))
  const weights = logs.map((log) => Math.exp(log - peak))
  const total = weights.reduce((sum, weight) => sum + weight)
  return weights.map((weight, index) => [least + index, weight / total])
}

/** Fisher's exact test, one-sided: the chance that `after` would get this few of the passes. */
export function chanceOfSoFew(pair: Pair): number {
  return shuffleTrials(pair).reduce((sum, [passes, chance]) => (passes <= pair.after.passes ? sum + chance : sum), 0)
}
