import { serialize } from "@marcbachmann/cel-js"
import { composed } from "../../base/composed.ts"
import { functionCallOf } from "../functions/index.ts"
import { accessOf, argumentsOf, childrenOf, type Node } from "./syntax.ts"

type Rewrite = (node: Node) => string | undefined

/** The source of a node, with each part for which `replace` gives a text replaced. Brackets keep every part whole. */
export function sourceOf(node: Node, replace: Rewrite = () => undefined): string {
  const replacement = replace(node)
  if (replacement !== undefined) return replacement
  // The library writes a number with at most nine decimals, and cannot write one that needs an exponent.
  if (node.op === "value" && typeof node.args === "number" && /[.e]/.test(String(node.args))) return String(node.args)
  const children = childrenOf(node)
  const withParts = (args: unknown): unknown => {
    if (Array.isArray(args)) return args.map(withParts)
    const part = children.find((child) => child === args)
    if (!part) return args
    const isChained = part.op === node.op && (part.op === "&&" || part.op === "||")
    const isBare = isChained || (WHOLE.has(part.op) && !(part.op === "value" && Number(part.args) < 0))
    return { op: "id", args: isBare ? sourceOf(part, replace) : `(${sourceOf(part, replace)})` }
  }
  return serialize({ op: node.op, args: withParts(node.args) } as Node)
}

const WHOLE = new Set(["id", "value", ".", "[]", "call", "rcall", "list", "map"])

/** The source that the library is given: the user's, without the forms in which the library falls short. */
export function widened(node: Node): string {
  return sourceOf(node, (part) => {
    for (const rewrite of REWRITES) {
      const replacement = rewrite(part)
      if (replacement !== undefined) return `(${replacement})`
    }
    return undefined
  })
}

const inner = (node: Node): string => `(${widened(node)})`

const isNames = (node: Node): boolean => node.op === "id" || (node.op === "." && isNames(node.args[0]))

/** Whether the field, and each one on the way to it, is there. The library's `has` takes only a chain of names. */
function presence(node: Node & { op: "." }): string {
  const [holder, name] = node.args
  const own = isNames(node) ? `has(${serialize(node)})` : `${JSON.stringify(name)} in ${inner(holder)}`
  return holder.op === "." ? `${presence(holder)} && ${own}` : own
}

const has: Rewrite = (node) => {
  const [field, other] = argumentsOf(node, "has") ?? []
  return field?.op === "." && !other ? presence(field) : undefined
}

/** A field that is missing counts as null, as it does for whoever writes `args.coupon == null`. */
const comparedWithNull: Rewrite = (node) => {
  if (node.op !== "==" && node.op !== "!=") return undefined
  const field = node.args.find((side) => side.op === ".")
  if (field?.op !== "." || !node.args.some((side) => side.op === "value" && side.args === null)) return undefined
  return `${node.op === "==" ? "!" : ""}(${presence(field)} && dyn(${widened(field)}) != null)`
}

/** `user[0]` is known to be text, which the library would not let stand beside null. */
const besideNull: Rewrite = (node) => {
  if (node.op !== "==" && node.op !== "!=" && node.op !== "?:") return undefined
  const sides = node.args.slice(-2)
  if (!sides.some((side) => side.op === "value" && side.args === null)) return undefined
  const [one, other] = sides.map((side) => `dyn(${widened(side)})`)
  return node.op === "?:" ? `${inner(node.args[0])} ? ${one} : ${other}` : `${one} ${node.op} ${other}`
}

/** The library's `in` never asks `textEqualsNumber`. */
const amongNumbers: Rewrite = (node) => {
  if (node.op !== "in" || node.args[1].op !== "list") return undefined
  const [value, list] = node.args
  if (!list.args.some((item) => item.op === "value" && ["bigint", "number"].includes(typeof item.args)))
    return undefined
  return `${inner(value)} in ${inner(list)}.filter(listed_, dyn(${widened(value)}) == listed_)`
}

/** Texts compare by their code points, and a run's are all composed. */
const composedText: Rewrite = ({ op, args }) =>
  op === "value" && typeof args === "string" && composed(args) !== args ? JSON.stringify(composed(args)) : undefined

/** The library has no functions of any number of arguments. */
const gathered: Rewrite = (node) => {
  const call = functionCallOf(node)
  if (!call?.variadic || call.parts.length < 2) return undefined
  return `${call.name}([${call.parts.map((part) => `dyn(${widened(part)})`).join(", ")}])`
}

/** `user[-1]` is the last message. */
const fromEnd: Rewrite = (node) => {
  if (node.op !== "[]") return undefined
  const [list, index] = node.args
  const isNegative = index.op === "-_" || (index.op === "value" && typeof index.args === "bigint" && index.args < 0n)
  if (!isNegative || list.op === "map") return undefined
  return `${inner(list)}[${inner(index)} < 0 ? dyn(size(${widened(list)}) + ${inner(index)}) : dyn(${widened(index)})]`
}

/** `args.items.length` is the size of a list or a text, and still the field of a map. */
const length: Rewrite = (node) => {
  if (node.op !== "." || !["length", "size"].includes(node.args[1])) return undefined
  if (["facts", "seen"].includes(serialize(node.args[0])) && accessOf(node)) return undefined
  const holder = `dyn(${widened(node.args[0])})`
  return `isSized_(${holder}) ? dyn(size(${holder})) : ${holder}.${node.args[1]}`
}

const CONVERTED = new Map([
  ["int", "asNumber_"],
  ["double", "asNumber_"],
  ["timestamp", "asInstant_"],
  ["duration", "asHours_"],
])

/** The library's own overloads cannot be replaced, so their arguments are put in the form that they take. */
const converted: Rewrite = (node) => {
  if (node.op === "rcall" && node.args[0] === "substring" && [1, 2].includes(node.args[2].length))
    return `slice_(${widened(node.args[1])}, [${node.args[2].map((part) => `dyn(${widened(part)})`).join(", ")}])`
  const [name, [value, other] = []] = node.op === "call" ? node.args : []
  const helper = name && CONVERTED.get(name)
  return helper && value && !other ? `${name}(${helper}(${widened(value)}))` : undefined
}

const REWRITES = [has, comparedWithNull, besideNull, amongNumbers, composedText, gathered, fromEnd, length, converted]
