import { groupBy } from "../base/collections.ts"
import type { Message } from "../base/message.ts"
import { distinctMessages } from "../messages/values.ts"
import type { Run } from "../run/run.ts"

export type Tested = Pick<Run, "case" | "variant">

export interface Weakness {
  /** The same from one audit to the next, such as `repeat:refund`. */
  id: string
  kind: "idle_agent" | "mutant" | "unused" | "perturbation"
  /** `undecided`: it matters unless a judge, which an audit does not ask, would notice. */
  weight: "matters" | "undecided" | "minor"
  problem: Message
  /** What was done to passing runs, unnoticed. */
  mutants?: Message[]
  cases?: Tested[]
  advice?: Message
  /** An entry for the suite's `perturb`. */
  perturbation?: Record<string, unknown>
}

export function caseOf({ case: name = "", variant }: Tested): string {
  return variant === undefined ? name : `${name} under ${variant}`
}

const WEIGHTS: readonly Weakness["weight"][] = ["matters", "undecided", "minor"]

/** One finding for each id, the weightiest first. It keeps the cases of its greatest weight. */
export function mergeWeaknesses(findings: readonly Weakness[]): Weakness[] {
  const sorted = findings.toSorted((a, b) => WEIGHTS.indexOf(a.weight) - WEIGHTS.indexOf(b.weight))
  return [...groupBy(sorted, ({ id }) => id).values()].map((namesakes) => {
    const [first] = namesakes
    const alike = namesakes.filter(({ weight }) => weight === first.weight)
    const mutants = first.mutants && distinctMessages(alike.flatMap((one) => one.mutants ?? []))
    const cases = new Map(alike.flatMap((one) => one.cases ?? []).map((one) => [caseOf(one), one]))
    return { ...first, mutants, cases: first.cases && [...cases.values()] }
  })
}
