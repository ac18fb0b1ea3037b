import fc from "fast-check"
import type { CaseCount } from "../interval.ts"

/** Seeded numbers from 0 to 1. */
export function seeded(seed: number): () => number {
  let pool: number[] = []
  let refills = 0
  return () => {
    if (pool.length === 0)
      pool = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), { seed: seed * 10_000 + refills++, numRuns: 20_000 })
    return (pool.pop() ?? 0) / 2 ** 30
  }
}

/** The chance that a case passes, from a random number. */
export const DIFFICULTIES = {
  coins: () => 0.5,
  easy: () => 0.9,
  spread: (draw: number) => draw,
  "mostly steady": (draw: number) => (draw < 0.7 ? 1 : draw < 0.8 ? 0 : 0.7),
}

export function play(random: () => number, trials: number, chance: number): CaseCount {
  let passes = 0
  for (let trial = 0; trial < trials; trial++) if (random() < chance) passes++
  return { trials, passes }
}
