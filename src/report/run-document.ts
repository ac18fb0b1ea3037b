import { rollUp } from "../grade/roll-up.ts"
import { gradeIn } from "../grade/run-result.ts"
import type { Grade } from "../run/grade.ts"
import type { Rollup } from "../run/rollup.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"

/** A run as `show --json`, the API and the pages have it. */
export interface RunDocument
  extends Omit<Run, "secrets">,
    Pick<GradedRun, "revision" | "judging" | "cause" | "damaged"> {
  evaluation?: string
  /** Its grade is known, but not its steps, as in a report that had no room for them. */
  gradeOnly?: true
  grade: Grade
  rollup: Rollup
}

export function runDocument({ run, result, evaluation, revision, judging, cause, damaged }: GradedRun): RunDocument {
  const { secrets, ...shown } = run
  return {
    ...shown,
    evaluation: evaluation?.id,
    gradeOnly: evaluation?.keptFrom === undefined ? undefined : true,
    revision,
    judging,
    cause,
    damaged,
    grade: gradeIn(result),
    rollup: rollUp(run, result),
  }
}
