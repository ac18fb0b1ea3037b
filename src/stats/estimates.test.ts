import { expect, test } from "vitest"
import { differenceOf, meanEstimate, quantileEstimate, shareEstimate } from "./estimates.ts"
import { riseScore } from "./rise.ts"
import { seeded } from "./testing/simulate.ts"

const share = (hits, runs) => shareEstimate(Array.from({ length: runs }, (_, at) => Number(at < hits)))

// Newcombe 1998, "Interval estimation for the difference between independent proportions", table II, method 10.
test.each([
  [56, 70, 48, 80, 0.0524, 0.3339],
  [9, 10, 3, 10, 0.1705, 0.809],
  [0, 10, 0, 20, -0.1611, 0.2775],
])("%i/%i less %i/%i has Newcombe's interval", (a, m, b, n, low, high) => {
  expect(differenceOf(share(a, m), share(b, n)).interval).toEqual([expect.closeTo(low, 3), expect.closeTo(high, 3)])
})

test.each([
  ["mean", meanEstimate, 1],
  ["median", (values) => quantileEstimate(values, 0.5), Math.log(2)],
  ["95th percentile", (values) => quantileEstimate(values, 0.95), Math.log(20)],
])("the interval of a change in a skewed %s covers the truth in about 95 cases of 100", (_, estimate, truth) => {
  const random = seeded(7)
  const sample = (scale) => estimate(Array.from({ length: 200 }, () => -scale * Math.log(1 - random())))
  const intervals = Array.from({ length: 1000 }, () => differenceOf(sample(2), sample(1)).interval)
  expect(intervals.filter(([low, high]) => low <= truth && truth <= high).length).toSatisfy((n) => n > 930 && n < 995)
})

test("a few values give no interval", () => {
  expect([meanEstimate([1, 3]), quantileEstimate([1, 2, 3], 0.5)]).toEqual([{ value: 2 }, { value: 2 }])
})

test("the score of a rise is the signed root of G", () => {
  // 2 × (30 ln(30/20) + 70 ln(70/80) + 10 ln(10/20) + 90 ln(90/80)) = 12.972
  const [high, low] = [30, 10].map((hits) => ({ hits, runs: 100 }))
  expect([riseScore(high, low), riseScore(low, high)]).toEqual([expect.closeTo(3.602, 2), expect.closeTo(-3.602, 2)])
})
