/** `orders.A1.items[0]` as its keys. A key that holds a dot goes in brackets: `users["ann@example.com"]`. */
export function parsePath(text: string): string[] {
  return [...text.matchAll(/\["([^"]*)"\]|\['([^']*)'\]|[^.[\]]+/g)].map((match) => match[1] ?? match[2] ?? match[0])
}

/** What the data itself holds at a path, never something inherited such as `constructor`. */
export function valueAt(root: unknown, path: readonly string[]): unknown {
  let value = root
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined
    value = (value as Record<string, unknown>)[key]
  }
  return value
}

/** Puts a value at a path, and makes the maps on the way. `__proto__` is a key like any other. */
export function setAt(root: object, path: readonly string[], value: unknown): void {
  let holder: unknown = root
  for (const [at, key] of path.entries()) {
    if (typeof holder !== "object" || holder === null)
      throw new TypeError(`${path.slice(0, at).join(".")} holds no keys`)
    const inner = at === path.length - 1 ? value : (valueAt(holder, [key]) ?? {})
    Object.defineProperty(holder, key, { value: inner, writable: true, enumerable: true, configurable: true })
    holder = inner
  }
}
