/** A value as JSON data, which is what rules read and checkpoints keep. Throws on a cycle. */
export function asData(value: unknown, { finite = false } = {}): unknown {
  if (typeof value === "string") return value
  const json = JSON.stringify(value, (_, inner) => {
    // A model's 1e999 is parsed as Infinity. Rules and the user would see null, and the tool would not.
    if (finite && typeof inner === "number" && !Number.isFinite(inner)) throw new TypeError(`they hold ${inner}`)
    if (typeof inner === "bigint") return Number.isSafeInteger(Number(inner)) ? Number(inner) : String(inner)
    return inner instanceof Map ? Object.fromEntries(inner) : inner instanceof Set ? [...inner] : inner
  })
  return json === undefined ? null : JSON.parse(json)
}

/** A copy of the plain objects and lists in a value. An instance of a class, such as a URL, cannot be copied, and is kept. */
export function detach<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map(detach) as T
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, detach(inner)])) as T
}
