import { composed } from "../base/composed.ts"

/** A scalar as the text by which it is compared. Anything else is no key. */
export function keyText(key: unknown): string | undefined {
  if (typeof key === "string") return composed(key)
  return typeof key === "number" || typeof key === "bigint" || typeof key === "boolean" ? String(key) : undefined
}

/** The value of a fact that has a `key`: the order 123 and the order "123" are one. */
export class TextKeyedMap extends Map<string, unknown> {
  override get(key: unknown): unknown {
    const text = keyText(key)
    return text === undefined ? undefined : super.get(text)
  }

  /** A live view for functions, in which `id in facts.order` and `facts.order[id]` work as they do in CEL. */
  asObject(): Record<string, unknown> {
    return new Proxy(Object.create(null), {
      get: (_, key) => this.get(key),
      has: (_, key) => this.get(key) !== undefined,
      ownKeys: () => [...this.keys()],
      getOwnPropertyDescriptor: (_, key) =>
        this.get(key) === undefined ? undefined : { value: this.get(key), enumerable: true, configurable: true },
    })
  }
}

// The CEL library knows a map by `constructor === Map`.
TextKeyedMap.prototype.constructor = Map
