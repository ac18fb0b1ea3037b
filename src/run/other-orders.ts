import type { Step, ToolStep } from "./run.ts"

/** Steps whose order the record cannot tell, by their places, and the calls among them that may stand elsewhere. */
export interface Stretch {
  from: number
  to: number
  calls: { at: number; from: number; to: number }[]
}

export function unorderedStretches(steps: readonly Step[]): Stretch[] {
  if (!steps.some((step) => step.kind === "tool" && step.unordered)) return []
  const places = new Map(steps.map(({ id }, at) => [id, at]))
  const calls = steps.flatMap((step, at) => {
    if (step.kind !== "tool" || !step.unordered) return []
    const [from = 0, to = steps.length - 1] = [places.get(step.unordered.from), places.get(step.unordered.to)]
    return { at, from: Math.min(at, from), to: Math.max(at, to) }
  })
  const stretches: Stretch[] = []
  for (const call of calls.sort((one, other) => one.from - other.from)) {
    const last = stretches.at(-1)
    if (last && call.from <= last.to) {
      last.to = Math.max(last.to, call.to)
      last.calls.push(call)
    } else stretches.push({ from: call.from, to: call.to, calls: [call] })
  }
  return stretches
}

/**
 * The steps with each such call as early, and as late, as it may have been. Stretches do not overlap, so each order
 * moves one call of every stretch.
 */
export function otherOrders(steps: readonly Step[], stretches: readonly Stretch[]): Step[][] {
  const most = stretches.reduce((count, { calls }) => Math.max(count, calls.length), 0)
  return Array.from({ length: most }).flatMap((_, round) =>
    (["from", "to"] as const).map((end) =>
      moved(steps, new Map(stretches.flatMap(({ calls: { [round]: call } }) => (call ? [[call.at, call[end]]] : [])))),
    ),
  )
}

function moved(steps: readonly Step[], moves: ReadonlyMap<number, number>): Step[] {
  const order = [...steps]
  const before = new Map<string | undefined, string | undefined>()
  for (const [at, to] of moves) {
    const [call] = order.splice(at, 1) as [ToolStep]
    order.splice(to, 0, { ...call, returnedAfter: undefined })
    before.set(call.id, steps[at - 1]?.id)
  }
  return order.map((step) =>
    step.kind === "tool" && before.has(step.returnedAfter)
      ? { ...step, returnedAfter: before.get(step.returnedAfter) }
      : step,
  )
}
