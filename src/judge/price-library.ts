import { createRequire } from "node:module"
import type * as Library from "@pydantic/genai-prices"
import { DOLLARS } from "../run/spending.ts"

/** For a million tokens. A tier applies when the call's input is above its start. */
export type Rate = number | { base: number; tiers: readonly { start: number; price: number }[] }

export interface Tariff {
  currency: string
  input: Rate
  output: Rate
  cached?: Rate
  reasoning?: Rate
  perCall?: number
}

interface Listed {
  /** The name that the model's dated versions share. */
  id: string
  tariff?: Tariff
  /** The price depends on the date or the hour. */
  varies: boolean
}

let library: typeof Library | undefined

/** From the prices bundled with the library. It takes up to 0.1 ms, so keep the answer. */
export function bundledPrice(model: string, providerId: string | undefined, time: number): Listed | undefined {
  // It is a megabyte of code, which most commands and threads never need.
  library ??= createRequire(import.meta.url)("@pydantic/genai-prices") as typeof Library
  const timestamp = new Date(time)
  if (Number.isNaN(timestamp.getTime())) return undefined
  const found = library.calcPrice({}, model, { providerId, timestamp })
  if (!found) return undefined
  const { input_mtok, output_mtok = 0, cache_read_mtok, output_reasoning_mtok } = found.model_price
  // The library lists some models with no price for tokens, and would make them free.
  const tariff =
    input_mtok === undefined
      ? undefined
      : {
          currency: DOLLARS,
          input: input_mtok,
          output: output_mtok,
          cached: cache_read_mtok,
          reasoning: output_reasoning_mtok,
          perCall: found.total_price,
        }
  return { id: found.model.id, tariff, varies: Array.isArray(found.model.prices) }
}
