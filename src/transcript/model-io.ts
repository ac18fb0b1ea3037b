import { InputError } from "../base/errors.ts"
import { asText, isRecord, parseIfJson } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { hasCode, message } from "../messages/message.ts"
import type { Gap, Step } from "../run/run.ts"
import { isGeminiContent } from "./apis/gemini.ts"
import { asChatCall } from "./apis/vercel-ai.ts"
import { contentText, flaggedEnding } from "./content.ts"
import { isChatMessage as looksLikeMessage, readMessage, readMessages } from "./read-messages.ts"
import { knownRole } from "./role.ts"
import { type ToolResult, Transcript } from "./transcript.ts"
import { messageFields, noteUnreadFields, noteUnreadPart } from "./unread.ts"
import { excerpt, type Fields, fieldsOf, label } from "./values/pick.ts"

/** One side of a model call, as steps of its own. */
export interface ModelMessages {
  system: string | undefined
  steps: Step[]
  /** Results whose call is not among these steps, by the id of the step that holds them. */
  strays: ReadonlyMap<string, ToolResult>
  unread?: Unread | undefined
}

/** Something in the messages that was not understood. Without `steps`, it can only be words of a step that says so. */
interface Unread extends Pick<Gap, "steps" | "only"> {
  holds: Message
}

/** An application's own input may have a field called `role` too. */
function isChatMessage(value: unknown): boolean {
  const { role } = fieldsOf(value)
  return role === undefined ? looksLikeMessage(value) : knownRole(role) !== undefined
}

/** What a model was sent. Instrumentation records it in the shape of whichever SDK it wrapped. */
function readModelInput(parsed: unknown, recorded: unknown): ModelMessages {
  const input = typeof parsed === "number" || typeof parsed === "boolean" ? asText(recorded) : parsed
  const fields = fieldsOf(input)
  const given =
    isChatMessage(input) || !isRecord(input)
      ? input
      : (fields.messages ??
        fields.contents ??
        fields.new_message ??
        fields.input ??
        fields.prompt ??
        fields.question ??
        fields.query ??
        fields.message)
  const list = spelledOut(asList(typeof given === "string" ? { role: "user", content: given } : given))
  const items = list.some(Array.isArray) ? list.flatMap((inner) => spelledOut(asList(inner))) : list
  const messages = items.filter(isChatMessage)
  const system = fields.system ?? fields.instructions ?? fieldsOf(fields.config).system_instruction
  const said = read(system ? [{ role: "system", content: system }, ...messages] : messages)
  if (messages.length < items.length) said.unread = strangerAmong(items) ?? said.unread
  return said
}

const isPair = (value: unknown): value is [string, unknown] =>
  Array.isArray(value) &&
  value.length === 2 &&
  knownRole(value[0]) !== undefined &&
  (typeof value[1] === "string" || Array.isArray(value[1]))

/** LangChain takes `("user", text)` for a message, and among messages also bare text, which is the person's. */
function spelledOut(list: unknown[]): unknown[] {
  if (list.every(isRecord)) return list
  const items = (isPair(list) ? [list] : list).map((item) =>
    isPair(item) ? { role: item[0], content: item[1] } : item,
  )
  if (!items.some(isChatMessage)) return items
  return items.map((item) => (typeof item === "string" ? { role: "user", content: item } : item))
}

/** Many times faster than `[value].flat()`. */
const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value])

/** Names a message that stands among others, and is of no known role or type. */
function strangerAmong(items: readonly unknown[]): Unread | undefined {
  const hasMessages = items.some(isChatMessage)
  const stranger = items.find(
    (item) => isRecord(item) && !isChatMessage(item) && (hasMessages || (item.role && (item.content ?? item.parts))),
  )
  if (stranger === undefined) return undefined
  const { role, type } = fieldsOf(stranger)
  const holds = role
    ? message("holds_unknown_role", { role: excerpt(role) })
    : message("holds_unknown_type", { type: excerpt(type) })
  return { holds, steps: true }
}

/** Messages as JSON that a limit on length has cut short. */
const CUT_MESSAGES = /^[[{][[{\s]{0,9}"[\s\S]{0,300}?(?:role|choices|candidates|messages|tool_?calls?(?:id)?)"\s?:/i

const areCut = (parsed: unknown): boolean =>
  typeof parsed === "string" && CUT_MESSAGES.test(parsed) && !/[\]}]\s{0,9}$/.test(parsed.slice(-10))

/** What a model answered. */
function readModelOutput(output: unknown, recorded: unknown): ModelMessages {
  if (output === undefined || output === null) return read([])
  const fields = fieldsOf(output)
  const choice = fieldsOf(asList(fields.choices ?? fields.candidates)[0])
  const given = [output, choice.message, choice.content, fields.output, fields.content]
    .map(asList)
    .find((list) => list.length > 0 && list.every(isChatMessage))
  if (given) return { ...read(given), system: label(fields.instructions) }
  // The Vercel AI SDK records its calls bare, or beside the text.
  const bare = [output, fields.toolCalls ?? fields.tool_calls].map(parseIfJson)
  const calls = bare.find(
    (list) => Array.isArray(list) && list.length > 0 && list.every((call) => call?.toolName ?? call?.function),
  ) as Fields[] | undefined
  if (!calls) {
    const unread = strangerAmong(asList(choice.message ?? fields.output ?? output))
    return { ...read([{ role: "assistant", content: asText(recorded) }]), unread }
  }
  const tool_calls = calls.map((call) => (call.function ? call : asChatCall(call)))
  return read([{ role: "assistant", content: fields.content ?? fields.text, tool_calls }])
}

function read(messages: readonly unknown[]): ModelMessages {
  const transcript = new Transcript({ readsText: false })
  readMessages(messages, "messages", transcript, (message) => {
    // Langfuse's LangChain handler lists the definitions of tools as messages.
    if (message.role === "tool" && !message.tool_call_id && fieldsOf(message.content).type === "function") return
    if (Array.isArray(message.parts) && !message.parts.some(isUiPart) && !isGeminiContent(message))
      readParts(message, message.parts, transcript)
    else readMessage(message.additional_kwargs && message.role ? asLangChain(message) : message, transcript)
    // The result of an answer is in another span, and a prompt must repeat the answer as it was first read.
    if (transcript.said?.includes("<tool_call>")) transcript.requestWritten()
  })
  const { system, steps, gaps } = transcript.finish("")
  return { system, steps, strays: transcript.strays, unread: gaps && unreadIn(gaps) }
}

function asLangChain(message: Fields): Fields {
  const role = knownRole(message.role)
  return { ...message, role: undefined, type: role === "assistant" ? "ai" : role === "user" ? "human" : message.role }
}

/** Results with no call have a gap of their own, which does not count here, since another span may hold their calls. */
function unreadIn(gaps: readonly Gap[]): Unread | undefined {
  const lacks = (only: Gap["only"]): boolean =>
    gaps.some((gap) => gap.only === only && !hasCode(gap, "gap_result_without_call"))
  const [calls, replies] = [lacks("calls"), lacks("replies")]
  if (calls && replies) return { holds: message("holds_calls_and_replies"), steps: true }
  if (calls) return { holds: message("holds_call"), steps: true, only: "calls" }
  if (replies) return { holds: message("holds_reply"), steps: true, only: "replies" }
  return lacks(undefined) ? { holds: message("holds_text") } : undefined
}

const isUiPart = (part: unknown): boolean => /^(?:tool-|dynamic-tool|step-start)/.test(label(fieldsOf(part).type) ?? "")

const CALLS = new Set<unknown>(["tool_call", "server_tool_call"])
const RESULTS = new Set<unknown>(["tool_call_response", "server_tool_call_response"])
const TEXTS = new Set<unknown>([undefined, "text", "input_text", "output_text", "refusal"])
const FIELDS = messageFields("parts", "name", "finish_reason")

/** The parts of OpenTelemetry's GenAI conventions, which may send results under the role `user`. */
function readParts(message: Fields, parts: readonly unknown[], transcript: Transcript): void {
  const role = knownRole(message.role)
  const texts: string[] = []
  const others: Fields[] = []
  let unrecorded = false
  if (role === "assistant") transcript.beginAnswer(parts.length > 0 && parts.every((part) => fieldsOf(part).call_id))
  for (const part of parts.map(fieldsOf)) {
    const { type } = part
    const call = CALLS.has(type) ? part : (part.function_call ?? part.functionCall)
    const result = RESULTS.has(type) ? part : (part.function_response ?? part.functionResponse)
    const text = contentText(part.text ?? part.content)
    const isThought = part.thought === true || type === "reasoning" || type === "thinking"
    if (isRecord(call))
      transcript.call(call.name, call.call_id ?? call.id, call.arguments ?? call.args ?? call.server_tool_call)
    else if (isRecord(result)) transcript.result(resultIn(result))
    else if (type === "tool_approval_request") {
      const held = transcript.waiting(label(part.tool_call_id), undefined)
      if (held) transcript.hold(held)
    } else if (text === undefined && (type === "text" || isThought)) unrecorded ||= !isThought
    else if (text === undefined || !(isThought || TEXTS.has(type))) others.push(part)
    else if (role !== "assistant") texts.push(text)
    else transcript.say(text, isThought ? "reasoning" : "text")
  }
  if (texts.length > 0) readMessage({ role: message.role, content: texts.join("\n") }, transcript)
  else if (unrecorded && role === "user") transcript.user(undefined, true)
  else if (unrecorded && role === "assistant") transcript.answer().unrecorded = true
  for (const part of others) {
    const type = label(part.type) ?? Object.keys(part).join(", ")
    const isVoice = part.modality === "audio"
    if (role && type !== "tool_approval_response")
      noteUnreadPart({ ...part, type: isVoice ? "audio" : type }, role, transcript)
    transcript.other(type)
  }
  if (role) noteUnreadFields(message, FIELDS, role, transcript)
}

function resultIn(part: Fields): ToolResult {
  const result = part.response ?? part.result ?? part.server_tool_call_response
  // This is what the AI SDK shows the model in place of a call that was refused.
  const { denied, reason } = fieldsOf(result)
  const refused = denied === true && Object.keys(result as Fields).every((key) => key === "denied" || key === "reason")
  const { status, error } = refused ? { status: "denied" as const, error: label(reason) } : flaggedEnding(part)
  return { id: label(part.call_id ?? part.id), name: label(part.name), result, status, error }
}

type Side = "input" | "output"
type Sides = Partial<Record<Side, unknown>>

const NOTHING: ModelMessages = { system: undefined, steps: [], strays: new Map() }
const UNREADABLE: ModelMessages = { ...NOTHING, unread: { holds: message("holds_broken_messages"), steps: true } }

export const isRecorded = (said: ModelMessages): boolean => said !== NOTHING && said !== UNREADABLE

/** Reads the input and output of spans as messages, once each. Bad messages count as not recorded. */
export class SpanMessages {
  readonly #read = { input: new Map<unknown, ModelMessages>(), output: new Map<unknown, ModelMessages>() }

  input(holder: Sides): ModelMessages {
    return this.#side(holder, "input", readModelInput)
  }

  output(holder: Sides): ModelMessages {
    return this.#side(holder, "output", readModelOutput)
  }

  #side(holder: Sides, side: Side, read: typeof readModelInput): ModelMessages {
    const recorded = holder[side]
    if (recorded === undefined) return NOTHING
    // V8 hashes long text by its length alone, so text is a poor key.
    const key = typeof recorded === "string" ? holder : recorded
    let said = this.#read[side].get(key)
    if (said) return said
    try {
      const parsed = parseIfJson(recorded)
      said = areCut(parsed) ? UNREADABLE : read(parsed, recorded)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      said = UNREADABLE
    }
    this.#read[side].set(key, said)
    return said
  }
}
