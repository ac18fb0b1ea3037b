import { serialize } from "@marcbachmann/cel-js"
import { readableJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import { distinctMessages } from "../../messages/values.ts"
import { OverBudget, withinBudget } from "../budget.ts"
import { knownOf } from "../call-ending.ts"
import { programOf } from "../cel/environment.ts"
import { accessOf, argumentsOf, bindingOf, childrenOf, factAccessOf, type Node, walk } from "../cel/syntax.ts"
import { keyText } from "../cel/values.ts"
import { unlessItFails } from "../doubt.ts"
import type { Expression } from "../expression.ts"
import { functionCallOf } from "../functions/index.ts"
import type { RunState } from "../policy.ts"
import { describePresence, describeValue } from "./facts.ts"
import { brief, describeCall, mask } from "./quote.ts"

/** Says in plain words why a condition came out as it did, from the parts of it that decided. */
export function explain(
  condition: Expression,
  value: boolean,
  when: Expression | undefined,
  state: RunState,
): Message[] {
  let evidence = condition.ast ? reasonsFor(condition.ast, value, state) : []
  // With `never: true`, the reason is all in `when`.
  if (evidence.length === 0 && condition.ast && when?.ast) evidence = reasonsFor(when.ast, true, state)
  if (evidence.length > 0) return distinctMessages(evidence)
  if (condition.ast?.op === "value") return [message("never_allowed")]
  if (!condition.ast) return [message("function_gave", { holds: value })]
  return [message("condition_was", { source: mask(condition.shown, state), holds: value })]
}

/** The parts share one budget. Past it the verdict stands, and only its reasons are left out. */
function reasonsFor(node: Node, value: boolean, state: RunState): Message[] {
  try {
    return withinBudget(() => because(node, value, state))
  } catch (error) {
    if (error instanceof OverBudget) return []
    throw error
  }
}

/** A moment, with the values of the names that are bound around the part in hand. */
interface Inside extends RunState {
  locals?: Record<string, unknown>
}

const ITEMS_SHOWN = 5

/** A part that fails did not decide the whole, so it is passed over. */
function evaluate(node: Node, { scope, locals }: Inside, more?: Record<string, unknown>): unknown {
  return unlessItFails(() => programOf(node).run(scope, more ? { ...locals, ...more } : locals))
}

function because(node: Node, value: boolean, state: RunState): Message[] {
  switch (node.op) {
    case "!_":
      return because(node.args, !value, state)
    case "&&":
    case "||":
      return node.args.flatMap((side) => (evaluate(side, state) === value ? because(side, value, state) : []))
    case "id":
      return node.args === "unsettled" ? [unsettledWrite(state)] : comparison(node, value, state)
    case "==":
    case "!=": {
      const [subject, other] = node.args
      const isFlag = other.op === "value" && typeof other.args === "boolean" && !accessOf(subject)
      if (isFlag) return because(subject, evaluate(subject, state) === true, state)
      return comparison(node, value, state)
    }
    case "?:": {
      const taken = evaluate(node.args[0], state) === true
      return [...because(node.args[0], taken, state), ...because(node.args[taken ? 1 : 2], value, state)]
    }
    default:
      return (
        presence(node, value, state) ??
        functionCall(node, value, state) ??
        decisiveItems(node, value, state) ??
        comparison(node, value, state)
      )
  }
}

/** For `all` that was false or `exists` that was true: why, of each item that made it so. */
function decisiveItems(node: Node, value: boolean, state: Inside): Message[] | undefined {
  const binding = bindingOf(node)
  const test = binding?.body[0]
  if (!binding || !test || node.op !== "rcall") return undefined
  const { name, over } = binding
  // Calls have words of their own, and the items of a list of secrets may not be shown.
  const isSecret = [...walk(test)].some(([part]) => functionCallOf(part)?.secretAt !== undefined)
  if (isSecret || (over.op === "id" && over.args === "calls")) return undefined
  const inside = (item: unknown): Inside => ({ ...state, locals: { ...state.locals, [name]: item } })
  if (node.args[0] === "bind") return because(test, value, inside(evaluate(over, state)))
  const items = node.args[0] === (value ? "exists" : "all") && evaluate(over, state)
  if (!Array.isArray(items)) return undefined
  const decisive = [...new Set(items)].map(inside).filter((one) => evaluate(test, one) === value)
  const evidence = decisive.slice(0, ITEMS_SHOWN).flatMap((one) => because(test, value, one))
  if (evidence.length === 0) return undefined
  const count = decisive.length - ITEMS_SHOWN
  return count > 0 ? [...evidence, message("more_items", { count })] : evidence
}

function unsettledWrite({ history, scope }: RunState): Message {
  const earlier = history.unsettledOf(scope)
  return earlier ? message("unsettled_write", { step: earlier.step }) : message("no_unsettled_write")
}

/** `has(facts.customer)`, `id in facts.order`, or `has` of anything else. */
function presence(node: Node, value: boolean, state: RunState): Message[] | undefined {
  const field = argumentsOf(node, "has")?.[0]
  const container = node.op === "in" ? node.args[1] : field
  const access = container && factAccessOf(container)
  const known = access?.selectors.length === 0 ? state.history.factStates.get(access.name) : undefined
  if (known && known.fact.keyed === (node.op === "in")) {
    const key = node.op === "in" ? keyText(evaluate(node.args[0], state)) : ""
    if (key !== undefined) return [describePresence(known, key, access?.root === "seen", state)]
  }
  if (!field) return undefined
  return value ? values(field, state) : [message("value_missing", { source: sourceOf(field, state) })]
}

function functionCall(node: Node, value: boolean, state: RunState): Message[] | undefined {
  const called = functionCallOf(node)
  if (!called?.explain) return undefined
  const { name, parts } = called
  const evidence = called.explain({
    result: value,
    argument: (at) => evaluate(parts[at] as Node, state),
    source: (at) => sourceOf(parts[at] as Node, state),
    brief: (one) => brief(one, state),
    call: state.scope[name] as (...values: unknown[]) => unknown,
  })
  return [evidence]
}

function comparison(node: Node, value: boolean, state: RunState): Message[] {
  const evidence = values(node, state)
  const [only, ...others] = evidence
  // Where a value was not the one that it had to be, say which that is.
  const differed = (node.op === "==" || node.op === "in" ? !value : node.op === "!=" && value) && others.length === 0
  const wanted = differed ? childrenOf(node)[1] : undefined
  if (!only || (wanted?.op !== "value" && wanted?.op !== "list")) return evidence
  const choices = [evaluate(wanted, state)].flat().map((one) => brief(one, state))
  return choices.length === 0 ? evidence : [message("value_not_wanted", { found: only, wanted: choices })]
}

/** What each variable that the node reads held. */
function values(node: Node, state: Inside): Message[] {
  const binding = bindingOf(node)
  if (binding) {
    const [test] = binding.body
    if (test && binding.over.op === "id" && binding.over.args === "calls") {
      const isTest = node.op === "rcall" && node.args[0] !== "map" && node.args[0] !== "bind"
      if (isTest) return [matchingCalls(node, binding.name, test, state)]
      return [message("value_was", { source: sourceOf(node, state), value: brief(evaluate(node, state), state) })]
    }
    // The values of the list would be the secrets themselves.
    const isOfSecrets = test && binding.over.op !== "rcall" && functionCallOf(test)?.secretAt !== undefined
    return (isOfSecrets && functionCall(test, evaluate(node, state) === true, state)) || values(binding.over, state)
  }
  const access = accessOf(node)
  const counted =
    argumentsOf(node, "size")?.[0] ?? (node.op === "rcall" && node.args[0] === "size" ? node.args[1] : undefined)
  const isPlain = counted && !["calls", "facts", "seen", undefined].includes(accessOf(counted)?.root)
  if (isPlain)
    return [message("size_was", { source: sourceOf(counted, state), value: brief(evaluate(node, state), state) })]
  if (argumentsOf(node, "sum") || argumentsOf(node, "extract"))
    return [message("value_was", { source: sourceOf(node, state), value: brief(evaluate(node, state), state) })]
  if (!access) return childrenOf(node).flatMap((child) => values(child, state))
  const value = evaluate(node, state)
  if (value === undefined || !(access.root in state.scope || access.root in (state.locals ?? {}))) return []
  if (access.root === "calls" && access.selectors.length === 0) {
    return [message("calls_made", { count: state.scope.calls.length })]
  }
  return [
    factValue(node, value, state) ??
      message("value_was", { source: sourceOf(node, state), value: brief(value, state) }),
  ]
}

function factValue(node: Node, value: unknown, state: RunState): Message | undefined {
  const access = factAccessOf(node)
  const known = access && state.history.factStates.get(access.name)
  if (!access || !known) return undefined
  const path = access.selectors.map((part) => (typeof part === "string" ? part : keyText(evaluate(part, state))))
  const key = known.fact.keyed ? path.shift() : ""
  if (key === undefined) return message("fact_size", { fact: access.name, count: known.entries.size })
  const entry = known.entries.get(key)
  return entry && describeValue(known, entry, path.join("."), value, state)
}

/** For `calls.exists(call, test)` and its kin: the first call that decided. */
function matchingCalls(node: Node, name: string, test: Node, state: RunState): Message {
  const { calls, callSteps } = state.scope
  const sought = !(node.op === "rcall" && node.args[0] === "all")
  const matches = calls.map((call) => evaluate(test, state, { [name]: call }) === sought)
  const index = matches.indexOf(true)
  const more = matches.filter(Boolean).length - 1
  const call = calls[index] && knownOf(calls[index])
  if (!call)
    return message(sought ? "no_call_matched" : "every_call_matched", { source: brief(serialize(test), state, 160) })
  return message("call_matched", {
    call: describeCall(call, state),
    step: callSteps[index] as number,
    status: call.status,
    more,
  })
}

function sourceOf(node: Node, state: RunState): string {
  return mask(readableJson(serialize(node)), state)
}
