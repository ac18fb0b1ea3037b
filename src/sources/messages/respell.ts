import { isRecord, parseIfJson } from "../../base/json.ts"
import { type Fields, fieldsOf, fold } from "../values/pick.ts"

const TAGGED_CALL = /<tool_call>(.*?)(?:<\/tool_call>|$)/gs
const CALL_ROLES = new Set(["toolcall", "functioncall", "工具调用"])

/**
 * A message of no known dialect, as Chat Completions would write it. SDKs and chat templates spell calls in ways of
 * their own, and a call that is not read would pass every rule.
 */
export function respell(message: Fields): Fields {
  const { role } = message
  const content = message.content ?? [message.text, message.message, message.value].find(isText) ?? message.content
  const extra = fieldsOf(message.additional_kwargs)
  const callId = message.tool_call_id ?? message.toolCallId ?? extra.tool_call_id
  const calls = message.toolCalls ?? extra.tool_calls
  if (calls || content !== message.content || callId !== message.tool_call_id) {
    return { ...message, content, tool_calls: calls, tool_call_id: callId }
  }
  if (!isText(content) || role === "user" || role === "tool" || role === "system") return message
  if (role !== "assistant" && isText(role) && CALL_ROLES.has(fold(role))) {
    const written = [parseIfJson(content)].flat()
    if (written.every(isCall)) return { ...message, content: null, tool_calls: written }
  }
  return content.includes("<tool_call>") ? withTaggedCalls(message, content) : message
}

/** What is in the tags but is no call stays text. */
function withTaggedCalls(message: Fields, text: string): Fields {
  const calls: Fields[] = []
  const rest = text.replace(TAGGED_CALL, (tagged, inner: string) => {
    const call = parseIfJson(inner)
    if (!isCall(call)) return tagged
    calls.push(call)
    return ""
  })
  return calls.length === 0 ? message : { ...message, content: rest.trim(), tool_calls: calls }
}

const isText = (value: unknown): value is string => typeof value === "string"
const isCall = (value: unknown): value is Fields => isRecord(value) && isText(value.name)
