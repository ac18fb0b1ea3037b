import { InputError } from "../../base/input-error.ts"
import type { Run } from "../../run/run.ts"
import { attempt, type ReadEvent } from "../read-event.ts"
import { parseOutcome } from "../values/outcome.ts"
import type { Fields } from "../values/pick.ts"
import { readChatRecord, withRunFields } from "./chat-record.ts"
import type { Dialect } from "./dialect.ts"
import { type Conversation, groupRows, inTimeOrder, type LogRow, saysSomething } from "./group-rows.ts"
import { readMessage } from "./read-messages.ts"
import { Transcript } from "./transcript.ts"

/** A bad row costs its whole conversation, since the rest of it could be graded wrongly. */
export function* runsFromRows(rows: readonly LogRow[], stem: string, only?: Dialect): Iterable<ReadEvent> {
  const warnings = new Map<string, string>()
  for (const conversation of groupRows(rows, stem)) {
    const { where } = conversation.rows[0] as LogRow
    const reading: Reading = { where, only, warn: (text, at = where) => warnings.has(text) || warnings.set(text, at) }
    const event = attempt(where, () => readConversation(conversation, reading))
    if ("problem" in event && conversation.rows.length > 1) {
      yield {
        problem: {
          where: reading.where,
          message: `${event.problem.message} The conversation "${conversation.id}" is not graded.`,
        },
      }
    } else yield event
  }
  for (const [text, where] of warnings) yield { warning: `${where}: ${text}` }
}

interface Reading {
  /** The row being read. */
  where: string
  only: Dialect | undefined
  /** Each warning is given once for a file. */
  warn(text: string, where?: string): void
}

function readConversation({ id, rows, blank }: Conversation, reading: Reading): Run {
  if (blank)
    reading.warn("Rows that name no conversation, such as this one, continue the conversation above them.", blank.where)
  const ordered = inTimeOrder(rows)
  if (ordered !== rows) reading.warn("Rows that are out of order, as here, were sorted by their times.")
  const transcript = new Transcript()
  const fields: Fields = {}
  let score: number | undefined
  for (const { where, record, broken } of ordered) {
    reading.where = where
    if (broken) throw new InputError(broken)
    if (record.messages !== undefined) return readChatRecord(record, id, reading.only)
    if (record === ordered[0]?.record && typeof record.system === "string") transcript.system(record.system)
    for (const message of messagesOf(record)) readMessage(message, transcript, reading.only)
    for (const field of ["conversationId", "case", "trial", "context", "metadata"]) fields[field] ??= record[field]
    const outcome = parseOutcome(record.outcome)
    if (outcome === undefined) continue
    if (score !== undefined && score !== outcome)
      reading.warn("Where the rows of a conversation give different outcomes, as here, the lowest counts.", where)
    score = Math.min(outcome, score ?? 1)
  }
  // An id that every row of a named conversation shares is the run's, and the one that outcomes are joined by.
  const ids = new Set(rows.map(({ record }) => record.id))
  const ofOneMessage = rows.length === 1 && rows[0]?.record.role !== undefined
  if (ids.size === 1 && !ofOneMessage) [fields.id] = ids
  return withRunFields(transcript.finish(id), { ...fields, outcome: score })
}

/** A row with a question and an answer stands for two messages, and for a call between them when it names one. */
function messagesOf(record: Fields): Fields[] {
  const { role, input, output, timestamp, tool, args, result, status, tool_calls } = record
  if (!saysSomething(record)) return []
  if (role !== undefined || (input ?? output) === undefined) {
    return [record]
  }
  const messages: Fields[] = []
  if (input !== undefined) messages.push({ role: "user", content: input, timestamp })
  if (tool !== undefined) messages.push({ tool, args: args ?? null, result, status, timestamp })
  if (tool_calls !== undefined) messages.push({ role: "assistant", tool_calls, timestamp })
  if (output !== undefined) messages.push({ role: "assistant", content: output, timestamp })
  return messages
}
