import type { ModelStep, Step, ToolStep } from "../../run/run.ts"
import { carryMarks, type Merged } from "./carry-marks.ts"
import { pairSteps } from "./pair-steps.ts"

/**
 * Joins the steps that an agent's spans tell of a turn with those on record, so that nothing counts twice. The spans
 * give the tree and the times. The record says how each call ended, and what reached the user.
 */
export function mergeSpans(told: readonly Step[], recorded: readonly Step[], newId: () => string): Merged {
  const twins = pairSteps(told, recorded)
  const paired = new Set(twins.values())
  const ids = new Map(told.map((step) => [step.id, twins.get(step)?.id ?? newId()]))
  const metering = meteringOf(told, recorded)
  const waiting = [...recorded]
  const merged: Step[] = []
  const catchUp = (count: number): void => {
    for (const step of waiting.splice(0, count)) {
      if (paired.has(step)) continue
      const isRepeat = step.kind === "model" && metering === "spans" && (step.usage || step.model)
      merged.push(isRepeat ? { ...step, usage: undefined, countedElsewhere: true } : step)
    }
  }
  const alsoAfter = new Map<Step, string | undefined>()
  for (const step of told) {
    const twin = twins.get(step)
    const began = ({ start = Infinity }: Step): boolean => start < (step.start ?? -Infinity)
    catchUp(waiting.findLastIndex((one) => one === twin || (!paired.has(one) && began(one))) + 1)
    const joined = { ...join(step, twin, metering), id: ids.get(step.id) as string }
    joined.parent = ids.get(step.parent ?? "") ?? twin?.parent
    if (joined.kind === "tool") {
      joined.returnedAfter = ids.get((step as ToolStep).returnedAfter ?? "")
      alsoAfter.set(joined, (twin as ToolStep | undefined)?.returnedAfter)
    }
    merged.push(joined)
  }
  catchUp(waiting.length)
  settleReturns(merged, alsoAfter)
  return carryMarks(told, recorded, { steps: merged, ids })
}

/** Whose figures count: those of the spans, those that the agent reported, or whichever there are. */
type Metering = "spans" | "agent" | "either"

function meteringOf(told: readonly Step[], recorded: readonly Step[]): Metering {
  const models = (steps: readonly Step[]): ModelStep[] => steps.filter((step) => step.kind === "model")
  const reported = models(recorded).filter(({ usage, cost }) => usage || cost !== undefined)
  const calls = models(told).filter(({ error }) => error === undefined)
  const isWhole = calls.length >= Math.max(1, reported.length) && calls.every(({ usage }) => usage)
  if (isWhole && reported.every(({ cost }) => cost === undefined)) return "spans"
  return reported.length > 0 ? "agent" : "either"
}

function join(step: Step, twin: Step | undefined, metering: Metering): Step {
  const { start, end } = twin?.end === undefined && step.end !== undefined ? step : (twin ?? step)
  if (step.kind !== "model") return { ...(twin ?? step), start, end }
  const own = twin as ModelStep | undefined
  const joined: ModelStep = { ...step, model: step.model ?? own?.model, reasoning: step.reasoning ?? own?.reasoning }
  if (own?.text !== undefined || own?.unrecorded) {
    const { text, unrecorded, internal, withheld } = own
    Object.assign(joined, { text, unrecorded, internal, withheld })
  } else if (step.text !== undefined || step.unrecorded) joined.internal = true
  if (metering !== "agent") return joined
  const isReported = own?.usage || own?.cost !== undefined
  return { ...joined, usage: own?.usage, cost: own?.cost, countedElsewhere: isReported ? undefined : true }
}

/** A result came back after the last step that either source puts before it, or that began while its call ran. */
function settleReturns(steps: readonly Step[], alsoAfter: ReadonlyMap<Step, string | undefined>): void {
  const places = new Map<string | undefined, number>(steps.map(({ id }, at) => [id, at]))
  const calls = steps.filter((step) => step.kind === "tool")
  for (const call of calls) {
    // Clocks are cut to the millisecond, so a call that starts in a result's millisecond waited for it.
    const meanwhile = calls.findLast(({ start = Infinity }) => start < Math.floor(call.end ?? -Infinity) - 1)
    const after = [call.id, call.returnedAfter, alsoAfter.get(call), meanwhile?.id].map((id) => places.get(id) ?? -1)
    const last = steps[Math.max(...after)]
    call.returnedAfter = last === call ? undefined : last?.id
  }
}
