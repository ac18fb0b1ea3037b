import { beatsChance, correctedInPart } from "../corrected-rate.ts"
import { wilson } from "../interval.ts"

export interface Setting {
  /** The true share of the judged runs that should pass. */
  rate: number
  sensitivity: number
  specificity: number
  runs: number
  labels: number
  /** The share of runs that code fails before any judge is asked. */
  failedByCode: number
  /** The labelled runs are among those of the evaluation. */
  shared: boolean
}

export const SETTINGS: Setting[] = [0.3, 0.6, 0.9].flatMap((rate) =>
  [
    [0.9, 0.9],
    [0.95, 0.7],
  ].flatMap(([sensitivity = 0, specificity = 0]) =>
    [
      [200, 100],
      [1000, 100],
      [1000, 300],
    ].flatMap(([runs = 0, labels = 0]) =>
      [0, 0.3].flatMap((failedByCode) =>
        [false, true].map((shared) => ({ rate, sensitivity, specificity, runs, labels, failedByCode, shared })),
      ),
    ),
  ),
)

/** How often the corrected and the plain interval hold the true pass rate, of the times that a correction is given. */
export function coverageOf(setting: Setting, rounds: number, seed: number): { corrected: number; plain: number } {
  const { rate, sensitivity, specificity, runs, labels, failedByCode, shared } = setting
  const random = lehmer(seed)
  const draw = (count: number): { truth: boolean; said: boolean }[] =>
    Array.from({ length: count }, () => {
      const truth = random() < rate
      return { truth, said: random() < (truth ? sensitivity : 1 - specificity) }
    })
  const holds = ([low, high]: [number, number]): number =>
    Number(low <= rate * (1 - failedByCode) && rate * (1 - failedByCode) <= high)
  let [given, corrected, plain] = [0, 0, 0]
  for (let round = 0; round < rounds; round++) {
    const judged = draw(runs).filter(() => random() >= failedByCode)
    const labelled = shared ? judged.slice(0, labels) : draw(labels)
    const countOf = (kind: boolean): { trials: number; passes: number } => {
      const those = labelled.filter(({ truth }) => truth === kind)
      return { trials: those.length, passes: those.filter(({ said }) => said === kind).length }
    }
    const errors = { met: countOf(true), missed: countOf(false), shared: shared ? labelled.length : 0 }
    if (Math.min(errors.met.trials, errors.missed.trials) < 5 || !beatsChance(errors)) continue
    const passes = judged.filter(({ said }) => said).length
    given++
    corrected += holds(
      correctedInPart({ trials: runs, passes }, { trials: judged.length, passes }, runs, errors).interval,
    )
    plain += holds(wilson(passes / runs, runs))
  }
  return { corrected: corrected / given, plain: plain / given }
}

/** The simulation takes some hundred million draws, for which `seeded` is too slow. */
function lehmer(seed: number): () => number {
  const PRIME = 2 ** 31 - 1
  let state = ((seed + 1) * 20_000_003) % PRIME
  return () => {
    state = (state * 48_271) % PRIME
    return state / PRIME
  }
}
