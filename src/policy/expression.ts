import { cached } from "../base/collections.ts"
import { composed } from "../base/composed.ts"
import { messageOf } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { message, text } from "../messages/message.ts"
import { withinTime } from "./budget.ts"
import { runDespite } from "./cel/despite-doubts.ts"
import { diagnose } from "./cel/diagnose.ts"
import { type Program, parseProgram, programOf } from "./cel/environment.ts"
import { comparedTools, lint, type Vocabulary } from "./cel/lint.ts"
import { constantFailure } from "./cel/misuse.ts"
import { accessOf, type Bindings, type Node, walk } from "./cel/syntax.ts"
import { TextKeyedMap } from "./cel/values.ts"
import { type Doubt, ExpressionError, NoEvidence, unlessItFails } from "./doubt.ts"
import { functionCallOf } from "./functions/index.ts"
import { type Hidden, veiled } from "./hidden.ts"
import type { Doubts, Scope, Variable } from "./scope.ts"

export type ExpressionDefinition = string | boolean | number | ((scope: Scope) => unknown)

/** A CEL expression, or a function in its place. */
export interface Expression {
  /** As written, with secrets masked. */
  shown: string
  /** Absent for a function. */
  ast?: Node
  /** A function's own text. */
  code?: string
  /** Throws when the expression cannot be evaluated. */
  run(scope: Scope & { doubts?(expression?: Expression): Doubts | undefined }): unknown
  reads(variable: Variable): boolean
  /** The fields of a variable that it names, as `args.id` names "id". */
  fields(variable: Variable): readonly string[]
  /** The names that it compares with `tool`, or with a call's. */
  tools: readonly string[]
}

interface CompiledExpression {
  /** Absent when there are mistakes. */
  expression?: Expression
  secrets: Expression[]
  mistakes: Message[]
}

const SYNTAX_HINTS: [RegExp, Message][] = [
  [/[“”‘’（），]/, message("hint_wide_punctuation")],
  [/\?\.|\.\?|\?\?/, message("hint_missing_field")],
  [/=>|\bfor \w+ in\b/, message("hint_loops")],
  [/\[-?\d*:-?\d*\]/, message("hint_slices")],
  [/\b(?:and|or|not)\b/, message("hint_logic")],
  [/[=!]==|[^=!<>]=[^=]/, message("hint_comparing")],
  [/\\/, message("hint_backslashes")],
]

const CONVERT = message("hint_convert")

/** By the library's code for a mistake of types. */
const TYPE_HINTS: Record<string, Message> = {
  no_such_overload: CONVERT,
  no_matching_overload: CONVERT,
  cannot_index_type: message("hint_indexing"),
  invalid_macro_argument: message("hint_has"),
  invalid_logical_operand: message("hint_conditions"),
}

export function compileExpression(
  definition: ExpressionDefinition,
  vocabulary: Vocabulary,
  expected?: "bool" | "list",
): CompiledExpression {
  if (typeof definition === "function") {
    return { expression: fromFunction(definition), secrets: [], mistakes: [] }
  }
  const source = String(definition)
  const refuse = (...mistakes: Message[]): CompiledExpression => ({ secrets: [], mistakes })
  let program: Program
  try {
    program = parseProgram(source)
  } catch (error) {
    const hint = SYNTAX_HINTS.find(([sign]) => sign.test(source))?.[1]
    const start = (error as { range?: { start: number } }).range?.start
    return refuse(
      message("mistake_not_cel", { words: reasonOf(error), at: start === undefined ? start : start + 1, hint }),
    )
  }
  const mistakes = lint(program.ast, vocabulary)
  if (mistakes.length > 0) return refuse(...mistakes)
  const { error, type = "dyn" } = program.check()
  if (error) return refuse(message("mistake_not_cel", { words: reasonOf(error), hint: TYPE_HINTS[error.code] }))
  const failure = constantFailure(program.ast)
  if (failure) return refuse(failure)
  if (expected && type !== "dyn" && !type.startsWith(expected)) {
    return refuse(message(expected === "bool" ? "mistake_gives_no_boolean" : "mistake_gives_no_list", { type }))
  }
  const secrets = [...walk(program.ast)].flatMap(([node, bound]) => secretOf(node, bound) ?? [])
  return {
    expression: fromProgram(program, maskLiterals(source, secrets), literalsIn(secrets)),
    secrets: secrets.map((node) => fromProgram(programOf(node), "")),
    mistakes: [],
  }
}

/** Most failures are of a fact's source on another tool's result, and are never shown. So their cause is sought on demand. */
const diagnoses = new WeakMap<object, () => Message | undefined>()

/** Why an expression failed, on one line and without any secret that its source holds. */
export function reasonOf(error: unknown): string {
  const why = diagnoses.get(error as object)?.()
  if (why) return text(why)
  return (error as { summary?: string } | undefined)?.summary ?? messageOf(error)
}

/** `reasonOf` as data. */
export function whyFailed(error: unknown): Message {
  const why = diagnoses.get(error as object)?.()
  return why ?? (error instanceof ExpressionError ? error.why : message("text", { text: reasonOf(error) }))
}

export function isTrue(expression: Expression, scope: Scope): boolean {
  return asBoolean(expression.run(scope))
}

export function asBoolean(value: unknown): boolean {
  if (typeof value === "boolean") return value
  throw new ExpressionError(message("not_boolean", value === null || value === undefined ? {} : { type: typeof value }))
}

function fromFunction(run: (scope: Scope) => unknown): Expression {
  return {
    shown: "(a function)",
    code: String(run),
    reads: () => true,
    fields: () => [],
    tools: [],
    run(scope) {
      const value = withinTime(() => run(scopeForFunctions(scope, scope.doubts?.(this))))
      if (!(value instanceof Promise)) return value
      value.catch(() => {}) // The error below is the one to report; an unhandled rejection would end the process.
      throw new ExpressionError(message("gave_promise"))
    },
  }
}

function fromProgram(program: Program, shown: string, secrets: readonly Node[] = []): Expression {
  const accesses = [...walk(program.ast)].flatMap(([node, bound]) => {
    const access = accessOf(node)
    return access && !bound.has(access.root) ? [access] : []
  })
  const roots = new Set(accesses.map((access) => access.root))
  const fields = cached((variable) => [
    ...new Set(
      accesses.flatMap(({ root, selectors: [name] }) => (root === variable && typeof name === "string" ? name : [])),
    ),
  ])
  const readsArgument = accesses.some((access) => access.root === "args" && access.selectors.length > 0)
  return {
    shown,
    ast: program.ast,
    reads: (variable) => roots.has(variable),
    fields,
    tools: composed(comparedTools(program.ast)),
    run(scope) {
      const doubts = scope.doubts?.(this)
      // has(args.x) would be false of broken JSON, and so let it through.
      if (readsArgument && typeof scope.args === "string")
        throw new NoEvidence(doubts?.args?.reason ?? message("arguments_not_json", {}))
      try {
        return doubts ? runDespite(doubts, program.ast, scope) : program.run(scope)
      } catch (error) {
        if (error instanceof NoEvidence || !(error instanceof Error)) throw error
        // The scope moves on to the next item.
        const locals = roots.has("item") ? { item: unlessItFails(() => scope.item) } : {}
        diagnoses.set(error, () => diagnose(program.ast, scope, locals, secrets))
        throw error
      }
    },
  }
}

/** The secret that a function is given; in `secrets.exists(s, leaks(reply, s))`, the whole list. */
function secretOf(node: Node, bound: Bindings): Node | undefined {
  const call = functionCallOf(node)
  const secret = call?.secretAt === undefined ? undefined : call.parts[call.secretAt]
  return secret?.op === "id" ? (bound.get(secret.args) ?? secret) : secret
}

function literalsIn(parts: readonly Node[]): Node[] {
  return parts.flatMap((part) => [...walk(part)].flatMap(([node]) => (node.op === "value" ? [node] : [])))
}

function maskLiterals(source: string, secrets: readonly Node[]): string {
  return [...new Set(literalsIn(secrets))]
    .sort((a, b) => b.start - a.start)
    .reduce((text, node) => `${text.slice(0, node.start)}[secret]${text.slice(node.end)}`, source)
    .trim()
    .replace(/\s*\n\s*/g, " ")
}

/** The scope as a function sees it: a fact with a key is an object, where CEL has a map. */
function scopeForFunctions(scope: Scope & { hidden?: Hidden }, doubts: Doubts = {}): Scope {
  return new Proxy(scope, {
    get(_, name: keyof Scope) {
      const value = name === "facts" || name === "seen" ? asObjects(scope[name]) : scope[name]
      return unlessInDoubt(scope.hidden ? veiled(value) : value, doubts[name as Variable])
    },
  })
}

/** What a function does with a value cannot be seen, so it may not read one that is in doubt. */
export function unlessInDoubt(value: unknown, doubt: Doubt | undefined): unknown {
  if (!doubt) return value
  const refuse = (): never => {
    throw new NoEvidence(doubt.reason)
  }
  const { fields } = doubt
  if (!fields || !isRecord(value)) return refuse()
  return new Proxy(value, { get: (_, name: string) => (fields.includes(name) ? refuse() : value[name]) })
}

function asObjects(facts: Record<string, unknown>): Record<string, unknown> {
  return new Proxy(facts, {
    get(_, name: string) {
      const value = facts[name]
      return value instanceof TextKeyedMap ? value.asObject() : value
    },
    // Reading the value makes `"customer" in facts` throw on a fact in doubt, as `facts.customer` does.
    has: (_, name: string) => facts[name] !== undefined,
    ownKeys: () => Object.keys(facts).filter((name) => facts[name] !== undefined),
  })
}
