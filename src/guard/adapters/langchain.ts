import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager"
import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models"
import type { AIMessageChunk, BaseMessage } from "@langchain/core/messages"
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs"
import { Runnable } from "@langchain/core/runnables"
import { interrupt } from "@langchain/langgraph"
import { type AgentMiddleware, AIMessage, createMiddleware, type HITLRequest, ToolMessage } from "langchain"
import { z } from "zod"
import type { Confirmation, Session } from "../types.ts"
import { cannotGuard, hostedTool, noteReusedId, ranHosted, waitingFor } from "./calls.ts"
import { checkEvents, passUserMessages, requireSafeReply, type Turn } from "./conversation.ts"
import { callGuardedTool, failure } from "./langchain-tool.ts"

/**
 * LangChain streams a model's tokens through callbacks, past any middleware. So the real model runs without the run's
 * callbacks, and they hear only what this one lets through.
 */
class GuardedModel extends BaseChatModel {
  readonly #session: Session
  readonly #model: BaseChatModel
  readonly #bound: Runnable<BaseMessage[], AIMessageChunk>

  constructor(session: Session, model: BaseChatModel, bound: Runnable<BaseMessage[], AIMessageChunk> = model) {
    super({ disableStreaming: model.disableStreaming })
    this.#session = session
    this.#model = model
    this.#bound = bound
  }

  _llmType(): string {
    return "nofluke"
  }

  override get profile(): BaseChatModel["profile"] {
    return this.#model.profile
  }

  override getLsParams(options: this["ParsedCallOptions"]): ReturnType<BaseChatModel["getLsParams"]> {
    return this.#model.getLsParams(options)
  }

  override bindTools(tools: BindToolsInput[], options?: Partial<BaseChatModelCallOptions>): GuardedModel {
    if (!this.#model.bindTools) throw cannotGuard("a model that has no `bindTools`", "Give the chat model itself.")
    return new GuardedModel(this.#session, this.#model, this.#model.bindTools(tools, options))
  }

  async _generate(messages: BaseMessage[], { signal }: this["ParsedCallOptions"]): Promise<ChatResult> {
    const message = await this.#bound.invoke(messages, { signal, callbacks: [] })
    requireNoHostedCall(message)
    requireSafeReply(this.#session, message.text)
    return { generations: [{ text: message.text, message }] }
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    { signal }: this["ParsedCallOptions"],
    run?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const chunks = await this.#bound.stream(messages, { signal, callbacks: [] })
    for await (const message of checkEvents(this.#session, chunks, ({ text }) => text)) {
      requireNoHostedCall(message)
      const chunk = new ChatGenerationChunk({ text: message.text, message })
      yield chunk
      await run?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk })
    }
  }
}

function requireNoHostedCall({ contentBlocks }: AIMessageChunk): void {
  const call = contentBlocks.find(({ type }) => type.startsWith("server_tool_call"))
  if (call) throw ranHosted("name" in call ? String(call.name) : call.type)
}

export { idempotencyKey } from "./calls.ts"

/**
 * Where a model's message keeps the confirmation of each held call, by the call's id. The node that interrupts runs
 * again on resuming, and the answer must then go to what was asked, and not to a later hold of the same call.
 */
const HELD = "nofluke_held"
type Asked = Pick<Confirmation, "id" | "reason">

/** What the handler gives, against its declared type, when the agent has a `responseFormat`. */
interface Structured {
  structuredResponse: unknown
  messages: BaseMessage[]
}

const Decision = z.object({ type: z.enum(["approve", "reject"]), message: z.string().optional() })

/** The guard for `createAgent`. Put it last in `middleware`, where it sees the tools and arguments that others set. */
export function guardMiddleware(session: Session): AgentMiddleware {
  return createMiddleware({
    name: "nofluke",
    beforeAgent({ messages }) {
      passUserMessages(session, messages.filter(({ type }) => type !== "system").map(turnOf))
    },
    async wrapModelCall(request, handler) {
      const tools = request.tools.filter((tool) => {
        const name = String(tool.name ?? ("type" in tool ? tool.type : ""))
        if (!session.guard.allows(name)) return false
        if (!Runnable.isRunnable(tool)) throw hostedTool(name)
        return true
      })
      if (!("_llmType" in request.model)) throw cannotGuard("a wrapped model", "Give the chat model itself.")
      const model = new GuardedModel(session, request.model as BaseChatModel)
      const answer = (await handler({ ...request, tools, model })) as AIMessage | Structured
      if (AIMessage.isInstance(answer)) await inspect(session, answer, request.messages)
      // A structured response that came as a tool call has not been checked as text.
      else if (answer.messages.length > 1) requireSafeReply(session, JSON.stringify(answer.structuredResponse))
      return answer as AIMessage
    },
    afterModel: { canJumpTo: ["model"], hook: ({ messages }) => askAboutHeld(session, messages) },
    wrapToolCall: (request, handler) => callGuardedTool(session, request, handler),
  })
}

/** LangChain's own middleware writes in the person's role, and marks such a message with its source. */
function turnOf(message: BaseMessage): Turn {
  if (message.type === "ai") return { reply: message.text }
  return message.type === "human" && !message.additional_kwargs.lc_source ? message.text : null
}

async function inspect(session: Session, message: AIMessage, prompt: readonly BaseMessage[]): Promise<void> {
  const held: [string, Asked][] = []
  for (const { name, args, id } of message.tool_calls ?? []) {
    if (id && prompt.some((one) => ToolMessage.isInstance(one) && one.tool_call_id === id))
      noteReusedId(session, name, id)
    const decided = await session.check(name, args, { callId: id })
    if (decided.status !== "needs_confirmation" || !id) continue
    held.push([id, { id: decided.confirmation.id, reason: decided.confirmation.reason }])
  }
  if (held.length > 0) Object.assign(message.response_metadata, { [HELD]: Object.fromEntries(held) })
}

async function askAboutHeld(
  session: Session,
  messages: readonly BaseMessage[],
): Promise<{ messages: ToolMessage[]; jumpTo?: "model" } | undefined> {
  const message = messages.findLast((one) => AIMessage.isInstance(one))
  const asked = (message?.response_metadata[HELD] ?? {}) as Record<string, Asked>
  const calls = message?.tool_calls ?? []
  const held = calls.filter(({ id = "" }) => Object.hasOwn(asked, id))
  if (held.length === 0) return undefined

  const request: HITLRequest = {
    actionRequests: held.map(({ name, args, id = "" }) => ({ name, args, description: asked[id]?.reason })),
    reviewConfigs: held.map(({ name }) => ({ actionName: name, allowedDecisions: ["approve", "reject"] })),
  }
  const responseSchema = z.object({ decisions: z.array(Decision).length(held.length) })
  const { decisions } = interrupt(request, { responseSchema })

  const rejections: ToolMessage[] = []
  for (const [index, call] of held.entries()) {
    const decision = decisions[index]
    const confirmation = waitingFor(session, { tool: call.name, args: call.args, callId: call.id })
    const approved = decision?.type === "approve"
    if (confirmation && confirmation.id === asked[call.id ?? ""]?.id) {
      await (approved ? session.confirm(confirmation) : session.decline(confirmation))
    }
    if (!approved) rejections.push(failure(call, decision?.message ?? `The user declined ${call.name}.`))
  }
  return { messages: rejections, jumpTo: rejections.length === calls.length ? "model" : undefined }
}
