import { serialize } from "@marcbachmann/cel-js"
import { text } from "../../messages/message.ts"
import { functionCallOf } from "../functions/index.ts"
import type { Scope } from "../scope.ts"
import { diagnose } from "./diagnose.ts"
import { accessOf, argumentsOf, type Bindings, type Node, walk } from "./syntax.ts"

const HABITS: [names: string, advice: string][] = [
  ["len length count", "Write size(list), or size(list.filter(x, …)) to count some."],
  ["any some find", "Write list.exists(x, …), or list.filter(x, …)[0] for the item."],
  ["every", "Write list.all(x, …)."],
  ["includes", "Write text.contains(part), or value in list."],
  ["lower toLowerCase", "Write text.lowerAscii()."],
  ["upper toUpperCase", "Write text.upperAscii()."],
  ["strip", "Write text.trim()."],
  ["first last", "Write list[0] or list[-1]."],
  ["slice substr", "Write text.substring(start, end)."],
  ["str toString stringify dumps", "Write string(value)."],
  ["float number Number parseFloat parseInt", "Write double(value)."],
  ["keys values", "all, exists, map and filter go through the keys of a map: m.map(key, m[key]) gives its values."],
  ["get hasValue value or orValue of none", "Write has(a.b) ? a.b : DEFAULT."],
  ["min max", "Write list.all(x, x <= LIMIT), or a < b ? a : b."],
  ["abs", "Write x < 0 ? -x : x."],
  ["round floor ceil", "int(x) drops the fraction, and sum([a, b]) adds money exactly."],
  ["reduce", "sum(list) adds up a list."],
  ["match test search findall", "Write regex(text, pattern) or extract(text, pattern)."],
  ["now today", "An expression has no clock. Put the time in `context`."],
  ["isEmpty empty", "Write size(value) == 0."],
]

/** How to write what another language calls by this name. */
export function adviceOn(name: string): string | undefined {
  return HABITS.find(([names]) => names.split(" ").includes(name))?.[1]
}

const OF_BYTES = ["json", "hex", "base64", "string", "at"]
const ORDERINGS = ["==", "!=", "<", "<=", ">", ">=", "+", "-"]
const TAKES_TEXT = ["startsWith", "endsWith", "contains", "split", "indexOf", "lastIndexOf", "join"]

/** Forms that CEL's own check lets through, as it does not know that a run's data is JSON, and that no run could satisfy. */
export function misuseOf(node: Node, bound: Bindings): string | undefined {
  const isData = (part: Node): boolean => {
    const access = accessOf(part)
    if (!access || access.root === "facts" || access.root === "seen") return false
    // What an expression has made may hold times and bytes.
    let over = bound.get(access.root)
    while (over?.op === "rcall" && over.args[0] === "filter") over = over.args[1]
    const root = over && accessOf(over)?.root
    return !over || (access.selectors.length > 0 && root !== undefined && !bound.has(root) && isData(over))
  }
  const isNamed = (part: Node, ...names: string[]): boolean =>
    part.op === "id" && names.includes(part.args) && !bound.has(part.args)

  if (node.op === "rcall") {
    const [name, receiver, [first]] = node.args
    const source = serialize(receiver)
    if (functionCallOf({ op: "call", args: [name, []] } as unknown as Node) && name !== "json")
      return `calls ${name} as a method. Write ${name}(${source}${first ? ", …" : ""}).`
    if (name === "at" && isData(receiver))
      return `calls at, which is only for bytes. Write ${source}[-1] for the last item.`
    if (OF_BYTES.includes(name) && isData(receiver))
      return `calls ${name}, which is only for bytes. Write bytes(${source}).${name}() for a text, or json(${source}) to make JSON.`
    if (/^get[A-Z]/.test(name) && isData(receiver))
      return `calls ${name} on data. Write timestamp(${source}).${name}().`
    if (/^get[A-Z]/.test(name) && first?.op === "value" && !isTimeZone(String(first.args)))
      return `names a time zone that does not exist. Write one such as "Asia/Shanghai".`
    if (TAKES_TEXT.includes(name) && isNamed(receiver, "user", "said") && name !== "join")
      return `calls ${name} on ${source}, which is a list. Write ${source}.exists(m, m.${name}(…)), or ${source}[-1] for the last message.`
    if (
      TAKES_TEXT.includes(name) &&
      first &&
      (first.op === "list" || (first.op === "value" && typeof first.args !== "string"))
    )
      return `gives ${name} something other than text. Put it in quotes, or write VALUE in ${source} for a list.`
  }
  if (ORDERINGS.includes(node.op)) {
    const sides = node.args as Node[]
    const data = sides.find(isData)
    const maker = ["timestamp", "duration"].find((name) => sides.some((side) => argumentsOf(side, name)))
    if (data && maker) return `uses data as a ${maker}. Convert it first, with timestamp(…) or duration(…).`
  }
  if (node.op === "in" && isNamed(node.args[1], "calls"))
    return 'looks for a value in calls, which holds whole calls. Write calls.exists(c, c.tool == "NAME").'
  if (node.op === "in" && isNamed(node.args[1], "reply", "text", "output", "tool"))
    return `uses in on a text. Write ${serialize(node.args[1])}.contains(…).`
  if (node.op === "." && isNamed(node.args[0], "calls", "user", "said") && !["length", "size"].includes(node.args[1]))
    return `reads "${node.args[1]}" of a list. Take one item, as in ${serialize(node.args[0])}[-1], or go through them with exists or all.`
  if (node.op === "." && argumentsOf(node.args[0], "json") && !["length", "size"].includes(node.args[1]))
    return "reads a field of json(…), which makes text. To read JSON that is in a text, write bytes(text).json()."
  const [stated] = argumentsOf(node, "fromUser") ?? []
  if (stated && isNamed(stated, "args", "context"))
    return "gives fromUser a map. Name one value, as in fromUser(args.to)."
  return undefined
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }))
  } catch {
    return false
  }
}

/** A conversion, a division or an index that reads nothing of the run fails on every run, if it fails at all. */
export function constantFailure(ast: Node): string | undefined {
  for (const [node] of walk(ast)) {
    if (!["call", "/", "%", "[]"].includes(node.op)) continue
    const varies = [...walk(node)].some(
      ([part]) => part.op === "id" || (functionCallOf(part) && !functionCallOf(part)?.call),
    )
    const why = varies ? undefined : diagnose(node, {} as Scope, {}, [])
    if (why) return `can never be evaluated: ${text(why)}.`
  }
  return undefined
}
