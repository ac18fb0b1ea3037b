import { canonicalJson, parseIfJson } from "../../src/base/json.ts"
import type { Run, Step } from "../../src/run/run.ts"

export interface Parting {
  /** On each side, the index of the first step that differs. */
  at: [number, number]
  /** `result`: the same call went differently. `ending`: one ended early. `words`: they do the same, and get the same. */
  by: "calls" | "result" | "ending" | "words"
}

type Side = Pick<Run, "steps" | "error">
type Signature = (step: Step) => string | undefined

const asked: Signature = (step) => {
  if (step.kind === "tool") return canonicalJson([step.tool, step.args])
  return step.kind === "retrieval" ? canonicalJson([step.query]) : undefined
}

/** What a step did, with what came of it. Mere words have none. */
export const deed: Signature = (step) => {
  if (step.kind === "tool") return canonicalJson([asked(step), step.status, parseIfJson(step.result), step.error])
  if (step.kind === "retrieval") return canonicalJson([asked(step), step.documents])
  const isStopped = step.kind === "model" && (step.error !== undefined || step.withheld)
  return isStopped ? canonicalJson([step.error, step.withheld]) : undefined
}

const whole: Signature = (step) =>
  canonicalJson([step.kind, deed(step), "text" in step && step.text, step.kind === "agent" && [step.name, step.output]])

/** The indexes that follow the last shared step, and those of the next steps that have a signature. */
function firstDifference(
  one: readonly Step[],
  other: readonly Step[],
  signature: Signature,
): { after: [number, number]; next: [number?, number?] } | undefined {
  const [left = [], right = []] = [one, other].map((steps) =>
    steps.flatMap((step, index) => {
      const sign = signature(step)
      return sign === undefined ? [] : [{ sign, index }]
    }),
  )
  let shared = 0
  while (shared < left.length && left[shared]?.sign === right[shared]?.sign) shared++
  if (shared === left.length && shared === right.length) return undefined
  return {
    after: [(left[shared - 1]?.index ?? -1) + 1, (right[shared - 1]?.index ?? -1) + 1],
    next: [left[shared]?.index, right[shared]?.index],
  }
}

/**
 * Two runs of a model differ in wording from the first line, so what they do and get counts before what they say.
 * Absent where they do not part.
 */
export function partingOf(one: Side, other: Side): Parting | undefined {
  const deeds = firstDifference(one.steps, other.steps, deed)
  const endsAlike = one.error?.kind === other.error?.kind && one.error?.message === other.error?.message
  if (!deeds && endsAlike) {
    const words = firstDifference(one.steps, other.steps, whole)
    return words && { at: words.after, by: "words" }
  }
  const [left, right] = deeds?.next ?? []
  if (left !== undefined && right !== undefined) {
    const call = asked(one.steps[left] as Step)
    if (call !== undefined && call === asked(other.steps[right] as Step)) return { at: [left, right], by: "result" }
  }
  const afterLastDeed = ({ steps }: Side): number => steps.findLastIndex(deed) + 1
  const [from, to] = deeds?.after ?? [afterLastDeed(one), afterLastDeed(other)]
  // After the last that both did, they may yet say the same.
  const said = firstDifference(one.steps.slice(from), other.steps.slice(to), whole)?.after
  const isCutShort = (left === undefined && one.error) || (right === undefined && other.error)
  return {
    at: said ? [from + said[0], to + said[1]] : [one.steps.length, other.steps.length],
    by: isCutShort ? "ending" : "calls",
  }
}
