import { groupBy } from "../base/collections.ts"
import { isRecord } from "../base/json.ts"
import { namesId, thingOf } from "../base/name-meanings.ts"
import { type Argument, countRuns, type ExampleCall, type Mention, metBefore } from "./calls.ts"
import { isIdentifier } from "./cel-text.ts"

/** A place in results where the values of an argument were met. */
export interface Source {
  each?: string
  /** The field of a record; or the argument of the read, where its answer does not repeat it; or neither. */
  field?: string
  argument?: string
  tools: Set<string>
  records: Record<string, unknown>[]
  wasText: boolean
}

/** An argument of a write, and its calls. */
export interface Use {
  tool: string
  argument: Argument
  /** In CEL, where not every call gives it. */
  when?: string
  calls: { call: ExampleCall; values: string[] }[]
}

/** What some arguments name, such as an order, and so one fact. */
export interface Thing {
  name: string
  /** A read looks it up, or a write acts on it. Of anything else, only the value needs to have been met. */
  isEntity: boolean
  sources: Map<string, Source>
  uses: Use[]
  /** The fields that rules read. */
  needs: Set<string>
}

/** A field such as `order_id` means the same in any tool's result, but a bare `id` or a bare value does not. */
export function placeOf({ sighting, argument, call }: Mention): string {
  if (!sighting) return JSON.stringify([argument?.path])
  const { each, field } = sighting
  const isBare = field === undefined ? each === undefined : /^_?id$/i.test(field)
  return JSON.stringify([each, field, isBare ? call.tool : ""])
}

/** The answer to `get_order(order_id)` names a user, but is not the user's record. */
function isForeign({ sighting, call }: Mention): boolean {
  if (!sighting?.record || sighting.listed) return false
  const asked = call.args.flatMap(({ name, values }) => (namesId(name) ? values : []))
  return asked.length > 0 && !asked.includes(sighting.value)
}

function isLookup({ argument, call }: Mention): boolean {
  return argument !== undefined && !argument.isList && call.args.length === 1
}

function sourceOf(mentions: Mention[]): Source {
  const [{ sighting, argument }] = mentions as [Mention]
  const records = mentions.flatMap(({ sighting, call }) => {
    const record = argument ? call.result : sighting?.record
    return isRecord(record) ? [record] : []
  })
  return {
    each: sighting?.each,
    field: sighting?.field,
    argument: argument?.path,
    tools: new Set(mentions.map(({ call }) => call.tool)),
    records,
    wasText: mentions.some(({ call }) => call.wasText),
  }
}

/** A share of an argument's values that only a lookup by that argument explains. */
const LEAST_UNEXPLAINED = 0.1

const LEAST_NUMBERS = 3

function sourcesOf(use: Use, isEntity: boolean, reads: ReadonlySet<string>): Map<string, Mention[]> {
  const met = use.calls.flatMap(({ call, values }) =>
    values.map((value) => metBefore(call, value).filter((one) => reads.has(one.call.tool))),
  )
  const isAlike = (field: string): boolean => thingOf(field) === thingOf(use.argument.name)
  const fits = (mention: Mention): boolean => {
    const { sighting } = mention
    if (!sighting) return false
    if (isEntity)
      return sighting.field !== undefined && (namesId(sighting.field) || isAlike(sighting.field)) && !isForeign(mention)
    return !namesId(use.argument.name) || sighting.field === undefined || namesId(sighting.field)
  }
  const places = groupBy(met.flat().filter(fits), placeOf)
  // A small number may match anything, so a field of another name must have matched in most runs.
  const runs = countRuns(use.calls.map(({ call }) => call))
  const numbers = new Set(use.calls.flatMap(({ values }) => values))
  for (const [place, mentions] of places) {
    const { field, value = "" } = mentions[0].sighting ?? {}
    const least =
      field !== undefined && thingOf(field) !== "" && isAlike(field)
        ? 1
        : value.length < 4
          ? runs / 2
          : Math.min(2, runs)
    // Runs that all top up 2 GB, on a plan with a price of 2, are one coincidence.
    const isChance =
      !isEntity &&
      use.argument.isNumber &&
      !isAlike(field ?? "") &&
      new Set(mentions.map(({ sighting }) => sighting?.value)).size < Math.max(LEAST_NUMBERS, numbers.size / 2)
    if (isChance || countRuns(mentions.map(({ call }) => call)) < least) places.delete(place)
  }
  const unexplained = met.filter((mentions) => !mentions.some((one) => fits(one) && places.has(placeOf(one))))
  const asked = unexplained.map((mentions) => mentions.filter(isLookup)).filter((mentions) => mentions.length > 0)
  return isEntity && asked.length >= LEAST_UNEXPLAINED * met.length
    ? new Map([...places, ...groupBy(asked.flat(), placeOf)])
    : places
}

/** A fact's name must be a name in CEL, and no other fact's. */
export function factName(wanted: string, taken: Set<string>): string {
  const stem = isIdentifier(wanted) ? wanted : "entity"
  let name = stem
  for (let count = 2; taken.has(name); count++) name = `${stem}${count}`
  taken.add(name)
  return name
}

/** Arguments of the same name, or whose values are met in the same place, name the same thing. */
export function thingsOf(uses: readonly Use[], readCalls: readonly ExampleCall[], taken: Set<string>): Thing[] {
  const reads = new Set(readCalls.map(({ tool }) => tool))
  const isLookedUp = ({ calls }: Use): boolean =>
    calls.some(({ call, values }) =>
      values.some((value) =>
        metBefore(call, value).some(
          (one) => reads.has(one.call.tool) && isLookup(one) && namesId(one.argument?.name ?? ""),
        ),
      ),
    )
  const groups: { isEntity: boolean; uses: Use[]; places: Map<string, Mention[]> }[] = []
  for (const use of uses) {
    const { name, isList } = use.argument
    const isFirstId = uses.find((one) => one.tool === use.tool && namesId(one.argument.name)) === use
    const isEntity = isLookedUp(use) || (isFirstId && !isList)
    const places = sourcesOf(use, isEntity, reads)
    const isSame = (group: (typeof groups)[number]): boolean =>
      group.isEntity === isEntity &&
      ((thingOf(name) !== "" && group.uses.some((one) => thingOf(one.argument.name) === thingOf(name))) ||
        [...places.keys()].some((place) => group.places.has(place)))
    const group: (typeof groups)[number] = groups.find(isSame) ?? { isEntity, uses: [], places: new Map() }
    if (group.uses.push(use) === 1) groups.push(group)
    for (const [place, mentions] of places) group.places.set(place, [...(group.places.get(place) ?? []), ...mentions])
  }
  const seen = groupBy(
    readCalls
      .flatMap((call) =>
        call.sightings
          .filter(({ field }) => field !== undefined && namesId(field))
          .map((sighting) => ({ call, sighting })),
      )
      .filter((one) => !isForeign(one)),
    placeOf,
  )
  return groups.map(({ isEntity, uses, places }) => {
    const [{ argument, tool }] = uses as [Use]
    const thing = thingOf(argument.name) || (thingOf(tool).split("_").at(-1) ?? "")
    // A route that no write happened to take is no less a way of knowing.
    for (const [place, mentions] of seen)
      if (places.has(place) || (thing !== "" && thingOf(mentions[0].sighting.field ?? "") === thing))
        places.set(place, mentions)
    const sources = new Map([...places].map(([place, mentions]) => [place, sourceOf(mentions)]))
    return { name: factName(thing, taken), isEntity, sources, uses, needs: new Set() }
  })
}
