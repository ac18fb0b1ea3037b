import { warnOnce } from "../../judge/warn.ts"
import type { ModelStep, Run, Step } from "../../run/run.ts"
import { addUsage } from "../../sources/values/usage.ts"

/** Prices each model call that says what it used, and adds up the run. */
export async function spendingOf(steps: readonly Step[]): Promise<Pick<Run, "usage" | "cost">> {
  // A bare reply is no model call, and a failed attempt used nothing that is known.
  const calls = steps
    .filter((step) => step.kind === "model")
    .filter(({ usage, cost, model, error }) => usage || cost !== undefined || (model && !error))
  const spending: Pick<Run, "usage" | "cost"> = {}
  for (const call of calls) {
    forgetMisfits(call)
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

/** A function may pass on its SDK's own figures, which would add up to NaN. */
function forgetMisfits(call: ModelStep): void {
  const isAmount = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0
  if (call.usage && !(isAmount(call.usage.input) && isAmount(call.usage.output))) {
    warnOnce("the agent gave a `usage` that is not { input, output } in numbers, so its tokens are not known.")
    call.usage = undefined
  }
  if (call.cost !== undefined && !isAmount(call.cost)) {
    warnOnce("the agent gave a `cost` that is not a number of US dollars, which is not read.")
    call.cost = undefined
  }
}
