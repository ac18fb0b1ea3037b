import { Runnable, RunnableRetry, RunnableWithFallbacks } from "@langchain/core/runnables"
import { ToolInputParsingException } from "@langchain/core/tools"
import { interopSafeParseAsync, isInteropZodSchema } from "@langchain/core/utils/types"
import { isGraphBubbleUp } from "@langchain/langgraph"
import type { ToolCallRequest } from "langchain"
import { ToolError } from "../../base/tool-error.ts"
import { misfitOf, withMethods } from "./calls.ts"

/** The runs of a tool in one attempt, seen beneath any later middleware, which may hide a failure or try again. */
export class ToolRuns {
  /** What the last run threw. */
  thrown?: { error: unknown }
  /** In place of the request's. */
  readonly tool: ToolCallRequest["tool"]
  #last?: Promise<unknown>

  /** A write is run again only after it is known to have done nothing. Otherwise it ends as it did the first time. */
  constructor(tool: ToolCallRequest["tool"], isWrite: () => boolean) {
    this.tool = tool
    if (!Runnable.isRunnable(tool)) return
    const runnable: Runnable = tool
    const invoke: Runnable["invoke"] = (input, config) => {
      const error = this.thrown?.error
      const didNothing = error instanceof ToolError && error.committed === false
      if (this.#last && !didNothing && isWrite()) return this.#last
      this.thrown = undefined
      this.#last = runnable.invoke(input, config).catch(async (error) => {
        const neverRan = await refusedInput(runnable, input, error)
        if (!isGraphBubbleUp(error))
          this.thrown = { error: neverRan ? new ToolError(error.message, { committed: false }) : error }
        throw error
      })
      return this.#last
    }
    this.tool = withMethods(runnable, { invoke }) as typeof tool
  }
}

/** The same kind of error comes from another tool that this one called, when this one may have done its work. */
async function refusedInput(tool: Runnable, { args }: { args?: unknown }, error: unknown): Promise<boolean> {
  if (!(error instanceof ToolInputParsingException && "schema" in tool)) return false
  if (!isInteropZodSchema(tool.schema)) return misfitOf(tool.schema as object, args) !== undefined
  return !(await interopSafeParseAsync(tool.schema, args)).success
}

/** Whether the tool is made of a runnable with `withRetry` or `withFallbacks`. */
export function triesAgain(part: unknown): boolean {
  if (part instanceof RunnableRetry || part instanceof RunnableWithFallbacks) return true
  if (!Runnable.isRunnable(part)) return false
  const { bound, steps = {} } = part as { bound?: unknown; steps?: object }
  return [bound, ...Object.values(steps)].some(triesAgain)
}
