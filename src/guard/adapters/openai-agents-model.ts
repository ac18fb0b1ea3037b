import type { Model, ModelRequest, ModelResponse, StreamEvent } from "@openai/agents"
import type { Session } from "../types.ts"
import { type Call, cannotGuard, guardedCall, parseArguments, ranHosted, refuse } from "./calls.ts"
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
      if (item.type !== "function_call" || tools.has(item.name)) continue
      const call = { tool: item.name, args: item.arguments, callId: item.callId }
      if (handoffs.some(({ toolName }) => toolName === item.name)) await handOff(session, call)
      else if (!session.guard.allows(item.name)) await refuse(session, call)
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

/** The SDK has no way to tell the model that a handoff was refused, so a refusal ends the run. */
async function handOff(session: Session, call: Call<string>): Promise<void> {
  if (!session.guard.names(call.tool)) return
  const result = await guardedCall(session, { ...call, args: parseArguments(call.args) }, () => "handed off")
  if (result.status !== "ok") throw new Error(result.reason)
}

function replyIn(output: Output): string {
  return output
    .flatMap((item) => ("role" in item && item.role === "assistant" ? item.content : []))
    .map((part) => (part.type === "output_text" ? part.text : part.type === "refusal" ? part.refusal : ""))
    .join("")
}
