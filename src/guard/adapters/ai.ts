import type { LanguageModel, ModelMessage, PrepareStepFunction, Tool, ToolSet } from "ai"
import { ToolError } from "../../base/errors.ts"
import { asText, isRecord } from "../../base/json.ts"
import { failureFromText } from "../../policy/failure.ts"
import type { Session } from "../types.ts"
import { cannotGuard, declineWhere, guardedCall, hostedTool, noteReusedId, ranHosted, refuse } from "./calls.ts"
import { checkEvents, passUserMessages, requireSafeReply, type Turn, textIn } from "./conversation.ts"
import { mcpFailure } from "./mcp-failure.ts"

type Model = Extract<LanguageModel, { specificationVersion: "v3" }>
type Request = Parameters<Model["doGenerate"]>[0]
type Content = Awaited<ReturnType<Model["doGenerate"]>>["content"][number]
type Part = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Each> ? Each : never

/** What the guarded settings know, and their models need. */
interface Shared {
  session: Session
  tools: ReadonlySet<string>
  /** Why each call of a tool outside the allowlist was refused, by the call's id. */
  refusals: Map<string, string>
  /** The calls that the SDK asked about before it ran them. */
  asked: Set<string>
  prepared: boolean
  /** A held call was run with no pause, as the host's `toolApproval` took the place of `needsApproval`. */
  passedOver?: true
}

/** A property, since AI SDK 7 gives `prepareStep` a proxy of an older provider's model. */
const GUARDED_BY = Symbol("guarded by")

/** Those of AI SDK 6 and 7, which are alike in all that the guard reads. */
const SPECIFICATIONS = ["v3", "v4"]

function guardModel(given: LanguageModel, shared: Shared): Model & { [GUARDED_BY]?: Shared } {
  if (typeof given === "string" || !SPECIFICATIONS.includes(given.specificationVersion)) {
    throw cannotGuard("this model", 'Give a model object of an AI SDK 6 or 7 provider, such as gateway("its/name").')
  }
  const model = given as Model
  if (Reflect.get(model, GUARDED_BY) === shared) return model
  const { session } = shared
  return {
    [GUARDED_BY]: shared,
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    get supportedUrls() {
      return model.supportedUrls
    },
    async doGenerate(request) {
      const result = await model.doGenerate(await prepare(request, shared))
      requireSafeReply(session, result.content.map((part) => (part.type === "text" ? part.text : "")).join(""))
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

async function prepare(request: Request, { session, tools, refusals, prepared, passedOver }: Shared): Promise<Request> {
  const stranger = request.tools?.find(({ name }) => !tools.has(name))
  if (stranger) throw cannotGuard(`the tool "${stranger.name}"`, "Give it to guardSettings with the others.")
  if (!prepared) throw cannotGuard("a call whose `prepareStep` was replaced", "Give yours to guardSettings.")
  if (passedOver) throw cannotGuard("a call whose `toolApproval` hides a held call", "Give it to guardSettings.")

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

export { idempotencyKey } from "./calls.ts"

// biome-ignore lint/suspicious/noExplicitAny: "ai" here is nofluke's own AI SDK 6, whose types do not fit those of a user's 7
type Theirs = any

interface Settings<Tools extends ToolSet> {
  model: LanguageModel
  tools?: Tools
  prepareStep?: PrepareStepFunction<NoInfer<Tools>>
}

type Step = { stepNumber: number; messages: Theirs[]; steps: Theirs[]; [more: string]: Theirs }
type ApprovalStatus = "not-applicable" | "approved" | "denied" | "user-approval"
type Approval = ApprovalStatus | { type: ApprovalStatus; reason?: string } | undefined
type Approve = (first: Theirs, options: Theirs) => Approval | PromiseLike<Approval>

interface SettingsOf7<Given, Tools> {
  model: Given
  tools?: Tools
  prepareStep?(step: Step): Theirs
  toolApproval?: Approve | { [Name in keyof NoInfer<Tools>]?: Approval | Approve }
}

interface Guarded<Given, Tools> {
  model: Given
  tools: Tools
  prepareStep(step: Theirs): Promise<Theirs>
}

/** The settings under the guard, to spread into `generateText`, `streamText` or a `ToolLoopAgent`. */
export function guardSettings<Tools extends ToolSet = Record<never, never>>(
  session: Session,
  settings: Settings<Tools>,
): Guarded<LanguageModel, NoInfer<Tools>>
export function guardSettings<
  Given extends string | { specificationVersion: string },
  Tools extends Record<string, { inputSchema: unknown }> = Record<never, never>,
>(
  session: Session,
  settings: SettingsOf7<Given, Tools>,
): Guarded<NoInfer<Given>, NoInfer<Tools>> & { toolApproval?: Theirs }
export function guardSettings(
  session: Session,
  { model, tools = {}, prepareStep, toolApproval }: SettingsOf7<LanguageModel, ToolSet>,
): Guarded<Model, ToolSet> & { toolApproval?: unknown } {
  const offered = Object.entries(tools).filter(([name]) => session.guard.allows(name))
  const names = new Set(offered.map(([name]) => name))
  const shared: Shared = { session, tools: names, refusals: new Map(), asked: new Set(), prepared: false }
  return {
    model: guardModel(model, shared),
    tools: Object.fromEntries(offered.map(([name, tool]) => [name, guardTool(shared, name, tool)])),
    ...(toolApproval && { toolApproval: guardApproval(shared, toolApproval) }),
    async prepareStep(step: Step) {
      shared.prepared = true
      // Here, and not from the model's prompt, to which the host's own prepareStep may add text in the user's role.
      const messages: ModelMessage[] | undefined =
        step.stepNumber === 0 ? step.messages : step.experimental_steeringMessages
      if (messages) passUserMessages(session, messages.filter(({ role }) => role !== "system").map(turnOf))
      const changes = await prepareStep?.(step)
      return changes?.model === undefined ? changes : { ...changes, model: guardModel(changes.model, shared) }
    },
  }
}

function turnOf(message: ModelMessage): Turn {
  if (message.role === "assistant") return { reply: textIn(message.content, "") }
  return message.role === "user" ? textIn(message.content) : null
}

interface Asking {
  toolCallId: string
  messages: ModelMessage[]
}

async function isHeld({ session, asked }: Shared, name: string, args: unknown, asking: Asking): Promise<boolean> {
  const { toolCallId: callId, messages } = asking
  asked.add(callId)
  if (!isApproved(messages, callId))
    return (await session.check(name, args, { callId })).status === "needs_confirmation"
  // The SDK asks again on resuming, and 6 takes a no to mean that the approval was never asked for.
  const { steps } = session.toRun()
  return steps.some(
    (step) => step.kind === "tool" && step.tool === name && step.callId === callId && step.status === "held",
  )
}

/** AI SDK 7 asks `toolApproval` in place of a tool's `needsApproval`. The host may deny a call, but not release a held one. */
function guardApproval(shared: Shared, given: Approve | Record<string, Approval | Approve>): unknown {
  async function decide(own: Approval, name: string, args: unknown, asking: Asking): Promise<Approval> {
    const status = typeof own === "object" ? own?.type : own
    if (status === "denied" || !(await isHeld(shared, name, args, asking))) return own
    return status === "user-approval" ? own : "user-approval"
  }
  if (typeof given === "function") {
    return async (options: { toolCall: { toolName: string; toolCallId: string; input: unknown } } & Asking) => {
      const { toolName, toolCallId, input } = options.toolCall
      return decide(await given(options, undefined), toolName, input, { toolCallId, messages: options.messages })
    }
  }
  const entries = Object.entries(given).filter(([, own]) => own !== undefined && own !== null)
  return Object.fromEntries(
    entries.map(([name, own]) => [
      name,
      async (args: unknown, options: Asking) =>
        decide(typeof own === "function" ? await own(args, options) : own, name, args, options),
    ]),
  )
}

function guardTool(shared: Shared, name: string, tool: Tool): Tool {
  const { session } = shared
  const { execute, needsApproval } = tool
  if (!execute) throw hostedTool(name)
  if ("experimental_toolCaller" in tool)
    throw cannotGuard(`the tool "${name}", which calls other tools`, "Offer those tools to the model directly.")
  return {
    ...tool,
    async needsApproval(args, options) {
      if (await isHeld(shared, name, args, options)) return true
      return typeof needsApproval === "function" ? needsApproval.call(tool, args, options) : needsApproval === true
    },
    async execute(args, options) {
      const { toolCallId: callId, abortSignal: signal, messages } = options
      const call = { tool: name, args, callId, signal, approved: isApproved(messages, callId) }
      const outcome = await guardedCall(session, call, async (input) => {
        const output = await finalOutput(execute.call(tool, input, options))
        const failure = await failureIn(tool, { toolCallId: callId, input, output })
        if (failure) throw failure
        return output
      })
      if (outcome.status === "ok") return outcome.result
      if (outcome.status === "needs_confirmation" && !shared.asked.has(callId)) shared.passedOver = true
      throw new Error(outcome.reason, { cause: "error" in outcome ? outcome.error : undefined })
    },
  }
}

/** The failure that an output reports: as the tools of an MCP client do, or by what `toModelOutput` makes of it. */
async function failureIn(
  tool: Tool,
  call: { toolCallId: string; input: unknown; output: unknown },
): Promise<ToolError | undefined> {
  const { output } = call
  if (isRecord(output) && output.isError === true && Array.isArray(output.content)) return mcpFailure(output)
  const shown = await tool.toModelOutput?.(call)
  if (shown?.type !== "error-text" && shown?.type !== "error-json") return undefined
  // These words may be the same for every error, so only the output itself can show a refusal.
  return new ToolError(asText(shown.value), failureFromText(asText(output)))
}

/** As in the SDK, only the last message can answer. What `toolApproval` grants by itself is not the person's word. */
function isApproved(messages: readonly ModelMessage[], callId: string): boolean {
  const last = messages.at(-1)
  if (last?.role !== "tool") return false
  const granted = last.content.flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
  )
  return messages
    .flatMap(({ role, content }) => (role === "assistant" && typeof content !== "string" ? content : []))
    .some(
      (part) =>
        part.type === "tool-approval-request" &&
        !Reflect.get(part, "isAutomatic") &&
        part.toolCallId === callId &&
        granted.includes(part.approvalId),
    )
}

/** A tool that yields has only its last value checked, so the earlier ones are not passed on. */
async function finalOutput(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output
  let last: unknown
  for await (last of output as AsyncIterable<unknown>);
  return last
}
