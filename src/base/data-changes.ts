import { groupBy } from "./collections.ts"
import { canonicalJson, isRecord } from "./json.ts"

/** One difference. In a list, a removed item has its old place in `path`, and any other its new one. */
export type DataChange = { path: string[] } & (
  | { kind: "added" | "removed"; value: unknown }
  | { kind: "moved"; value: unknown; from: number }
  | { kind: "changed"; value: unknown; was: unknown }
)

/** Deeper than this, a value is shown whole, which also bounds the recursion. */
const DEEPEST = 12
/** Past this many pairs of items, a list is matched in a quicker way, which may tell its changes in more lines. */
const MOST_PAIRS = 250_000

export function dataChanges(before: unknown, after: unknown, path: string[] = []): DataChange[] {
  if (before === after) return []
  if (before === undefined) return [{ kind: "added", path, value: after }]
  if (after === undefined) return [{ kind: "removed", path, value: before }]
  if (path.length < DEEPEST && Array.isArray(before) && Array.isArray(after)) return listChanges(before, after, path)
  if (path.length < DEEPEST && isRecord(before) && isRecord(after)) {
    const [was, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))]
    return [...new Set([...was.keys(), ...now.keys()])].flatMap((key) =>
      dataChanges(was.get(key), now.get(key), [...path, key]),
    )
  }
  return canonicalJson(before) === canonicalJson(after) ? [] : [{ kind: "changed", path, was: before, value: after }]
}

/** From an item's new place to its old one. */
type Origins = Map<number, number>

function listChanges(before: unknown[], after: unknown[], path: string[]): DataChange[] {
  const origins = originsOf(before, after)
  const inOrder = longestRise(after.map((_, at) => [origins.get(at) ?? []].flat()))
  const kept = new Set(origins.values())
  const place = (at: number): string[] => [...path, String(at)]
  return [
    ...before.flatMap((value, at): DataChange[] => (kept.has(at) ? [] : [{ kind: "removed", path: place(at), value }])),
    ...after.flatMap((value, at): DataChange[] => {
      const from = origins.get(at)
      if (from === undefined) return [{ kind: "added", path: place(at), value }]
      const inner = dataChanges(before[from], value, place(at))
      return inOrder.has(at) || from === at ? inner : [{ kind: "moved", path: place(at), value, from }, ...inner]
    }),
  ]
}

/** Records are matched by their id. Other items are matched by equality, then by likeness, then by their place. */
function originsOf(before: unknown[], after: unknown[]): Origins {
  const id = idField(before, after)
  const keyOf = (item: unknown): string => canonicalJson(id !== undefined && isRecord(item) ? item[id] : item)
  const [was, now] = [before.map(keyOf), after.map(keyOf)]
  const steady = commonItems(was, now)
  const origins = new Map(steady)
  const unmatched = (): [gone: number[], come: number[]] => {
    const kept = new Set(origins.values())
    return [[...was.keys()].filter((at) => !kept.has(at)), [...now.keys()].filter((at) => !origins.has(at))]
  }

  const elsewhere = groupBy(unmatched()[0].reverse(), (at) => was[at])
  for (const at of unmatched()[1]) {
    const from = elsewhere.get(now[at])?.pop()
    if (from !== undefined) origins.set(at, from)
  }
  if (id !== undefined) return origins

  for (const [at, from] of alikeRecords(before, after, ...unmatched())) origins.set(at, from)

  const [gone, come] = unmatched()
  const replaced = byGap(gone, new Set(steady.values()), was.length)
  for (const [gap, places] of byGap(come, new Set(steady.keys()), now.length)) {
    const old = replaced.get(gap) ?? []
    if (old.length === places.length) for (const [index, at] of places.entries()) origins.set(at, old[index] as number)
  }
  return origins
}

/** Groups places by the number of steady items before them. */
function byGap(places: number[], steady: ReadonlySet<number>, length: number): Map<number | undefined, number[]> {
  let passed = 0
  const gaps = Array.from({ length }, (_, at) => (steady.has(at) ? ++passed : passed))
  return groupBy(places, (at) => gaps[at])
}

const ID_NAME = /^(?:id|uuid|key|sku)$|[_-]id$|[a-z]I[dD]$/

/** A field that every record has, with a value of its own. A row's `id` comes before one that points elsewhere. */
function idField(before: unknown[], after: unknown[]): string | undefined {
  const [first] = before
  if (!isRecord(first)) return undefined
  const tellsApart = (name: string, items: unknown[]): boolean => {
    const ids = items.map((item) => (isRecord(item) ? item[name] : undefined))
    return ids.every((id) => typeof id === "string" || typeof id === "number") && new Set(ids).size === ids.length
  }
  return ["id", ...Object.keys(first).filter((name) => ID_NAME.test(name))].find(
    (name) => tellsApart(name, before) && tellsApart(name, after),
  )
}

/** Pairs the records of which at least half of the fields are equal, the most alike first. */
function alikeRecords(before: unknown[], after: unknown[], gone: number[], come: number[]): Origins {
  const origins: Origins = new Map()
  if (gone.length * come.length > MOST_PAIRS) return origins
  const fieldsOf = (item: unknown): string[] => (isRecord(item) ? Object.entries(item).map(canonicalJson) : [])
  const old = gone.map((from) => ({ from, fields: new Set(fieldsOf(before[from])) }))
  const pairs = come.flatMap((at) => {
    const own = fieldsOf(after[at])
    return old.flatMap(({ from, fields }) => {
      const likeness = own.filter((field) => fields.has(field)).length / Math.max(own.length, fields.size, 1)
      return likeness < 0.5 ? [] : [{ at, from, likeness }]
    })
  })
  const taken = new Set<number>()
  for (const { at, from } of pairs.sort((one, other) => other.likeness - one.likeness)) {
    if (origins.has(at) || taken.has(from)) continue
    origins.set(at, from)
    taken.add(from)
  }
  return origins
}

/** The most items that both lists have in the same order. */
function commonItems(was: string[], now: string[]): Origins {
  const shortest = Math.min(was.length, now.length)
  let [head, tail] = [0, 0]
  while (head < shortest && was[head] === now[head]) head++
  while (head + tail < shortest && was.at(-1 - tail) === now.at(-1 - tail)) tail++
  const places = groupBy([...was.keys()].slice(head, was.length - tail).reverse(), (at) => was[at])
  const pairs = now.slice(head, now.length - tail).reduce((sum, key) => sum + (places.get(key)?.length ?? 0), 0)
  return longestRise(
    now.map((key, at) => {
      if (at < head) return [at]
      if (at >= now.length - tail) return [at + was.length - now.length]
      const equal = places.get(key) ?? []
      return pairs > MOST_PAIRS ? equal.splice(-1) : equal
    }),
  )
}

interface Link {
  at: number
  from: number
  earlier?: Link
}

/** Takes at most one of each place's candidates, which are in falling order, so that the most are taken and they rise. */
function longestRise(candidates: number[][]): Origins {
  const ends: Link[] = []
  for (const [at, froms] of candidates.entries())
    for (const from of froms) {
      let [low, high] = [0, ends.length]
      while (low < high) {
        const middle = (low + high) >> 1
        if ((ends[middle] as Link).from < from) low = middle + 1
        else high = middle
      }
      ends[low] = { at, from, earlier: ends[low - 1] }
    }
  const origins: Origins = new Map()
  for (let link = ends.at(-1); link; link = link.earlier) origins.set(link.at, link.from)
  return origins
}
