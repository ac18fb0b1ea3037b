import { cached } from "../base/cached.ts"

/** As in shop__refund, shop.refund, shop/refund, shop:refund, ShopPlugin-refund and shop-get_order. */
const NAMESPACE_END = /__+|[./:]+|(?<=^[A-Z][^-]*)-|-(?=[^-]*_[^-]*$)/

/** A name without its letter case and the marks between its words: order_id, orderId and ORDER-ID are one. */
const spelling = cached((name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, ""),
)

const SHORTEST_WITH_SLIP = 5

/** Whether two names are spelled alike, but for case or a slip: two letters swapped, or an inner one left out. */
export function isSpelledAlike(one: string, other: string): boolean {
  const short = spelling(one)
  const long = spelling(other)
  if (short.length > long.length) return isSpelledAlike(other, one)
  if (short === long) return true
  if (short.length < SHORTEST_WITH_SLIP || long.length > short.length + 1) return false
  let at = 0
  while (short[at] === long[at]) at++
  const [first = "", second = ""] = long.slice(at, at + 2)
  // A plural, a digit or a first letter makes another word, as in get_orders, refund_v2 and block_card.
  if (!/^[a-rt-z][a-z]$/.test(first + second) || at === 0) return false
  const meant = long.length > short.length ? second : second + first
  return short.slice(at) === meant + long.slice(at + 2)
}

const pathOf = cached((name) => `.${name.split(NAMESPACE_END).map(spelling).join(".")}`)

/** Whether two tools' names differ, but only in spelling or by a namespace that one of them lacks. */
function isSimilarName(one: string, other: string): boolean {
  if (one === other) return false
  const first = pathOf(one)
  const second = pathOf(other)
  return first.endsWith(second) || second.endsWith(first) || isSpelledAlike(one, other)
}

/** The name among these that a call of `tool` may have meant. Two names that are both under `tools` are two tools. */
export function similarName(
  tool: string,
  names: Iterable<string>,
  listed?: ReadonlyMap<string, unknown>,
): string | undefined {
  let found: string | undefined
  for (const name of names) {
    if (name === tool) return undefined
    if (isSimilarName(tool, name) && !(listed?.has(tool) && listed.has(name))) found ??= name
  }
  return found
}

/** `line` is what to write in the policy if they are one tool. */
export function mayBeSameTool(tool: string, name: string, line: string): string {
  return `the call of ${tool} may be one of ${name}, but names match exactly. If they are one tool, write \`${line}\`. If they are two, list both under \`tools\``
}
