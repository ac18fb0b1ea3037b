import { ErrorCode, type Result } from "@modelcontextprotocol/sdk/types.js"
import { asText, isRecord } from "../../base/json.ts"
import { ToolError } from "../../base/tool-error.ts"
import { failureFromText } from "../../policy/failure.ts"
import type { Answer } from "./json-rpc.ts"

/** The server turned the request away before any tool ran. */
const TURNED_AWAY = new Set([
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
  ErrorCode.UrlElicitationRequired,
])

/** How the official SDKs word a result that they rejected after the tool had run, and a crash whose cause they hide. */
const TOOL_RAN = /output validation error|invalid tools\/call result|error executing tool \S+$/i

/** What the policy reads as the call's result. Throws where the call failed, with what is known of its effect. */
export function resultOf(answer: Answer): unknown {
  if ("error" in answer) {
    const { code, message } = answer.error
    const said = failureFromText(message)
    const turnedAway = TURNED_AWAY.has(code) && !TOOL_RAN.test(message)
    throw new ToolError(message, said.retryable ? said : { committed: turnedAway ? false : "unknown" })
  }
  const { isError, structuredContent, content } = answer.result
  if (isError) throw failureIn(answer.result)
  // As a task's handle does, it says that the work goes on elsewhere.
  if (!Array.isArray(content) && structuredContent === undefined) throw new ToolError("The server gave no tool result.")
  return structuredContent ?? textOf(content)
}

/** MCP has no way to say whether a failed write took effect: a server may state it, and otherwise its words decide. */
function failureIn({ content, structuredContent }: Result): ToolError {
  const text = textOf(content) || asText(structuredContent)
  const stated = isRecord(structuredContent) && isRecord(structuredContent.error) ? structuredContent.error : {}
  const worded = text === "" || TOOL_RAN.test(text) ? undefined : failureFromText(text)
  return new ToolError(text || "The tool failed, and gave no reason.", {
    retryable: typeof stated.retryable === "boolean" ? stated.retryable : worded?.retryable,
    retryAfterMs: typeof stated.retryAfterMs === "number" ? stated.retryAfterMs : undefined,
    committed:
      typeof stated.committed === "boolean" ? stated.committed : stated.committed ? "unknown" : worded?.committed,
  })
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return ""
  return content.flatMap((block) => (block?.type === "text" ? block.text : [])).join("\n")
}
