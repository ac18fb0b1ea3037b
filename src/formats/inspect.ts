import { buffer } from "node:stream/consumers"
import type { Entry, ZipFile } from "yauzl"
import { addToGroup } from "../base/collections.ts"
import { messageOf } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { message, worded } from "../messages/message.ts"
import type { Run, RunError, Usage } from "../run/run.ts"
import { addUsage } from "../run/spending.ts"
import { readContent, resultContent } from "../transcript/content.ts"
import { expectedOf } from "../transcript/expected.ts"
import type { GapKind } from "../transcript/gaps/gap-list.ts"
import { checkSize } from "../transcript/limits.ts"
import { attempt, badRecord, problemAt, problemOf, type ReadEvent, warningAt } from "../transcript/read-event.ts"
import { readMessages } from "../transcript/read-messages.ts"
import { roleOf } from "../transcript/role.ts"
import { Transcript } from "../transcript/transcript.ts"
import { messageFields, noteUnreadFields } from "../transcript/unread.ts"
import { parseOutcome, parseTrial } from "../transcript/values/outcome.ts"
import {
  excerpt,
  type Fields,
  fieldsOf,
  fill,
  label,
  listOf,
  presentFields,
  recordsOf,
} from "../transcript/values/pick.ts"
import { parseTime } from "../transcript/values/time.ts"
import { parseUsage } from "../transcript/values/usage.ts"
import type { FieldMapper } from "./field-map.ts"
import type { FileFormat, RecordPlace } from "./format.ts"
import { isFileError } from "./io/files.ts"
import { parseJson } from "./io/json-values.ts"

/** Correct, incorrect, partly correct, no answer. */
const GRADES = new Map<unknown, number>([
  ["C", 1],
  ["I", 0],
  ["P", 0.5],
  ["N", 0],
])
const OUTAGE =
  /RateLimit|API(?:Connection|Timeout|Status)?Error|InternalServerError|Overloaded|ServiceUnavailable|AuthenticationError|RetryError|Cancelled|PrerequisiteError|Sandbox/

const ZSTD = 93

const FIELDS = messageFields("content", "model", "source")
const ANSWER_FIELDS = messageFields("content", "model", "source", "tool_calls")
const ONLY_IN_EVENTS: GapKind = { code: "gap_call_only_in_events", steps: true, only: "calls" }

export const inspect: FileFormat = {
  name: "inspect",
  binary: { extensions: [".eval"], needsPath: true, read: (place, _, mapper) => readZip(place, mapper) },
  recognises: (record) =>
    (isRecord(record.eval) && record.status !== undefined) ||
    (record.epoch !== undefined && record.target !== undefined && record.messages !== undefined),
  *read(log, place, mapper) {
    if (!isRecord(log.eval)) return yield* readSample(log, {}, place, mapper)
    yield* checkHeader(log, place)
    if (!Array.isArray(log.samples) || log.samples.length === 0) throw badRecord("inspect_without_samples")
    for (const [at, sample] of log.samples.entries()) {
      yield* readSample(sample, log, { ...place, where: `${place.where}, record ${at + 1}` }, mapper)
    }
  },
}

/** An Inspect `.eval` log: a zip with a header and a JSON entry for each sample, which are read one at a time. */
async function* readZip(place: RecordPlace, mapper: FieldMapper): AsyncIterable<Iterable<ReadEvent>> {
  const { zip, entries } = await openZip(place.file)
  const read = async (name: string): Promise<unknown> => {
    const entry = entries.get(name)
    const bytes = entry && (await unpack(zip, entry))
    try {
      return bytes && parseJson(new TextDecoder("utf-8", { fatal: true }).decode(bytes))
    } catch (error) {
      throw badRecord("zip_entry_not_json", { entry: name, reason: messageOf(error) })
    }
  }
  try {
    // The header is written last, so a log that was cut short has only its journal.
    const start = (await read("header.json")) ?? (await read("_journal/start.json"))
    if (start === undefined) throw badRecord("inspect_without_header")
    const header = fieldsOf(start)
    yield checkHeader(header, place)
    const names = [...entries.keys()]
      .filter((name) => /^samples\/.*\.json$/.test(name))
      .sort(new Intl.Collator("en", { numeric: true }).compare)
    if (names.length === 0) throw badRecord("inspect_without_samples")
    for (const name of names) {
      const where = `${place.where}, ${name}`
      yield await read(name).then(
        (sample) => readSample(sample, header, { ...place, where }, mapper),
        (error) => [{ problem: problemOf(where, error) }],
      )
    }
  } finally {
    zip.close()
  }
}

/** Of entries with one name, the last is kept: that is how a zip is updated in place. */
async function openZip(path: string): Promise<{ zip: ZipFile; entries: Map<string, Entry> }> {
  const { default: yauzl } = await import("yauzl")
  let zip: ZipFile | undefined
  try {
    zip = await yauzl.openPromise(path, { autoClose: false })
    const entries = new Map<string, Entry>()
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry)
    return { zip, entries }
  } catch (error) {
    zip?.close()
    throw isFileError(error) ? error : badRecord("inspect_zip_broken", { reason: messageOf(error) })
  }
}

async function unpack(zip: ZipFile, entry: Entry): Promise<Uint8Array> {
  checkSize(Math.max(entry.uncompressedSize, entry.compressedSize))
  try {
    if (entry.compressionMethod !== ZSTD) return await buffer(await zip.openReadStreamPromise(entry))
    const { Decompress } = await import("fzstd")
    const bytes = new Uint8Array(entry.uncompressedSize)
    let length = 0
    // `set` throws when the entry is larger than it claims to be.
    const zstd = new Decompress((chunk) => {
      bytes.set(chunk, length)
      length += chunk.length
    })
    zstd.push(await buffer(await zip.openReadStreamPromise(entry, { decodeFileData: false })), true)
    return bytes.subarray(0, length)
  } catch (error) {
    throw badRecord("zip_entry_broken", { reason: messageOf(error) })
  }
}

function* checkHeader({ status }: Fields, { file }: RecordPlace): Iterable<ReadEvent> {
  if (status !== "success")
    yield { problem: problemAt(file, message("inspect_unfinished", { status: label(status) ?? "started" })) }
}

function* readSample(
  sample: unknown,
  header: Fields,
  { file, stem, where }: RecordPlace,
  mapper: FieldMapper,
): Iterable<ReadEvent> {
  let warning: Message | undefined
  yield attempt(where, () => {
    if (!isRecord(sample)) throw badRecord("inspect_sample_not_object", { found: excerpt(sample) })
    const trial = parseTrial(sample.epoch)
    const events = recordsOf(sample.events ?? fieldsOf(sample.transcript).events, "events")
    const run = readConversation(sample, events, label(sample.uuid) ?? `${stem}:${label(sample.id)}:${trial ?? 1}`)
    const { task, model } = fieldsOf(header.eval)
    // The sample's own total counts the scorer's tokens too, so it serves only where the events give none.
    const usage = run.usage ?? Object.values(fieldsOf(sample.model_usage)).map(usageOf).reduce(addUsage, undefined)
    fill(run, {
      case: label(sample.id),
      trial,
      usage,
      // Several targets are alternatives, of which any one is right.
      expected: listOf(sample.target).length === 1 ? expectedOf(undefined, listOf(sample.target)[0]) : undefined,
      error: errorOf(sample, events),
      metadata: presentFields({ task, model }),
    })
    const scores = scoresOf(sample)
    const view = { ...sample, scores }
    if (!mapper.hasOutcome(view)) {
      const values = new Set(Object.values(scores).map(parseOutcome))
      values.delete(undefined)
      if (values.size <= 1) fill(run, { score: [...values][0] })
      else warning = message("inspect_scores_disagree", { names: Object.keys(scores) })
    }
    return mapper.apply(run, view)
  })
  if (warning) yield warningAt(file, warning)
}

function readConversation(sample: Fields, events: readonly Fields[], id: string): Run {
  const transcript = new Transcript()
  const eventOf = indexEvents(events)
  const callIds = new Set<unknown>()
  readMessages(withAttachments(sample.messages, fieldsOf(sample.attachments)), "messages", transcript, (message) => {
    const role = roleOf(message.role)
    const event = eventOf.get(role === "tool" ? message.tool_call_id : message.id)?.shift() ?? {}
    transcript.time = parseTime(role === "tool" ? event.completed : event.timestamp)
    // Some providers' results are moved into a user message that names the calls.
    if (role === "user" && Array.isArray(message.tool_call_id))
      return transcript.other("content of a tool result", label(resultContent(message.content)))
    if (role === "tool") {
      const { type, message: error } = isRecord(message.error)
        ? message.error
        : { type: undefined, message: message.tool_error }
      const status = type === "approval" ? "denied" : (type ?? error) ? "failed" : "ok"
      const [id, name] = [label(message.tool_call_id), label(message.function)]
      const call = transcript.waiting(id, name)
      if (call && event.agent && call.tool.startsWith("transfer_to_")) call.handoff = true
      return transcript.result({ id, name, result: resultContent(message.content), status, error: label(error) })
    }
    if (role === "assistant") {
      transcript.beginAnswer()
      fill(transcript.answer(), { end: parseTime(event.completed) })
      transcript.credit(message.model, usageOf(fieldsOf(event.output).usage))
    }
    readContent(role, message.content, transcript, readServerTool)
    for (const call of recordsOf(message.tool_calls, "tool_calls")) {
      transcript.call(call.function, call.id, call.arguments)
      callIds.add(call.id)
    }
    noteUnreadFields(message, role === "assistant" ? ANSWER_FIELDS : FIELDS, role, transcript)
  })
  for (const [callId, tool] of callsInEvents(events, new Map())) {
    if (!callIds.has(callId))
      transcript.lacks(ONLY_IN_EVENTS, message("place_sample_event", { tool: excerpt(tool) }), "anywhere")
  }
  return transcript.toRun(id)
}

/** The tool of each call that the solver made, by the call's id. A scorer may have tools of its own. */
function callsInEvents(events: readonly Fields[], calls: Map<unknown, unknown>): Map<unknown, unknown> {
  for (const event of events) {
    if (event.type === "scorer" || event.type === "scorers") break
    if (event.event === "tool") calls.set(event.id, event.function)
    // An agent that runs its own tools leaves only the model's requests.
    for (const call of recordsOf(answerIn(event).tool_calls, "tool_calls")) calls.set(call.id, call.function)
    callsInEvents(recordsOf(event.events, "events"), calls)
  }
  return calls
}

const answerIn = ({ event, output }: Fields): Fields =>
  fieldsOf(event === "model" && recordsOf(fieldsOf(output).choices, "choices")[0]?.message)

function readServerTool(part: Fields, transcript: Transcript): boolean {
  if (part.type !== "tool_use") return false
  const call = transcript.call(part.name, part.id, part.arguments)
  transcript.result({ result: part.result, error: label(part.error), status: part.error ? "failed" : "ok" }, call)
  return true
}

/** Times and usage are in the events: a model's by the id of its message, a tool's by the id of its call. */
function indexEvents(events: readonly Fields[]): Map<unknown, Fields[]> {
  const index = new Map<unknown, Fields[]>()
  for (const event of events) {
    const id = event.event === "tool" ? event.id : answerIn(event).id
    if (id) addToGroup(index, id, event)
  }
  return index
}

/** Long content is stored once, and named as `attachment://HASH`. */
function withAttachments(value: unknown, attachments: Fields): unknown {
  if (typeof value === "string")
    return value.startsWith("attachment://") && Object.hasOwn(attachments, value.slice(13))
      ? attachments[value.slice(13)]
      : value
  if (Array.isArray(value)) return value.map((item) => withAttachments(item, attachments))
  if (!isRecord(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withAttachments(item, attachments)]))
}

/** Inspect's versions differ on whether the input counts the cache, but the total always does. */
function usageOf(recorded: unknown): Usage | undefined {
  const usage = parseUsage(recorded)
  const total = fieldsOf(recorded).total_tokens
  if (usage?.cached && typeof total === "number" && total >= usage.output) usage.input = total - usage.output
  return usage
}

function scoresOf(sample: Fields): Fields {
  const scores = Object.entries(fieldsOf(sample.scores ?? presentFields({ score: sample.score }))).flatMap(
    ([name, score]) => {
      const { value } = fieldsOf(score)
      return isRecord(value)
        ? Object.entries(value).map(([key, part]) => [`${name}.${key}`, part] as const)
        : [[name, value] as const]
    },
  )
  return Object.fromEntries(scores.map(([name, value]) => [name, GRADES.get(value) ?? value]))
}

function errorOf(sample: Fields, events: readonly Fields[]): RunError | undefined {
  if (isRecord(sample.error)) {
    const text = label(sample.error.message)
    const why = text === undefined ? message("inspect_sample_raised") : message("text", { text })
    const modelFailed = Boolean(events.findLast((event) => event.event === "model")?.error)
    const raisedAt = events.findIndex((event) => event.event === "error")
    const scorerFailed = events.some((event, at) => at < raisedAt && event.type === "scorer")
    return { kind: modelFailed || scorerFailed || OUTAGE.test(text ?? "") ? "outage" : "crash", ...worded(why) }
  }
  if (!isRecord(sample.limit)) return undefined
  const { type, limit } = sample.limit
  if (type === "operator") return { kind: "outage", ...worded(message("inspect_sample_stopped")) }
  return {
    kind: type === "time" || type === "working" ? "timeout" : "step_limit",
    ...worded(message("inspect_sample_at_limit", { type: label(type), limit: label(limit) })),
  }
}
