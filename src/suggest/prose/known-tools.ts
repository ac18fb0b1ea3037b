import { groupBy } from "../../base/collections.ts"
import { isRecord } from "../../base/json.ts"
import type { ListedTool } from "../../config/tool-list.ts"
import { callsOf, isMap } from "../calls.ts"
import type { DraftTool, ExampleRun } from "../draft.ts"
import { toolboxOf } from "../toolbox.ts"

export interface KnownTool extends DraftTool {
  /** Absent where nothing shows them. */
  args?: string[]
  /** The names of the fields of its results, at any depth. Empty where no result had one. */
  fields: Set<string>
  /** What the model is told of it. */
  outline: string
}

const DEEPEST = 5
const MOST_FIELDS = 60
const MOST_CHOICES = 8
/** Rules compare these with constants, and they name no person. Of any other field only the type is told. */
const CHOICE = /(?:^|_)(?:status|state|type|kind|level|tier|currency)$|(?:状态|类型|等级)$/i

export function knownTools(examples: readonly ExampleRun[], listed: readonly ListedTool[] = []): KnownTool[] {
  const calls = examples.flatMap(callsOf)
  const byTool = groupBy(calls, ({ tool }) => tool)
  return toolboxOf(calls, listed).tools.map((tool) => {
    const own = byTool.get(tool.name) ?? []
    const { properties, description } = listed.find(({ name }) => name === tool.name) ?? {}
    const given = own.map(({ step }) => step.args).filter(isRecord)
    const results = own.flatMap(({ ok, result, step }) =>
      ok && !step.injected && result !== undefined ? [result] : [],
    )
    const fields = new Set<string>()
    const takes = properties ? JSON.stringify(properties) : given.length > 0 && outlineOf(given, new Set())
    const lines = [
      `${tool.name} (${tool.effect})${description ? `: ${description}` : ""}`,
      takes && `  args: ${takes}`,
      results.length > 0 && `  result: ${outlineOf(results, fields)}`,
    ]
    const args = takes ? [...new Set([properties ?? {}, ...given].flatMap(Object.keys))] : undefined
    return { ...tool, args, fields, outline: lines.filter(Boolean).join("\n") }
  })
}

/** The type that these values have in common, such as `{ id: string, items: [{ price: number }] }`. */
export function outlineOf(values: readonly unknown[], fields: Set<string>, name = "", depth = 0): string {
  const lists = values.filter((value) => Array.isArray(value))
  const records = values.filter(isRecord)
  const maps = records.filter(isMap)
  const inner = (some: unknown[], key = ""): string => (depth < DEEPEST ? outlineOf(some, fields, key, depth + 1) : "…")
  const entries = records.filter((one) => !isMap(one)).flatMap((one) => Object.entries(one))
  const members = [...groupBy(entries, ([key]) => key)].map(([key, some]) => {
    fields.add(key)
    const isInAddress = key === "state" && records.some((one) => "city" in one)
    const type = inner(
      some.map(([, value]) => value),
      isInAddress ? "" : key,
    )
    return `${key}${some.length < records.length - maps.length ? "?" : ""}: ${type}`
  })
  const texts = [...new Set(values.filter((value) => typeof value === "string"))].sort()
  const isChoice = CHOICE.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_")) && texts.length <= MOST_CHOICES
  const types = [
    ...(isChoice && texts.every(({ length }) => length <= 40)
      ? texts.map((one) => JSON.stringify(one))
      : texts.slice(0, 1).map(() => "string")),
    ...["number", "boolean"].filter((type) => values.some((value) => String(typeof value) === type)),
    values.includes(null) && "null",
    lists.length > 0 && `[${inner(lists.flat())}]`,
    maps.length > 0 && `{ <id>: ${inner(maps.flatMap(Object.values))} }`,
    records.length > maps.length &&
      `{ ${members.slice(0, MOST_FIELDS).join(", ")}${members.length > MOST_FIELDS ? ", …" : ""} }`,
  ]
  return types.filter(Boolean).join(" | ")
}
