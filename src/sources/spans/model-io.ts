import { asText, isRecord, parseIfJson } from "../../base/json.ts"
import type { Step } from "../../run/run.ts"
import { eachMessage, isMessage as looksLikeMessage, readMessage } from "../messages/read-messages.ts"
import { knownRole } from "../messages/role.ts"
import { type ToolResult, Transcript } from "../messages/transcript.ts"
import { type Fields, fieldsOf, label } from "../values/pick.ts"
import { readParts } from "./parts.ts"

/** One side of a model call, as steps of its own. */
export interface Said {
  system: string | undefined
  steps: Step[]
  /** Results whose call is not among these steps, by the id of the step that holds them. */
  strays: ReadonlyMap<string, ToolResult>
}

/** An application's own input may have a field called `role` too. */
function isMessage(value: unknown): boolean {
  const { role } = fieldsOf(value)
  return role === undefined ? looksLikeMessage(value) : knownRole(role) !== undefined
}

/** What a model was sent. Instrumentation records it in the shape of whichever SDK it wrapped. */
export function readModelInput(recorded: unknown): Said {
  const parsed = parseIfJson(recorded)
  const input = typeof parsed === "number" || typeof parsed === "boolean" ? asText(recorded) : parsed
  const fields = fieldsOf(input)
  const given =
    isMessage(input) || !isRecord(input)
      ? input
      : (fields.messages ??
        fields.contents ??
        fields.new_message ??
        fields.input ??
        fields.prompt ??
        fields.question ??
        fields.query ??
        fields.message)
  const messages = typeof given === "string" ? [{ role: "user", content: given }] : [given].flat(2).filter(isMessage)
  const system = fields.system ?? fields.instructions ?? fieldsOf(fields.config).system_instruction
  return read(system ? [{ role: "system", content: system }, ...messages] : messages)
}

/** What a model answered. */
export function readModelOutput(recorded: unknown): Said {
  const output = parseIfJson(recorded)
  if (output === undefined || output === null) return read([])
  const fields = fieldsOf(output)
  const choice = fieldsOf([fields.choices ?? fields.candidates].flat()[0])
  const given = [output, choice.message, choice.content, fields.output, fields.content]
    .map((value) => [value].flat())
    .find((list) => list.length > 0 && list.every(isMessage))
  if (given) return { ...read(given), system: label(fields.instructions) }
  // The Vercel AI SDK records its calls bare, or beside the text.
  const bare = [output, fields.toolCalls ?? fields.tool_calls].map(parseIfJson)
  const calls = bare.find(
    (list) => Array.isArray(list) && list.length > 0 && list.every((call) => call?.toolName ?? call?.function),
  ) as Fields[] | undefined
  if (!calls) return read([{ role: "assistant", content: asText(recorded) }])
  const tool_calls = calls.map((call) =>
    call.function ? call : { id: call.toolCallId, name: call.toolName, arguments: call.input ?? call.args },
  )
  return read([{ role: "assistant", content: fields.content ?? fields.text, tool_calls }])
}

function read(messages: readonly unknown[]): Said {
  const transcript = new Transcript()
  eachMessage(messages, "messages", (message) => {
    // Langfuse's LangChain handler lists the definitions of tools as messages.
    if (message.role === "tool" && !message.tool_call_id && fieldsOf(message.content).type === "function") return
    if (Array.isArray(message.parts) && !message.parts.some(isUiPart)) readParts(message, message.parts, transcript)
    else if (message.additional_kwargs && message.role)
      readMessage(
        {
          ...message,
          role: undefined,
          type:
            knownRole(message.role) === "assistant"
              ? "ai"
              : knownRole(message.role) === "user"
                ? "human"
                : message.role,
        },
        transcript,
      )
    else readMessage(message, transcript)
  })
  const { system, steps } = transcript.finish("")
  return { system, steps, strays: transcript.strays }
}

const isUiPart = (part: unknown): boolean => /^(?:tool-|dynamic-tool|step-start)/.test(label(fieldsOf(part).type) ?? "")
