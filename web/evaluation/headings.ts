import type { Evaluation, EvaluationHeading } from "../../src/server/contract.ts"
import { lowestRates } from "../../src/stats/lowest-rates.ts"
import { joined } from "../ui/format.ts"
import type { StateCounts } from "../ui/verdict.tsx"
import { w } from "./words.ts"

const SHORT_COMMIT = 7

export const shortCommit = ({ commit }: Pick<Evaluation, "commit">): string | undefined =>
  commit?.slice(0, SHORT_COMMIT)

/** Where and how an evaluation was made. */
export function originOf(one: Omit<Evaluation, "conclusion">): string {
  const { label, branch, dirty, policy, guarded, filtered, keptFrom } = one
  return joined(
    label,
    branch,
    shortCommit(one),
    dirty && w.dirty,
    policy,
    guarded && w.guarded,
    filtered && w.filtered,
    keptFrom !== undefined && w.keptFrom(keptFrom),
  )
}

interface Rate {
  rate?: number
  unscored: number
  least?: number
}

export function ratesOf({ summary }: EvaluationHeading): Record<"pass" | "clean", Rate> {
  if (!summary?.asked.outcome) return { pass: { unscored: 0 }, clean: { unscored: 0 } }
  const { unscored = 0 } = summary.verdicts
  const least = lowestRates({ ...summary, scored: summary.runs - unscored })
  return {
    pass: { rate: summary.passRate, unscored, least: least.pass },
    clean: { rate: summary.cleanPassRate, unscored, least: least.clean },
  }
}

export function countsOf(summary: NonNullable<EvaluationHeading["summary"]>): StateCounts {
  const { asked, verdicts, processes, withoutRules = 0 } = summary
  return asked.outcome
    ? verdicts
    : { broke: processes.fail, held: processes.pass, unscored: processes.unknown - withoutRules }
}
