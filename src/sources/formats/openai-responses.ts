import { asText } from "../../base/json.ts"
import { hasPart, readContent, resultOf, textOf } from "../messages/content.ts"
import type { Dialect } from "../messages/dialect.ts"
import { roleOf } from "../messages/role.ts"
import type { Transcript } from "../messages/transcript.ts"
import { type Fields, label, someOf } from "../values/pick.ts"

const ITEM = /^(?:reasoning|item_reference|compaction|mcp_\w+|\w+_call(?:_output|_result)?)$/
/** Calls that the client runs, and answers in a later item. OpenAI runs the other kinds, whose item holds the result. */
const CLIENT_CALL = /^(?:function|custom_tool|computer|local_shell|shell|apply_patch)_call$/

export const openaiResponses: Dialect = {
  name: "openai-responses",
  recognises: ({ type, role, content }) =>
    (role === undefined && typeof type === "string" && ITEM.test(type)) ||
    (role !== undefined && hasPart(content, (part) => part === "input_text" || part === "output_text")),
  read(item, transcript) {
    const type = item.role === undefined && typeof item.type === "string" ? item.type : "message"
    // The Agents SDK for JavaScript writes callId and function_call_result.
    const id = label(item.call_id ?? item.callId ?? item.id)
    if (type === "message") {
      // Items of one response belong to one answer, so a message does not begin a new one.
      readContent(roleOf(item.role), item.content, transcript)
    } else if (type === "reasoning") {
      transcript.answer()
      transcript.say(textOf(item.content) ?? textOf(item.summary), "reasoning")
    } else if (/_call_(?:output|result)$/.test(type)) {
      const output = (item.output as Fields | undefined)?.type === "text" ? [item.output] : item.output
      transcript.result({ id, name: label(item.name), result: resultOf(output), status: statusOf(item) })
    } else if (CLIENT_CALL.test(type)) {
      transcript.call(item.name ?? type.slice(0, -5), id, item.arguments ?? item.input ?? item.action ?? item.operation)
    } else if (type.endsWith("_call")) readHostedCall(item, type, id, transcript)
    else if (type === "mcp_approval_request") transcript.other(type, `${label(item.name)} ${asText(item.arguments)}`)
    else transcript.other(type, item.approve === undefined ? undefined : item.approve ? "approved" : "refused")
  },
}

function readHostedCall(item: Fields, type: string, id: string | undefined, transcript: Transcript): void {
  const args = item.arguments ?? item.action ?? someOf({ queries: item.queries, code: item.code })
  const call = transcript.call(item.name ?? type.slice(0, -5), id, args)
  if (item.status && item.status !== "completed" && item.status !== "failed") return
  const result = item.output ?? item.results ?? item.outputs ?? item.result
  transcript.result({ result, status: statusOf(item), error: item.error ? asText(item.error) : undefined }, call)
}

function statusOf(item: Fields): "ok" | "failed" {
  return item.status === "failed" || item.error ? "failed" : "ok"
}
