import { messageOf } from "../../base/input-error.ts"
import { Outage } from "../../base/outage.ts"
import { ToolError } from "../../base/tool-error.ts"
import type { RunError } from "../../run/run.ts"

/** The classes of the OpenAI and Anthropic SDKs, which LangChain and the Agents SDK pass on. */
const SDK_OUTAGES = new Set([
  "RateLimitError",
  "InternalServerError",
  "APIConnectionError",
  "APIConnectionTimeoutError",
  "AuthenticationError",
])

/** What an error that came out of the agent means for the run. */
export function runErrorOf(error: unknown): RunError {
  if (error instanceof Outage) return { kind: "outage", message: error.message }
  if (isModelOutage(error, 0)) return { kind: "outage", message: `The agent's model failed: ${messageOf(error)}` }
  return { kind: "crash", message: `The agent threw an error: ${messageOf(error)}` }
}

function isModelOutage(error: unknown, depth: number): boolean {
  if (!(error instanceof Error) || error instanceof ToolError || depth > 5) return false
  const { isRetryable, statusCode, lastError } = error as {
    isRetryable?: boolean
    statusCode?: number
    lastError?: unknown
  }
  if (error instanceof Outage || ("requestID" in error && SDK_OUTAGES.has(error.constructor.name))) return true
  if (error.name === "AI_APICallError") return isRetryable === true || statusCode === 401
  return isModelOutage(lastError ?? error.cause, depth + 1)
}
