import { composed } from "../../base/composed.ts"
import { isRecord } from "../../base/json.ts"
import type { Kind } from "../../messages/en/expressions.ts"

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

export function kindOf(value: unknown): Kind {
  if (value === null || value === undefined) return "null"
  if (typeof value === "string") return "text"
  if (typeof value === "number" || typeof value === "bigint") return "number"
  if (typeof value === "boolean") return "boolean"
  if (Array.isArray(value)) return "list"
  if (value instanceof Date) return "time"
  return value instanceof Map || [Object.prototype, null].includes(Object.getPrototypeOf(value)) ? "map" : "other"
}

/** A value from CEL as JSON data: ints become numbers, and maps objects. */
export function toPlain(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value)
  if (Array.isArray(value)) return value.map(toPlain)
  if (!isRecord(value) || value instanceof Date) return value
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  return Object.fromEntries(entries.map(([key, inner]) => [key, toPlain(inner)]))
}
