import { InputError } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import { suggestOrList } from "../base/wording.ts"
import type { EvaluationResult } from "../grade/evaluation.ts"
import { grade } from "../grade/grade-run.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import type { Grade } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { EvaluateOptions, FileOptions, FullGradeOptions, GradeOptions, RunsRead } from "./options.ts"

// The readers, the store and the model clients are loaded by the first call that needs them.

const OPTIONS = ["policy", "goals", "judge", "passAt"]

/** Reads files and folders in any format. Bad input is among the `problems`, and only bad options throw. */
export async function readRuns(paths: string | readonly string[], options: FileOptions = {}): Promise<RunsRead> {
  return (await import("./evaluate.ts")).readAll(paths, options)
}

/** Runs a suite or grades recorded runs, and gives what `--json` prints. A gate that fails is a result, not an error. */
export async function evaluate(options: EvaluateOptions): Promise<EvaluationResult> {
  return (await import("./evaluate.ts")).makeEvaluation(options)
}

/** Grades one run. With `goals` or a `judge`, which may take time, it gives a promise. */
export function gradeRun(run: Run, options?: GradeOptions & { goals?: undefined; judge?: undefined }): Grade
export function gradeRun(
  run: Run,
  options: FullGradeOptions & (Required<Pick<FullGradeOptions, "goals">> | Required<Pick<FullGradeOptions, "judge">>),
): Promise<Grade>
export function gradeRun(run: Run, options: FullGradeOptions): Grade | Promise<Grade>
export function gradeRun(run: Run, options: FullGradeOptions = {}): Grade | Promise<Grade> {
  if (!isRecord(options as unknown) || "toolNames" in options)
    throw new InputError("gradeRun takes its options in a map, such as gradeRun(run, { policy }).")
  const { policy = NO_POLICY, passAt, goals, judge, ...others } = options
  for (const key in others) throw new InputError(`gradeRun has no option "${key}".${suggestOrList(key, OPTIONS)}`)
  if (!Array.isArray(run?.steps))
    throw new InputError("gradeRun takes a run, which has `steps`. Get one from runFromMessages or readRuns.")
  if (goals !== undefined || judge !== undefined)
    return import("./inputs.ts").then(async ({ gradeInFull }) => (await gradeInFull(run, options)).grade)
  if (!(policy as Policy | null)?.toolNames)
    throw new InputError("gradeRun takes a policy that is loaded: { policy: await loadPolicy(FILE_OR_DEFINITION) }.")
  if (passAt !== undefined && !(passAt >= 0 && passAt <= 1))
    throw new InputError('gradeRun: "passAt" must be a score from 0 to 1, such as 0.8.')
  return grade(run, { policy: policy as Policy, passAt }).grade
}
