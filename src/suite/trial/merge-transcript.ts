import { canonicalJson } from "../../base/json.ts"
import type { Step, ToolStep } from "../../run/run.ts"

/** The steps of an agent's transcript that belong to this turn, whether it gave only those or the whole conversation. */
export function stepsOfTurn(steps: readonly Step[], input: string, turn: number): Step[] {
  const said = steps.filter((step) => step.kind === "user")
  const start =
    said.findLast(({ text }) => text === input) ??
    (said.length === turn ? said.at(-1) : (said.findLast(({ text }) => text?.includes(input)) ?? said[turn - 1]))
  // The runner knows all that the person said, so any other message under that role is the agent's own prompt.
  return steps
    .slice(start ? steps.indexOf(start) + 1 : 0)
    .map((step) => (step.kind === "user" ? { id: step.id, kind: "other", name: "prompt", text: step.text } : step))
}

/**
 * Joins what an agent told of a turn with what the trial recorded, so that no call counts twice. The transcript gives
 * the order, since only it shows which calls the model issued together. The record says how each call really ended.
 */
export function mergeTurn(told: readonly Step[], recorded: readonly Step[], newId: () => string): Step[] {
  const twins = new Map<Step, ToolStep>()
  const free = new Set(recorded.filter((step) => step.kind === "tool"))
  const calls = told.filter((step) => step.kind === "tool")
  // An SDK may fill in defaults between the model and the tool, so what has no exact twin is matched by name.
  for (const exact of [true, false]) {
    for (const call of calls.filter((one) => !twins.has(one))) {
      const twin = [...free].find(
        (one) => isSameTool(call, one) && (!exact || canonicalJson(one.args) === canonicalJson(call.args)),
      )
      if (twin && free.delete(twin)) twins.set(call, twin)
    }
  }

  const ids = new Map(told.map((step) => [step.id, twins.get(step)?.id ?? newId()]))
  const paired = new Set<Step>(twins.values())
  const waiting = [...recorded]
  const usageRecorded = recorded.some((step) => step.kind === "model" && step.usage)
  const lastReply = told.at(-1)?.kind === "model" ? told.at(-1) : undefined
  const merged: Step[] = []
  const catchUp = (count: number): void => {
    merged.push(...waiting.splice(0, count).filter((step) => !paired.has(step)))
  }
  for (const step of told) {
    const twin = twins.get(step)
    if (twin) catchUp(waiting.indexOf(twin) + 1)
    if (step === lastReply) catchUp(waiting.length)
    const copy = { ...(twin ?? step), id: ids.get(step.id) as string, parent: ids.get(step.parent ?? "") }
    // The agent's timestamps are not on the trial's clock.
    if (!twin) [copy.start, copy.end] = [undefined, undefined]
    if (copy.kind === "model" && usageRecorded) copy.usage = undefined
    if (copy.kind === "tool" && step.kind === "tool") {
      copy.returnedAfter = ids.get(step.returnedAfter ?? "")
      copy.returnOrder = step.returnOrder
      // With no result in the transcript, only the record knows when the call came back.
      if (twin && (step.status === "pending" || step.status === "unknown")) copy.returnedAfter ??= twin.returnedAfter
    }
    merged.push(copy)
  }
  catchUp(waiting.length)
  return merged
}

/** MCP clients put the server's name in front, as in `mcp__shop__refund`. */
function isSameTool(told: ToolStep, recorded: ToolStep): boolean {
  return told.tool === recorded.tool || ["__", ".", "/", ":"].some((joint) => told.tool.endsWith(joint + recorded.tool))
}
