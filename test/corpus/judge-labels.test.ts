import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { corpus } from "./data.ts"

const file = (name) => corpus(`judge-labels/${name}.jsonl`)

test.each([
  ["natural-gpt-4", 95, 100, 0.898, "calibrated"],
  ["natural-chatgpt", 80, 100, 0.603, "calibrated"],
  ["neighbor-gpt-4", 104, 134, 0.547, "calibrated"],
  ["neighbor-chatgpt", 30, 134, -0.586, "chance"],
])("%s gives the reference figures", async (name, agreed, n, kappa, status) => {
  const found = await workspace().json(["calibrate", file(name)])
  expect(found).toMatchObject({ code: 0, n, agreement: agreed / n, kappa: expect.closeTo(kappa, 3) })
  expect(found.questions[0].disagreements).toHaveLength(n - agreed)
  expect(found.questions[0].accuracy.status).toBe(status)
})

test("two models are compared on the same labels", async () => {
  const { comparisons } = await workspace().json(["calibrate", file("natural-chatgpt"), file("natural-gpt-4")])
  expect(comparisons).toMatchObject([{ n: 100, before: { agreement: 0.8 }, after: { agreement: 0.95 } }])
  expect(comparisons[0].p).toBeLessThan(0.01)
})
