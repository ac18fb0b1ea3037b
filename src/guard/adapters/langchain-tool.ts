import { type BaseMessageLike, coerceMessageLikeToMessage } from "@langchain/core/messages"
import { Runnable } from "@langchain/core/runnables"
import { type Command, isCommand, isGraphInterrupt, isParentCommand } from "@langchain/langgraph"
import { type ToolCallHandler, type ToolCallRequest, ToolMessage } from "langchain"
import { isRecord } from "../../base/json.ts"
import { ToolError } from "../../base/tool-error.ts"
import { failureIn } from "../try-once.ts"
import type { Session } from "../types.ts"
import { cannotGuard, guardedCall, isEnforcedWrite } from "./calls.ts"
import { ToolRuns, triesAgain } from "./langchain-runs.ts"
import { checkReply } from "./replies.ts"
import { idempotencyKey } from "./running-call.ts"

export async function callTool(
  session: Session,
  request: ToolCallRequest,
  handler: ToolCallHandler,
): Promise<ToolMessage | Command> {
  const { toolCall, tool, runtime } = request
  const { name, id = "" } = toolCall
  let returned: ToolMessage | Command | undefined
  let control: unknown
  const call = { tool: name, args: toolCall.args, callId: toolCall.id, signal: runtime.signal }
  const outcome = await guardedCall(session, call, async (args) => {
    const key = idempotencyKey()
    const isWrite = (): boolean =>
      session.toRun().steps.some((step) => isEnforcedWrite(step) && step.guard?.idempotencyKey === key)
    if (triesAgain(tool) && isWrite()) {
      const remedy = "Take that off, and throw a retryable ToolError where it is safe to try again."
      control = cannotGuard(`the write "${name}", as it has \`withRetry\` or \`withFallbacks\``, remedy)
      throw new ToolError("It cannot be guarded.", { committed: false })
    }
    const runs = new ToolRuns(tool, isWrite)
    let output: ToolMessage | Command
    try {
      output = await handler({ ...request, tool: runs.tool, toolCall: { ...toolCall, args } })
    } catch (error) {
      if (isGraphInterrupt(error) || isParentCommand(error)) control = error
      if (isParentCommand(error)) return ""
      // LangGraph runs a paused tool again from its start, so it must have done nothing yet.
      if (isGraphInterrupt(error)) throw new ToolError("It paused the graph.", { committed: false })
      throw runs.thrown ? runs.thrown.error : error
    }
    const message = messageIn(output, id)
    if (runs.thrown) throw new ToolError(message?.text || "The tool failed.", failureIn(runs.thrown.error))
    if (message?.status === "error") throw new ToolError(message.text, { committed: tool ? "unknown" : false })
    returned = output
    return message?.text ?? ""
  })
  if (control) throw control
  if (outcome.status !== "ok") return failure(toolCall, outcome.reason)

  const text = typeof outcome.result === "string" ? outcome.result : JSON.stringify(outcome.result ?? null)
  if (Runnable.isRunnable(tool) && "returnDirect" in tool && tool.returnDirect) checkReply(session, text)
  // They differ when `reconcile` gave the result.
  if (returned && (messageIn(returned, id)?.text ?? "") === text) return returned
  return new ToolMessage({ name, tool_call_id: id, content: text, status: "success" })
}

export function failure({ name, id = "" }: { name: string; id?: string }, reason: string): ToolMessage {
  return new ToolMessage({ name, tool_call_id: id, content: reason, status: "error" })
}

function messageIn(output: ToolMessage | Command, id: string): ToolMessage | undefined {
  if (!isCommand(output)) return output
  const { messages } = Array.isArray(output.update) ? Object.fromEntries(output.update) : (output.update ?? {})
  const found = [messages].flat().find((one) => isRecord(one) && one.tool_call_id === id)
  return found ? (coerceMessageLikeToMessage(found as BaseMessageLike) as ToolMessage) : undefined
}
