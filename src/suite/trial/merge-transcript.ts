import type { Step } from "../../run/run.ts"
import { carryMarks, type Merged } from "./carry-marks.ts"
import { pairCalls } from "./pair-steps.ts"

/**
 * The steps of an agent's transcript that belong to this turn, whether it gave only those or the whole conversation.
 * `inputs` is all that the user has said, this turn's message last.
 */
export function stepsOfTurn(steps: readonly Step[], inputs: readonly string[]): Step[] {
  const start = openingOf(steps, inputs)
  // The runner knows all that the person said, so any other message under that role is the agent's own prompt.
  return steps
    .slice(start ? steps.indexOf(start) + 1 : 0)
    .map((step) => (step.kind === "user" ? { id: step.id, kind: "other", name: "prompt", text: step.text } : step))
}

/** The earliest message that fits, since an agent that retries or checks its work quotes the user again. */
function openingOf(steps: readonly Step[], inputs: readonly string[]): Step | undefined {
  const said = steps.filter((step) => step.kind === "user")
  const input = inputs.at(-1) ?? ""
  const exact = said.some(({ text }) => text === input)
  // Such a transcript holds only what is new, unless it is the tail of a longer conversation.
  const opensWithCall = steps.find(({ kind }) => kind === "user" || kind === "tool")?.kind === "tool"
  if (opensWithCall && (inputs.length === 1 || !exact)) return undefined

  const holds = ({ text }: { text?: string }, words: string): boolean =>
    exact ? text === words : (text?.includes(words) ?? false)
  let rest = said
  for (const earlier of inputs.slice(0, -1)) rest = rest.slice(rest.findIndex((step) => holds(step, earlier)) + 1)
  const holdsInput = (step: { text?: string }): boolean => holds(step, input)
  return rest.find(holdsInput) ?? said.findLast(holdsInput) ?? said[inputs.length - 1]
}

/**
 * Joins what an agent told of a turn with what the trial recorded, so that no call counts twice. The transcript gives
 * the order, since only it shows which calls the model issued together. The record says how each call really ended.
 */
export function mergeTurn(told: readonly Step[], recorded: readonly Step[], newId: () => string): Merged {
  const twins = pairCalls(told, recorded)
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
  return carryMarks(told, recorded, { steps: merged, ids })
}
