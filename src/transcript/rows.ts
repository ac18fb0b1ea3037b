import type { Message } from "../base/message.ts"
import { addGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import type { Run } from "../run/run.ts"
import type { MessageShape } from "./apis/message-shape.ts"
import { readChatRecord, withRunFields } from "./chat-record.ts"
import { expectedIn, joinExpected } from "./expected.ts"
import type { GapKind } from "./gaps/gap-list.ts"
import { gapOfJoinedRows } from "./joined-rows.ts"
import { attempt, BadRecord, problemAt, type ReadEvent, warningAt } from "./read-event.ts"
import { arrange, isChatMessage, isOfAnApi, readMessage, shapeOf } from "./read-messages.ts"
import { knownRole } from "./role.ts"
import { Transcript } from "./transcript.ts"
import { type Marked, noteUnreadCells, OTHER_CELLS } from "./unread.ts"
import { parseOutcome } from "./values/outcome.ts"
import { type Fields, fill, label } from "./values/pick.ts"
import { parseTime } from "./values/time.ts"

const LOST_LINE: GapKind = { code: "gap_lost_line", steps: true }
const NO_CONVERSATION: GapKind = { code: "gap_row_without_conversation", steps: true, mixed: true }
const TIED: GapKind = { code: "gap_rows_tied", steps: true, mixed: true }
const NEWEST_FIRST: GapKind = { code: "gap_rows_newest_first", steps: true, mixed: true }

/**
 * A bad row costs its whole conversation, since the rest of it could be graded wrongly. `lost` has, for each line that
 * could not be read at all, the number of rows before it.
 */
export function* runsFromRows(
  rows: readonly LogRow[],
  stem: string,
  lost: readonly number[],
  only?: MessageShape,
): Iterable<ReadEvent> {
  const conversations = groupRows(rows, stem)
  const besideLost = new Set(lost.flatMap((at) => [rows[at - 1], rows[at]]))
  // Where conversations are interleaved, a lost line may be of any.
  if (lost.length > 0 && conversations.flatMap((one) => one.rows).some((row, at) => row !== rows[at]))
    for (const conversation of conversations) besideLost.add(conversation.rows[0])
  const warnings = new Map<RowWarning, string>()
  for (const conversation of conversations) {
    const { where } = conversation.rows[0] as LogRow
    const reading: Reading = {
      where,
      only,
      besideLost,
      warn: (code, at = where) => warnings.has(code) || warnings.set(code, at),
    }
    const event = attempt(where, () => readConversation(conversation, reading))
    if ("problem" in event && conversation.rows.length > 1) {
      const { where: _, message: __, ...why } = event.problem
      yield {
        problem: problemAt(reading.where, message("row_costs_conversation", { why, conversation: conversation.id })),
      }
    } else yield event
  }
  for (const [code, where] of warnings) yield warningAt(where, message(code))
}

type RowWarning = "rows_continue" | "rows_sorted" | "rows_differ_in_outcome"

interface Reading {
  /** The row being read. */
  where: string
  only: MessageShape | undefined
  besideLost: ReadonlySet<LogRow | undefined>
  /** Each warning is given once for a file. */
  warn(code: RowWarning, where?: string): void
}

function readConversation({ id, rows, blank, doubtful }: Conversation, reading: Reading): Run {
  if (blank) reading.warn("rows_continue", blank.where)
  const { ordered, tied } = inTimeOrder(rows)
  if (ordered !== rows) reading.warn("rows_sorted")
  const transcript = new Transcript()
  const fields: Fields = {}
  let score: number | undefined
  let persons: Marked | undefined
  for (const row of arranged(ordered)) {
    const { where, record, broken } = row
    reading.where = where
    if (broken) throw new BadRecord(broken)
    if (record.messages !== undefined) return readChatRecord(record, id, reading.only)
    if (record === ordered[0]?.record && typeof record.system === "string") transcript.system(record.system)
    transcript.enter(message("place_row", { where }))
    for (const message of messagesOf(record)) readMessage(message, transcript, reading.only)
    const role = knownRole(record.role) ?? (record.output === undefined ? "tool" : "assistant")
    if (role === "user") persons = record
    noteUnreadCells(record, role, transcript, persons)
    if (row === doubtful) transcript.lacks(NO_CONVERSATION, transcript.place)
    if (row === tied) transcript.lacks(TIED, transcript.place, "anywhere")
    if (row === rows[0] && row.untimed && seemsReversed(rows))
      transcript.lacks(NEWEST_FIRST, transcript.place, "anywhere")
    for (const field of ["conversationId", "case", "trial", "context", "metadata"]) fields[field] ??= record[field]
    const outcome = parseOutcome(record.outcome)
    if (outcome === undefined) continue
    if (score !== undefined && score !== outcome) reading.warn("rows_differ_in_outcome", where)
    score = Math.min(outcome, score ?? 1)
  }
  // An id that every row of a named conversation shares is the run's, and the one that outcomes are joined by.
  const ids = new Set(rows.map(({ record }) => record.id))
  const ofOneMessage = rows.length === 1 && rows[0]?.record.role !== undefined
  if (ids.size === 1 && !ofOneMessage) [fields.id] = ids
  if (rows.some((row) => reading.besideLost.has(row) && (rows.length > 1 || isChatMessage(row.record))))
    transcript.lacks(LOST_LINE, message("place_conversation"), "anywhere")
  const run = transcript.toRun(id)
  const records = rows.map(({ record }) => record)
  if (records.length > 1 && !records.some(conversationOf)) addGap(run, gapOfJoinedRows(records))
  withRunFields(run, { ...fields, outcome: score })
  const said = ordered.map(({ record }) => expectedIn(record))
  const kept = said.find((one) => one.kept)?.kept
  // Each turn may have its own, or every row may repeat the conversation's.
  const distinct = new Map(said.map(({ expected }) => [JSON.stringify(expected), expected]))
  return fill(run, { expected: joinExpected([...distinct.values()]), metadata: kept && { ...kept, ...run.metadata } })
}

/** A message that arranging made or changed is placed at the row of its id, or else at the first. */
function arranged(rows: LogRow[]): LogRow[] {
  const messages = rows.some(({ broken }) => broken) ? undefined : arrange(rows.map(({ record }) => record))?.messages
  if (!messages) return rows
  const byKey = new Map(rows.flatMap((row) => [row.record, row.record.id ?? row].map((key) => [key, row] as const)))
  return messages.map((record) => {
    const row = byKey.get(record) ?? byKey.get(record.id ?? record) ?? (rows[0] as LogRow)
    return row.record === record ? row : { ...row, record }
  })
}

function seemsReversed(rows: readonly LogRow[]): boolean {
  const [first, last] = [rows[0], rows.at(-1)].map((row) => knownRole(row?.record.role))
  return first === "assistant" && (last === "user" || last === "system")
}

/** A row with a question and an answer stands for two messages, and for a call between them when it names one. */
function messagesOf(record: Marked): Fields[] {
  const { role, input, output, timestamp, tool, args, result, status, error, tool_calls } = record
  if (!saysSomething(record)) return []
  if (role !== undefined || (input ?? output) === undefined || isOfAnApi(record)) {
    // A table's other cells are copied to its metadata, and are accounted for as columns.
    return [record[OTHER_CELLS] && typeof record.metadata === "object" ? { ...record, metadata: undefined } : record]
  }
  const messages: Fields[] = []
  if (input !== undefined) messages.push({ role: "user", content: input, timestamp })
  if (tool !== undefined) messages.push({ tool, args: args ?? null, result, status, error, timestamp })
  if (tool_calls !== undefined) messages.push({ role: "assistant", tool_calls, timestamp })
  if (output !== undefined) messages.push({ role: "assistant", content: output, timestamp })
  return messages
}

/** A row of a table, or a line of JSONL that holds one message. */
export interface LogRow {
  where: string
  fallbackId: string
  record: Marked
  /** Why the row cannot be trusted. */
  broken?: Message | undefined
  /** The row has a time that could not be read. */
  untimed?: boolean
}

interface Conversation {
  id: string
  rows: LogRow[]
  /** A row that named no conversation, and was taken to continue this one. */
  blank?: LogRow
  /** Such a row that may as well belong to another conversation. */
  doubtful?: LogRow | undefined
}

const conversationOf = (record: Fields): string | undefined =>
  label(record.conversationId ?? record.conversation_id ?? record.session_id ?? record.thread_id)

const saysSomething = (record: Fields): boolean =>
  isChatMessage(record) ||
  (record.content ?? record.input ?? record.output ?? record.messages ?? record.tool_calls) !== undefined

/** Gathers rows into conversations, which may be interleaved. */
function groupRows(rows: readonly LogRow[], stem: string): Conversation[] {
  const idOf = namer(rows, stem)
  const all: Conversation[] = []
  const byTrial = new Map<string, Conversation>()
  const trials = new Map<string, string>()
  let last: Conversation | undefined
  let repeatsNames = false
  for (const row of rows) {
    const { record } = row
    const id = idOf?.(record)
    const isTurn = isChatMessage(record) || record.content !== undefined || record.result !== undefined
    if (!saysSomething(record)) {
      // A total or a note costs no conversation, but a row that gives a conversation's outcome belongs to it.
      const own = id === undefined ? undefined : byTrial.get(`${id}\0${label(record.trial) ?? trials.get(id)}`)
      if (own) own.rows.push(row)
      else all.push({ id: row.fallbackId, rows: [{ ...row, broken: row.broken ?? message("row_says_nothing") }] })
    } else if (record.messages !== undefined || (id === undefined && !isTurn && (idOf !== conversationOf || !last))) {
      all.push({ id: label(record.id) ?? id ?? row.fallbackId, rows: [row] })
    } else if (id === undefined && last) {
      // Merged cells are saved with their value in the first row only.
      last.rows.push(row)
      if (idOf) last.blank ??= row
      if (idOf) last.doubtful ??= row
    } else {
      const previous = last
      const name = id ?? stem
      const trial = label(record.trial) ?? trials.get(name) ?? ""
      // The trial may be written on any one row of its conversation.
      const key = `${name}\0${trial}`
      const unnumbered = byTrial.get(`${name}\0`)
      byTrial.delete(`${name}\0`)
      last = byTrial.get(key) ?? unnumbered ?? { id: name, rows: [] }
      if (last.rows.push(row) === 1) all.push(last)
      else repeatsNames = true
      if (last === previous) last.doubtful = undefined
      byTrial.set(key, last)
      trials.set(name, trial)
    }
  }
  // Where each conversation is named once, the blanks are merged cells.
  if (!repeatsNames) for (const conversation of all) conversation.doubtful = undefined
  return all
}

/** What names a conversation in this log. With nothing that does, its messages are all one conversation. */
function namer(rows: readonly LogRow[], stem: string): ((record: Fields) => string | undefined) | undefined {
  if (rows.some(({ record }) => conversationOf(record) !== undefined)) return conversationOf
  const areMessages = rows.some(({ record }) => isChatMessage(record))
  const ids = rows.map(({ record }) => label(record.id))
  // An id that is different on every message, that an SDK wrote, or that only the model's messages have, is the message's own.
  const isModels = rows.every(({ record }, at) => ids[at] === undefined || knownRole(record.role) === "assistant")
  const ofMessages =
    areMessages &&
    (isModels || new Set(ids).size === ids.length || rows.some(({ record }) => record.type !== undefined))
  if (ids.some(Boolean) && !ofMessages) return (record) => label(record.id)
  if (!areMessages || !rows.some(({ record }) => label(record.case))) return undefined
  return (record) => label(record.case) && `${stem}:${label(record.case)}:${label(record.trial) ?? 0}`
}

/**
 * The rows by their times, or the same list when they are in order already or some have no time. `tied` is a row that
 * neither its time nor its place in the file puts in order.
 */
function inTimeOrder(rows: LogRow[]): { ordered: LogRow[]; tied?: LogRow | undefined } {
  const timed: { row: LogRow; time: number }[] = []
  for (const row of rows) {
    const time = parseTime(row.record.timestamp)
    if (time === undefined) return { ordered: rows }
    timed.push({ row, time })
  }
  const always = (holds: (gap: number) => boolean): boolean =>
    timed.every(({ time }, at) => holds(time - (timed[at - 1]?.time ?? time)))
  if (always((gap) => gap >= 0)) return { ordered: rows }
  // In an export that lists the newest first, rows of the same second are reversed too.
  if (always((gap) => gap <= 0)) return { ordered: rows.toReversed() }
  const isStampedEarly = (record: Fields): boolean => shapeOf(record)?.isStampedEarly === true
  if (rows.every(({ record }) => isStampedEarly(record)) && (timed[0]?.time ?? 0) <= (timed.at(-1)?.time ?? 0))
    return { ordered: rows }
  const sorted = timed.map((one, at) => ({ ...one, at })).sort((a, b) => a.time - b.time)
  // Rows of one time that were written one after the other keep that order.
  const tied = sorted.find(({ time, at }, next) => time === sorted[next - 1]?.time && at - 1 !== sorted[next - 1]?.at)
  return { ordered: sorted.map(({ row }) => row), tied: tied?.row }
}
