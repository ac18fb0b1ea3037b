import type { Step } from "../../run/run.ts"

/** The steps of a turn after a merge, and the id that each step which the agent told of now has. */
export interface Merged {
  steps: Step[]
  ids: Map<string, string>
}

/**
 * Gives the merged calls what their reader noted of them. A call that the trial recorded is whole, so it is never
 * `cut`, and its place is in doubt only among calls that the trial did not record.
 */
export function carryMarks(told: readonly Step[], recorded: readonly Step[], { steps, ids }: Merged): Merged {
  const places = new Map<string | undefined, number>(steps.map(({ id }, at) => [id, at]))
  const onRecord = new Map(recorded.map(({ id }, at) => [id, at]))
  for (const step of told) {
    const at = places.get(ids.get(step.id)) ?? 0
    const call = steps[at]
    if (step.kind !== "tool" || call?.kind !== "tool") continue
    if (step.handoff) call.handoff = true
    if (!step.unordered) continue
    // An end that is not among these steps lies outside the turn, which bounds the call too.
    const from = Math.min(at, places.get(ids.get(step.unordered.from)) ?? 0)
    const to = Math.max(at, places.get(ids.get(step.unordered.to)) ?? steps.length - 1)
    const order = steps
      .slice(from, to + 1)
      .flatMap(({ kind, id }) => (kind === "tool" ? (onRecord.get(id) ?? Number.NaN) : []))
    const isKnown = order.every((place, index) => place > (order[index - 1] ?? -1))
    if (!isKnown) call.unordered = { from: steps[from]?.id ?? call.id, to: steps[to]?.id ?? call.id }
  }
  return { steps, ids }
}
