import { groupBy } from "../../base/collections.ts"
import { message } from "../../messages/message.ts"
import type { Usage } from "../../run/run.ts"
import { type Fields, fieldsOf, label } from "../../transcript/values/pick.ts"
import { type Counts, usageFrom } from "../../transcript/values/usage.ts"
import { answerOf, contentOf, costOf, numberOf, otherFields, parsedList, structureOf, unquoted } from "../attributes.ts"
import type { Attributes, NamedEvent } from "../piece.ts"
import type { ReadSpan, ReceivedSpan, SpanReading, TelemetryDialect } from "./dialect.ts"

const MODEL_CALLS = new Set<unknown>(["chat", "text_completion", "generate_content"])
const AGENTS = new Set<unknown>(["invoke_agent", "invoke_workflow"])

/** OpenTelemetry's own conventions, which AI SDK 7, Pydantic AI and the official instrumentations follow. */
export const genAi: TelemetryDialect = {
  ownAttributes: /^(?:gen_ai|logfire|pydantic_ai)\.|^final_result$/,
  messageLists: { prompt: "gen_ai.input.messages", answer: "gen_ai.output.messages" },
  answerAttributes: /^gen_ai\.output\.messages$/,
  contentSetting: message("content_set_or_framework", {
    settings: ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"],
    frameworks: [
      { product: "AI SDK", settings: ["recordInputs", "recordOutputs"] },
      { product: "Pydantic AI", settings: ["include_content"] },
    ],
  }),
  read: readGenAi,
  /** Messages may come before their span, or with no exporter of spans at all. */
  complete(_, { logs, spans, find }) {
    if (logs.length === 0) return []
    const parents = new Set(spans.map(({ span }) => span.parent))
    const traces = new Set(spans.map(({ trace }) => trace))
    const spanless = logs.filter(
      ({ span, trace, name }) =>
        span !== undefined && /^gen_ai\.(?!evaluation)/.test(name) && !parents.has(span) && !find(trace, span),
    )
    return [...groupBy(spanless, ({ span }) => span as string)].flatMap(([id, own]): ReadSpan[] => {
      const { input, output } = contentIn(own)
      if (!input && !output) return []
      const attributes = Object.fromEntries(own.flatMap((log) => Object.entries(log.attributes)))
      const times = { start: own[0].at, end: output && own.at(-1)?.at }
      const { trace } = own[0]
      const missingParent = traces.has(trace) ? undefined : { id: "", isRemote: false }
      return [{ ...modelCall(attributes), ...times, id, trace, missingParent, dialect: genAi, input, output }]
    })
  },
}

export function readGenAi({ span, logs }: ReceivedSpan): SpanReading | undefined {
  const { attributes } = span
  const operation = attributes["gen_ai.operation.name"]
  const tool = label(attributes["gen_ai.tool.name"])
  if (operation === "execute_tool" || (operation === undefined && tool)) {
    return {
      kind: "tool",
      name: tool ?? span.name.replace(/^execute_tool /, ""),
      callId: label(attributes["gen_ai.tool.call.id"]),
      input: contentOf(attributes["gen_ai.tool.call.arguments"] ?? attributes.tool_arguments),
      output: unquoted(attributes["gen_ai.tool.call.result"] ?? attributes.tool_response),
    }
  }
  const agent = label(attributes["gen_ai.agent.name"] ?? attributes.agent_name)
  if (AGENTS.has(operation) || (operation === undefined && attributes.agent_name !== undefined)) {
    return {
      kind: "agent",
      name: agent ?? label(attributes["gen_ai.workflow.name"]),
      agent,
      input: parsedList(attributes["gen_ai.input.messages"]) ?? unansweredPrompt(attributes),
      output: parsedList(attributes["gen_ai.output.messages"]) ?? label(attributes.final_result),
    }
  }
  if (operation === "retrieval") {
    const input = attributes["gen_ai.retrieval.query.text"]
    return { kind: "retrieval", input, output: parsedList(attributes["gen_ai.retrieval.documents"]) }
  }
  if (operation === "embeddings" || operation === "embedding")
    return { ...modelCall(attributes), internal: true, output: answerOf() }
  const isOlderCall = operation === undefined && attributes["gen_ai.request.model"] !== undefined
  if (!MODEL_CALLS.has(operation) && !isOlderCall) return undefined
  const [logged, own] = [contentIn(logs), contentIn(span.events)]
  const input = parsedList(attributes["gen_ai.input.messages"]) ?? logged.input ?? own.input
  const call = modelCall(attributes)
  call.agent = agent
  call.input = input && withSystem(attributes["gen_ai.system_instructions"], input)
  call.output = parsedList(attributes["gen_ai.output.messages"]) ?? logged.output ?? own.output
  return call
}

export function modelCall(attributes: Attributes): SpanReading {
  const reasons = attributes["gen_ai.response.finish_reasons"]
  const model = label(attributes["gen_ai.response.model"]) ?? label(attributes["gen_ai.request.model"])
  return {
    kind: "model",
    model,
    usage: usageIn(attributes, model),
    cost: costOf(attributes["gen_ai.usage.cost"] ?? attributes["gen_ai.cost.total_cost"]),
    wantsTools: Array.isArray(reasons) ? reasons.some(meansTools) : meansTools(reasons),
  }
}

export const meansTools = (reason: unknown): boolean =>
  typeof reason === "string" && /tool|function/i.test(reason) && !/malformed|unexpected|many/i.test(reason)

const COUNT_KEYS = {
  input: ["input_tokens", "prompt_tokens"],
  output: ["output_tokens", "completion_tokens"],
  total: ["total_tokens"],
  cached: ["cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens"],
  cacheWrite: [
    "cache_creation.input_tokens",
    "cache_write.input_tokens",
    "cache_creation_input_tokens",
    "cache_write_input_tokens",
    "details.cache_write_tokens",
  ],
  cacheWrite1h: ["cache_creation.ephemeral_1h_input_tokens", "details.ephemeral_1h_input_tokens"],
  reasoning: ["reasoning.output_tokens", "reasoning_tokens", "details.reasoning_tokens", "details.thoughts_tokens"],
}
const COUNTS = Object.entries(COUNT_KEYS).map(
  ([part, keys]) => [part as keyof typeof COUNT_KEYS, keys.map((key) => `gen_ai.usage.${key}`)] as const,
)

function usageIn(attributes: Attributes, model: string | undefined): Usage | undefined {
  const counts: Counts = { model }
  for (const [part, keys] of COUNTS) for (const key of keys) counts[part] ??= attributes[key]
  counts.total ??= attributes["llm.usage.total_tokens"]
  counts.reasoning ??= attributes["llm.usage.reasoning_tokens"]
  return usageFrom(counts)
}

interface Content {
  input?: unknown[] | undefined
  output?: unknown[] | undefined
}

const READ_FIELDS = /^(?:role|content|tool_calls|id)$/
const ROLES = new Map(["system", "user", "assistant", "tool"].map((role) => [`gen_ai.${role}.message`, role]))

/** The messages of a model call in log records or span events, in any generation of the conventions. */
function contentIn(events: readonly NamedEvent[] = []): Content {
  const content: Content = {}
  const messages: Fields[] = []
  for (const { name, attributes, body } of events) {
    const role = ROLES.get(name)
    const fields = () => fieldsOf(structureOf(body ?? attributes["gen_ai.event.content"]) ?? attributes)
    if (role || name === "gen_ai.choice") {
      const { index, message, content: said } = fields()
      // Google's instrumentations log a whole message of Gemini's as the content, or a mark in its place.
      if (said === "<elided>") continue
      const whole = Array.isArray(fieldsOf(said).parts) ? { role: role ?? "model", ...fieldsOf(said) } : undefined
      if (role) messages.push(whole ?? messageOf(role, fields()))
      else if (!numberOf(index))
        content.output = [whole ?? messageOf("assistant", fieldsOf(structureOf(message) ?? { content: message }))]
    } else {
      const input = parsedList(attributes["gen_ai.input.messages"]) ?? textOrList(attributes["gen_ai.prompt"], "user")
      if (input) content.input = withSystem(attributes["gen_ai.system_instructions"], input)
      content.output ??=
        parsedList(attributes["gen_ai.output.messages"]) ?? textOrList(attributes["gen_ai.completion"], "assistant")
    }
  }
  if (messages.length > 0) content.input ??= messages
  return content
}

function messageOf(role: string, fields: Fields): Fields {
  const { content, tool_calls, id } = fields
  const parts = typeof content === "string" && content.startsWith('[{"') ? parsedList(content) : undefined
  const isParts = role !== "tool" && parts?.every((part) => typeof fieldsOf(part).type === "string")
  const others = otherFields(fields, "", READ_FIELDS)
  return {
    ...others,
    role,
    content: isParts ? parts : content,
    tool_calls,
    tool_call_id: role === "tool" ? id : undefined,
  }
}

function textOrList(value: unknown, role: string): unknown[] | undefined {
  return parsedList(value) ?? (label(value) === undefined ? undefined : [{ role, content: value }])
}

/** The instructions are parts or plain text, and some instrumentations repeat them among the messages. */
export function withSystem(instructions: unknown, messages: unknown[]): unknown[] {
  if (!instructions || fieldsOf(messages[0]).role === "system") return messages
  const parts = parsedList(instructions)
  return [parts ? { role: "system", parts } : { role: "system", content: instructions }, ...messages]
}

/** Pydantic AI records no prompt for a model call that raised. When that was a run's first, only the run has the words. */
function unansweredPrompt(attributes: Attributes): unknown[] | undefined {
  const first = attributes["pydantic_ai.new_message_index"] ?? 0
  if (attributes.final_result !== undefined) return undefined
  const added = parsedList(attributes["pydantic_ai.all_messages"])?.slice(Number(first))
  return added?.length && added.every((one) => fieldsOf(one).role !== "assistant") ? added : undefined
}
