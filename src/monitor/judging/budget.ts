import { dayOf } from "../../base/duration.ts"
import { InputError } from "../../base/errors.ts"
import type { Message } from "../../base/message.ts"
import type { Meter, Used } from "../../judge/open-model.ts"
import type { Prices } from "../../judge/price.ts"
import { message, text } from "../../messages/message.ts"
import type { Money, Usage } from "../../run/run.ts"
import { DOLLARS } from "../../run/spending.ts"
import { type JudgeSpending, UNPRICED } from "../../store/judge/spending.ts"

/** A budget can be kept only where the length of an answer has a limit. */
export const DEFAULT_MAX_TOKENS = 2000

/** The run gets no answer for now. */
export class NotJudged extends Error {
  readonly why: Message

  constructor(why: Message) {
    super(text(why))
    this.why = why
  }
}

/** What a call costs, in the budget's currency if there is one. Throws where a budget could not be kept. */
export function costIn(prices: Prices, budget: Money | undefined, model: string, usage: Usage, time: number): Money {
  const price = prices.of(model, usage, time)
  if (!budget) return price ?? { amount: 0, currency: UNPRICED }
  if (!price)
    throw new InputError(`The judge "${model}" has no price, so no budget can be kept. Give one in \`prices\`.`)
  if (price.currency === budget.currency) return price
  const amount = budget.currency === DOLLARS ? prices.inDollars(price) : undefined
  if (amount !== undefined) return { amount, currency: DOLLARS }
  throw new InputError(
    `The judge "${model}" is priced in ${price.currency}, and the budget is in ${budget.currency}. Write the budget as "30 ${price.currency}".`,
  )
}

/**
 * Before a request is sent, the most that it can cost is written to the store, and afterwards what it did not use is
 * given back. So a crash can only count too much.
 */
export class DailyBudget implements Meter {
  readonly #ledger: JudgeSpending
  readonly #prices: Prices
  readonly #limit?: Money
  readonly #now: () => number
  readonly #underWay = new Set<Promise<void>>()
  #ended = 0

  constructor(ledger: JudgeSpending, prices: Prices, limit: Money | undefined, now: () => number) {
    this.#ledger = ledger
    this.#prices = prices
    this.#limit = limit
    this.#now = now
  }

  async admit(model: string, most: { input: number; output?: number }): Promise<(used: Used) => Promise<void>> {
    const time = this.#now()
    const cost = (usage: Usage): Money => costIn(this.#prices, this.#limit, model, usage, time)
    const { amount, currency } = cost({ input: most.input, output: most.output ?? DEFAULT_MAX_TOKENS })
    const account = { day: dayOf(time), currency }
    for (let ended = this.#ended; !(await this.#ledger.add(account, { amount }, this.#limit?.amount)); ) {
      // The requests under way will give most of theirs back.
      if (this.#underWay.size > 0) await Promise.race(this.#underWay)
      else if (ended === this.#ended)
        throw new NotJudged(message("judging_budget_spent", { ...account, amount: this.#limit?.amount ?? 0 }))
      ended = this.#ended
    }
    let end = (): void => {}
    const underWay = new Promise<void>((resolve) => (end = resolve))
    this.#underWay.add(underWay)
    return async (used) => {
      try {
        if (used === "nothing") await this.#ledger.add(account, { amount: -amount })
        else if (used === "unknown") await this.#ledger.add(account, { calls: 1 })
        else {
          const { input, output } = used
          const paid = cost({ ...used, cached: Math.min(used.cached ?? 0, input) }).amount
          await this.#ledger.add(account, { amount: paid - amount, calls: 1, input, output })
        }
      } finally {
        this.#ended++
        this.#underWay.delete(underWay)
        end()
      }
    }
  }
}
