import { afterEach, expect, test } from "vitest"
import { calibrate } from "../judge/calibration.ts"
import { chooseLanguage } from "../messages/language.ts"
import { calibrationReport } from "./calibration.ts"
import { overviewText } from "./incidents.ts"

const OPTIONS = { color: false, width: 200 }

afterEach(() => chooseLanguage("en"))

test("signals says what keeps the judge from its work, and what has no price", async () => {
  const judge = {
    queued: 0,
    spending: [],
    unpriced: [{ day: "2026-03-02", calls: 7 }],
    failing: { runs: 3, reason: { code: "judging_endpoint_failed" } },
    overBudget: { runs: 12, budget: 5 },
  }
  const shown = () => overviewText({ open: [], ended: [], undelivered: [], judge }, OPTIONS)
  expect(shown()).toContain("The cost of 7 calls on 2026-03-02 is unknown")
  expect(shown()).toContain("3 runs got no verdict. The judge's endpoint failed.")
  expect(shown()).toContain("skipped 12 runs today")
  await chooseLanguage("zh")
  for (const words of ["7 次调用费用未知", "3 次运行没有得到判定。评审模型的接口调用失败。", "12 次运行因预算不足"])
    expect(shown()).toContain(words)
})

test("calibrate gives the agreement with people's ties counted against the judge", () => {
  const item = (id, ...scores) => ({
    id,
    labels: scores.map((score, at) => ({ by: `person-${at}`, kind: "person", score })),
    verdicts: [{ score: 1, order: 0 }],
  })
  const agreed = ["a", "b", "c"].map((id) => item(id, 1, 1))
  const shown = calibrationReport(calibrate([...agreed, item("d", 1, 0)]), OPTIONS)
  expect(shown).toMatch(/Judge with people +3 +100\.0%/)
  expect(shown).toMatch(/Ties counted against it +4 +75\.0%/)
  expect(calibrationReport(calibrate(agreed), OPTIONS)).not.toContain("Ties")
})
