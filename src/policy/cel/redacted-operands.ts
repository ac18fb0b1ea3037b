import { serialize } from "@marcbachmann/cel-js"
import { canonicalJson, isRecord } from "../../base/json.ts"
import { functionCallOf } from "../functions/index.ts"
import { clear, comparable, type Hidden, isRedacted, Redacted, redactedIn, SEARCHES, type Search } from "../hidden.ts"
import { bindingOf, type Node } from "./syntax.ts"
import { keyText } from "./values.ts"

/** No user's expression names it: `withCheckedOperands` adds it. */
export const OPERAND = "operand_"

/**
 * The source of an expression for a run with redacted values. Each operand goes through `operand`, which leaves an
 * ordinary one alone. Only the operations named here are known to work on a token, so any other is undecided on one.
 */
export function withCheckedOperands(node: Node): string {
  const inner = (part: Node): string => `(${withCheckedOperands(part)})`
  const checked = (use: Use, part: Node, other?: Node): string =>
    part.op === "value" && !other
      ? inner(part)
      : `${OPERAND}("${use}", ${inner(part)}, ${other ? inner(other) : "null"})`
  const cleared = (parts: readonly Node[]): string => parts.map((part) => checked("clear", part)).join(", ")
  switch (node.op) {
    case "value":
    case "id":
      return serialize(node)
    case ".":
      return `${inner(node.args[0])}.${node.args[1]}`
    case "[]":
      return `${inner(node.args[0])}[${checked("key", node.args[1], node.args[0])}]`
    case "!_":
      return `!${inner(node.args)}`
    case "-_":
      return `-${checked("clear", node.args)}`
    case "&&":
    case "||":
      return node.args.map(inner).join(` ${node.op} `)
    case "?:":
      return `${inner(node.args[0])} ? ${inner(node.args[1])} : ${inner(node.args[2])}`
    case "==":
    case "!=":
      return `${checked("equal", ...node.args)} ${node.op} ${inner(node.args[1])}`
    case "in":
      return `${checked("member", ...node.args)} in ${inner(node.args[1])}`
    case "list":
      return `[${node.args.map(inner).join(", ")}]`
    case "map":
      return `{${node.args.map(([key, value]) => `${checked("clear", key)}: ${inner(value)}`).join(", ")}}`
    case "call": {
      const [name, parts] = node.args
      const [first] = parts
      if (name === "has" && first?.op === ".") {
        const field = `${OPERAND}("field", ${JSON.stringify(first.args[1])}, null)`
        return `${serialize(node)} || ${field}`
      }
      if (name === "size" && first) return `size(${checked("size", first)})`
      return `${name}(${name === "dyn" || name === "isSized_" || functionCallOf(node)?.readsRedacted ? parts.map(inner).join(", ") : cleared(parts)})`
    }
    case "rcall": {
      const [name, receiver, parts] = node.args
      const binding = bindingOf(node)
      if (binding && name === "bind") return `cel.bind(${binding.name}, ${parts.slice(1).map(inner).join(", ")})`
      if (binding) return `${checked("size", receiver)}.${name}(${binding.name}, ${binding.body.map(inner).join(", ")})`
      if (name === "size") return `${checked("size", receiver)}.size()`
      if (isSearch(name) && parts[0]) return `${checked(name, receiver, parts[0])}.${name}(${inner(parts[0])})`
      return `${checked("clear", receiver)}.${name}(${cleared(parts)})`
    }
    case ".?":
    case "[?]":
      throw new Redacted()
    default:
      return node.args.map((part) => checked("scalar", part)).join(` ${node.op} `)
  }
}

type Use = "clear" | "scalar" | "size" | "equal" | "member" | "key" | "field" | Search

const isSearch = (name: string): name is Search => SEARCHES.includes(name as Search)

/** A value on which the operation gives what it would have given before redaction. `other` is its other operand. */
export function operand(hidden: Hidden, use: Use, value: unknown, other: unknown): unknown {
  switch (use) {
    case "clear":
      return clear(value, hidden)
    case "scalar":
      return Array.isArray(value) ? value : clear(value, hidden)
    case "size":
      if (isRedacted(value)) return "x".repeat(hidden.size(value))
      // Two keys that differed only in their letter case have become one.
      for (const key of keysOf(value).filter(isRedacted)) hidden.identity(key)
      return value
    case "equal":
      return isEqual(value, other, hidden) ? other : value
    case "member":
      if (Array.isArray(other)) return firstOf(other, (item) => isEqual(value, item, hidden)) ?? value
      return keyIn(other, value, hidden)
    case "key":
      return Array.isArray(other) ? clear(value, hidden) : keyIn(other, value, hidden)
    case "field":
      if (hidden.hides(value as string)) throw new Redacted()
      return false
    default:
      if (!isRedacted(value) && !isRedacted(other)) return value
      if (typeof value !== "string" || typeof other !== "string") throw new Redacted()
      return hidden.search(use, value, other) ? other : ""
  }
}

/** False too where neither holds a token, which is left to the library. */
function isEqual(one: unknown, other: unknown, hidden: Hidden): boolean {
  if (redactedIn([one, other]).length === 0) return false
  const [first, second] = [one, other].map((value) => (typeof value === "boolean" ? undefined : keyText(value)))
  if (first === undefined || second === undefined) {
    if (typeof one !== "object" || typeof other !== "object" || one === null || other === null) return false
    return canonicalJson(comparable(one, hidden)) === canonicalJson(comparable(other, hidden))
  }
  if (!hidden.isSame(first, second)) return false
  const isText = (value: unknown): boolean =>
    typeof value === "string" && (!isRedacted(value) || hidden.typeOf(value) === "string")
  if (isText(one) !== isText(other)) throw new Redacted()
  return true
}

function keysOf(map: unknown): unknown[] {
  if (map instanceof Map) return [...Map.prototype.keys.call(map)]
  return isRecord(map) ? Object.keys(map) : []
}

/** The key under which the map holds the value's entry, or else the value. */
function keyIn(map: unknown, value: unknown, hidden: Hidden): unknown {
  const text = keyText(value)
  if (text === undefined) return value
  const keys = keysOf(map).map(String)
  const same = keys.filter((key) => (isRedacted(key) || isRedacted(text) ? hidden.isSame(key, text) : key === text))
  if (same.length > 1) throw new Redacted()
  if (!isRedacted(text) && !isRedacted(same[0])) return value
  return same[0] ?? value
}

/** An item that passes outweighs one that cannot be told. */
function firstOf(items: readonly unknown[], passes: (item: unknown) => boolean): unknown {
  let doubt: unknown
  for (const item of items) {
    try {
      if (passes(item)) return item
    } catch (error) {
      doubt = error
    }
  }
  if (doubt) throw doubt
  return undefined
}
