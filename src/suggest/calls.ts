import { groupBy } from "../base/collections.ts"
import { isRecord } from "../base/json.ts"
import { readResult } from "../run/failed-result.ts"
import type { ToolStep } from "../run/run.ts"
import { resultData, returnsByStep } from "../run/steps.ts"
import { textData } from "../run/text-data.ts"
import { conjunction, has, member } from "./cel-text.ts"
import type { ExampleRun } from "./draft.ts"

/** A value in a result, and how a fact would reach it. */
export interface Sighting {
  value: string
  /** The fact's `each`. Absent for the result itself. */
  each?: string
  /** The record that holds the value, and its field. Both are absent for a bare value. */
  record?: Record<string, unknown>
  field?: string
  /** It is one of a list or a map. */
  listed: boolean
}

/** A record in a result, and how a fact would reach it. */
export interface Held extends Pick<Sighting, "each" | "listed"> {
  record: Record<string, unknown>
}

const DEEPEST = 3
const MOST_VALUES = 2000
const LONGEST_VALUE = 120

/** A value as a fact's key, if it could be one. */
export function asKey(value: unknown): string | undefined {
  if (typeof value === "number") return String(value)
  return typeof value === "string" && value.trim() !== "" && value.length <= LONGEST_VALUE ? value : undefined
}

/** Its keys are data, as in `{ "A1": {…}, "A2": {…} }`, and are no names to write into a policy. */
export function isMap(record: Record<string, unknown>): boolean {
  const entries = Object.entries(record)
  const isKeyed = ([key, inner]: [string, unknown]): boolean =>
    /\d{2}|@/.test(key) || (isRecord(inner) && Object.values(inner).includes(key))
  return entries.length > 0 && entries.every(isKeyed)
}

/** The values of a result that one `each` can reach, which is no deeper than one list. */
function contentsOf(result: unknown): Pick<ExampleCall, "sightings" | "records"> {
  const records: Held[] = []
  const found: Sighting[] = []
  const see = (item: unknown, each: string | undefined, listed: boolean): void => {
    if (found.length >= MOST_VALUES) return
    const record = isRecord(item) ? item : undefined
    if (record) records.push({ record, each, listed })
    for (const [field, inner] of record ? Object.entries(record) : [[undefined, item] as const]) {
      const value = asKey(inner)
      if (value !== undefined) found.push({ value, each, record, field, listed })
    }
  }
  const visit = (part: unknown, path: string, depth: number): void => {
    if (Array.isArray(part)) for (const item of part) see(item, path, true)
    else if (!isRecord(part)) return
    else if (isMap(part)) for (const item of Object.values(part)) see(item, `${path}.map(id, ${path}[id])`, true)
    else {
      see(part, depth === 0 ? undefined : `[${path}]`, false)
      if (depth < DEEPEST) for (const [name, inner] of Object.entries(part)) visit(inner, member(path, name), depth + 1)
    }
  }
  if (typeof result === "object") visit(result, "result", 0)
  else see(result, undefined, false)
  return { sightings: found, records }
}

export interface Argument {
  name: string
  /** In CEL: its value, and that it was given. */
  path: string
  given: string
  values: string[]
  isList: boolean
  isNested: boolean
  isNumber: boolean
}

export interface ExampleCall {
  tool: string
  step: ToolStep
  example: ExampleRun
  /** Places in the run: where it was issued, and the last step before it came back. */
  issued: number
  returned: number
  ok: boolean
  result: unknown
  args: Argument[]
  sightings: Sighting[]
  records: Held[]
  /** The result was YAML or Python's notation, which a fact parses only if it asks for a field. */
  wasText: boolean
  /** The calls of its run. */
  siblings: readonly ExampleCall[]
  place: number
  /** The calls of its run, by each value that they were given or gave back. */
  byValue: ReadonlyMap<string, Mention[]>
}

/** Without a sighting, the value was the call's argument. */
export interface Mention {
  call: ExampleCall
  sighting?: Sighting
  argument?: Argument
}

function plainArguments(args: unknown, parent = "args", guard?: string): Argument[] {
  if (!isRecord(args)) return []
  return Object.entries(args).flatMap(([name, value]): Argument[] => {
    const [path, given = ""] = [member(parent, name), conjunction(guard, has(parent, name))]
    if (isRecord(value)) return guard ? [] : plainArguments(value, path, given)
    const values = [value].flat().map(asKey)
    const isPlain = values.length > 0 && values.every((one) => one !== undefined)
    const kind = { isList: Array.isArray(value), isNested: guard !== undefined, isNumber: typeof value === "number" }
    return isPlain ? [{ name, path, given, values, ...kind }] : []
  })
}

export function callsOf(example: ExampleRun): ExampleCall[] {
  const { steps } = example.run
  const returns = new Map([...returnsByStep(steps)].flatMap(([at, calls]) => calls.map((call) => [call, at] as const)))
  const byValue = new Map<string, Mention[]>()
  const calls: ExampleCall[] = []
  for (const [issued, step] of steps.entries()) {
    if (step.kind !== "tool" || step.handoff) continue
    const data = resultData(step.result)
    const result = textData(data) ?? data
    const ok = step.status === "ok" && readResult(step) === undefined
    calls.push({
      tool: step.tool,
      step,
      example,
      issued,
      returned: returns.get(step) ?? Infinity,
      ok,
      result,
      wasText: result !== data,
      args: plainArguments(step.args),
      // What a perturbation made of a result is not the tool's own shape.
      ...contentsOf(ok && !step.injected ? result : undefined),
      siblings: calls,
      place: calls.length,
      byValue,
    })
  }
  const mentions = calls
    .filter(({ ok }) => ok)
    .flatMap((call) => [
      ...call.sightings.map((sighting) => ({ value: sighting.value, call, sighting })),
      ...call.args.flatMap((argument) => argument.values.map((value) => ({ value, call, argument }))),
    ])
  for (const [value, group] of groupBy(mentions, ({ value }) => value)) byValue.set(value, group)
  return calls
}

/** Only so many are looked at, which keeps a run of thousands of calls from taking quadratic time. */
const LATEST_MENTIONS = 50

/** Where the agent had met a value when it made a call, oldest first. */
export function metBefore({ byValue, issued }: ExampleCall, value: string): Mention[] {
  const all = byValue.get(value) ?? []
  const end = all.findLastIndex(({ call }) => call.issued < issued) + 1
  return all.slice(Math.max(0, end - LATEST_MENTIONS), end).filter(({ call }) => call.returned < issued)
}

/** The latest calls that had succeeded when a call was made, oldest first. */
export function doneBefore({ siblings, place, issued }: ExampleCall): ExampleCall[] {
  const latest = siblings.slice(Math.max(0, place - LATEST_MENTIONS), place)
  return latest.filter(({ ok, returned }) => ok && returned < issued)
}

/** In CEL, that a call gives the argument. Nothing where all of these do. Models write null for one that they leave out. */
export function whenGiven({ path, given }: Argument, calls: readonly ExampleCall[]): string | undefined {
  return calls.every(({ args }) => args.some((one) => one.path === path)) ? undefined : `${given} && ${path} != null`
}

export function valuesGiven({ args }: ExampleCall): Set<string> {
  return new Set(args.flatMap(({ values }) => values))
}

export function countRuns(calls: Iterable<Pick<ExampleCall, "example">>): number {
  return new Set(Array.from(calls, ({ example }) => example)).size
}

/** How many of the items pass the test, or 0 unless most do. */
export function most<Item>(items: readonly Item[], test: (item: Item) => boolean | undefined): number {
  const found = items.filter(test).length
  return found > items.length / 2 ? found : 0
}
