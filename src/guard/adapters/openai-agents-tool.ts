import { randomUUID } from "node:crypto"
import { type FunctionTool, invokeFunctionTool } from "@openai/agents"
import { ToolError } from "../../base/tool-error.ts"
import type { Session } from "../types.ts"
import { cannotGuard, guardedCall, parseArguments } from "./calls.ts"

/** What the SDK returns in place of any error, unless the tool has its own `errorFunction`. */
const HIDDEN_ERROR = "An error occurred while running the tool."

export function guardTool(session: Session, tool: FunctionTool): FunctionTool {
  const { name } = tool
  return {
    ...tool,
    // The time limit moves inside each attempt, where the guard sees it pass.
    timeoutMs: undefined,
    async needsApproval(context, args, callId) {
      const { status } = await session.check(name, args, { callId })
      if (status === "needs_confirmation") return true
      return session.guard.allows(name) && tool.needsApproval(context, args, callId)
    },
    async invoke(runContext, input, details) {
      const callId = details?.toolCall?.callId
      const isApproved = (callId: string): boolean => runContext.isToolApproved({ toolName: name, callId }) === true
      // Only `alwaysApprove` approves a call that was never made.
      const always = isApproved(randomUUID())
      const approved = !always && callId !== undefined && isApproved(callId)
      let returned: { output: unknown } | undefined
      const call = { tool: name, args: parseArguments(input), callId, approved, signal: details?.signal }
      const outcome = await guardedCall(session, call, async () => {
        const timed = { ...tool, timeoutBehavior: "raise_exception" as const }
        const output = await invokeFunctionTool({ tool: timed, runContext, input, details }).catch(rethrow)
        if (typeof output === "string" && output.startsWith(HIDDEN_ERROR)) {
          throw new Error("The tool threw an error, which the SDK hides unless the tool has `errorFunction: null`.")
        }
        returned = { output }
        return isText(output) ? output.text : output
      })
      if (outcome.status === "needs_confirmation" && always) {
        throw cannotGuard(`"${name}" under \`alwaysApprove\``, "The policy wants each call approved by itself.")
      }
      if (outcome.status !== "ok") return outcome.reason
      return returned && isText(returned.output) && returned.output.text === outcome.result
        ? returned.output
        : outcome.result
    },
  }
}

/** The form in which an MCP tool's text comes back. Rules read the text. */
function isText(output: unknown): output is { type: "text"; text: string } {
  const part = output as { type?: unknown; text?: unknown } | null | undefined
  return part?.type === "text" && typeof part.text === "string"
}

function rethrow(error: unknown): never {
  const neverRan = error instanceof Error && error.name === "InvalidToolInputError"
  throw neverRan ? new ToolError("Its arguments do not fit its parameters.", { committed: false }) : error
}
