import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager"
import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models"
import type { AIMessageChunk, BaseMessage } from "@langchain/core/messages"
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs"
import type { Runnable } from "@langchain/core/runnables"
import type { Session } from "../types.ts"
import { cannotGuard, ranHosted } from "./calls.ts"
import { checkEvents, checkReply } from "./replies.ts"

/**
 * LangChain streams a model's tokens through callbacks, past any middleware. So the real model runs without the run's
 * callbacks, and they hear only what this one lets through.
 */
export class GuardedModel extends BaseChatModel {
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
    checkReply(this.#session, message.text)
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
