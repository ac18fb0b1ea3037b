import { message } from "../messages/message.ts"
import { NoEvidence } from "./doubt.ts"

/**
 * What can still be told of the texts in which the server replaced values by tokens. Each method gives the answer that
 * the text would have given as it arrived, or throws `Redacted`. Any other use of such a text must go through `clear`.
 */
export interface Hidden {
  leaks(text: unknown, secret: unknown): boolean
  regex(text: string, pattern: string): boolean
  extract(text: string, pattern: string): string[]
  /** The same for texts and numbers that were the same as text. */
  identity(value: string): string
  /** Whether two texts, of which either may have been a number, were the same as text. */
  isSame(one: string, other: string): boolean
  typeOf(text: string): "string" | "integer" | "number"
  size(text: string): number
  search(method: Search, text: string, part: string): boolean
  /** Whether one of the messages states the value, as `fromUser` asks. */
  isStated(value: string | number, messages: readonly string[]): boolean
  /** Whether a text that was this one was replaced whole. */
  hides(text: string): boolean
  /** Whether it would have been read otherwise, as to whether it reports a failure. */
  isMisread(text: string): boolean
}

export const SEARCHES = ["contains", "startsWith", "endsWith"] as const
export type Search = (typeof SEARCHES)[number]

export class Redacted extends NoEvidence {
  constructor() {
    super(message("value_redacted"))
  }
}

export const isRedacted = (value: unknown): value is `${string}[redacted:${string}` =>
  typeof value === "string" && value.includes("[redacted:")

/** The texts with tokens in a value, at any depth, keys too. */
export function redactedIn(value: unknown): string[] {
  const found: string[] = []
  for (const waiting = [value]; waiting.length > 0; ) {
    const one = waiting.pop()
    if (isRedacted(one)) found.push(one)
    if (typeof one !== "object" || one === null) continue
    for (const inner of Array.isArray(one) ? one : entriesOf(one).flat()) waiting.push(inner)
  }
  return found
}

/** A fact's own `keys` may throw, for reasons that are not these. */
const entriesOf = (map: object): [unknown, unknown][] =>
  map instanceof Map ? [...Map.prototype.entries.call(map)] : Object.entries(map)

/** The value, where all of it is as it arrived. */
export function clear<Value>(value: Value, hidden: Hidden | undefined): Value {
  if (hidden && redactedIn(value).length > 0) throw new Redacted()
  return value
}

/** Data that is equal to other such data when the two were equal on arrival. */
export function comparable(value: unknown, hidden: Hidden): unknown {
  if (typeof value === "string") {
    const isNumber = isRedacted(value) && hidden.typeOf(value) !== "string"
    return `${isNumber ? "number" : "text"} ${hidden.identity(value)}`
  }
  if (typeof value === "number" || typeof value === "bigint") return `number ${hidden.identity(String(value))}`
  if (typeof value !== "object" || value === null || value instanceof Date) return value
  if (Array.isArray(value)) return value.map((item) => comparable(item, hidden))
  return Object.fromEntries(
    entriesOf(value).map(([key, one]) => [hidden.identity(String(key)), comparable(one, hidden)]),
  )
}

/** The value as a function may read it. What a function does with a text cannot be seen, so reading a token throws. */
export function veiled(value: unknown): unknown {
  if (isRedacted(value)) throw new Redacted()
  if (typeof value !== "object" || value === null) return value
  const requireKeys = (): void => {
    if (!Array.isArray(value) && Object.getOwnPropertyNames(value).some(isRedacted)) throw new Redacted()
  }
  return new Proxy(value, {
    get(_, name) {
      const inner = Reflect.get(value, name)
      if (inner === undefined && typeof name === "string") requireKeys()
      return veiled(inner)
    },
    has: (_, name) => name in value || (requireKeys() ?? false),
    ownKeys: () => requireKeys() ?? Reflect.ownKeys(value),
  })
}
