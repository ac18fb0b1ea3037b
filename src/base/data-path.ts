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
