import { relative } from "node:path"
import { InputError, messageOf } from "../base/errors.ts"
import type { Asked } from "../channel/channel.ts"
import type { EvaluationResult } from "../grade/evaluation.ts"
import { resultOf } from "../grade/run-result.ts"
import { gradeInFull } from "../library/inputs.ts"
import type { EvaluateOptions, FullGradeOptions } from "../library/options.ts"
import { bilingual, say } from "../messages/language.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { evidenceLine, findingsOf, outcomeNotes, signLine } from "../report/content/evidence.ts"
import { VERDICTS } from "../report/content/words.ts"
import { printable } from "../report/printable.ts"
import type { RunResult } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { Described } from "../suite/python/definition.ts"
import { runFromMessages } from "../transcript/chat-record.ts"
import { type Caller, follow, followEnvironment } from "./caller.ts"

const w = bilingual({
  colon: [":", "："],
})

interface Transcript {
  record: unknown
  options: FullGradeOptions
  /** Sent with a judge, whose key is in it. */
  env?: Caller["env"]
}

/** The grade is masked, as a failed assertion prints it into CI's log. */
export async function grade({ record, options, env }: Transcript): Promise<RunResult & { explanation: string }> {
  if (env) followEnvironment(env)
  const { grade: graded, marked } = await gradeInFull(runFromMessages(record, "run"), options, "grade")
  const { secrets, ...run } = marked
  const shown = new Secrets(foundIn(marked)).mask({ run, result: resultOf(run, graded) })
  return { ...shown.result, explanation: explain(shown.result, shown.run) }
}

function explain(result: RunResult, { gaps = [] }: Run): string {
  const evidence = new Set([
    ...findingsOf(result).map(evidenceLine),
    ...outcomeNotes(result, { outcome: true, process: true }),
    ...(result.signs ?? []).map(signLine),
    ...gaps.map(say),
  ])
  const lines = [...evidence].flatMap((one) => one.split("\n")).map((line) => `  ${line}`)
  return printable([VERDICTS[result.verdict].one + (lines.length > 0 ? w.colon : ""), ...lines].join("\n"))
}

interface Evaluating extends Caller {
  options: EvaluateOptions
  /** In place of `runs`, and of `suite`. */
  records?: unknown[]
  described?: Described
}

export async function evaluate(
  { options, records, described, ...caller }: Evaluating,
  { channel, id }: Asked,
): Promise<EvaluationResult> {
  follow(caller)
  const { makeEvaluation } = await import("../library/evaluate.ts")
  if (!described) return makeEvaluation(records ? { ...options, runs: records.map(runOf) } : options)
  const { definitionOf } = await import("../suite/python/definition.ts")
  return makeEvaluation({ ...options, suite: definitionOf(channel, described, id) }, relative(".", described.file))
}

function runOf(record: unknown, at: number): Run {
  try {
    return runFromMessages(record, `run-${at + 1}`)
  } catch (error) {
    throw new InputError(`evaluate: run ${at + 1}: ${messageOf(error)}`)
  }
}
