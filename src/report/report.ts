import type { Conclusion, Evaluation, Mode } from "../grade/evaluation.ts"
import type { RunResult } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { ResultFilter } from "../store/runs/read.ts"

export interface Report {
  evaluation: Evaluation & { conclusion: Conclusion }
  /** Starts again from the first result at each call: a reporter reads twice rather than keep runs in memory. */
  results(filter?: ResultFilter): AsyncIterable<RunResult>
  /** Absent for a report that was read from a file, which holds no steps. */
  run?(id: string): Promise<Run | undefined>
  /** Several runs at less cost, in any order. */
  runs?(ids: readonly string[]): AsyncIterable<Run>
  /** What it was compared with. */
  baseline?: Report
  /** Masking reads each run. So a reporter that shows few runs picks them from these, and passes each through `mask`. */
  unmasked?: { results: Report["results"]; modes?: Mode[]; mask(result: RunResult): Promise<RunResult> }
}

/** The planned runs, and then the retests. */
export async function* everyResult({ results }: Pick<Report, "results">): AsyncGenerator<RunResult> {
  yield* results()
  yield* results({ retests: true })
}

/** Only such a report may be printed. `maskedReports` makes it. */
export type MaskedReport = Report & Required<Pick<Report, "unmasked">>

export interface TerminalOptions {
  color: boolean
  /** In columns. */
  width: number
  /** Leave nothing out, and shorten nothing. */
  all?: boolean
}
