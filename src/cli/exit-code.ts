import type { Report } from "../report/report.ts"

export const EXIT = { passed: 0, failed: 1, badInput: 2, undecided: 3 } as const

/** A failed gate outranks an undecided one. Without `gated`, grades do not set the code. */
export function exitCodeOf(reports: readonly Report[], gated = true): number {
  const statuses = gated ? reports.map(({ evaluation }) => evaluation.conclusion.gate.status) : []
  return EXIT[(["failed", "undecided"] as const).find((status) => statuses.includes(status)) ?? "passed"]
}
