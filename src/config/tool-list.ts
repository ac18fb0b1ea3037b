import * as z from "zod"
import { InputError } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import { readDocument } from "./read-document.ts"

export interface ListedTool {
  name: string
  description?: string
  /** The JSON Schema of each argument. */
  properties?: Record<string, unknown>
  /** The names of its arguments that are not lists or records. */
  args?: string[]
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean }
}

const hint = z
  .boolean()
  .nullish()
  .transform((value) => value ?? undefined)
const schema = z.looseObject({ properties: z.record(z.string(), z.unknown()).nullish() }).nullish()
const toolShape = z.looseObject({
  name: z.string().min(1),
  inputSchema: schema,
  input_schema: schema,
  parameters: schema,
  annotations: z.looseObject({ readOnlyHint: hint, destructiveHint: hint }).nullish(),
})

const inside = (value: unknown, name: string): unknown => (isRecord(value) && name in value ? value[name] : value)

/** Reads an MCP server's answer to `tools/list`, or the `tools` of an OpenAI or Anthropic request. */
export async function readToolList(path: string): Promise<ListedTool[]> {
  const list = inside(inside((await readDocument(path)).value, "result"), "tools")
  if (!Array.isArray(list) || list.length === 0)
    throw new InputError(
      `${path}  It lists no tools. Give an MCP server's answer to tools/list, or the \`tools\` of a model request.`,
    )
  return list.map((entry, index) => {
    const { data, error } = toolShape.safeParse(inside(entry, "function"))
    const issue = error?.issues[0]
    if (!data)
      throw new InputError(
        `${path}  Tool ${index + 1} cannot be read: ${[issue?.path.join("."), issue?.message].filter(Boolean).join(": ")}`,
      )
    const { properties } = data.inputSchema ?? data.input_schema ?? data.parameters ?? {}
    const isPlain = (name: string): boolean => !["array", "object"].includes(String(inside(properties?.[name], "type")))
    return {
      name: data.name,
      description: typeof data.description === "string" ? data.description : undefined,
      properties: properties ?? undefined,
      args: properties ? Object.keys(properties).filter(isPlain) : undefined,
      annotations: data.annotations ?? undefined,
    }
  })
}
