import { checkShape } from "../../base/check-shape.ts"
import { messageOf } from "../../base/input-error.ts"
import { isRecord } from "../../base/json.ts"
import type { Path } from "../../base/mistakes.ts"
import { ToolError } from "../../base/tool-error.ts"
import type { Compiler } from "../../policy/compiler.ts"
import { jsonSchemaShape } from "../../policy/json-schema-shape.ts"
import { cannedTool } from "./canned-results.ts"
import type { CannedRow, ToolDefinition, ToolFunction } from "./definition.ts"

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

export function compileTool(compiler: Compiler, name: string, definition: ToolDefinition | ToolFunction): WorldTool {
  const path = ["tools", name]
  const { description, input, run, results, ...row } =
    typeof definition === "function" ? ({ run: definition } as ToolDefinition) : definition
  const ways = [run && "`run`", results && "`results`", Object.keys(row)[0] && `\`${Object.keys(row)[0]}\``].filter(
    Boolean,
  )
  if (ways.length === 0) compiler.mistake(path, "gives no answer. Add `run`, `result` or `results`.")
  if (ways.length > 1) compiler.mistake(path, `has both ${ways.join(" and ")}. Keep one.`)
  const rows = results?.map((one, at): [Path, CannedRow] => [[...path, "results", at], one])
  const table: [Path, CannedRow][] = rows ?? (ways.length > 0 ? [[path, row]] : [])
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

function compileInput(compiler: Compiler, path: Path, input: object): Input {
  if ("~standard" in input) return fromStandard(compiler, path, input["~standard"] as StandardSchema)
  const mistakes = checkShape(jsonSchemaShape, input, () => "")
  for (const mistake of mistakes) compiler.mistake([...path, ...mistake.path], mistake.message.trimStart())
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
    compiler.mistake(path, `cannot be given to a model as a JSON Schema: ${messageOf(error)}.`)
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
