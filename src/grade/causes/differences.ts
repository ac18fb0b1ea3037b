import { isRecord, parseIfJson } from "../../base/json.ts"
import { fold } from "../../policy/functions/states.ts"
import { isFreeText } from "../../policy/reworded.ts"

/** One place at which the arguments of two calls differ. A side that lacks it is `undefined`. */
export interface Difference {
  /** The top-level argument, and the place within it, such as `flights[0].date`. */
  field: string
  path: string
  actual: unknown
  wanted: unknown
}

export interface Comparing {
  /** Only arguments of these names count. */
  only?: readonly string[]
  /** Arguments that look like free text, but must be worded exactly. */
  isFixed?(field: string): boolean
}

/** Letter case, width, the spelling of a number, the order of a list and free wording make no difference. */
export function differencesOf(actual: unknown, wanted: unknown, { only, isFixed }: Comparing = {}): Difference[] {
  const [own, theirs] = [parseIfJson(actual), parseIfJson(wanted)]
  if (!isRecord(theirs)) return []
  const args = isRecord(own) ? own : {}
  const fields = only ?? Object.keys(theirs)
  const found = fields.flatMap((field) =>
    within(args[field], theirs[field], isFixed?.(field) ? undefined : field, field).map((one) => ({ field, ...one })),
  )
  return found.length > 0 ? found : crossedLists(args, theirs, fields)
}

type Place = Omit<Difference, "field">

/** `name` is what the value is called, and is absent where its wording counts. */
function within(one: unknown, other: unknown, name: string | undefined, path: string): Place[] {
  const [actual, wanted] = [plain(one), plain(other)]
  if (isRecord(actual) && isRecord(wanted))
    return Object.keys(wanted).flatMap((key) => within(actual[key], wanted[key], name && key, `${path}.${key}`))
  if (Array.isArray(actual) && Array.isArray(wanted)) return withinLists(actual, wanted, name, path)
  if (spelling(actual) === spelling(wanted)) return []
  const isWording = name !== undefined && [actual, wanted].every((value) => isFreeText(name, value ?? ""))
  return isWording ? [] : [{ path, actual, wanted }]
}

/** Past this, comparing every item with every other takes too long, and items must be spelled alike. */
const MOST_PAIRED = 200

function withinLists(actual: unknown[], wanted: unknown[], name: string | undefined, path: string): Place[] {
  if (Math.max(actual.length, wanted.length) > MOST_PAIRED)
    return spelling(actual) === spelling(wanted) ? [] : [{ path, actual, wanted }]
  const lacking = [...wanted]
  const extra = [...actual.entries()].filter(([, item]) => {
    const at = lacking.findIndex((other) => within(item, other, name, path).length === 0)
    if (at >= 0) lacking.splice(at, 1)
    return at < 0
  })
  if (extra.length !== lacking.length) {
    const some = (items: unknown[]): unknown => (items.length > 1 ? items : items[0])
    return [{ path: `${path}[]`, actual: some(extra.map(([, item]) => item)), wanted: some(lacking) }]
  }
  return extra.flatMap(([at, item], place) => within(item, lacking[place], name, `${path}[${at}]`))
}

/** Two lists of one length, such as items and their quantities, may be in any order, but in the same one. */
function crossedLists(
  actual: Record<string, unknown>,
  wanted: Record<string, unknown>,
  fields: readonly string[],
): Difference[] {
  const isPlainList = (value: unknown): value is unknown[] =>
    Array.isArray(value) && value.length > 1 && !value.some(isRecord)
  const lists = fields.filter((field) => isPlainList(actual[field]) && isPlainList(wanted[field]))
  const [first = "", second = ""] = lists
  if (lists.length !== 2 || (wanted[first] as unknown[]).length !== (wanted[second] as unknown[]).length) return []
  const pairs = (args: Record<string, unknown>): string =>
    spelling((args[first] as unknown[]).map((item, at) => ({ item, with: (args[second] as unknown[])[at] })))
  if (pairs(actual) === pairs(wanted)) return []
  const field = (actual[second] as unknown[]).join() === (wanted[second] as unknown[]).join() ? first : second
  return [{ field, path: field, actual: actual[field], wanted: wanted[field] }]
}

/** Null, an empty text and an empty list are as good as no value. */
function plain(value: unknown): unknown {
  const data = typeof value === "string" && /^\s*[[{]/.test(value) ? parseIfJson(value) : value
  return data === null || data === "" || (Array.isArray(data) && data.length === 0) ? undefined : data
}

const INSTANT = /^\d{4}-\d\d-\d\dt\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?(?:z|[+-]\d\d:\d\d)$/i

/** The same text for the same value. A number of many digits, or with a leading zero, is an id and stays text. */
export function spelling(raw: unknown): string {
  const value = plain(raw)
  if (value === undefined) return ""
  if (Array.isArray(value)) return value.map(spelling).sort().join("\0")
  if (isRecord(value)) return `{${spelling(Object.entries(value).map(([key, inner]) => `${key}:${spelling(inner)}`))}}`
  const text = fold(String(value)).replace(/\s+/g, " ").trim()
  const instant = INSTANT.test(text) ? Date.parse(text.toUpperCase()) : Number.NaN
  if (!Number.isNaN(instant)) return new Date(instant).toISOString()
  return /^-?(?:0|[1-9]\d{0,11})\.\d+$/.test(text) ? String(Number(text)) : text
}
