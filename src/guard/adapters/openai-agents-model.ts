import type { Model, ModelRequest, ModelResponse, StreamEvent } from "@openai/agents"
import type { Session } from "../types.ts"
import { cannotGuard, ranHosted, refuse } from "./calls.ts"
import { checkEvents, checkReply } from "./replies.ts"

type Output = ModelResponse["output"]

/** `tools` names those that are guarded. Some are outside the allowlist, and are there only to refuse a call. */
export function guardModel(session: Session, model: Model, tools: ReadonlySet<string>): Model {
  function offer(request: ModelRequest): ModelRequest {
    const stranger = request.tools.find((tool) => !tools.has(tool.name) || "namespace" in tool)
    if (stranger) throw cannotGuard(`the tool "${stranger.name}"`, "Make it a plain function tool, in no namespace.")
    return { ...request, tools: request.tools.filter(({ name }) => session.guard.allows(name)) }
  }

  async function inspect(output: Output, { handoffs }: ModelRequest): Promise<void> {
    for (const item of output) {
      if (item.type === "hosted_tool_call") throw ranHosted(item.name)
      if (item.type !== "function_call" || tools.has(item.name) || session.guard.allows(item.name)) continue
      if (handoffs.some(({ toolName }) => toolName === item.name)) continue
      await refuse(session, { tool: item.name, args: item.arguments, callId: item.callId })
    }
  }

  return {
    getRetryAdvice: model.getRetryAdvice?.bind(model),
    async getResponse(request) {
      const response = await model.getResponse(offer(request))
      checkReply(session, replyIn(response.output))
      await inspect(response.output, request)
      return response
    },
    async *getStreamedResponse(request) {
      let streamed = ""
      const textOf = (event: StreamEvent): string => {
        if (event.type === "output_text_delta") {
          streamed += event.delta
          return event.delta
        }
        // The final output is read from this event, which may hold text that no delta did.
        const whole = event.type === "response_done" ? replyIn(event.response.output) : ""
        return whole.startsWith(streamed) ? whole.slice(streamed.length) : whole
      }
      for await (const event of checkEvents(session, model.getStreamedResponse(offer(request)), textOf)) {
        if (event.type === "response_done") await inspect(event.response.output, request)
        yield event
      }
    },
  }
}

function replyIn(output: Output): string {
  return output
    .flatMap((item) => ("role" in item && item.role === "assistant" ? item.content : []))
    .map((part) => (part.type === "output_text" ? part.text : part.type === "refusal" ? part.refusal : ""))
    .join("")
}
