/** A copy as it would be stored. Throws on what JSON would lose without a word, such as a Map. */
export function copyJson<T>(value: T): T {
  if (typeof value === "string" || typeof value === "boolean" || value === undefined) return value
  return JSON.parse(JSON.stringify(value, refuseLoss))
}

function refuseLoss(key: string, value: unknown): unknown {
  const lost =
    value instanceof Map || value instanceof Set || value instanceof Promise
      ? `a ${value.constructor.name}`
      : typeof value === "function" || typeof value === "bigint" || typeof value === "symbol"
        ? `a ${typeof value}`
        : undefined
  if (lost) throw new TypeError(`${key === "" ? "it" : JSON.stringify(key)} is ${lost}, which is not JSON data`)
  return value
}
