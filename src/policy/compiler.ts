import { composed } from "../base/composed.ts"
import { didYouMean } from "../base/did-you-mean.ts"
import { messageOf } from "../base/input-error.ts"
import type { Mistake, Path } from "../base/mistakes.ts"
import type { ExpressionDefinition } from "./definition.ts"
import { compileExpression, type Expression } from "./expression.ts"
import type { SchemaCheck, ToolNames } from "./policy.ts"
import { compileSchema } from "./schema-check.ts"
import type { Variable } from "./scope.ts"

/** Compiles the leaves of one policy, and gathers what is found on the way. */
export class Compiler {
  readonly mistakes: Mistake[] = []
  readonly warnings: Mistake[] = []
  readonly secrets: Expression[] = []
  /** Each tool that a fact or a rule names, with the first place that does. */
  readonly toolNames = new Map<string, Path>()
  /** Each tool that a ready-made check names. A sound agent may never call it, so only a near miss shows a typo. */
  readonly checkedTools = new Map<string, Path>()
  readsCalls = false
  readonly #facts: ReadonlyMap<string, boolean>
  readonly subject: (path: Path) => string

  constructor(facts: ReadonlyMap<string, boolean>, subject: (path: Path) => string) {
    this.#facts = facts
    this.subject = subject
  }

  mistake(path: Path, message: string): void {
    this.mistakes.push({ path, message: `${this.subject(path)} ${message}` })
  }

  warn(path: Path, message: string): void {
    this.warnings.push({ path, message: `${this.subject(path)} ${message}` })
  }

  expression(
    path: Path,
    definition: ExpressionDefinition | undefined,
    variables: readonly Variable[],
    expected?: "bool" | "list",
  ): Expression | undefined {
    if (definition === undefined) return undefined
    const { expression, ...found } = compileExpression(definition, { variables, facts: this.#facts }, expected)
    for (const message of found.mistakes) this.mistake(path, message)
    this.secrets.push(...found.secrets)
    this.readsCalls ||= expression?.reads("calls") ?? false
    this.#note(path, expression?.tools ?? [])
    return expression
  }

  schema(path: Path, definition: object | undefined): SchemaCheck | undefined {
    try {
      return definition && compileSchema(definition)
    } catch (error) {
      this.mistake(path, messageOf(error))
      return undefined
    }
  }

  tools(path: Path, definition: string | string[]): ToolNames {
    const names = composed([definition].flat())
    if (names.includes("*")) return "*"
    for (const name of names) {
      if (name.includes("*")) this.mistake(path, `has the pattern "${name}". Names match exactly: list each tool.`)
      if (/[,，]/.test(name)) this.mistake(path, `has several names in one text. Write a list: [${name}].`)
    }
    this.#note(path, names)
    return new Set(names)
  }

  /** Where the tools are known, a check's name that is near to one of them is a slip. */
  verifyCheckedTools(known: ReadonlySet<string>): void {
    for (const [name, path] of this.checkedTools) {
      if (known.size === 0 || known.has(name)) continue
      const advice = didYouMean(name, known)
      this[advice ? "mistake" : "warn"](path, `names "${name}", which is not under \`tools\`.${advice}`)
    }
  }

  #note(path: Path, names: readonly string[]): void {
    for (const name of names) if (!this.toolNames.has(name)) this.toolNames.set(name, path)
  }
}
