import type { LanguageModel } from "ai"
import type { Session } from "../types.ts"
import { cannotGuard, declineWhere, noteReusedId, ranHosted, refuse } from "./calls.ts"
import { checkEvents, checkReply } from "./replies.ts"

export type Model = Extract<LanguageModel, { specificationVersion: "v3" }>
type Request = Parameters<Model["doGenerate"]>[0]
type Content = Awaited<ReturnType<Model["doGenerate"]>>["content"][number]
type Part = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Each> ? Each : never

/** What the guarded settings know, and their models need. */
export interface Shared {
  session: Session
  tools: ReadonlySet<string>
  /** Why each call of a tool outside the allowlist was refused, by the call's id. */
  refusals: Map<string, string>
  prepared: boolean
}

export function guardModel(model: LanguageModel, shared: Shared): Model {
  if (typeof model === "string" || model.specificationVersion !== "v3") {
    throw cannotGuard("this model", 'Give a model object of an AI SDK 6 provider, such as gateway("its/name").')
  }
  const { session } = shared
  return {
    specificationVersion: "v3",
    provider: model.provider,
    modelId: model.modelId,
    get supportedUrls() {
      return model.supportedUrls
    },
    async doGenerate(request) {
      const result = await model.doGenerate(await prepare(request, shared))
      checkReply(session, result.content.map((part) => (part.type === "text" ? part.text : "")).join(""))
      for (const part of result.content) await inspect(part, request, shared)
      return result
    },
    async doStream(request) {
      const result = await model.doStream(await prepare(request, shared))
      async function* parts(): AsyncGenerator<Part> {
        const textOf = (part: Part): string => (part.type === "text-delta" ? part.delta : "")
        for await (const part of checkEvents<Part>(session, result.stream, textOf)) {
          await inspect(part, request, shared)
          yield part
        }
      }
      return { ...result, stream: ReadableStream.from(parts()) }
    },
  }
}

async function prepare(request: Request, { session, tools, refusals, prepared }: Shared): Promise<Request> {
  const stranger = request.tools?.find(({ name }) => !tools.has(name))
  if (stranger) throw cannotGuard(`the tool "${stranger.name}"`, "Give it to guardSettings with the others.")
  if (!prepared) throw cannotGuard("a call whose `prepareStep` was replaced", "Give yours to guardSettings.")

  const declined = new Set<string | undefined>()
  const prompt = request.prompt.map((message) => {
    if (message.role !== "tool") return message
    const content = message.content.map((part) => {
      if (part.type !== "tool-result") return part
      if (part.output.type === "execution-denied") declined.add(part.toolCallId)
      const reason = tools.has(part.toolName) ? undefined : refusals.get(part.toolCallId)
      return reason === undefined ? part : { ...part, output: { type: "error-text" as const, value: reason } }
    })
    return { ...message, content }
  })
  await declineWhere(session, ({ callId }) => declined.has(callId))
  return { ...request, prompt }
}

async function inspect(part: Content | Part, { prompt }: Request, { session, refusals }: Shared): Promise<void> {
  if (part.type !== "tool-call") return
  if (part.providerExecuted) throw ranHosted(part.toolName)
  const results = prompt.flatMap((message) => (message.role === "tool" ? message.content : []))
  if (results.some((result) => result.type === "tool-result" && result.toolCallId === part.toolCallId))
    noteReusedId(session, part.toolName, part.toolCallId)
  if (session.guard.allows(part.toolName)) return
  const reason = await refuse(session, { tool: part.toolName, args: part.input, callId: part.toolCallId })
  if (reason !== undefined) refusals.set(part.toolCallId, reason)
}
