import { calcPrice } from "@pydantic/genai-prices"
import type { Usage } from "../run/run.ts"

/** In US dollars, from the prices bundled with the library. An unknown model has no price. */
export function priceOf(model: string, { input, output, cached }: Usage): number | undefined {
  const usage = { input_tokens: input, output_tokens: output, cache_read_tokens: cached }
  const [, providerId, name] = /^([^/]+)\/(.+)$/.exec(model) ?? []
  try {
    const price = name === undefined ? calcPrice(usage, model) : calcPrice(usage, name, { providerId })
    // The library lists some models without any price, and would make them free.
    return price && Object.keys(price.model_price).length > 0 ? price.total_price : undefined
  } catch {
    // It refuses counts that cannot be, such as more cached tokens than input.
    return undefined
  }
}
