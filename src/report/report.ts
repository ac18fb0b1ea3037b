import type { Conclusion, Evaluation } from "../grade/evaluation.ts"
import type { RunResult, Verdict } from "../grade/grade.ts"
import type { Run } from "../run/run.ts"
import type { RunJudging } from "../store/traffic/traffic.ts"

export interface Report {
  evaluation: Evaluation & { conclusion: Conclusion }
  /** Starts again from the first result at each call: a reporter reads twice rather than keep runs in memory. */
  results(filter?: { verdict?: Verdict }): AsyncIterable<RunResult>
  /** Absent for a report that was read from a file, which holds no steps. */
  run?(id: string): Promise<Run | undefined>
  /** What it was compared with. */
  baseline?: Report
}

export interface TerminalOptions {
  color: boolean
  /** In columns. */
  width: number
  /** Leave nothing out, and shorten nothing. */
  all?: boolean
}

/** A run of an evaluation, or one that the server made, which has a revision. */
export interface ShownRun {
  run: Run
  result: RunResult
  evaluation?: string
  revision?: number
  judging?: RunJudging
}
