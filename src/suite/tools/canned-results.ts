import { setAt, valueAt } from "../../base/data-path.ts"
import { messageOf } from "../../base/input-error.ts"
import type { Path } from "../../base/mistakes.ts"
import { Outage } from "../../base/outage.ts"
import { ToolError } from "../../base/tool-error.ts"
import { diff } from "../../policy/checks/diff.ts"
import type { Compiler } from "../../policy/compiler.ts"
import { isTrue, reasonOf } from "../../policy/expression.ts"
import { type Scope, VARIABLES } from "../../policy/scope.ts"
import { compileChanges, compileTemplate, type Template } from "../../policy/template.ts"
import type { CannedRow, ToolFunction } from "./definition.ts"

type CallScope = Parameters<Template>[0] & { world: object }

const NO_ROW = Symbol("no row")

export function fitsNoRow(error: unknown): boolean {
  return error instanceof ToolError && error.cause === NO_ROW
}

/** A tool that answers from a table. `rows` gives each row with its place in the suite. */
export function cannedTool(compiler: Compiler, name: string, rows: readonly [Path, CannedRow][]): ToolFunction {
  const table = rows.map(([path, row]) => compileRow(compiler, path, row))
  return (args, world, { vars, context }) => {
    const scope = { args, world, vars, context }
    try {
      const row = table.find(({ fits }) => fits(scope))
      if (row) return row.answer(scope)
    } catch (error) {
      if (error instanceof ToolError || error instanceof Outage) throw error
      // Most often the call lacks an argument or names nothing in the world, which a real tool would refuse too.
      throw new ToolError(reasonOf((error as Error).cause ?? error), { committed: false, cause: error })
    }
    throw new ToolError(`${name} has no result for these arguments.`, { committed: false, cause: NO_ROW })
  }
}

function compileRow(
  compiler: Compiler,
  path: Path,
  row: CannedRow,
): Record<"fits" | "answer", (scope: CallScope) => unknown> {
  if ((row.result === undefined) === (row.error === undefined)) {
    compiler.mistake(path, row.error === undefined ? "needs `result` or `error`." : "has both `result` and `error`.")
  }
  const variables = VARIABLES.cannedResult
  const template = <K extends keyof CannedRow>(key: K): Template<CannedRow[K]> =>
    (compileTemplate(compiler, [...path, key], row[key], variables) as Template<CannedRow[K]>) ?? (() => row[key])
  const [args, result, error] = [template("args"), template("result"), template("error")]
  const when = compiler.expression([...path, "when"], row.when, variables, "bool")
  const set = compileChanges(compiler, [...path, "set"], row.set, variables)
  const append = compileChanges(compiler, [...path, "append"], row.append, variables)
  return {
    fits: (scope) =>
      diff(args(scope) ?? scope.args, scope.args, { subset: true }).length === 0 &&
      (!when || isTrue(when, scope as unknown as Scope)),
    answer(scope) {
      const [toSet, toAppend] = [set(scope), append(scope)]
      change(scope.world, toSet, toAppend)
      const failure = error(scope)
      if (failure === undefined) return result(scope)
      const { message, ...known } = typeof failure === "object" ? failure : { message: failure }
      throw new ToolError(message, { committed: toSet.length + toAppend.length > 0, ...known })
    },
  }
}

function change(world: object, toSet: [string[], unknown][], toAppend: [string[], unknown][]): void {
  try {
    for (const [path, value] of toSet) setAt(world, path, value)
    for (const [path, value] of toAppend) {
      const list = valueAt(world, path) ?? []
      if (!Array.isArray(list)) throw new TypeError(`${path.join(".")} is not a list`)
      setAt(world, path, [...list, value])
    }
  } catch (error) {
    throw new Outage(`A canned result could not change the world: ${messageOf(error)}.`)
  }
}
