import { type Agent, type AgentInputItem, Handoff, type InputGuardrail, type Tool } from "@openai/agents"
import type { Session } from "../types.ts"
import { cannotGuard, declineWhere, hostedTool } from "./calls.ts"
import { hear, textOf } from "./hear.ts"
import { requireVisibleThrows, watchedServer } from "./openai-agents-invoke.ts"
import { guardModel } from "./openai-agents-model.ts"
import { guardTool } from "./openai-agents-tool.ts"

export { idempotencyKey } from "./running-call.ts"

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
      hear(session, typeof input === "string" ? [input] : input.flatMap(personsText))
      return { tripwireTriggered: false, outputInfo: null }
    },
  }
}

function personsText(item: AgentInputItem): (string | null)[] {
  if (!("role" in item)) return [null]
  return item.role === "system" ? [] : [item.role === "user" ? textOf(item.content) : null]
}
