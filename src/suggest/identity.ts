import { groupBy } from "../base/collections.ts"
import { isRecord } from "../base/json.ts"
import { namesCredential, namesId, namesPerson, namesProof, namesSuccess } from "../base/name-meanings.ts"
import { bilingual } from "../messages/language.ts"
import { type ExampleCall, type Sighting, valuesGiven } from "./calls.ts"
import { has, member } from "./cel-text.ts"
import type { DraftFact, DraftSource } from "./draft.ts"
import type { Signatures } from "./toolbox.ts"

const w = bilingual({
  about: [
    (hasSeveral: boolean) => `Who the person is${hasSeveral ? ", by any one of these calls" : ""}.`,
    (hasSeveral) => `用户的身份${hasSeveral ? "，由以下任一调用确认" : ""}。`,
  ],
})

export const CUSTOMER = "customer"

export interface IdentityCheck {
  fact: DraftFact
  /** The calls that told who the person is, each with their id where it gave one. */
  told: Map<ExampleCall, string | undefined>
  /** Every source gives the id. */
  hasId: boolean
}

/** The person's id, where a call found one that it was not given. */
function idFrom(call: ExampleCall): Sighting | undefined {
  const given = valuesGiven(call)
  const isPersonId = (name: string): boolean => namesId(name) && namesPerson(name)
  return call.sightings.find(({ value, field, listed }) => {
    if (listed || given.has(value)) return false
    if (field !== undefined && isPersonId(field)) return true
    if (field !== undefined && field !== "id") return false
    const uses = call.byValue.get(value) ?? []
    return (
      uses.some(({ sighting, argument }) => isPersonId(sighting?.field ?? argument?.name ?? "")) ||
      (namesPerson(call.tool) && !/\s/.test(value))
    )
  })
}

/** An order's record names its customer too, but whoever knows an order's number is not thereby known. */
function asksForPerson(tool: string, args: readonly string[]): boolean {
  const byOtherId = args.some((name) => namesId(name) && !namesCredential(name) && !namesPerson(name))
  return (
    args.some(namesCredential) ||
    (args.length > 0 && !byOtherId && (namesPerson(tool) || args.some((name) => /name|姓名/i.test(name))))
  )
}

/** The field that says whether the check passed. */
function flagOf(calls: readonly ExampleCall[], each: string | undefined): string | undefined {
  const records = calls.flatMap(({ result }) => (isRecord(result) && each === undefined ? [result] : []))
  const names = new Set(records.flatMap((record) => Object.keys(record)))
  return [...names].find((name) => namesSuccess(name) && records.every((record) => typeof record[name] === "boolean"))
}

/**
 * The reads that tell who the person is, as alternatives. One that takes the person's id and gives their details is not
 * among them: calling it is a habit, as the id was known before.
 */
export function findIdentityCheck(reads: Signatures): IdentityCheck | undefined {
  const sources: (DraftSource & { from: string })[] = []
  const told: IdentityCheck["told"] = new Map()
  let hasId = true
  for (const [tool, { calls, args }] of reads) {
    const done = calls.filter(({ ok }) => ok)
    const ids = new Map(done.map((call) => [call, idFrom(call)]))
    const [id] = [...ids.values()].filter(Boolean)
    const isNamed =
      namesProof(tool) ||
      (namesPerson(tool) && args.some(namesCredential)) ||
      (/verif|验证|核实/i.test(tool) && asksForPerson(tool, args))
    if (!isNamed && !(id && asksForPerson(tool, args))) continue
    const { each, field } = id ?? {}
    const flag = flagOf(done, each)
    const when = flag ? member("item", flag) : field && has("item", field)
    sources.push({ from: tool, each, when, value: field && member("item", field) })
    for (const [call, found] of ids) told.set(call, found?.value)
    hasId &&= id !== undefined
  }
  if (sources.length === 0) return undefined
  const merged = [...groupBy(sources, ({ from, ...rest }) => JSON.stringify(rest)).values()].map((alike) => ({
    ...alike[0],
    from: alike.length > 1 ? alike.map(({ from }) => from) : alike[0].from,
  }))
  const about = w.about(sources.length > 1)
  return { fact: { name: CUSTOMER, about, sources: merged }, told, hasId }
}

/** Whether a call of the same run had found that this is the person's id. */
export function isPersonsId({ told }: IdentityCheck, { byValue, issued }: ExampleCall, value: string): boolean {
  return (byValue.get(value) ?? []).some(({ call }) => call.returned < issued && told.get(call) === value)
}
