import { randomUUID } from "node:crypto"
import type { FunctionTool } from "@openai/agents"
import type { Session } from "../types.ts"
import { cannotGuard, guardedCall, parseArguments } from "./calls.ts"
import { invokeTool } from "./openai-agents-invoke.ts"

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
      const resumes = details?.resumeState !== undefined
      const call = { tool: name, args: parseArguments(input), callId, approved, resumes, signal: details?.signal }
      const outcome = await guardedCall(session, call, async () => {
        const output = await invokeTool(tool, runContext, input, details)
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
