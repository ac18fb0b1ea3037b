import { isAtFault, whyAtFault } from "../../grade/faults.ts"
import type { Cause, RunResult, Status } from "../../grade/grade.ts"
import { shorten } from "../shorten.ts"

/** What a list or a matrix shows of a run of an evaluation. */
export interface Row extends Pick<RunResult, "id" | "case" | "variant" | "trial" | "verdict" | "cost" | "duration"> {
  outcome: Status
  score?: number
  process: Status
  /** The ids of the broken rules. */
  broken: string[]
  cause?: Cause["kind"]
  /** What went wrong, or why that is not known, on one line. */
  why?: string
}

export interface RowPage {
  runs: Row[]
  /** The `offset` of the next page. */
  next?: number
}

export const ROWS_IN_A_PAGE = 2000
const LONGEST_WHY = 200

export function rowOf(result: RunResult): Row {
  const { id, case: name, variant, trial, verdict, cost, duration, outcome, process, cause } = result
  const why = isAtFault(result) ? whyAtFault(result) : (cause?.message ?? process.undecided?.[0]?.message)
  return {
    id,
    case: name,
    variant,
    trial,
    verdict,
    cost,
    duration,
    outcome: outcome.status,
    score: outcome.score,
    process: process.status,
    broken: [...new Set(process.findings.map(({ rule }) => rule))],
    cause: cause?.kind,
    why: why && shorten(why, LONGEST_WHY),
  }
}
