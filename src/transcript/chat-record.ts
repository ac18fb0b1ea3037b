import { InputError } from "../base/errors.ts"
import { asText, isRecord, parseIfJson } from "../base/json.ts"
import { addGap, makeGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import type { Run } from "../run/run.ts"
import { MESSAGE_SHAPES } from "./apis/index.ts"
import type { MessageShape } from "./apis/message-shape.ts"
import { contentText } from "./content.ts"
import { expectedIn } from "./expected.ts"
import type { GapKind } from "./gaps/gap-list.ts"
import { BadRecord, badRecord, checkNesting, whyUnread } from "./read-event.ts"
import { arrange, isChatMessage, readMessage, readMessages } from "./read-messages.ts"
import { Transcript } from "./transcript.ts"
import { type Marked, noteUnreadRecord, UNMAPPED } from "./unread.ts"
import { parseOutcome, parseTrial } from "./values/outcome.ts"
import { describe, excerpt, type Fields, fieldsOf, fill, label, recordsOf } from "./values/pick.ts"
import { parseTime } from "./values/time.ts"
import { parseUsage } from "./values/usage.ts"

const RUN_FIELDS = ["id", "conversationId", "conversation_id", "case", "trial", "outcome", "context", "request"]
/** In a request, `function_call` says which function the model must call. */
const REQUEST_FIELDS = new Set([...RUN_FIELDS, "messages", "input", "question", "function_call"])
const ANSWERED_FIELDS = new Set([...REQUEST_FIELDS, "output", "answer", "response", "choices"])
const RESPONSE_FIELDS = new Set(["choices", "messages", "output"])
const MORE_PAGES: GapKind = { code: "gap_items_at_provider", steps: true }
const MORE_FIELD = { name: "has_more", isColumn: false }

/** Whether the record is a conversation: a list of messages, a request with its response, or a question and answer. */
export function isChatRecord(record: Fields): boolean {
  return hasOurNames(record) || shapeOfRecord(record) !== undefined
}

function hasOurNames(record: Fields): boolean {
  const request = isRecord(record.request) ? record.request : record
  if (request.messages !== undefined || Array.isArray(request.input)) return true
  if (Array.isArray(request.output) && request.output.some(isChatMessage)) return true
  const answer = record.output ?? record.answer ?? record.response
  return typeof (request.input ?? request.question) === "string" && answer !== undefined
}

const RECORD_SHAPES = MESSAGE_SHAPES.filter(({ record }) => record)

const shapeOfRecord = (record: Fields): MessageShape | undefined =>
  RECORD_SHAPES.find((shape) => shape.record?.recognises(record))

/** The records of a framework's document that holds several. */
export function chatRecordsIn(document: Fields): unknown[] | undefined {
  for (const shape of MESSAGE_SHAPES) {
    const records = shape.recordsIn?.(document)
    if (records) return records
  }
  return undefined
}

/** An id or an outcome that the user added or mapped goes before the framework's own. */
function withOurNames(record: Marked, { fields, asChat }: NonNullable<MessageShape["record"]>): Marked {
  const chat = asChat(record)
  const taken = Object.fromEntries(fields.map((name) => [name, undefined]))
  const unmapped = record[UNMAPPED]
  return {
    ...record,
    ...taken,
    ...Object.fromEntries(Object.entries(chat).filter(([, value]) => value !== undefined)),
    id: record.id ?? chat.id,
    outcome: record.outcome ?? chat.outcome,
    expected: record.expected ?? chat.expected,
    ...(unmapped && { [UNMAPPED]: { ...unmapped, fields: { ...unmapped.fields, ...taken } } }),
  }
}

export function readChatRecord(written: Fields, fallbackId: string, chosen?: MessageShape): Run {
  const shape = shapeOfRecord(written)
  if (shape && chosen && shape !== chosen)
    throw badRecord("message_in_other_format", { format: shape.name, chosen: chosen.name })
  const record = shape?.record ? withOurNames(written, shape.record) : written
  const request = isRecord(record.request) ? record.request : record
  const response = isRecord(record.response) ? record.response : record
  const transcript = new Transcript()
  const system = request.system ?? request.instructions ?? response.instructions ?? request.system_prompt
  transcript.system(contentText(system) || undefined)
  // Databases and spreadsheets often keep a list or an object as JSON text.
  const messages = request.messages === undefined ? questionOf(request) : parseIfJson(request.messages)
  const answer = answerOf(record, response, request.messages === undefined)
  const all = answer.length > 0 && Array.isArray(messages) ? [...messages, ...answer] : messages
  const arranged = Array.isArray(all) && all.every(isRecord) ? arrange(all) : undefined
  // A framework's record may hold the messages of any provider.
  const only = shape || arranged?.shape === chosen ? undefined : chosen
  readMessages(arranged?.messages ?? all, "messages", transcript, (message) => readMessage(message, transcript, only))
  if (record.has_more === true) transcript.lacks(MORE_PAGES, message("place_field", MORE_FIELD), "anywhere")
  const run = transcript.toRun(fallbackId)
  noteUnreadRecord(run, record, answer.length > 0 ? ANSWERED_FIELDS : REQUEST_FIELDS)
  if (request !== record) noteUnreadRecord(run, request, REQUEST_FIELDS)
  if (response !== record && answer.length > 0 && answer[0] !== response)
    noteUnreadRecord(run, response, RESPONSE_FIELDS)
  if (answer.length > 0 && isRecord(record.output) && !isChatMessage(record.output))
    noteUnreadRecord(run, record.output, new Set())
  if (request.previous_response_id ?? response.previous_response_id) {
    addGap(run, makeGap(message("gap_turns_at_provider"), { steps: true }))
  }
  if (!run.usage) fill(run, { usage: parseUsage(record.usage ?? response.usage) })
  return withRunFields(fill(run, { time: timeOf(record) }), record)
}

/** Only a limit needs it, and says so where there is none. So a time that cannot be read does not cost the record. */
function timeOf(record: Fields): number | undefined {
  try {
    return parseTime(record.timestamp ?? record.createdAt ?? record.created_at)
  } catch {
    return undefined
  }
}

/** Adds what a record says of the run as a whole. */
export function withRunFields(run: Run, record: Fields): Run {
  const { expected, kept } = expectedIn(record)
  const metadata = objectOf(record.metadata, "metadata")
  return fill(run, {
    id: idOf(record.id, "id"),
    conversationId: idOf(record.conversationId ?? record.conversation_id, "conversation"),
    case: idOf(record.case, "case"),
    trial: parseTrial(record.trial),
    score: parseOutcome(record.outcome),
    context: objectOf(record.context, "context"),
    metadata: kept ? { ...kept, ...(metadata ?? run.metadata) } : metadata,
    expected: expected && { ...run.expected, ...expected },
  })
}

function questionOf(request: Fields): unknown[] {
  const input = request.input ?? request.question
  if (input === undefined || input === null) return []
  if (Array.isArray(input)) return input
  const question = { role: "user", content: input }
  return request.tool_calls ? [question, { role: "assistant", tool_calls: request.tool_calls }] : [question]
}

function answerOf(record: Fields, response: Fields, isPair: boolean): unknown[] {
  if (Array.isArray(response.choices)) {
    const [choice] = recordsOf(response.choices, "choices")
    const message = choice?.message ?? (typeof choice?.text === "string" && { role: "assistant", content: choice.text })
    return message ? [{ model: response.model, finish_reason: choice?.finish_reason, ...fieldsOf(message) }] : []
  }
  if (response !== record && Array.isArray(response.messages)) return response.messages
  if (response !== record && isChatMessage(response)) return [response]
  const output = response.output ?? record.answer ?? (response === record ? record.response : undefined)
  if (Array.isArray(output) && output.every(isChatMessage)) return output
  if (output === undefined || output === null) return []
  // Beside a list of messages, `output` is most often a copy of the last one. Where it is not, it leaves a gap.
  const last = Array.isArray(record.messages) ? fieldsOf(record.messages.at(-1)) : undefined
  if (!isPair && last?.role !== "user" && last?.role !== "tool") return []
  return [isChatMessage(output) ? output : { role: "assistant", content: asText(output) }]
}

function idOf(value: unknown, field: string): string | undefined {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) throw badRecord("id_too_long", { field })
  if (typeof value !== "object" || value === null) return label(value)
  throw badRecord("id_not_text", { field, found: excerpt(value) })
}

function objectOf(written: unknown, field: string): Fields | undefined {
  if (written === undefined || written === null || written === "") return undefined
  const value = parseIfJson(written)
  if (isRecord(value)) return value
  throw badRecord("field_not_object", { field, found: excerpt(value) })
}

/** Reads a list of messages, or `{ messages, id?, case?, trial?, outcome?, context?, metadata? }`, of any API. */
export function runFromMessages(record: unknown, fallbackId: string): Run {
  const fields = Array.isArray(record) ? { messages: record } : record
  if (!isRecord(fields) || !isChatRecord(fields)) {
    throw new InputError(`Expected a list of messages or an object with "messages", but got ${describe(record)}.`)
  }
  try {
    const run = readChatRecord(fields, fallbackId)
    checkNesting(run)
    return run
  } catch (error) {
    throw new BadRecord(whyUnread(error))
  }
}
