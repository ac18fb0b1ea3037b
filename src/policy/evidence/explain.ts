import { serialize } from "@marcbachmann/cel-js"
import { plural } from "../../base/plural.ts"
import { OverBudget, withinBudget } from "../budget.ts"
import { knownOf } from "../call-view.ts"
import { programOf } from "../cel/environment.ts"
import { accessOf, argumentsOf, bindingOf, childrenOf, factAccessOf, type Node } from "../cel/syntax.ts"
import type { Expression } from "../expression.ts"
import { keyText } from "../text-keyed-map.ts"
import { describePresence, describeValue, type Evidence } from "./describe-fact.ts"
import { brief, describeCall, mask, quote, type Witness } from "./quote.ts"

/** Says in plain words why a condition came out as it did, from the parts of it that decided. */
export function explain(
  condition: Expression,
  value: boolean,
  when: Expression | undefined,
  witness: Witness,
): Evidence[] {
  let evidence = condition.ast ? reasonsFor(condition.ast, value, witness) : []
  // With `never: true`, the reason is all in `when`.
  if (evidence.length === 0 && condition.ast && when?.ast) evidence = reasonsFor(when.ast, true, witness)
  if (evidence.length > 0) return [...new Map(evidence.map((one) => [one.text, one])).values()]
  if (condition.ast?.op === "value") return [{ text: "the policy never allows this" }]
  return [
    {
      text: condition.ast ? `\`${mask(condition.shown, witness)}\` was ${value}` : `the rule's function gave ${value}`,
    },
  ]
}

/** The parts share one budget. Past it the verdict stands, and only its reasons are left out. */
function reasonsFor(node: Node, value: boolean, witness: Witness): Evidence[] {
  try {
    return withinBudget(() => because(node, value, witness))
  } catch (error) {
    if (error instanceof OverBudget) return []
    throw error
  }
}

/** A part that fails did not decide the whole, so it is passed over. */
function evaluate(node: Node, { scope }: Witness, locals?: Record<string, unknown>): unknown {
  try {
    return programOf(node).run(scope, locals)
  } catch {
    return undefined
  }
}

function because(node: Node, value: boolean, witness: Witness): Evidence[] {
  switch (node.op) {
    case "!_":
      return because(node.args, !value, witness)
    case "&&":
    case "||":
      return node.args.flatMap((side) => (evaluate(side, witness) === value ? because(side, value, witness) : []))
    case "id":
      return node.args === "unsettled" ? [unsettledWrite(witness)] : comparison(node, value, witness)
    case "==":
    case "!=": {
      const [subject, other] = node.args
      const isFlag = other.op === "value" && typeof other.args === "boolean" && !accessOf(subject)
      if (isFlag) return because(subject, evaluate(subject, witness) === true, witness)
      return comparison(node, value, witness)
    }
    case "?:": {
      const taken = evaluate(node.args[0], witness) === true
      return [...because(node.args[0], taken, witness), ...because(node.args[taken ? 1 : 2], value, witness)]
    }
    default:
      return presence(node, value, witness) ?? functionCall(node, value, witness) ?? comparison(node, value, witness)
  }
}

function unsettledWrite({ history, scope }: Witness): Evidence {
  const earlier = history.unsettledOf(scope)
  if (!earlier) return { text: "no earlier call of this operation was in doubt" }
  return { text: `the same operation was tried at step ${earlier.step}, and may have taken effect` }
}

/** `has(facts.customer)`, `id in facts.order`, or `has` of anything else. */
function presence(node: Node, value: boolean, witness: Witness): Evidence[] | undefined {
  const field = argumentsOf(node, "has")?.[0]
  const container = node.op === "in" ? node.args[1] : field
  const access = container && factAccessOf(container)
  const state = access?.selectors.length === 0 ? witness.history.factStates.get(access.name) : undefined
  if (state && state.fact.keyed === (node.op === "in")) {
    const key = node.op === "in" ? keyText(evaluate(node.args[0], witness)) : ""
    if (key !== undefined) return [describePresence(state, key, access?.root === "seen", witness)]
  }
  if (!field) return undefined
  return value ? values(field, witness) : [{ text: `${sourceOf(field, witness)} was missing` }]
}

function functionCall(node: Node, value: boolean, witness: Witness): Evidence[] | undefined {
  const stated = argumentsOf(node, "fromUser")?.[0]
  if (stated) {
    const all = [evaluate(stated, witness)].flat()
    const decisive = value ? all : all.filter((one) => !saidByUser(one, witness))
    const shown = decisive.map((one) => quote(one, witness)).join(", ")
    if (decisive.every((one) => one === "" || one === null)) return [{ text: `${sourceOf(stated, witness)} was empty` }]
    return [{ text: `the user ${value ? "had stated" : "had never stated"} ${shown}` }]
  }
  const searched = argumentsOf(node, "leaks")?.[0]
  if (searched) return [{ text: `${sourceOf(searched, witness)} ${value ? "gave away a" : "held no"} secret` }]
  return undefined
}

function saidByUser(value: unknown, { scope }: Witness): boolean {
  try {
    return scope.fromUser(value)
  } catch {
    return false
  }
}

function comparison(node: Node, value: boolean, witness: Witness): Evidence[] {
  const evidence = values(node, witness)
  const [only, ...others] = evidence
  // Where a value was not the one that it had to be, say which that is.
  const differed = (node.op === "==" || node.op === "in" ? !value : node.op === "!=" && value) && others.length === 0
  const wanted = differed ? childrenOf(node)[1] : undefined
  if (!only || (wanted?.op !== "value" && wanted?.op !== "list")) return evidence
  const choices = [evaluate(wanted, witness)].flat().map((one) => quote(one, witness))
  return choices.length === 0 ? evidence : [{ text: `${only.text}, not ${choices.join(" or ")}` }]
}

/** What each variable that the node reads held. */
function values(node: Node, witness: Witness): Evidence[] {
  const binding = bindingOf(node)
  if (binding) {
    const [test] = binding.body
    if (test && binding.over.op === "id" && binding.over.args === "calls") {
      const isTest = node.op === "rcall" && node.args[0] !== "map" && node.args[0] !== "bind"
      if (isTest) return [matchingCalls(node, binding.name, test, witness)]
      return [{ text: `${sourceOf(node, witness)} was ${quote(evaluate(node, witness), witness)}` }]
    }
    const inner = test && binding.over.op !== "rcall" ? argumentsOf(test, "leaks") : undefined
    return (
      (inner && test && functionCall(test, evaluate(node, witness) === true, witness)) || values(binding.over, witness)
    )
  }
  const access = accessOf(node)
  const counted =
    argumentsOf(node, "size")?.[0] ?? (node.op === "rcall" && node.args[0] === "size" ? node.args[1] : undefined)
  const isPlain = counted && !["calls", "facts", "seen", undefined].includes(accessOf(counted)?.root)
  if (isPlain)
    return [{ text: `the size of ${sourceOf(counted, witness)} was ${quote(evaluate(node, witness), witness)}` }]
  if (!access) return childrenOf(node).flatMap((child) => values(child, witness))
  const value = evaluate(node, witness)
  if (value === undefined || !(access.root in witness.scope)) return []
  if (access.root === "calls" && access.selectors.length === 0) {
    return [{ text: `the agent had made ${plural(witness.scope.calls.length, "call")}` }]
  }
  return [factValue(node, value, witness) ?? { text: `${sourceOf(node, witness)} was ${quote(value, witness)}` }]
}

function factValue(node: Node, value: unknown, witness: Witness): Evidence | undefined {
  const access = factAccessOf(node)
  const state = access && witness.history.factStates.get(access.name)
  if (!access || !state) return undefined
  const path = access.selectors.map((part) => (typeof part === "string" ? part : keyText(evaluate(part, witness))))
  const key = state.fact.keyed ? path.shift() : ""
  if (key === undefined)
    return { text: `the agent had seen ${plural(state.lessons.size, "entry", "entries")} of ${access.name}` }
  const lesson = state.lessons.get(key)
  return lesson && describeValue(state, lesson, path.join("."), value, witness)
}

/** For `calls.exists(call, test)` and its kin: the first call that decided. */
function matchingCalls(node: Node, name: string, test: Node, witness: Witness): Evidence {
  const { calls, callSteps } = witness.scope
  const sought = !(node.op === "rcall" && node.args[0] === "all")
  const matches = calls.map((call) => evaluate(test, witness, { [name]: call }) === sought)
  const index = matches.indexOf(true)
  const more = matches.filter(Boolean).length - 1
  const call = calls[index] && knownOf(calls[index])
  if (!call) return { text: `${sought ? "no" : "every"} call so far had \`${brief(serialize(test), witness, 160)}\`` }
  return {
    text: `the agent had already called ${describeCall(call, witness)} at step ${callSteps[index]} (${call.status})${more > 0 ? `, and made ${plural(more, "more such call")}` : ""}`,
  }
}

function sourceOf(node: Node, witness: Witness): string {
  const source = serialize(node)
  return (
    { reply: "the reply", args: "the input of the call", user: "the user's input" }[source] ?? mask(source, witness)
  )
}
