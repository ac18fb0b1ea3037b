import { composed } from "../base/composed.ts"
import { parsePath } from "../base/data-path.ts"
import { asText, copyJson, isRecord } from "../base/json.ts"
import type { Message, Worded } from "../base/message.ts"
import { type Locate, type Mistake, mistakeOf, type Path, type Subject, subjectAt } from "../base/mistakes.ts"
import { nearest } from "../base/wording.ts"
import { message, worded } from "../messages/message.ts"
import { EvaluationTimer } from "./budget.ts"
import { toPlain } from "./cel/values.ts"
import { ExpressionError } from "./doubt.ts"
import { compileExpression, type Expression, type ExpressionDefinition, whyFailed } from "./expression.ts"
import { compileSchema, type SchemaCheck, whyNoSchema } from "./schema-check.ts"
import type { Scope, Variable } from "./scope.ts"
import type { ToolNames } from "./tools.ts"

/** Compiles the leaves of one policy, and gathers what is found on the way. */
export class Compiler {
  readonly mistakes: Mistake[] = []
  readonly warnings: { path: Path; reason: Message }[] = []
  readonly secrets: Expression[] = []
  /** Each tool that a fact or a rule names, with the first place that does. */
  readonly toolNames = new Map<string, Path>()
  /** Each tool that a ready-made check names. A sound agent may never call it, so only a near miss shows a typo. */
  readonly checkedTools = new Map<string, Path>()
  readonly timer = new EvaluationTimer()
  readsCalls = false
  readonly #facts: ReadonlyMap<string, boolean>
  readonly subject: Subject

  constructor(facts: ReadonlyMap<string, boolean>, subject: Subject) {
    this.#facts = facts
    this.subject = subject
  }

  /** The English of `reason` goes on from the name of what is at `path`. */
  mistake(path: Path, reason: Message | Worded): void {
    this.mistakes.push(mistakeOf(path, this.subject(path), "message" in reason ? reason : worded(reason)))
  }

  warn(path: Path, reason: Message): void {
    this.warnings.push({ path, reason })
  }

  /** The warnings, each with its place in `root`, the document that was compiled. */
  placedWarnings(document: "policy" | "suite", root: unknown, locate: Locate): Message[] {
    return this.warnings.map(({ path, reason }) =>
      message("definition_warning", { place: String(locate(path)), document, ...subjectAt(root, path), reason }),
    )
  }

  expression(
    path: Path,
    definition: ExpressionDefinition | undefined,
    variables: readonly Variable[],
    expected?: "bool" | "list",
  ): Expression | undefined {
    if (definition === undefined) return undefined
    const { expression, ...found } = compileExpression(definition, { variables, facts: this.#facts }, expected)
    for (const what of found.mistakes) this.mistake(path, what)
    this.secrets.push(...found.secrets)
    this.readsCalls ||= expression?.reads("calls") ?? false
    this.#note(path, expression?.tools ?? [])
    return expression && { ...expression, run: this.timer.timed(expression.run.bind(expression)) }
  }

  schema(path: Path, definition: object | undefined): SchemaCheck | undefined {
    try {
      return definition && this.timer.timed(compileSchema(definition))
    } catch (error) {
      this.mistake(path, whyNoSchema(error))
      return undefined
    }
  }

  tools(path: Path, definition: string | string[]): ToolNames {
    const names = composed([definition].flat())
    if (names.includes("*")) return "*"
    for (const name of names) {
      if (name.includes("*")) this.mistake(path, message("mistake_tool_pattern", { name }))
      if (/[,，]/.test(name)) this.mistake(path, message("mistake_names_in_one_text", { name }))
    }
    this.#note(path, names)
    return new Set(names)
  }

  /** Where the tools are known, a check's name that is near to one of them is a slip. */
  verifyCheckedTools(known: ReadonlySet<string>): void {
    for (const [name, path] of this.checkedTools) {
      if (known.size === 0 || known.has(name)) continue
      const near = nearest(name, known)
      if (near) this.mistake(path, message("names_unlisted_tool", { tool: name, nearest: near }))
      else this.warn(path, message("names_unlisted_tool", { tool: name }))
    }
  }

  #note(path: Path, names: readonly string[]): void {
    for (const name of names) if (!this.toolNames.has(name)) this.toolNames.set(name, path)
  }
}

/** Gives the data with its placeholders filled in. Throws when one cannot be evaluated. */
export type Template<T = unknown> = (scope: Partial<Record<Variable, unknown>>) => T

const PLACEHOLDER = /\{\{(.+?)\}\}/s

/**
 * Compiles each `{{ expression }}` in the texts and keys of some data, and gives nothing when there is none. A text
 * that is one placeholder takes the expression's type.
 */
export function compileTemplate(
  compiler: Compiler,
  path: Path,
  value: unknown,
  variables: readonly Variable[],
): Template | undefined {
  if (typeof value === "string") return compileText(compiler, path, value, variables)
  if (!Array.isArray(value) && !isRecord(value)) return undefined
  const parts = Object.entries(value).map(([key, inner]) => {
    const place = [...path, Array.isArray(value) ? Number(key) : key]
    const fillKey = compileText(compiler, place, key, variables)
    return { key, inner, fillKey, fill: compileTemplate(compiler, place, inner, variables) }
  })
  if (!parts.some(({ fillKey, fill }) => fillKey || fill)) return undefined
  return (scope) => {
    const entries = parts.map(({ key, inner, fillKey, fill }) => [
      fillKey ? asText(fillKey(scope)) : key,
      fill ? fill(scope) : inner,
    ])
    return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries)
  }
}

function compileText(
  compiler: Compiler,
  path: Path,
  text: string,
  variables: readonly Variable[],
): Template | undefined {
  if (!text.includes("{{")) return undefined
  // Splitting on a pattern with a group puts the expressions at the odd places.
  const pieces = text.split(PLACEHOLDER).map((piece, at): Template => {
    if (at % 2 === 0) return () => piece
    const expression = compiler.expression(path, piece.trim(), variables)
    return (scope) => {
      try {
        return toPlain(expression?.run(scope as Scope))
      } catch (error) {
        const why = message("placeholder_unfilled", { source: expression?.shown ?? "", reason: whyFailed(error) })
        throw new ExpressionError(why, { cause: error })
      }
    }
  })
  if (pieces.length === 1) return undefined
  if (pieces.length === 3 && /^\s*\{\{.*\}\}\s*$/s.test(text)) return pieces[1]
  return (scope) => pieces.map((piece) => asText(piece(scope))).join("")
}

/** A path whose keys may hold placeholders. What fills one stays one key, even when it has a dot. */
function compilePath(
  compiler: Compiler,
  place: Path,
  text: string,
  variables: readonly Variable[],
): Template<string[]> {
  const placeholders: string[] = []
  const keys = parsePath(text.replace(new RegExp(PLACEHOLDER, "gs"), (whole) => `\0${placeholders.push(whole)}\0`)).map(
    (key) => {
      const written = key.replace(/\0(\d+)\0/g, (_, number) => placeholders[number - 1] ?? "")
      return compileText(compiler, place, written, variables) ?? (() => written)
    },
  )
  if (keys.length === 0) compiler.mistake(place, message("mistake_empty_path"))
  return (scope) => keys.map((key) => asText(key(scope)))
}

/** Values by path, as under `set`. Each call gives fresh copies. */
export function compileChanges(
  compiler: Compiler,
  place: Path,
  changes: Readonly<Record<string, unknown>> = {},
  variables: readonly Variable[],
): Template<[path: string[], value: unknown][]> {
  const entries = Object.entries(changes).map(([text, value]) => ({
    path: compilePath(compiler, [...place, text], text, variables),
    value: compileTemplate(compiler, [...place, text], value, variables) ?? (() => value),
  }))
  return (scope) => entries.map(({ path, value }) => [path(scope), copyJson(value(scope))])
}
