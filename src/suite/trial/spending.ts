import { BUNDLED_PRICES } from "../../judge/price.ts"
import { priceRun } from "../../judge/price-run.ts"
import { warnOnce } from "../../judge/warn.ts"
import type { ModelStep, Run } from "../../run/run.ts"
import { addUsage, modelCallsOf } from "../../run/spending.ts"

/** Prices each model call that says what it used, and adds up the run. */
export function addSpending(run: Run): Run {
  const calls = modelCallsOf(run)
  calls.forEach(forgetMisfits)
  if (calls.every(({ usage }) => usage)) run.usage = calls.map(({ usage }) => usage).reduce(addUsage, undefined)
  // The trial's own clock may show any date.
  return priceRun(run, BUNDLED_PRICES, Date.now())
}

/** A function may pass on its SDK's own figures, which would add up to NaN. */
function forgetMisfits(call: ModelStep): void {
  const isAmount = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0
  if (call.usage && !(isAmount(call.usage.input) && isAmount(call.usage.output))) {
    warnOnce("the agent gave a `usage` that is not { input, output } in numbers, so its tokens are not known.")
    call.usage = undefined
    // Or it would pass for a bare reply, and the other calls for the whole cost.
    call.end ??= call.start
  }
  if (call.cost !== undefined && !isAmount(call.cost)) {
    warnOnce("the agent gave a `cost` that is not a number of US dollars, which is not read.")
    call.cost = undefined
  }
}
