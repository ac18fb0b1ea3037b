import type { Money, Usage } from "../run/run.ts"
import { DOLLARS } from "../run/spending.ts"
import { bundledPrice, type Rate, type Tariff } from "./price-library.ts"

/** What the user said, by the model's name in lower case, and how many US dollars one of each currency is worth. */
export interface Overrides {
  models: ReadonlyMap<string, Tariff>
  dollarsPer: ReadonlyMap<string, number>
}

interface Found {
  tariff?: Tariff
  /** For a price that depends on the date or the hour, the minute in which it holds. */
  minute?: number
}

/** The names come from telemetry, so there is no end to them. */
const MODELS_KEPT = 1000

/** The user's prices, and behind them those bundled with the library. */
export class Prices {
  readonly #overrides?: Overrides
  readonly #found = new Map<string, Found>()

  constructor(overrides?: Overrides) {
    this.#overrides = overrides
  }

  /** What a call made at this time cost. An unknown model has no price, and nor have counts that cannot be. */
  of(model: string, { input, output, cached = 0, reasoning = 0 }: Usage, time: number): Money | undefined {
    const tariff = this.#tariffOf(model, time)
    if (!tariff || cached > input) return undefined
    // Past a tier's start, all the tokens of the call are at its price.
    const at = (rate: Rate): number =>
      typeof rate === "number" ? rate : (rate.tiers.findLast(({ start }) => input > start)?.price ?? rate.base)
    const thought = Math.min(reasoning, output)
    const perMillion =
      (input - cached) * at(tariff.input) +
      cached * at(tariff.cached ?? tariff.input) +
      (output - thought) * at(tariff.output) +
      thought * at(tariff.reasoning ?? tariff.output)
    return { amount: perMillion / 1e6 + (tariff.perCall ?? 0), currency: tariff.currency }
  }

  /** Only at a rate that the user gave. */
  inDollars({ amount, currency }: Money): number | undefined {
    const rate = currency === DOLLARS ? 1 : this.#overrides?.dollarsPer.get(currency)
    return rate === undefined ? undefined : amount * rate
  }

  #tariffOf(model: string, time: number): Tariff | undefined {
    const minute = Math.floor(time / 60_000)
    let found = this.#found.get(model)
    if (!found || (found.minute ?? minute) !== minute) {
      found = this.#find(model.trim().toLowerCase(), minute)
      if (this.#found.size >= MODELS_KEPT) this.#found.clear()
      this.#found.set(model, found)
    }
    return found.tariff
  }

  #find(model: string, minute: number): Found {
    const [, provider, name = model] = /^([^/]+)\/(.+)$/.exec(model) ?? []
    const own = this.#overrides?.models
    const named = own?.get(model) ?? own?.get(name)
    if (named) return { tariff: named }
    // Gemini's API names its models "models/…".
    const listed = bundledPrice(name, provider === "models" ? undefined : provider, minute * 60_000)
    const tariff = listed && (own?.get(listed.id.toLowerCase()) ?? listed.tariff)
    return { tariff, minute: listed?.varies ? minute : undefined }
  }
}

export const BUNDLED_PRICES = new Prices()
