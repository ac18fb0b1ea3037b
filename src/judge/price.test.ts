import { expect, test } from "vitest"
import { priceOf } from "./price.ts"

// List prices for a million tokens: GPT-4o is $2.50 in, $1.25 cached and $10 out; Claude Sonnet 4 is $3, $0.30 and $15.
test.each([
  ["gpt-4o-2024-08-06", { input: 1000, output: 100 }, 0.0035],
  ["openai/gpt-4o", { input: 1000, output: 100, cached: 800 }, 0.0025],
  ["claude-sonnet-4-20250514", { input: 1000, output: 100, cached: 500, reasoning: 50 }, 0.00315],
])("%s with %j costs $%d", (model, usage, dollars) => {
  expect(priceOf(model, usage)).toBeCloseTo(dollars, 9)
})

test.each(["scripted", "my-team/fine-tune", ""])("the unknown model %j has no price, rather than 0", (model) => {
  expect(priceOf(model, { input: 1000, output: 100 })).toBeUndefined()
})

test("counts that cannot be have no price", () => {
  expect(priceOf("gpt-4o", { input: 10, output: 1, cached: 20 })).toBeUndefined()
})
