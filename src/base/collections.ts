/** Works on up to `width` items at once, and gives the results in the order of the items. */
export async function* inOrder<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  width: number,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = []
  for await (const item of items) {
    const result = work(item)
    // A failure is thrown when its turn comes.
    result.catch(() => {})
    if (running.push(result) >= width) yield await (running.shift() as Promise<Result>)
  }
  for (const result of running) yield await result
}

const MOST_KEPT = 500

/** Compiles each text once. Texts may come from a run's data, so the cache starts afresh when it is full. */
export function cached<T>(compile: (source: string) => T): (source: string) => T {
  const cache = new Map<string, T>()
  return (source) => {
    let compiled = cache.get(source) as T
    if (compiled === undefined && !cache.has(source)) {
      if (cache.size >= MOST_KEPT) cache.clear()
      compiled = compile(source)
      cache.set(source, compiled)
    }
    return compiled
  }
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>()
  for (const item of items) addToGroup(groups, keyOf(item), item)
  return groups
}

export function addToGroup<Key, Item>(groups: Map<Key, Item[]>, key: NoInfer<Key>, item: NoInfer<Item>): void {
  const group = groups.get(key)
  if (group) group.push(item)
  else groups.set(key, [item])
}
