import type { Run, Step } from "../../run/run.ts"
import { addUsage } from "../../sources/values/usage.ts"

/** Prices each model call that says what it used, and adds up the run. */
export async function spendingOf(steps: readonly Step[]): Promise<Pick<Run, "usage" | "cost">> {
  // A bare reply is no model call, and a failed attempt used nothing that is known.
  const calls = steps
    .filter((step) => step.kind === "model")
    .filter(({ usage, cost, model, error }) => usage || cost !== undefined || (model && !error))
  const spending: Pick<Run, "usage" | "cost"> = {}
  for (const call of calls) {
    if (!call.usage) continue
    spending.usage = addUsage(spending.usage, call.usage)
    if (call.model) call.cost ??= (await import("../../judge/price.ts")).priceOf(call.model, call.usage)
  }
  if (calls.some(({ usage }) => !usage)) spending.usage = undefined
  if (calls.length > 0 && calls.every(({ cost }) => cost !== undefined)) {
    spending.cost = calls.reduce((sum, { cost = 0 }) => sum + cost, 0)
  }
  return spending
}
