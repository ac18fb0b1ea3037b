import type { LanguageModel, ModelMessage, PrepareStepFunction, Tool, ToolSet } from "ai"
import { asText, isRecord } from "../../base/json.ts"
import { ToolError } from "../../base/tool-error.ts"
import { failureFromText } from "../../policy/failure.ts"
import type { Session } from "../types.ts"
import { guardModel, type Shared } from "./ai-model.ts"
import { guardedCall, hostedTool } from "./calls.ts"
import { hear, textOf } from "./hear.ts"
import { mcpFailure } from "./mcp-failure.ts"

export { idempotencyKey } from "./running-call.ts"

interface Settings<Tools extends ToolSet> {
  model: LanguageModel
  tools?: Tools
  prepareStep?: PrepareStepFunction<NoInfer<Tools>>
}

/** The three settings under the guard, to spread into `generateText`, `streamText` or a `ToolLoopAgent`. */
export function guardSettings<Tools extends ToolSet>(
  session: Session,
  { model, tools, prepareStep }: Settings<Tools>,
): Required<Settings<Tools>> {
  const offered = Object.entries(tools ?? {}).filter(([name]) => session.guard.allows(name))
  const shared: Shared = {
    session,
    tools: new Set(offered.map(([name]) => name)),
    refusals: new Map(),
    prepared: false,
  }
  const guarded = guardModel(model, shared)
  return {
    model: guarded,
    tools: Object.fromEntries(offered.map(([name, tool]) => [name, guardTool(session, name, tool)])) as Tools,
    async prepareStep(step) {
      shared.prepared = true
      // Here, and not from the model's prompt, to which the host's own prepareStep may add text in the user's role.
      if (step.stepNumber === 0) hear(session, step.messages.filter(({ role }) => role !== "system").map(personsText))
      const changes = await prepareStep?.(step)
      const other = changes?.model
      return other === undefined || other === guarded ? changes : { ...changes, model: guardModel(other, shared) }
    },
  }
}

function personsText(message: ModelMessage): string | null {
  return message.role === "user" ? textOf(message.content) : null
}

function guardTool(session: Session, name: string, tool: Tool): Tool {
  const { execute, needsApproval } = tool
  if (!execute) throw hostedTool(name)
  return {
    ...tool,
    async needsApproval(args, options) {
      const { toolCallId: callId, messages } = options
      // The SDK asks again on resuming, and takes a no to mean that the approval was never asked for.
      const held = isApproved(messages, callId)
        ? session
            .toRun()
            .steps.some(
              (step) => step.kind === "tool" && step.tool === name && step.callId === callId && step.status === "held",
            )
        : (await session.check(name, args, { callId })).status === "needs_confirmation"
      if (held) return true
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

/** As in the SDK, only the last message can answer. */
function isApproved(messages: readonly ModelMessage[], callId: string): boolean {
  const last = messages.at(-1)
  if (last?.role !== "tool") return false
  const granted = last.content.flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
  )
  return messages.some(
    ({ role, content }) =>
      role === "assistant" &&
      typeof content !== "string" &&
      content.some(
        (part) =>
          part.type === "tool-approval-request" && part.toolCallId === callId && granted.includes(part.approvalId),
      ),
  )
}

/** A tool that yields has only its last value checked, so the earlier ones are not passed on. */
async function finalOutput(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output
  let last: unknown
  for await (last of output as AsyncIterable<unknown>);
  return last
}
