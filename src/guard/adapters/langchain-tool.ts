import { Runnable } from "@langchain/core/runnables"
import { type Command, isCommand, isGraphInterrupt, isParentCommand } from "@langchain/langgraph"
import { type ToolCallHandler, type ToolCallRequest, ToolInvocationError, ToolMessage } from "langchain"
import { ToolError } from "../../base/tool-error.ts"
import type { Session } from "../types.ts"
import { guardedCall } from "./calls.ts"
import { checkReply } from "./replies.ts"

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
    let output: ToolMessage | Command
    try {
      output = await handler({ ...request, toolCall: { ...toolCall, args } })
    } catch (error) {
      if (isGraphInterrupt(error) || isParentCommand(error)) control = error
      if (isParentCommand(error)) return ""
      // LangGraph runs a paused tool again from its start, so it must have done nothing yet.
      if (isGraphInterrupt(error)) throw new ToolError("It paused the graph.", { committed: false })
      throw ToolInvocationError.isInstance(error) ? new ToolError(error.toolError.message, { committed: false }) : error
    }
    const message = messageIn(output, id)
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
  const messages: unknown[] = [(output.update as { messages?: unknown } | undefined)?.messages].flat()
  return messages.filter((one) => ToolMessage.isInstance(one)).find(({ tool_call_id }) => tool_call_id === id)
}
