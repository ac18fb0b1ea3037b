import { isRecord } from "../base/json.ts"
import { namesId } from "../base/name-meanings.ts"
import { bilingual } from "../messages/language.ts"
import { countRuns, type ExampleCall, isMap, metBefore } from "./calls.ts"
import { conjunction, has, member } from "./cel-text.ts"
import type { DraftFact, DraftSource } from "./draft.ts"
import { placeOf, type Source, type Thing } from "./things.ts"

const w = bilingual({
  seenIn: [
    (names: string[], isAnyTool: boolean) =>
      `Seen in ${names.join(", ")}${isAnyTool ? ", but any tool that gives the same fields will do" : ""}.`,
    (names, isAnyTool) => `见于 ${names.join("、")}${isAnyTool ? "，但任何返回相同字段的工具都可以" : ""}。`,
  ],
  afterPause: [
    (about: string, fresh: number, paused: number) =>
      `${about} After a pause of over 30 minutes, ${fresh} of ${paused} runs looked again.`,
    (about, fresh, paused) => `${about}停顿超过 30 分钟的 ${paused} 次运行中，有 ${fresh} 次重新查询过。`,
  ],
})

const LEAST_RESULTS = 5

/**
 * What every result of a read had. A result that breaks its shape counts as a failure and teaches nothing, so only
 * the keys of facts and the fields that rules read are required.
 */
export function shapeOf(calls: readonly ExampleCall[], things: readonly Thing[]): object | undefined {
  const results = calls.filter(({ ok, step }) => ok && !step.injected).map(({ result }) => result)
  // A schema is put to the result as it came, which is then text.
  if (results.length < LEAST_RESULTS || calls.some(({ wasText }) => wasText)) return undefined
  if (results.every(Array.isArray)) return { type: "array" }
  if (!results.every(isRecord)) return undefined
  const needed = things.flatMap(({ needs, sources }) =>
    [...sources.values()].flatMap(({ each, field, tools }) =>
      !each && tools.has(calls[0]?.tool ?? "") ? [field, ...needs] : [],
    ),
  )
  const required = commonFields(results).filter((name) => needed.includes(name))
  return required.length > 0 && !results.some(isMap) ? { type: "object", required } : { type: "object" }
}

/** What each call, read or write, had told of the thing with this id before a call. */
export function recordsBefore(
  { sources }: Thing,
  call: ExampleCall,
  id: string,
): { call: ExampleCall; record: Record<string, unknown> }[] {
  return metBefore(call, id).flatMap((mention) => {
    const source = sources.get(placeOf(mention))
    const record = mention.sighting
      ? mention.sighting.record
      : source?.tools.has(mention.call.tool) && mention.call.result
    return source && record && typeof record === "object" && isWhole(source, record)
      ? [{ call: mention.call, record: record as Record<string, unknown> }]
      : []
  })
}

function commonFields(records: readonly object[]): string[] {
  return Object.keys(records[0] ?? {}).filter((name) => records.every((record) => name in record))
}

const wholeFields = new WeakMap<Source, string[]>()

function fieldsOf(source: Source): string[] {
  const fields = wholeFields.get(source) ?? commonFields(source.records)
  wholeFields.set(source, fields)
  return fields
}

function isWhole(source: Source, record: object): boolean {
  return fieldsOf(source).filter((name) => name in record).length > fieldsOf(source).length / 2
}

/** The fields by which a source knows its records, so that an answer such as `{ order_id, ok }` does not pass for one. */
function marksOf({ isEntity, needs }: Thing, source: Source): string[] {
  const others = fieldsOf(source).filter((name) => name !== source.field)
  const needed = others.filter((name) => needs.has(name))
  const marks =
    needed.length > 0 || !isEntity ? needed : [others.find((name) => !namesId(name)) ?? others[0] ?? []].flat()
  return source.field === undefined ? marks : [source.field, ...marks]
}

export function hasEverywhere({ sources }: Thing, field: string): boolean {
  return [...sources.values()].every((source) => fieldsOf(source).includes(field))
}

export function factOf(thing: Thing): DraftFact {
  const sources = [...thing.sources.values()].map((source): DraftSource => {
    const { each, field, argument, tools } = source
    const named = tools.size > 1 ? [...tools] : ([...tools][0] ?? "")
    if (argument) {
      // A fact keeps YAML as text unless it asks for a field.
      const read = source.wasText ? fieldsOf(source).filter((name) => thing.needs.has(name)) : []
      return { from: named, when: conjunction(...read.map((name) => has("item", name))), key: argument }
    }
    if (field === undefined) return { from: named, each, key: "item" }
    return {
      from: "*",
      each,
      when: conjunction(...marksOf(thing, source).map((name) => has("item", name))),
      key: member("item", field),
    }
  })
  const single = thing.isEntity && sources.find(({ from, each }) => from === "*" && !each)
  // A tool that lists such things is a fair shortcut, though no run took it.
  if (single && !sources.some(({ each }) => each))
    sources.push({
      ...single,
      each: `type(result) == list ? result : ${member("result", `${thing.name.replace(/(?<![aeiou])y$/, "ie").replace(/(?<=[sx]|[cs]h)$/, "e")}s`)}`,
    })
  const tools = new Set([...thing.sources.values()].flatMap(({ tools }) => [...tools]))
  const isAnyTool = sources.some(({ from }) => from === "*")
  return { name: thing.name, about: w.seenIn([...tools], isAnyTool), sources: distinctSources(sources) }
}

export function distinctSources(sources: readonly DraftSource[]): DraftSource[] {
  return [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()]
}

const STALE_MS = 30 * 60_000
const LEAST_PAUSES = 3
const LEAST_REFRESHED = 0.7

/** Knowledge is given an expiry where the runs that came back after a pause mostly looked again. */
export function withExpiry(thing: Thing, fact: DraftFact, isTrusted: (call: ExampleCall) => boolean): DraftFact {
  if (!thing.isEntity) return fact
  const afterPause = thing.uses.flatMap(({ calls }) =>
    calls.flatMap(({ call, values: [id = ""] }) => {
      const ages = recordsBefore(thing, call, id).map(
        (earlier) => (call.step.start ?? Number.NaN) - (earlier.call.step.start ?? Number.NaN),
      )
      return isTrusted(call) && ages.some((age) => age > STALE_MS)
        ? [{ ...call, isFresh: ages.some((age) => age <= STALE_MS) }]
        : []
    }),
  )
  const [paused, fresh] = [countRuns(afterPause), countRuns(afterPause.filter(({ isFresh }) => isFresh))]
  if (fresh < LEAST_PAUSES || fresh < LEAST_REFRESHED * paused) return fact
  const about = w.afterPause(fact.about, fresh, paused)
  return { ...fact, about, sources: fact.sources.map((source) => ({ ...source, expires: "30m" })) }
}

/** A run that knew, but long ago, still shows that the knowledge is needed. */
export function withoutExpiry(fact: DraftFact): DraftFact {
  return {
    ...fact,
    sources: fact.sources.map((source) =>
      typeof source.expires === "string" ? { ...source, expires: undefined } : source,
    ),
  }
}
