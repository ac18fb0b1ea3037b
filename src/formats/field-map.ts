import { valueAt } from "../base/data-path.ts"
import { InputError } from "../base/errors.ts"
import { isRecord, parseIfJson } from "../base/json.ts"
import { nearest, suggestOrList } from "../base/wording.ts"
import { message } from "../messages/message.ts"
import type { Run } from "../run/run.ts"
import { withRunFields } from "../transcript/chat-record.ts"
import { problemAt, type ReadEvent, warningAt } from "../transcript/read-event.ts"
import { type Marked, UNMAPPED } from "../transcript/unread.ts"
import { type Fields, foldWord } from "../transcript/values/pick.ts"

export const RUN_FIELDS = [
  "id",
  "conversation",
  "case",
  "trial",
  "outcome",
  "messages",
  "input",
  "output",
  "system",
  "context",
  "metadata",
  "expected",
  "expected_calls",
  "expected_output",
] as const
export const MESSAGE_FIELDS = [
  "role",
  "content",
  "timestamp",
  "tool",
  "args",
  "result",
  "status",
  "call_id",
  "tool_calls",
] as const

export type MappedField = (typeof RUN_FIELDS)[number] | (typeof MESSAGE_FIELDS)[number]

/** From our name for a field to the user's: a dotted path in JSON, or the header of a column. */
export type FieldMap = Partial<Record<MappedField, string>>

const FIELDS: readonly string[] = [...RUN_FIELDS, ...MESSAGE_FIELDS]
const SYNONYMS = new Map<string, MappedField>([
  ["question", "input"],
  ["answer", "output"],
  ["expected_tools", "expected_calls"],
  ["expected.calls", "expected_calls"],
  ["expected.output", "expected_output"],
  ["score", "outcome"],
  ["conversationid", "conversation"],
  ["conversation_id", "conversation"],
  ["text", "content"],
  ["time", "timestamp"],
  ["arguments", "args"],
  ["tool_call_id", "call_id"],
])

/** Parses `--map ours=theirs`, which may be repeated or hold several pairs with commas between them. */
export function parseFieldMap(specs: readonly string[]): FieldMap {
  const map: FieldMap = {}
  // A comma that no "=" follows is part of a column's name.
  for (const pair of specs.flatMap((spec) => spec.replace(/[,，]\s*$/, "").split(/[,，](?=[^,，=]*=)/))) {
    const [, ours = "", theirs = ""] = /^([^=]*)=(.*)$/s.exec(pair)?.map((part) => part.trim()) ?? []
    if (ours === "" || theirs === "") {
      throw new InputError(`--map takes OURS=THEIRS, such as --map messages=chat.history, but got "${pair}".`)
    }
    const field = fieldNamed(ours)
    if (!field) {
      const hint = fieldNamed(theirs)
        ? ` Did you mean ${theirs}=${ours}?`
        : suggestOrList(ours, [...FIELDS, "question", "answer"])
      throw new InputError(`--map has an unknown field "${ours}".${hint}`)
    }
    if (map[field] !== undefined && map[field] !== theirs) {
      throw new InputError(`--map names both "${map[field]}" and "${theirs}" as ${field}. Keep one.`)
    }
    map[field] = theirs
  }
  return map
}

function fieldNamed(name: string): MappedField | undefined {
  const lower = name.toLowerCase()
  return FIELDS.includes(lower) ? (lower as MappedField) : SYNONYMS.get(lower)
}

/** The keys that lead to a value at a path such as `result.checks.0.ok`. A key may itself hold dots. */
function keysAlong(value: unknown, path: string): string[] | undefined {
  if (typeof value !== "object" || value === null) return undefined
  if (Object.hasOwn(value, path)) return (value as Fields)[path] === undefined ? undefined : [path]
  if (path.includes("[")) return keysAlong(value, path.replace(/\[(\d*)\]?/g, ".$1"))
  for (let dot = path.indexOf("."); dot > 0; dot = path.indexOf(".", dot + 1)) {
    const key = path.slice(0, dot)
    const rest = keysAlong(valueAt(value, [key]), path.slice(dot + 1))
    if (rest) return [key, ...rest]
  }
  return undefined
}

export function valueAtPath(value: unknown, path: string): unknown {
  const keys = keysAlong(value, path)
  return keys && valueAt(value, keys)
}

/** A copy that lacks the value under these keys. */
function without(value: unknown, [key, ...rest]: readonly string[]): unknown {
  if (key === undefined) return undefined
  const copy = Array.isArray(value) ? [...value] : { ...(value as Fields) }
  return Object.assign(copy, { [key]: without(valueAt(value, [key]), rest) })
}

const KEYS: Partial<Record<MappedField, string>> = { conversation: "conversationId", call_id: "tool_call_id" }
const MAX_NAMES = 200

/** Applies `--map` to records, and remembers which of its fields were ever there. */
export class FieldMapper {
  readonly map: FieldMap
  readonly #runFields: MappedField[]
  readonly #messageFields: MappedField[]
  readonly #missing: Set<MappedField>
  /** Names that the records do have, to suggest from. */
  readonly #names = new Set<string>()

  constructor(map: FieldMap = {}) {
    this.map = map
    this.#runFields = RUN_FIELDS.filter((field) => map[field] !== undefined)
    this.#messageFields = MESSAGE_FIELDS.filter((field) => map[field] !== undefined)
    this.#missing = new Set([...this.#runFields, ...this.#messageFields])
  }

  /** The record with its fields, and those of its messages, under our names. */
  record(record: Fields): Fields {
    const mapped = this.#rename(record, this.#runFields)
    if (this.#messageFields.length === 0) return mapped
    const messages = parseIfJson(mapped.messages)
    if (!Array.isArray(messages)) return this.#rename(record, [...this.#runFields, ...this.#messageFields])
    return { ...mapped, messages: messages.map((message) => (isRecord(message) ? this.message(message) : message)) }
  }

  message(message: Fields): Fields {
    return this.#rename(message, this.#messageFields)
  }

  /** For a format with names of its own: what is mapped of the run's id, case, outcome and the like goes first. */
  apply(run: Run, record: Fields): Run {
    return this.#runFields.length === 0 ? run : withRunFields(run, this.#values(record, this.#runFields))
  }

  hasOutcome(record: Fields): boolean {
    return this.map.outcome !== undefined && valueAtPath(record, this.map.outcome) !== undefined
  }

  sawColumns(headers: readonly string[], fields: ReadonlyMap<MappedField, string>): void {
    for (const header of headers) this.#names.add(header)
    for (const [field, header] of fields)
      if (foldWord(header) === foldWord(this.map[field] ?? "")) this.#missing.delete(field)
  }

  *unused(): Iterable<ReadEvent> {
    for (const field of this.#missing) {
      const theirs = this.map[field] as string
      const where = `--map ${field}=${theirs}`
      const why = message("mapped_field_unused", { field: theirs, nearest: nearest(theirs, this.#names) })
      // These two may be meant for the file of outcomes alone.
      yield field === "id" || field === "outcome" ? warningAt(where, why) : { problem: problemAt(where, why) }
    }
  }

  #rename(record: Fields, fields: readonly MappedField[]): Marked {
    if (fields.length === 0) return record
    const values = this.#values(record, fields)
    let rest = record
    for (const field of fields) {
      const keys = keysAlong(rest, this.map[field] as string)
      if (keys) rest = without(rest, keys) as Fields
    }
    return { ...record, ...values, [UNMAPPED]: { fields: rest, replaced: new Set(Object.keys(values)) } }
  }

  #values(record: Fields, fields: readonly MappedField[]): Fields {
    const values: Fields = {}
    for (const field of fields) {
      const value = valueAtPath(record, this.map[field] as string)
      if (value !== undefined) this.#missing.delete(field)
      else if (this.#missing.has(field)) this.#noteNames(record, "", 3)
      // Once context or metadata is mapped, a field that happens to bear our name means something else.
      if (value !== undefined || field === "context" || field === "metadata") values[KEYS[field] ?? field] = value
    }
    return values
  }

  #noteNames(record: Fields, prefix: string, levels: number): void {
    for (const [key, value] of Object.entries(record)) {
      if (this.#names.size >= MAX_NAMES) return
      this.#names.add(prefix + key)
      if (levels > 1 && isRecord(value)) this.#noteNames(value, `${prefix}${key}.`, levels - 1)
    }
  }
}
