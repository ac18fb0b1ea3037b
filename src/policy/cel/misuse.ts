import { serialize } from "@marcbachmann/cel-js"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import { functionCallOf } from "../functions/index.ts"
import type { Scope } from "../scope.ts"
import { diagnose } from "./diagnose.ts"
import { accessOf, argumentsOf, type Bindings, type Node, walk } from "./syntax.ts"

const HABITS: [names: string, advice: Message][] = [
  ["len length count", message("hint_size")],
  ["any some find", message("hint_exists")],
  ["every", message("hint_all")],
  ["includes", message("hint_contains")],
  ["lower toLowerCase", message("hint_lower")],
  ["upper toUpperCase", message("hint_upper")],
  ["strip", message("hint_trim")],
  ["first last", message("hint_first")],
  ["slice substr", message("hint_substring")],
  ["str toString stringify dumps", message("hint_string")],
  ["float number Number parseFloat parseInt", message("hint_double")],
  ["keys values", message("hint_keys")],
  ["get hasValue value or orValue of none", message("hint_default")],
  ["min max", message("hint_extremes")],
  ["abs", message("hint_abs")],
  ["round floor ceil", message("hint_rounding")],
  ["reduce", message("hint_sum")],
  ["match test search findall", message("hint_regex")],
  ["now today", message("hint_clock")],
  ["isEmpty empty", message("hint_empty")],
]

/** How to write what another language calls by this name. */
export function adviceOn(name: string): Message | undefined {
  return HABITS.find(([names]) => names.split(" ").includes(name))?.[1]
}

const OF_BYTES = ["json", "hex", "base64", "string", "at"]
const ORDERINGS = ["==", "!=", "<", "<=", ">", ">=", "+", "-"]
const TAKES_TEXT = ["startsWith", "endsWith", "contains", "split", "indexOf", "lastIndexOf", "join"]

/** Forms that CEL's own check lets through, as it does not know that a run's data is JSON, and that no run could satisfy. */
export function misuseOf(node: Node, bound: Bindings): Message | undefined {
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
      return message("mistake_as_method", { name, source, rest: first ? ", …" : "" })
    if (name === "at" && isData(receiver)) return message("mistake_at_of_bytes", { source })
    if (OF_BYTES.includes(name) && isData(receiver)) return message("mistake_only_for_bytes", { name, source })
    if (/^get[A-Z]/.test(name) && isData(receiver)) return message("mistake_not_timestamp", { name, source })
    if (/^get[A-Z]/.test(name) && first?.op === "value" && !isTimeZone(String(first.args)))
      return message("mistake_time_zone")
    if (TAKES_TEXT.includes(name) && isNamed(receiver, "user", "said") && name !== "join")
      return message("mistake_text_method_on_list", { name, source })
    if (
      TAKES_TEXT.includes(name) &&
      first &&
      (first.op === "list" || (first.op === "value" && typeof first.args !== "string"))
    )
      return message("mistake_needs_text", { name, source })
  }
  if (ORDERINGS.includes(node.op)) {
    const sides = node.args as Node[]
    const data = sides.find(isData)
    const maker = ["timestamp", "duration"].find((name) => sides.some((side) => argumentsOf(side, name)))
    if (data && maker) return message("mistake_not_converted", { name: maker })
  }
  if (node.op === "in" && isNamed(node.args[1], "calls")) return message("mistake_value_in_calls")
  if (node.op === "in" && isNamed(node.args[1], "reply", "text", "output", "tool"))
    return message("mistake_in_text", { source: serialize(node.args[1]) })
  if (node.op === "." && isNamed(node.args[0], "calls", "user", "said") && !["length", "size"].includes(node.args[1]))
    return message("mistake_field_of_list", { field: node.args[1], source: serialize(node.args[0]) })
  if (node.op === "." && argumentsOf(node.args[0], "json") && !["length", "size"].includes(node.args[1]))
    return message("mistake_field_of_json")
  const [stated] = argumentsOf(node, "fromUser") ?? []
  if (stated && isNamed(stated, "args", "context")) return message("mistake_from_user_map")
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
export function constantFailure(ast: Node): Message | undefined {
  for (const [node] of walk(ast)) {
    if (!["call", "/", "%", "[]"].includes(node.op)) continue
    const varies = [...walk(node)].some(
      ([part]) => part.op === "id" || (functionCallOf(part) && !functionCallOf(part)?.call),
    )
    const why = varies ? undefined : diagnose(node, {} as Scope, {}, [])
    if (why) return message("mistake_always_fails", { reason: why })
  }
  return undefined
}
