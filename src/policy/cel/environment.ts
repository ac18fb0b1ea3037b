import { type Context, Environment, type ParseResult } from "@marcbachmann/cel-js"
import { isRecord } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import { spendStep, withinBudget } from "../budget.ts"
import { ExpressionError } from "../doubt.ts"
import { FUNCTIONS } from "../functions/index.ts"
import type { Hidden } from "../hidden.ts"
import type { Scope } from "../scope.ts"
import { registerConversions } from "./conversions.ts"
import { OPERAND, operand, withCheckedOperands } from "./redacted-operands.ts"
import { sourceOf, widened } from "./rewrite.ts"
import { bindingOf, type Node, walk } from "./syntax.ts"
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
  registerConversions(shared)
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

/** What a user may call. Optional values are turned off, and a name that ends in "_" is one that we add. */
export function functionNames(): string[] {
  knownFunctions ??= [
    ...new Set(
      environment()
        .getDefinitions()
        .functions.filter(({ signature }) => !/^optional/i.test(signature))
        .map(({ name }) => name)
        .filter((name) => !name.endsWith("_")),
    ),
  ]
  return knownFunctions
}

export function parseProgram(source: string): Program {
  const { ast } = environment().parse(source)
  const wider = widened(ast)
  const counted = metered(wider)
  const usual = environment().parse(counted)
  let forRedacted: ParseResult | undefined
  const names = [...walk(ast)].flatMap(([node]) => (node.op === "id" ? [node.args] : []))
  const run: Program["run"] = (scope, locals) => {
    current = scope
    if (current.hidden)
      forRedacted ??= environment().parse(metered(withCheckedOperands(environment().parse(wider).ast)))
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
    check: () => environment().check(wider),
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

function toMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toMaps)
  if (!isRecord(value)) return value
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  return new TextKeyedMap(entries.map(([key, inner]) => [key, toMaps(inner)]))
}

const parts = new WeakMap<Node, Program>()

/** A part of an expression as a program of its own. */
export function programOf(node: Node): Program {
  const program = parts.get(node) ?? parseProgram(sourceOf(node))
  parts.set(node, program)
  return program
}
