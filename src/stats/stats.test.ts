import fc from "fast-check"
import { expect, test } from "vitest"
import { rateInterval } from "./interval.ts"
import { passHatK } from "./pass-hat-k.ts"

const cases = (passing, total, trials = 1) =>
  Array.from({ length: total }, (_, index) => ({ trials, passes: index < passing ? trials : 0 }))
const near = (...values) => values.map((value) => expect.closeTo(value, 4))

// Newcombe, "Two-sided confidence intervals for the single proportion" (1998), the score method.
test.each([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
])("%i of %i cases", (passing, total, low, high) => {
  expect(rateInterval(cases(passing, total))).toEqual(near(low, high))
})

test("more trials of the same cases do not narrow the interval", () => {
  expect(rateInterval(cases(20, 20, 50))).toEqual(near(1 - 0.1611, 1))
  expect(rateInterval(cases(1, 1, 1000))).toEqual([0, 1])
})

test("the interval covers the true rate when the trials of a case go together", () => {
  const seeds = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed: 7, numRuns: 2000 * 30 })
  let covered = 0
  for (let round = 0; round < 2000; round++) {
    const sample = seeds
      .splice(-30)
      .map((draw, index) => ({ trials: 1 + (index % 8), passes: draw < 700 ? 1 + (index % 8) : 0 }))
    const [low, high] = rateInterval(sample)
    if (low <= 0.7 && 0.7 <= high) covered++
  }
  expect(covered / 2000).toBeGreaterThan(0.935)
})

test("pass^k is over the cases with at least k trials", () => {
  const counts = [
    { trials: 4, passes: 3 },
    { trials: 2, passes: 1 },
  ]
  expect(passHatK(counts)).toEqual(near((3 / 4 + 1 / 2) / 2, (3 / 6 + 0) / 2, 1 / 4, 0))
  expect(passHatK([])).toEqual([])
})
