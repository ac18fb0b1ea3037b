import type { Run } from "../run/run.ts"
import { spendingOf } from "../run/spending.ts"
import { durationOf } from "../run/time-spent.ts"
import type { Prices } from "./price.ts"

/**
 * Gives each model call its price, and the run its cost. A cost that the agent itself reported stands.
 * A call is priced as of `time`, or else as of when it was made.
 */
export function priceRun(run: Run, prices: Prices, time?: number): Run {
  for (const step of run.steps) {
    if (step.kind !== "model" || !step.model || !step.usage || (step.cost !== undefined && !step.price)) continue
    step.price = prices.of(step.model, step.usage, time ?? step.start ?? Date.now())
    step.cost = step.price && prices.inDollars(step.price)
  }
  const { cost, costByCurrency, unpriced } = spendingOf(run)
  return Object.assign(run, { cost, costByCurrency, unpriced })
}

/** For a run that was recorded elsewhere: its cost, and its duration where its steps have times. */
export function measureRun(run: Run, prices: Prices): Run {
  run.duration ??= durationOf(run)
  return priceRun(run, prices)
}
