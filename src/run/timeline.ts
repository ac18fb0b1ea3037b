import { addToGroup } from "../base/group-by.ts"
import type { Step, ToolStep } from "./run.ts"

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
