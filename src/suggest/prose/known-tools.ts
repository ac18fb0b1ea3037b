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

/** An address, a phone number or an id. */
const DATA_KEY = /@|\d{3}/
const CODE_KEY = /^[a-z_]\w*$/
/** A tool may answer in a few ways that share no field, so keys that look like code need more proof. */
const LEAST_SHAPES = { code: 8, other: 3 }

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

/** Fields come again in other results. Keys that hardly ever do are data, such as people's names. */
function areKeysData(records: readonly Record<string, unknown>[]): boolean {
  const distinct = [...new Set(records.map((one) => JSON.stringify(Object.keys(one))))].map((one): string[] =>
    JSON.parse(one),
  )
  const uses = [...groupBy(distinct.flat(), (key) => key).values()]
  const least = LEAST_SHAPES[distinct.flat().every((key) => CODE_KEY.test(key)) ? "code" : "other"]
  return distinct.length >= least && uses.every(({ length }) => length === 1 || length < distinct.length / 4)
}

/** The type that these values have in common, such as `{ id: string, items: [{ price: number }] }`. */
export function outlineOf(values: readonly unknown[], fields: Set<string>, name = "", depth = 0): string {
  const lists = values.filter((value) => Array.isArray(value))
  const records = values.filter(isRecord)
  const isKeyedByData = areKeysData(records)
  const [maps = [], plain = []] = [true, false].map((is) =>
    records.filter((one) => (isKeyedByData || isMap(one)) === is),
  )
  const inner = (some: unknown[], key = ""): string => (depth < DEEPEST ? outlineOf(some, fields, key, depth + 1) : "…")
  const entries = plain.flatMap((one) => Object.entries(one))
  if (isKeyedByData) for (const key of records.flatMap(Object.keys)) fields.add(key)
  for (const [key] of entries) fields.add(key)
  const members = [...groupBy(entries, ([key]) => (DATA_KEY.test(key) ? "<id>" : key))].map(([key, some]) => {
    const isInAddress = key === "state" && records.some((one) => "city" in one)
    const type = inner(
      some.map(([, value]) => value),
      isInAddress ? "" : key,
    )
    return `${key}${some.length < plain.length ? "?" : ""}: ${type}`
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
    plain.length > 0 && `{ ${members.slice(0, MOST_FIELDS).join(", ")}${members.length > MOST_FIELDS ? ", …" : ""} }`,
  ]
  return types.filter(Boolean).join(" | ")
}
