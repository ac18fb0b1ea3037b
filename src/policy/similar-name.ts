import { cached } from "../base/cached.ts"

/** As in shop__refund, shop.refund, shop/refund, shop:refund, ShopPlugin-refund and shop-get_order. */
const NAMESPACE_END = /__+|[./:]+|(?<=^[A-Z][^-]*)-|-(?=[^-]*_[^-]*$)/

/** A name without its letter case and the marks between its words: order_id, orderId and ORDER-ID are one. */
export function spelling(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, "")
}

const pathOf = cached((name) => `.${name.split(NAMESPACE_END).map(spelling).join(".")}`)

/** Whether two tools' names differ, but only by case or by a namespace that one of them lacks. */
export function isSimilarName(one: string, other: string): boolean {
  if (one === other) return false
  const [first, second] = [pathOf(one), pathOf(other)]
  return first.endsWith(second) || second.endsWith(first)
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
