import { type Context, Environment, type ParseResult, serialize } from "@marcbachmann/cel-js"
import { composed } from "../../base/composed.ts"
import { isRecord } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import { spendStep, withinBudget } from "../budget.ts"
import { ExpressionError } from "../doubt.ts"
import { FUNCTIONS, functionCallOf } from "../functions/index.ts"
import type { Hidden } from "../hidden.ts"
import type { Scope } from "../scope.ts"
import { OPERAND, operand, withCheckedOperands } from "./redacted-operands.ts"
import { argumentsOf, bindingOf, type Node, walk } from "./syntax.ts"
import { TextKeyedMap, toPlain } from "./values.ts"

export interface Program {
  ast: Node
  check: ParseResult["check"]
  /** `locals` gives values to names that a comprehension would bind. */
  run(scope: Scope, locals?: Record<string, unknown>): unknown
}

/** Functions are registered once for all runs, and evaluation is synchronous: they find their run's scope here. */
let current: Scope & { hidden?: Hidden }

/** No user's expression names it: `metered` adds it. */
const OVER_BUDGET = "overBudget_"

let shared: Environment | undefined

function environment(): Environment {
  if (shared) return shared
  shared = new Environment({ unlistedVariablesAreDyn: true, homogeneousAggregateLiterals: false })
    .registerVariable("tool", "string")
    .registerVariable("text", "string")
    .registerVariable("reply", "string")
    .registerVariable("output", "string")
    .registerVariable("unsettled", "bool")
    .registerVariable("user", "list<string>")
    .registerVariable("said", "list<string>")
    .registerVariable("calls", "list")
    .registerFunction(`${OVER_BUDGET}(): bool`, () => {
      spendStep()
      return false
    })
    .registerFunction(`${OPERAND}(string, dyn, dyn): dyn`, (use, value, other) =>
      operand(current.hidden as Hidden, use, value, other),
    )
  for (const [name, { signature, call: plain }] of FUNCTIONS) {
    shared.registerFunction(`${name}${signature}`, (...values) => {
      const call = (current[name] as typeof plain) ?? plain
      if (!call) throw new ExpressionError(message("function_needs_run", { name }))
      return call(...values.map(toPlain))
    })
  }
  mixNumbers(shared)
  return shared
}

/** Every number in JSON is a double to CEL, and every bare literal an int. Users should not have to know. */
function mixNumbers(env: Environment): void {
  const arithmetic: Record<string, (a: number, b: number) => number> = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
    "%": (a, b) => a % b,
  }
  for (const [operator, apply] of Object.entries(arithmetic)) {
    const handler = (a: number | bigint, b: number | bigint): number => apply(Number(a), Number(b))
    env.registerOperator(`int ${operator} double: double`, handler)
    env.registerOperator(`double ${operator} int: double`, handler)
  }
  env.registerOperator("double % double: double", (a, b) => a % b)
  env.registerOperator("int == double", (a, b) => Number(a) === Number(b))
  for (const type of ["int", "double"]) env.registerOperator(`string == ${type}`, textEqualsNumber)
}

/** To CEL they simply differ, and `never: args.account == 42` would hold of "42". */
function textEqualsNumber(text: string, number: number | bigint): false {
  if (text.trim() === "" || Number(text) !== Number(number)) return false
  throw new ExpressionError(message("text_compared_with_number", { written: text, number: String(number) }))
}

let knownFunctions: string[] | undefined

export function functionNames(): string[] {
  knownFunctions ??= [
    ...new Set(
      environment()
        .getDefinitions()
        .functions.map((definition) => definition.name)
        .filter((name) => name !== OVER_BUDGET && name !== OPERAND),
    ),
  ]
  return knownFunctions
}

export function parseProgram(source: string): Program {
  const { ast } = environment().parse(source)
  const widened = widen(source, ast)
  const counted = metered(widened)
  const usual = environment().parse(counted)
  let forRedacted: ParseResult | undefined
  const names = [...walk(ast)].flatMap(([node]) => (node.op === "id" ? [node.args] : []))
  const run: Program["run"] = (scope, locals) => {
    current = scope
    if (current.hidden)
      forRedacted ??= environment().parse(metered(withCheckedOperands(environment().parse(widened).ast)))
    const parsed = (current.hidden && forRedacted) || usual
    const variables: Context = locals
      ? new Proxy(locals, { get: (_, name: keyof Scope) => (name in locals ? locals : scope)[name] })
      : scope
    try {
      return parsed(variables)
    } catch (error) {
      if (!(error instanceof TypeError) && (error as { code?: string }).code !== "unsupported_type") throw error
      // The library tells types by `.constructor`, which a key of that name hides. Maps have no such trouble.
      return toPlain(parsed(new Map(names.map((name) => [name, toMaps(variables[name])]))))
    }
  }
  return {
    ast,
    check: () => environment().check(widened),
    run: (scope, locals) => withinBudget(() => run(scope, locals)),
  }
}

/** Makes each round of `all`, `exists`, `map` and their kin spend a step of the budget. The library has no hook for it. */
function metered(source: string): string {
  const variables = [...walk(environment().parse(source).ast)].flatMap(([node]) =>
    node.op === "rcall" && node.args[0] !== "bind" && bindingOf(node) ? (node.args[2][0] ?? []) : [],
  )
  return variables
    .map(({ end }) => end + source.slice(end).search(/(?<=^(?:\s|\)|\/\/.*\n)*,)/))
    .sort((one, other) => other - one)
    .reduce((text, at) => `${text.slice(0, at)} ${OVER_BUDGET}() ? dyn(false) :${text.slice(at)}`, source)
}

/** Rewrites the forms in which the library falls short. */
function widen(source: string, ast: Node): string {
  for (const [node] of walk(ast)) {
    const replacement = widerHas(node) ?? widerIn(node) ?? composedText(node) ?? gathered(node)
    if (replacement === undefined) continue
    // An operator's range leaves out the brackets around its operands, so only its list can be replaced.
    const { start, end } = node.op === "in" ? node.args[1] : node
    const widened = source.slice(0, start) + replacement + source.slice(end)
    return widen(widened, environment().parse(widened).ast)
  }
  return source
}

/** CEL allows `has(a[k].b)`, but the library takes only a chain of names. `"b" in a[k]` means the same. */
function widerHas(node: Node): string | undefined {
  const field = argumentsOf(node, "has")?.[0]
  if (field?.op !== "." || [...walk(field)].every(([part]) => part.op === "." || part.op === "id")) return undefined
  return `(${JSON.stringify(field.args[1])} in (${serialize(field.args[0])}))`
}

/** The library's `in` never asks `textEqualsNumber`. */
function widerIn(node: Node): string | undefined {
  if (node.op !== "in" || node.args[1].op !== "list") return undefined
  const [value, list] = node.args
  if (!list.args.some((item) => item.op === "value" && ["bigint", "number"].includes(typeof item.args)))
    return undefined
  return `${serialize(list)}.filter(listed_, dyn(${serialize(value)}) == listed_)`
}

/** The library has no functions of any number of arguments. */
function gathered(node: Node): string | undefined {
  const call = functionCallOf(node)
  if (!call?.variadic || call.parts.length < 2) return undefined
  return `${call.name}([${call.parts.map((part) => `dyn(${serialize(part)})`).join(", ")}])`
}

/** Texts compare by their code points, and a run's are all composed. */
function composedText({ op, args }: Node): string | undefined {
  return op === "value" && typeof args === "string" && composed(args) !== args
    ? JSON.stringify(composed(args))
    : undefined
}

function toMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toMaps)
  if (!isRecord(value)) return value
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  return new TextKeyedMap(entries.map(([key, inner]) => [key, toMaps(inner)]))
}

const parts = new WeakMap<Node, Program>()

/** A part of an expression as a program of its own. */
export function programOf(node: Node): Program {
  const program = parts.get(node) ?? parseProgram(serialize(node))
  parts.set(node, program)
  return program
}
