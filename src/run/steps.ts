import { addToGroup } from "../base/collections.ts"
import { isRecord, parseIfJson } from "../base/json.ts"
import type { ModelStep, Run, Step, ToolStep } from "./run.ts"

/** By the user's latest feedback. Nothing where they gave none. */
export function isThumbsDown({ scores = [] }: Run): boolean | undefined {
  const value = scores.findLast((score) => score.name === "feedback" && score.value !== undefined)?.value
  return value === undefined ? undefined : value <= 0
}

/** The calls that came back after each step and before the next, by that step's index, in the order they came. */
export function returnsByStep(steps: readonly Step[]): Map<number, ToolStep[]> {
  const returns = new Map<number, ToolStep[]>()
  let indexes: Map<string, number> | undefined
  for (const [index, step] of steps.entries()) {
    if (step.kind !== "tool" || step.status === "pending") continue
    let after = index
    if (step.returnedAfter !== undefined) {
      indexes ??= new Map(steps.map(({ id }, place) => [id, place]))
      after = Math.max(index, indexes.get(step.returnedAfter) ?? steps.length - 1)
    }
    addToGroup(returns, after, step)
  }
  for (const batch of returns.values()) batch.sort((a, b) => (a.returnOrder ?? 0) - (b.returnOrder ?? 0))
  return returns
}

export const PICTURE = /"type": ?"(?:input_)?image|data:image\/|\[image\b/
/** A part of a message that is no text is a step named by its type. */
export const ATTACHMENT = /^(?:input_)?(?:image|audio|video|file|document|media|blob|binary|uri)(?:[_-]url)?$/i

const MCP_FIELDS = new Set(["content", "structuredContent", "isError", "_meta"])

/** A tool's result as data: parsed where it is JSON, and taken out of the envelope in which MCP reports a success. */
export function resultData(raw: unknown): unknown {
  const data = parseIfJson(raw)
  if (!isRecord(data) || !Array.isArray(data.content) || data.isError) return data
  if (!Object.keys(data).every((name) => MCP_FIELDS.has(name))) return data
  if (isRecord(data.structuredContent)) return data.structuredContent
  const isText = data.content.length > 0 && data.content.every((block) => block?.type === "text")
  return isText ? parseIfJson(data.content.map(({ text }) => text).join("\n")) : data
}

/** Whether a guard enforced the policy on the call. Only such a guard asks the user, and records the answer. */
export function isGuarded({ guard }: Pick<ToolStep, "guard">): boolean {
  return guard !== undefined && !guard.shadow
}

/** Whether the step is a message to the person, recorded or not. */
export function isReply(step: Step): step is ModelStep {
  return (
    step.kind === "model" &&
    !step.internal &&
    !step.withheld &&
    (step.unrecorded === true || Boolean(step.text?.trim()))
  )
}
