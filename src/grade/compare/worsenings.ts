import { plural } from "../../base/plural.ts"
import { countCases } from "../fragility.ts"
import type { GateOptions } from "../gate.ts"
import type { Change, Comparison } from "./comparison.ts"

export const TEST_NAMES: Record<keyof Comparison["tests"], string> = {
  passRate: "pass rate",
  cleanPassRate: "clean pass rate",
  heldRate: "rule-keeping rate",
  perturbedPassRate: "perturbed pass rate",
}

/** Why a gate with a baseline fails. */
export function worsenings({ changes, tests }: Comparison, { risk }: GateOptions): string[] {
  const blocking = changes.filter(({ faults }) => faults)
  const cases = (holds: (change: Change) => boolean | undefined, noun: string, what: string): string[] => {
    const count = countCases(blocking.filter(holds))
    return count === 0 ? [] : [`${plural(count, noun)} ${what}`]
  }
  const named = [
    ...cases(({ kind }) => kind === "regressed", "case", "regressed"),
    ...cases(({ kind }) => kind === "became_lucky", "case", "became lucky"),
    ...cases(({ kind, variant }) => kind === "new" && variant === undefined, "new case", "went wrong"),
    ...cases(
      ({ kind, variant }) => kind === "new" && variant !== undefined,
      "case",
      "went wrong under a new perturbation",
    ),
    ...cases(({ faults }) => faults?.includes("veto"), "case", "met a new veto"),
  ]
  // The headline comes first, and one rate is reason enough.
  const gated = ["cleanPassRate", "heldRate", "passRate", "perturbedPassRate"] as const
  const fallen = gated.slice(risk === "explore" ? 2 : 0).find((rate) => tests[rate]?.finding === "worse")
  return fallen ? [...named, `the ${TEST_NAMES[fallen]} fell by more than chance explains`] : named
}
