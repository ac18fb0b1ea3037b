import { expect, test } from "vitest"
import { agreementAmong, agreementOf, confusionOf } from "./agreement.ts"
import { seeded } from "./testing/simulate.ts"

test("kappa is agreement beyond chance", () => {
  // Observed 35/50; by chance 0.5 × 0.6 + 0.5 × 0.4.
  const found = agreementOf({
    levels: [1, 0],
    counts: [
      [20, 5],
      [10, 15],
    ],
  })
  expect(found.agreement).toBeCloseTo(0.7)
  expect(found.kappa).toBeCloseTo(0.4)
})

test("raters who always say yes have no kappa, and ten perfect answers leave doubt", () => {
  expect(
    agreementOf(
      confusionOf([
        [1, 1],
        [1, 1],
      ]),
    ),
  ).toMatchObject({ agreement: 1, kappa: null })
  const perfect = agreementOf({
    levels: [1, 0],
    counts: [
      [5, 0],
      [0, 5],
    ],
  })
  expect(perfect.kappa).toBe(1)
  expect(perfect.kappaInterval[0]).toBeLessThan(0.7)
})

test("among many raters it is Fleiss's kappa", () => {
  // The items have 3, 3 and 1 of their 3 pairs in agreement, and by chance (5/9)² + (4/9)².
  const found = agreementAmong([[1, 1, 1], [0, 0, 0], [1, 1, 0], [1]])
  expect(found.n).toBe(3)
  expect(found.agreement).toBeCloseTo(7 / 9)
  expect(found.kappa).toBeCloseTo((7 / 9 - 41 / 81) / (1 - 41 / 81))
})

test.each([
  [30, 0.5, 0.9],
  [100, 0.8, 0.8],
  [100, 0.5, 0.97],
  [300, 0.3, 0.6],
])("kappa's interval covers the truth with %i labels, a share of %f and an accuracy of %f", (size, share, accuracy) => {
  const random = seeded(size)
  const judgeShare = share * accuracy + (1 - share) * (1 - accuracy)
  const chance = share * judgeShare + (1 - share) * (1 - judgeShare)
  const truth = (accuracy - chance) / (1 - chance)
  const covered = Array.from({ length: 2000 }, () => {
    const pairs = Array.from({ length: size }, () => Number(random() < share)).map((human) => [
      human,
      random() < accuracy ? human : 1 - human,
    ])
    const [low, high] = agreementOf(confusionOf(pairs)).kappaInterval
    return low <= truth && truth <= high
  })
  expect(covered.filter(Boolean).length / 2000).toBeGreaterThan(0.93)
  expect(covered.filter(Boolean).length / 2000).toBeLessThan(0.99)
})
