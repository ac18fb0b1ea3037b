import * as z from "zod"
import { messageOf, Outage, ToolError } from "../../base/errors.ts"
import { asText, isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import type { Path } from "../../base/mistakes.ts"
import { excerpt, nearest } from "../../base/wording.ts"
import { warnOnce } from "../../judge/warn.ts"
import { errorWith } from "../../messages/errors.ts"
import { message } from "../../messages/message.ts"
import type { AgentTranscript, AgentTurn } from "../agent.ts"
import { unreadField } from "../trial/unread-calls.ts"

// Agents in other languages depend on all of this. Fields may be added; none may change or go.
const VERSION = 1

/** Of an answer, and of a request to the tool server. */
export const SIZE_LIMIT = { bytes: 32 * 1024 * 1024, mib: 32 }

export const CHARACTERS_QUOTED = 2000

export type TrialUrls = Record<"call" | "mcp" | "record" | "sleep", string>

/** Many languages write a field without a value as null. */
const optional = <Shape extends z.ZodType>(shape: Shape) =>
  z.preprocess((value) => value ?? undefined, shape.optional()).optional()

const text = optional(z.string())
const tokens = z.int().min(0)
const spending = {
  model: text,
  usage: optional(
    z.object({
      input: tokens,
      output: tokens,
      cached: optional(tokens),
      cacheWrite: optional(tokens),
      cacheWrite1h: optional(tokens),
      reasoning: optional(tokens),
    }),
  ),
  cost: optional(z.number().min(0)),
}
const id = optional(z.union([z.string(), z.number()]).transform(String))
const document = z
  .object({ id, source: text, text, score: optional(z.number()) })
  .refine((found) => (found.id ?? found.source ?? found.text) !== undefined)

export const recordShape = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("retrieval"), query: text, documents: z.array(document) }),
  z.strictObject({ kind: z.literal("plan"), plan: z.union([z.string(), z.array(z.string())]) }),
  z.strictObject({ kind: z.literal("model"), ...spending, text, reasoning: text, error: text }),
])

const answerShape = z.object({
  output: optional(z.unknown()),
  messages: optional(z.array(z.unknown())),
  memory: optional(z.record(z.string(), z.unknown())),
  records: optional(z.array(recordShape)),
  ...spending,
  error: text,
  outage: text,
})

export function writeRequest(turn: AgentTurn, urls: TrialUrls, traceparent: string): string {
  const { conversationId, trial, input, messages, vars, context, memory, clock } = turn
  const now = new Date(clock.now()).toISOString()
  const tools = listTools(turn)
  const request = { protocol: VERSION, conversationId, trial, input, messages, vars, context, now, tools, urls }
  return JSON.stringify({ ...request, traceparent, memory: memory.kept ?? {} })
}

/** An agent that says it met an outage is believed, whatever its exit code or status. */
export function throwIfOutage(answer: unknown): void {
  if (isRecord(answer) && typeof answer.outage === "string" && answer.outage !== "") {
    throw errorWith(Outage, message("agent_reported_outage", { outage: answer.outage }))
  }
}

/** Takes an answer's records and memory into the turn, and gives what is left for the runner. */
export function acceptAnswer(value: Record<string, unknown>, turn: AgentTurn): AgentTranscript {
  const answer = parseOrThrow(answerShape, value, "answer")
  const { output, messages, memory, records = [], usage, model, cost, error } = answer
  for (const record of records) addRecord(record, turn)
  if (error) throw new Error(error)
  if (output === undefined && messages === undefined) {
    throw errorWith(Error, message("agent_answer_empty", { answer: tail(JSON.stringify(value)) }))
  }
  // An existing service may answer with more. The runner is given, and warns of, what may be its calls.
  const known = Object.keys(answerShape.shape)
  const unread = Object.entries(value).filter(([key]) => !known.includes(key))
  const calls = Object.fromEntries(unread.filter((field) => unreadField(...field).length > 0))
  for (const [key] of unread.filter(([key]) => !Object.hasOwn(calls, key))) {
    warnOnce(message("agent_field_unread", { field: key, nearest: nearest(key, known) }))
  }
  if (memory) turn.memory.kept = memory
  return { ...calls, output: output === undefined ? undefined : asText(output), messages, usage, model, cost }
}

/** Gives a promise for a plan, which may have to be judged. */
export function addRecord(entry: z.output<typeof recordShape>, { record }: AgentTurn): Promise<void> | undefined {
  if (entry.kind === "plan") return record.plan(entry.plan)
  if (entry.kind === "retrieval") record.retrieval({ query: entry.query, documents: entry.documents })
  else {
    const { kind, ...call } = entry
    record.model(call)
  }
  return undefined
}

const MISTAKES_LISTED = 20

export function parseOrThrow<Shape extends z.ZodType>(
  shape: Shape,
  value: unknown,
  of: "answer" | "body",
): z.output<Shape> {
  const parsed = shape.safeParse(value)
  if (parsed.success) return parsed.data
  // Only a raw issue has its input and its schema, and only a finished one its path. Its text links the two.
  const raw: z.core.$ZodRawIssue[] = []
  const placed = (issue: z.core.$ZodIssue, base: Path): { field: string; mistake: Message }[] => {
    const path = [...base, ...issue.path]
    const inner = issue.code === "invalid_union" ? issue.errors.flat().filter((one) => one.path.length > 0) : []
    if (inner.length > 0) return inner.flatMap((one) => placed(one, path))
    const mistakes = mistakesIn(raw[Number(issue.message)] as z.core.$ZodRawIssue, path.at(-1))
    return mistakes.map((mistake) => ({ field: path.join("."), mistake }))
  }
  const { error } = shape.safeParse(value, { error: (issue) => String(raw.push(issue) - 1) })
  const all = error?.issues.flatMap((issue) => placed(issue, [])) ?? []
  const mistakes = all.slice(0, MISTAKES_LISTED)
  throw errorWith(Error, message("agent_data_misshapen", { of, mistakes, more: all.length - mistakes.length }))
}

function mistakesIn(issue: z.core.$ZodRawIssue, field: PropertyKey | undefined): Message[] {
  if (issue.code === "unrecognized_keys") {
    const choices = Object.keys((issue.inst as z.ZodObject).shape)
    return issue.keys.map((key) => message("data_key_unknown", { key, nearest: nearest(key, choices), choices }))
  }
  if (issue.code === "invalid_union")
    return [message(field === "kind" ? "data_kind_unknown" : field === "plan" ? "data_not_plan" : "data_not_text")]
  if (issue.input === undefined) return [message("data_missing")]
  if (issue.code === "too_small") return [message("data_too_small", { limit: Number(issue.minimum) })]
  if (issue.code === "too_big") return [message("data_too_big", { limit: Number(issue.maximum) })]
  if (issue.code !== "invalid_type") return [message("data_not_document")]
  return [message("data_of_other_type", { type: issue.expected, value: outlineOf(issue.input) })]
}

/** Enough to show a value's type, as the whole may take megabytes. */
function outlineOf(value: unknown): unknown {
  if (typeof value === "string") return excerpt(value, CHARACTERS_QUOTED)
  return Array.isArray(value) ? [] : isRecord(value) ? {} : value
}

/** The end of a text, where a traceback names its error. */
export function tail(text: string): string {
  const trimmed = text.trim()
  return trimmed.length > CHARACTERS_QUOTED ? `…${trimmed.slice(-CHARACTERS_QUOTED)}` : trimmed
}

type ToolFailure = Pick<ToolError, "message" | "retryable" | "retryAfterMs" | "committed">

type ToolOutcome = { ok: true; result: unknown } | { ok: false; error: ToolFailure }

/** A call's result or failure as data, for an agent that cannot catch an exception. */
export async function callTool(turn: AgentTurn, name: string, args: unknown): Promise<ToolOutcome> {
  try {
    return { ok: true, result: (await turn.callTool(name, args)) ?? null }
  } catch (error) {
    const { message, retryable, retryAfterMs, committed } =
      error instanceof ToolError ? error : new ToolError(messageOf(error))
    return { ok: false, error: { message, retryable, retryAfterMs, committed } }
  }
}

/** What a model reads. */
export function outcomeText(outcome: ToolOutcome): string {
  return asText(outcome.ok ? outcome.result : { error: outcome.error })
}

export function listTools({ tools }: AgentTurn): { name: string; description?: string; inputSchema: object }[] {
  return Object.entries(tools).map(([name, { description, inputSchema }]) => ({ name, description, inputSchema }))
}
