import {
  type Agent,
  type AgentInputItem,
  Handoff,
  type InputGuardrail,
  type Model,
  type ModelRequest,
  type ModelResponse,
  type StreamEvent,
  type Tool,
} from "@openai/agents"
import type { Session } from "../types.ts"
import {
  cannotGuard,
  declineWhere,
  type FrameworkCall,
  guardedCall,
  hostedTool,
  parseCallArguments,
  ranHosted,
  refuse,
} from "./calls.ts"
import { checkEvents, passUserMessages, requireSafeReply, type Turn, textIn } from "./conversation.ts"
import { guardTool, requireVisibleThrows, watchedServer } from "./openai-agents-tool.ts"

type Output = ModelResponse["output"]

/** `tools` names those that are guarded. Some are outside the allowlist, and are there only to refuse a call. */
function guardModel(session: Session, model: Model, tools: ReadonlySet<string>): Model {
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
      requireSafeReply(session, replyIn(response.output))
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
async function handOff(session: Session, call: FrameworkCall<string>): Promise<void> {
  if (!session.guard.names(call.tool)) return
  const result = await guardedCall(session, { ...call, args: parseCallArguments(call.args) }, () => "handed off")
  if (result.status !== "ok") throw new Error(result.reason)
}

function replyIn(output: Output): string {
  return output
    .flatMap((item) => ("role" in item && item.role === "assistant" ? item.content : []))
    .map((part) => (part.type === "output_text" ? part.text : part.type === "refusal" ? part.refusal : ""))
    .join("")
}

export { idempotencyKey } from "./calls.ts"

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own bound for an agent of any context and output.
type AnyAgent = Agent<any, any>

const guardedAgents = new WeakSet<AnyAgent>()
const guardedSubAgents = new WeakSet<Tool>()

/** A copy of the agent, and of those it hands off to, under the guard. Give the copy to `run` and to `RunState`. */
export function guardAgent<Given extends AnyAgent>(session: Session, agent: Given): Given {
  return guardOnce(session, agent, new Map()) as Given
}

function guardOnce(session: Session, agent: AnyAgent, copies: Map<AnyAgent, AnyAgent>): AnyAgent {
  const known = copies.get(agent)
  if (known) return known
  const model = requireGuardable(session, agent)
  const names = new Set<string>()
  // Not `clone`, which loses a subclass and the listeners.
  const copy: AnyAgent = Object.assign(Object.create(Object.getPrototypeOf(agent)), agent)
  copies.set(agent, copy)
  guardedAgents.add(copy)

  copy.model = guardModel(session, model, names)
  copy.mcpConfig = { errorFunction: null, ...agent.mcpConfig }
  copy.mcpServers = agent.mcpServers.map(watchedServer)
  copy.inputGuardrails = [listener(session), ...agent.inputGuardrails]
  copy.handoffs = agent.handoffs.map((to) =>
    to instanceof Handoff ? to.clone({ agent: guardOnce(session, to.agent, copies) }) : guardOnce(session, to, copies),
  )
  // `tools` stays as it is, for the SDK finds sub-agents through it. This also covers the tools of MCP servers.
  copy.getAllTools = async (context, ...rest) => {
    await requireVisibleThrows()
    await declineWhere(
      session,
      ({ tool, callId }) => callId !== undefined && context.isToolApproved({ toolName: tool, callId }) === false,
    )
    const tools = await agent.getAllTools.call(copy, context, ...rest)
    requireGuardableTools(session, tools)
    const functions = tools.filter((tool) => tool.type === "function")
    for (const { name } of functions) names.add(name)
    return functions.map((tool) => guardTool(session, tool))
  }
  copy.clone = (config) => guardAgent(session, agent.clone(config))
  copy.asTool = ((options: Parameters<AnyAgent["asTool"]>[0]) => {
    const tool = agent.asTool.call(copy, options)
    guardedSubAgents.add(tool)
    return tool
  }) as AnyAgent["asTool"]
  return copy
}

function requireGuardable(session: Session, agent: AnyAgent): Exclude<AnyAgent["model"], string> {
  const what = `the agent "${agent.name}"`
  if (guardedAgents.has(agent)) throw cannotGuard(`${what} twice`, "Give the original.")
  if (typeof agent.model === "string") {
    throw cannotGuard(`${what} without its model object`, "Set `model: await provider.getModel(name)`.")
  }
  if (agent.prompt) throw cannotGuard(`${what}, as a stored prompt may bring hosted tools`, "Use `instructions`.")
  if (agent.toolUseBehavior !== "run_llm_again") {
    throw cannotGuard(`${what}, as a tool's result may become its reply`, "Leave `toolUseBehavior` at its default.")
  }
  requireGuardableTools(session, agent.tools)
  return agent.model
}

function requireGuardableTools(session: Session, tools: readonly Tool[]): void {
  for (const tool of tools.filter(({ name }) => session.guard.allows(name))) {
    if (tool.type !== "function") throw hostedTool(tool.name)
    // Only a tool that `asTool` made has `on`.
    if ("on" in tool && !guardedSubAgents.has(tool)) {
      throw cannotGuard(
        `the sub-agent behind "${tool.name}"`,
        "Make the tool with guardAgent(session, agent).asTool().",
      )
    }
  }
}

/** An input guardrail runs once, before the first model call, and not when a run resumes. */
function listener(session: Session): InputGuardrail {
  return {
    name: "nofluke",
    runInParallel: false,
    async execute({ input }) {
      passUserMessages(session, typeof input === "string" ? [input] : input.flatMap(turnsOf))
      return { tripwireTriggered: false, outputInfo: null }
    },
  }
}

function turnsOf(item: AgentInputItem): Turn[] {
  if (!("role" in item)) return [null]
  return item.role === "system"
    ? []
    : [item.role === "user" ? textIn(item.content) : { reply: textIn(item.content, "") }]
}
