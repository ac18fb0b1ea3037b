import { isRecord, parseIfJson } from "../../base/json.ts"
import type { ToolStep } from "../../run/run.ts"
import { isCallPart, readContent, resultOf, textOf } from "../messages/content.ts"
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
    const tagged = isTagged(content) ? [...content.matchAll(TAGGED_RESULT)] : []
    if (tagged.length === 0) transcript.result(chatResult(message))
    for (const [, inner = ""] of tagged) transcript.result(chatResult({ ...message, content: inner.trim() }))
  } else if (role === "user" && (content === undefined || content === null)) {
    transcript.user(undefined, true)
  } else if (role !== "assistant") {
    readContent(role, content, transcript)
  } else {
    const calls =
      isRecord(message.function_call) && !message.tool_calls
        ? [message.function_call]
        : recordsOf(
            typeof message.tool_calls === "string" ? listIn(message.tool_calls) : message.tool_calls,
            "tool_calls",
          )
    transcript.beginAnswer(calls.length > 0 && !content)
    transcript.credit(message.model, parseUsage(message.usage))
    transcript.say(textOf(message.reasoning_content ?? message.reasoning), "reasoning")
    const said = content ?? message.refusal ?? fieldsOf(message.audio).transcript
    // Parts of the content may repeat `tool_calls`.
    readContent(role, said, transcript, calls.length > 0 ? isCallPart : undefined)
    // A null is a model that said nothing; with no content at all, the log left it out.
    if (content === undefined && said === undefined && calls.length === 0 && !transcript.answer().reasoning) {
      transcript.answer().unrecorded = true
    }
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
  return label(tool_call_id) !== undefined || isTagged(content)
}

const TAGGED_RESULT = /<tool_response>(.*?)(?:<\/tool_response>|$)/gs

function isTagged(content: unknown): content is string {
  return typeof content === "string" && /^\s*<tool_response>/.test(content)
}

/** Databases often keep a list as JSON text, and no list as empty text. */
function listIn(text: string): unknown {
  return text.trim() === "" ? undefined : parseIfJson(text)
}
