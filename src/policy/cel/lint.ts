import type { Message } from "../../base/message.ts"
import { offered } from "../../base/mistakes.ts"
import { nearest } from "../../base/wording.ts"
import { message } from "../../messages/message.ts"
import { distinctMessages } from "../../messages/values.ts"
import { functionCallOf } from "../functions/index.ts"
import { VARIABLES, type Variable } from "../scope.ts"
import { functionNames } from "./environment.ts"
import { adviceOn, misuseOf } from "./misuse.ts"
import { argumentsOf, type Bindings, bindingOf, factAccessOf, type Node, walk } from "./syntax.ts"

export interface Vocabulary {
  variables: readonly Variable[]
  /** Each fact's name, and whether it has a key. */
  facts: ReadonlyMap<string, boolean>
}

const TYPE_NAMES = new Set("bool bytes double int list map null_type string type uint cel google".split(" "))
const CALL_FIELDS = ["tool", "args", "result", "status"]
const STATUSES = ["ok", "failed", "denied", "held", "pending", "unknown"]
const ALL_VARIABLES = new Set<string>(Object.values(VARIABLES).flat())

/** Mistakes that would otherwise show only as `unknown` on every run, or as a rule that never fires. */
export function lint(ast: Node, vocabulary: Vocabulary): Message[] {
  const found = [...walk(ast)].map(
    ([node, bound]) =>
      lintVariable(node, bound, vocabulary) ??
      lintFact(node, bound, vocabulary) ??
      lintPresence(node, vocabulary) ??
      lintFunction(node) ??
      lintCall(node, bound) ??
      misuseOf(node, bound),
  )
  return distinctMessages(found.filter((one) => one !== undefined))
}

/** The names that the expression compares with `tool`, or with a call's `.tool`. */
export function comparedTools(ast: Node): string[] {
  return [...walk(ast)].flatMap(([node, bound]) => literalsComparedWith(node, (side) => givesTools(side, bound)))
}

/** `tool`, `call.tool` or `calls.map(call, call.tool)`. */
function givesTools(node: Node, bound: Bindings): boolean {
  const binding = bindingOf(node)
  const last = binding?.body.at(-1)
  if (binding && last) return callField(last, new Map(bound).set(binding.name, binding.over)) === "tool"
  return (node.op === "id" && node.args === "tool") || callField(node, bound) === "tool"
}

function lintVariable(node: Node, bound: Bindings, { variables, facts }: Vocabulary): Message | undefined {
  if (node.op !== "id") return undefined
  const name = node.args
  if (bound.has(name) || TYPE_NAMES.has(name) || variables.includes(name as Variable)) return undefined
  if (ALL_VARIABLES.has(name)) return message("mistake_variable_elsewhere", { name, choices: variables.join(", ") })
  if (facts.has(name)) return message("mistake_unknown_variable", { name, nearest: `facts.${name}`, choices: [] })
  if (name === "now" || name === "today") return message("mistake_reads_clock", { name })
  return message("mistake_unknown_variable", { name, ...offered(name, variables) })
}

function lintFact(node: Node, bound: Bindings, { facts }: Vocabulary): Message | undefined {
  const access = factAccessOf(node)
  if (!access || bound.has(access.root) || facts.has(access.name)) return undefined
  return message("mistake_unknown_fact", { name: access.name, ...offered(access.name, [...facts.keys()]) })
}

function lintPresence(node: Node, { facts }: Vocabulary): Message | undefined {
  const field = argumentsOf(node, "has")?.[0]
  const access = field && factAccessOf(field)
  if (!access || access.selectors.length > 0 || !facts.get(access.name)) return undefined
  const fact = `${access.root}.${access.name}`
  return message("mistake_has_keyed_fact", { fact })
}

function lintFunction(node: Node): Message | undefined {
  if (node.op !== "call" && node.op !== "rcall") return undefined
  const name = node.args[0]
  if (name === "matches") return message("mistake_matches")
  const advice = adviceOn(name)
  if (advice) return message("mistake_foreign_function", { name, advice })
  if (!functionNames().includes(name))
    return message("mistake_unknown_function", { name, nearest: nearest(name, functionNames()), choices: [] })
  const call = functionCallOf(node)
  return call?.lint?.(call.parts)
}

function lintCall(node: Node, bound: Bindings): Message | undefined {
  const field = callField(node, bound)
  if (field !== undefined && !CALL_FIELDS.includes(field)) {
    return message("mistake_call_field", { field, ...offered(field, CALL_FIELDS) })
  }
  const statuses = literalsComparedWith(node, (side) => callField(side, bound) === "status")
  const odd = statuses.find((status) => !STATUSES.includes(status))
  return odd === undefined ? undefined : message("mistake_call_status", { name: odd, ...offered(odd, STATUSES) })
}

/** For `call.tool` inside `calls.exists(call, …)`: "tool". */
function callField(node: Node, bound: Bindings): string | undefined {
  if (node.op !== "." && node.op !== "[]") return undefined
  const [holder, key] = node.args
  const field = typeof key === "string" ? key : key.op === "value" ? key.args : undefined
  const list = holder.op === "id" ? bound.get(holder.args) : holder.op === "[]" ? holder.args[0] : undefined
  return list && isCalls(list) && typeof field === "string" ? field : undefined
}

const isCalls = (node: Node): boolean =>
  node.op === "rcall" ? node.args[0] === "filter" && isCalls(node.args[1]) : node.op === "id" && node.args === "calls"

function literalsComparedWith(node: Node, isSubject: (side: Node) => boolean): string[] {
  if (node.op !== "==" && node.op !== "!=" && node.op !== "in") return []
  const [left, right] = node.args
  const other = isSubject(left) ? right : isSubject(right) ? left : undefined
  const values = other?.op === "list" ? other.args : other ? [other] : []
  return values.flatMap((value) => (value.op === "value" && typeof value.args === "string" ? [value.args] : []))
}
