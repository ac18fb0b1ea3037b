import { messageOf } from "../../base/input-error.ts"
import { asText } from "../../base/json.ts"
import { ToolError } from "../../base/tool-error.ts"
import type { AgentTurn } from "../agent.ts"

export interface ToolFailure {
  message: string
  retryable: boolean
  retryAfterMs?: number
  committed: boolean | "unknown"
}

export type ToolOutcome = { ok: true; result: unknown } | { ok: false; error: ToolFailure }

/** A call's result or failure as data, for an agent that cannot catch an exception. */
export async function callTool(turn: AgentTurn, name: string, args: unknown): Promise<ToolOutcome> {
  try {
    return { ok: true, result: (await turn.callTool(name, args)) ?? null }
  } catch (error) {
    const { message, retryable, retryAfterMs, committed } =
      error instanceof ToolError ? error : new ToolError(messageOf(error))
    return { ok: false, error: { message, retryable, retryAfterMs, committed } }
  }
}

/** What a model reads. */
export function outcomeText(outcome: ToolOutcome): string {
  return asText(outcome.ok ? outcome.result : { error: outcome.error })
}

export function listTools({ tools }: AgentTurn): { name: string; description?: string; inputSchema: object }[] {
  return Object.entries(tools).map(([name, { description, inputSchema }]) => ({ name, description, inputSchema }))
}
