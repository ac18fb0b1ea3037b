import { expect, test } from "vitest"
import { DIFFICULTIES, seeded } from "../../stats/testing/simulate.ts"
import { conclude, results } from "../testing/results.ts"

const against = (before, now, options) => conclude(results(now), options, results(before))
const cases = (count, letters) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`c${at}`, letters(at)]))
const [X, _, Q] = ["failed", "passed", "undecided"]

test.each([
  ["P", "P", undefined, _, _, _],
  ["P", "F", "regressed", X, X, X],
  ["PPP", "FFF", "regressed", X, X, X],
  ["P", "L", "became_lucky", X, X, _],
  ["F", "L", "became_lucky", X, X, _],
  ["F", "C", "regressed", X, X, _],
  ["L", "M", "became_lucky", X, _, _],
  ["PPPPP", "PPPPL", "became_lucky", X, _, _],
  ["H", "F", "regressed", X, X, X],
  ["F", "H", undefined, _, _, _],
  ["F", "F", undefined, _, _, _],
  ["L", "L", undefined, _, _, _],
  ["V", "V", undefined, _, _, _],
  ["C", "V", "regressed", X, X, X],
  ["V", "G", "regressed", X, X, X],
  ["PPPPP", "PPPPG", "regressed", X, X, X],
  ["F", "P", "fixed", _, _, _],
  ["L", "P", "fixed", _, _, _],
  ["PPPPP", "PPFPF", "flaky", _, _, _],
  ["P".repeat(20), "PF".repeat(10), "regressed", X, X, X],
  ["P", "E", "undecided", Q, Q, Q],
  ["P", "U", "undecided", Q, Q, Q],
  ["E", "F", "regressed", X, X, X],
  ["U", "F", "regressed", X, X, X],
])("%s then %s is %s: %s, %s and %s from high risk down", (before, now, kind, ...expected) => {
  const all = ["high", "standard", "explore"].map((risk) => against({ a: before }, { a: now }, { risk }))
  expect(all[0].comparison.changes[0]?.kind).toBe(kind)
  expect(all.map(({ gate }) => gate.status)).toEqual(expected)
})

test("a new case has no excuse, and a removed one is named", () => {
  const statuses = (letter) =>
    ["high", "standard", "explore"].map((risk) => against({ a: "F" }, { a: "F", b: letter }, { risk }).gate.status)
  expect(["P", "L", "F"].map(statuses)).toEqual([
    [_, _, _],
    [X, X, _],
    [X, X, X],
  ])
  const { gate, comparison, warnings } = against({ a: "F", b: "P" }, { a: "F" })
  expect(gate.status).toBe("passed")
  expect(comparison).toMatchObject({ paired: 1, knownBad: 1, changes: [{ kind: "removed", case: "b" }] })
  expect(warnings).toEqual(['1 case of the baseline did not run ("b").'])
})

test("each perturbation is paired with itself", () => {
  const before = { a: "P", "a/x": "F", "a/y": "P" }
  expect(against(before, before).gate.status).toBe("passed")
  expect(against(before, { ...before, "a/y": "E" }).gate.status).toBe("passed")
  const { gate, comparison } = against(before, { a: "P", "a/x": "P", "a/y": "F" })
  expect(gate.reasons).toEqual(["1 case regressed"])
  expect(comparison.changes).toMatchObject([
    { kind: "fixed", variant: "x" },
    { kind: "regressed", variant: "y" },
  ])
})

test("a fix does not pay for a regression, and the two sides are never pooled", () => {
  const { gate, summary, comparison } = against({ a: "P", b: "F", c: "F" }, { a: "F", b: "P", c: "P" })
  expect(gate.status).toBe("failed")
  expect(summary).toMatchObject({ runs: 3, passRate: 2 / 3 })
  expect(comparison.tests.passRate).toMatchObject({ cases: 3, before: 1 / 3, after: 2 / 3 })
})

test("a small fall in many cases fails the gate, though no one case shows it", () => {
  const { gate } = against(
    cases(12, () => "PPPPP"),
    cases(12, () => "PPPPF"),
  )
  expect(gate.reasons).toEqual(["the clean pass rate fell by more than chance explains"])
  const luckier = (risk) =>
    against(
      cases(12, () => "PPPPF"),
      cases(12, () => "PPPPL"),
      { risk },
    ).gate.status
  expect([luckier("standard"), luckier("explore")]).toEqual([X, _])
})

test("cost and time are compared over the cases that both sides ran, and by tag", () => {
  const before = [...results({ a: "PP" }, { cost: 1, duration: 100 }), ...results({ gone: "P" }, { cost: 99 })]
  const now = [...results({ a: "F" }, { cost: 3, duration: 50, tags: ["t"] }), ...results({ b: "P" }, { cost: 77 })]
  const spending = { cost: { before: 1, after: 3, cases: 1 }, duration: { before: 100, after: 50, cases: 1 } }
  expect(conclude(now, {}, before).comparison).toMatchObject({
    ...spending,
    tags: [{ tag: "t", passRate: { before: 1, after: 0 }, ...spending }],
  })
})

test.each([
  [30, 5, "coins"],
  [30, 5, "spread"],
  [30, 3, "easy"],
  [100, 5, "mostly steady"],
  [30, 3, "mostly steady"],
])(
  "two equal flaky agents seldom fail the gate: %i cases, %i trials, %s",
  { timeout: 120_000 },
  (count, trials, difficulty) => {
    const random = seeded(count + trials)
    let failures = 0
    for (let round = 0; round < 400; round++) {
      const chances = Array.from({ length: count }, () => DIFFICULTIES[difficulty](random()))
      const side = () =>
        cases(count, (at) => Array.from({ length: trials }, () => (random() < chances[at] ? "P" : "F")).join(""))
      if (against(side(), side()).gate.status === "failed") failures++
    }
    expect(failures / 400).toBeLessThan(0.08)
  },
)

test("a steady case that breaks fails the gate among any number of flaky ones", () => {
  const noise = cases(200, () => "PFP")
  const { gate, warnings } = against({ ...noise, a: "PPP" }, { ...noise, a: "FFF" })
  expect(gate.reasons).toEqual(["1 case regressed"])
  expect(warnings).toEqual([expect.stringContaining("--trials 5")])
})
