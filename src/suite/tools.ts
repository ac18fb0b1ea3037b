import * as z from "zod"
import { setAt, valueAt } from "../base/data-path.ts"
import { messageOf, Outage, ToolError } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import type { Path } from "../base/mistakes.ts"
import { checkPart, dataMap, functionShape, someText } from "../config/shapes.ts"
import { errorMessage, errorWith } from "../messages/errors.ts"
import { message } from "../messages/message.ts"
import { diff } from "../policy/checks/diff.ts"
import { type Compiler, compileChanges, compileTemplate, type Template } from "../policy/compiler.ts"
import { isTrue, reasonOf } from "../policy/expression.ts"
import { type Data, type Scope, VARIABLES } from "../policy/scope.ts"
import { jsonSchemaShape } from "../policy/shapes.ts"
import type { TrialClock } from "./agent.ts"

export const failureShape = z.strictObject({
  message: someText,
  retryable: z.boolean().optional(),
  retryAfterMs: z.number().min(0).optional(),
  committed: z.literal([true, false, "unknown"]).optional(),
})

const answer = {
  result: z.unknown().describe("What the tool returns.").optional(),
  error: z
    .union([someText, failureShape], "must be text, or a map with `message`.")
    .describe("The tool fails.")
    .optional(),
  set: dataMap.describe("Values to write into the world, by path.").optional(),
  append: dataMap.describe("Values to add to lists in the world, by path.").optional(),
}

const row = z.strictObject({
  args: dataMap.describe("The row answers calls that have these arguments.").optional(),
  when: z.string().describe("An expression over args, world, vars and context that must hold too.").optional(),
  ...answer,
})

export const toolShape = z.strictObject({
  description: z.string().optional(),
  input: z
    .custom<object>((value) => ["object", "function"].includes(typeof value) && value !== null, "must be a schema.")
    .meta({ type: "object", description: "A JSON Schema for the arguments." })
    .optional(),
  run: functionShape.optional(),
  results: z.array(row).min(1).describe("Canned answers. The first row that fits a call answers it.").optional(),
  ...answer,
})

type CannedRow = z.input<typeof row>

/** What a tool knows of its trial, beside the world. */
export interface ToolContext {
  vars: Record<string, Data>
  context: Record<string, Data>
  clock: TrialClock
  signal: AbortSignal
  /** Under `--guard`: the same in each attempt at one call. */
  idempotencyKey?: string
}

/** Gives the result, or throws to fail. */
export type ToolFunction<World = Data> = (args: Data, world: World, trial: ToolContext) => unknown

export interface SuiteToolDefinition<World = Data> extends Omit<z.input<typeof toolShape>, "run"> {
  run?: ToolFunction<World>
}

type CallScope = Parameters<Template>[0] & { world: object }

const NO_ROW = Symbol("no row")

export function fitsNoRow(error: unknown): boolean {
  return error instanceof ToolError && error.cause === NO_ROW
}

/** A tool that answers from a table. `rows` gives each row with its place in the suite. */
function cannedTool(compiler: Compiler, name: string, rows: readonly [Path, CannedRow][]): ToolFunction {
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
    compiler.mistake(path, row.error === undefined ? message("mistake_row_lacking") : message("mistake_row_twice"))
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
      if (!Array.isArray(list)) throw errorWith(TypeError, message("path_not_list", { path: path.join(".") }))
      setAt(world, path, [...list, value])
    }
  } catch (error) {
    throw errorWith(Outage, message("world_not_changed_by_row", { error: errorMessage(error) }))
  }
}

export interface WorldTool {
  description?: string
  inputSchema: Record<string, unknown>
  /** Checks the arguments first. */
  run: ToolFunction
  /** Known only of a tool that answers from a table. */
  changesWorld?: boolean
  readsWorld?: boolean
}

/** The parts of standardschema.dev that are used here. Zod 4, Valibot and ArkType follow it. */
interface StandardSchema {
  validate(value: unknown): Validated | Promise<Validated>
  jsonSchema?: { input(options: { target: string }): Record<string, unknown> }
}
type Validated = { value?: unknown; issues?: readonly { message: string; path?: readonly unknown[] }[] }

interface Input {
  schema: Record<string, unknown>
  /** Gives the arguments with their defaults, or throws. */
  parse(args: unknown): unknown
}

const ANY_ARGUMENTS: Input = {
  schema: { type: "object", properties: {}, additionalProperties: true },
  parse: (args) => (typeof args === "string" && /^\s*\{/.test(args) ? refuse("they are not valid JSON") : args),
}

export function compileTool(
  compiler: Compiler,
  name: string,
  definition: SuiteToolDefinition | ToolFunction,
  hasRealWorld = false,
): WorldTool {
  const path = ["tools", name]
  const { description, input, run, results, ...row } =
    typeof definition === "function" ? ({ run: definition } as SuiteToolDefinition) : definition
  const ways = [run && "`run`", results && "`results`", Object.keys(row)[0] && `\`${Object.keys(row)[0]}\``].filter(
    Boolean,
  )
  if (ways.length === 0) compiler.mistake(path, message("mistake_tool_gives_nothing"))
  if (ways.length > 1) compiler.mistake(path, message("mistake_several_answers", { ways: ways.map(String) }))
  const rows = results?.map((one, at): [Path, CannedRow] => [[...path, "results", at], one])
  const table: [Path, CannedRow][] = rows ?? (ways.length > 0 ? [[path, row]] : [])
  for (const [place, one] of hasRealWorld && !run ? table : [])
    if (usesWorld(one)) compiler.mistake(place, message("mistake_canned_in_real_world"))
  const answer = run ?? cannedTool(compiler, name, table)
  const { schema, parse } = input ? compileInput(compiler, [...path, "input"], input) : ANY_ARGUMENTS
  return {
    description,
    inputSchema: schema,
    run: async (args, world, trial) => answer(await parse(args), world, trial),
    ...(!run && {
      changesWorld: table.some(([, { set, append }]) => set ?? append),
      readsWorld: /\bworld\b/.test(JSON.stringify(table.map(([, one]) => one))),
    }),
  }
}

function usesWorld({ set, append, when = "", ...rest }: CannedRow): boolean {
  const expressions = [when, ...(JSON.stringify(rest).match(/\{\{.*?\}\}/g) ?? [])]
  return Boolean(set ?? append) || expressions.some((one) => /(?<![.\w"'])world\b(?!\\?["'])/.test(one))
}

function compileInput(compiler: Compiler, path: Path, input: object): Input {
  if ("~standard" in input) return fromStandard(compiler, path, input["~standard"] as StandardSchema)
  const mistakes = checkPart(jsonSchemaShape, input, path, compiler.subject)
  compiler.mistakes.push(...mistakes)
  const misfit = mistakes.length === 0 ? compiler.schema(path, input) : undefined
  return {
    schema: { type: "object", ...input },
    parse(args) {
      const why = isRecord(args) ? misfit?.(args) : "they are not an object"
      if (why !== undefined) refuse(why)
      return args
    },
  }
}

function fromStandard(compiler: Compiler, path: Path, standard: StandardSchema): Input {
  let schema = {}
  try {
    if (!standard.jsonSchema) throw new Error("its library cannot write one. Use Zod 4.2 or later, or a JSON Schema")
    schema = standard.jsonSchema.input({ target: "draft-07" })
  } catch (error) {
    compiler.mistake(path, message("mistake_input_no_schema", { words: messageOf(error) }))
  }
  return {
    schema,
    async parse(args) {
      const { value, issues } = await standard.validate(args)
      const keyOf = (part: unknown): string => String(isRecord(part) ? part.key : part)
      if (issues)
        refuse(
          issues.map(({ path = [], message }) => `${path.map(keyOf).join(".") || "arguments"}: ${message}`).join("; "),
        )
      return value
    },
  }
}

function refuse(why: string): never {
  throw new ToolError(`The arguments do not fit the tool: ${why}`, { committed: false })
}
