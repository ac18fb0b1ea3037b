import { isRecord } from "../../base/json.ts"
import type { ToolStep } from "../../run/run.ts"
import { readContent, resultOf, textOf } from "../messages/content.ts"
import type { Dialect } from "../messages/dialect.ts"
import { roleOf } from "../messages/role.ts"
import type { ToolResult, Transcript } from "../messages/transcript.ts"
import { type Fields, fieldsOf, label, recordsOf } from "../values/pick.ts"
import { parseUsage } from "../values/usage.ts"

export const openaiChat: Dialect = {
  name: "openai-chat",
  recognises: ({ role, tool_calls, function_call }) =>
    role !== undefined && (Array.isArray(tool_calls) ? tool_calls.length > 0 : Boolean(tool_calls || function_call)),
  read: readChatMessage,
}

export function readChatMessage(message: Fields, transcript: Transcript): void {
  const role = roleOf(message.role)
  const { content } = message
  if (role === "tool" || (role === "user" && isResultAsUser(message))) {
    transcript.result(chatResult(message))
  } else if (role !== "assistant") {
    readContent(role, content, transcript)
  } else {
    const calls =
      isRecord(message.function_call) && !message.tool_calls
        ? [message.function_call]
        : recordsOf(message.tool_calls, "tool_calls")
    transcript.beginAnswer(calls.length > 0 && !content)
    transcript.credit(message.model, parseUsage(message.usage))
    transcript.say(textOf(message.reasoning_content ?? message.reasoning), "reasoning")
    readContent(role, content ?? message.refusal ?? fieldsOf(message.audio).transcript, transcript)
    const steps = calls.map((call) => readChatCall(call, transcript))
    // Logs that people write themselves often keep the result in the call.
    for (const [at, call] of calls.entries()) {
      const result = call.result ?? call.output
      if (result !== undefined && result !== null) transcript.result({ ...chatResult(call), result }, steps[at])
    }
  }
}

export function readChatCall(call: Fields, transcript: Transcript): ToolStep {
  const body = isRecord(call.function) ? call.function : isRecord(call.custom) ? call.custom : call
  return transcript.call(body.name ?? body.tool, call.id, body.arguments ?? body.args ?? body.input)
}

export function chatResult(message: Fields): ToolResult {
  const error = typeof message.error === "string" ? label(message.error) : label(fieldsOf(message.error).message)
  const failed =
    error !== undefined || message.error === true || message.is_error === true || message.status === "error"
  return {
    id: label(message.tool_call_id),
    name: label(message.name ?? message.tool_name),
    result: resultOf(message.content),
    status: failed ? "failed" : "ok",
    error,
  }
}

/** Models with no tool role get results from `user`, in the tag that their chat templates use. */
function isResultAsUser({ tool_call_id, content }: Fields): boolean {
  return label(tool_call_id) !== undefined || (typeof content === "string" && content.startsWith("<tool_response>"))
}
