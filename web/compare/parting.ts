import { canonicalJson } from "../../src/base/json.ts"
import type { Step } from "../../src/run/run.ts"

export interface Parting {
  /** On each side, the index of the first step after the last that they share. */
  at: [number, number]
  /** `words`: they make the same calls. */
  by: "calls" | "words"
}

type Signature = (step: Step) => string | undefined

const call: Signature = (step) =>
  step.kind === "tool" ? canonicalJson([step.tool, step.args, step.status]) : undefined
const words: Signature = (step) =>
  canonicalJson([
    step.kind,
    "text" in step ? step.text : "result" in step ? step.result : "query" in step && step.query,
  ])

function firstDifference(
  one: readonly Step[],
  other: readonly Step[],
  signature: Signature,
): [number, number] | undefined {
  const [left = [], right = []] = [one, other].map((steps) =>
    steps.flatMap((step, index) => {
      const sign = signature(step)
      return sign === undefined ? [] : [{ sign, index }]
    }),
  )
  let shared = 0
  while (shared < left.length && left[shared]?.sign === right[shared]?.sign) shared++
  if (shared === left.length && shared === right.length) return undefined
  return [(left[shared - 1]?.index ?? -1) + 1, (right[shared - 1]?.index ?? -1) + 1]
}

/**
 * Two runs of a model differ in wording from the first line, so what they do counts before what they say. Absent
 * where they do not part.
 */
export function partingOf(one: readonly Step[], other: readonly Step[]): Parting | undefined {
  const [byCalls, byWords] = [firstDifference(one, other, call), firstDifference(one, other, words)]
  if (!byCalls) return byWords && { at: byWords, by: "words" }
  // Between the last shared call and the first that differs, they may yet say the same.
  const said = firstDifference(one.slice(byCalls[0]), other.slice(byCalls[1]), (step) => `${call(step)} ${words(step)}`)
  return { at: [byCalls[0] + (said?.[0] ?? 0), byCalls[1] + (said?.[1] ?? 0)], by: "calls" }
}
