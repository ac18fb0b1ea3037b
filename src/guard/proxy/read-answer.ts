import { ErrorCode } from "@modelcontextprotocol/sdk/types.js"
import { ToolError } from "../../base/tool-error.ts"
import { failureFromText } from "../../policy/failure.ts"
import { mcpFailure, mcpText, TOOL_RAN } from "../adapters/mcp-failure.ts"
import type { Answer } from "./json-rpc.ts"

/** The server turned the request away before any tool ran. */
const TURNED_AWAY = new Set([
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
  ErrorCode.UrlElicitationRequired,
])

/** What the policy reads as the call's result. Throws where the call failed, with what is known of its effect. */
export function resultOf(answer: Answer): unknown {
  if ("error" in answer) {
    const { code, message } = answer.error
    const said = failureFromText(message)
    const turnedAway = TURNED_AWAY.has(code) && !TOOL_RAN.test(message)
    throw new ToolError(message, said.retryable ? said : { committed: turnedAway ? false : "unknown" })
  }
  const { isError, structuredContent, content } = answer.result
  if (isError) throw mcpFailure(answer.result)
  // As a task's handle does, it says that the work goes on elsewhere.
  if (!Array.isArray(content) && structuredContent === undefined) throw new ToolError("The server gave no tool result.")
  return structuredContent ?? mcpText(content)
}
