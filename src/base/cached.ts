const MOST_KEPT = 500

/** Compiles each text once. Texts may come from a run's data, so the cache starts afresh when it is full. */
export function cached<T>(compile: (source: string) => T): (source: string) => T {
  const cache = new Map<string, T>()
  return (source) => {
    let compiled = cache.get(source)
    if (compiled === undefined) {
      if (cache.size >= MOST_KEPT) cache.clear()
      compiled = compile(source)
      cache.set(source, compiled)
    }
    return compiled
  }
}
