import type { RunResult } from "../../grade/grade.ts"
import { apiPaths } from "../pages/api-paths.ts"
import { comparisonOf, type EvaluationList, headingOf } from "../pages/documents.ts"
import { rowPages } from "../pages/rows.ts"
import type { Report } from "../report.ts"
import { byInterest } from "./by-interest.ts"
import { type Answer, pack } from "./pack.ts"
import { type Limits, RunPacker } from "./run-packer.ts"
import { poolSecrets } from "./secret-pool.ts"
import { type Redact, shareableWords } from "./shareable.ts"

export interface Packing {
  redact: Redact
  /** Is told what the report lacks. */
  note(message: string): void
  limits?: Limits
}

/** All that the app can ask of these evaluations and their baselines. */
export async function* answersOf(reports: Report[], { redact, note, limits }: Packing): AsyncGenerator<Answer> {
  const all = withBaselines(reports)
  const list: EvaluationList = { evaluations: all.map(({ evaluation }) => headingOf(evaluation)), more: false }
  yield { path: apiPaths.evaluations(), packed: pack(list) }

  const secretsFor = await poolSecrets(all)
  async function* shared(results: AsyncIterable<RunResult>): AsyncGenerator<RunResult> {
    for await (const { knowledge, ...result } of results) yield shareableWords(result, secretsFor(result), redact)
  }
  let runs = 0
  for (const { evaluation: stored, baseline, results } of all) {
    const evaluation = shareableWords(stored, secretsFor(), redact)
    const { id, conclusion } = evaluation
    yield { path: apiPaths.evaluation(id), packed: pack(evaluation) }
    const before = baseline?.evaluation.id ?? conclusion.comparison?.baseline.evaluation
    if (before !== undefined) yield { path: apiPaths.comparison(id, before), packed: pack(comparisonOf(conclusion)) }
    let offset = 0
    for await (const page of rowPages(shared(results()))) {
      yield { path: apiPaths.rows(id, offset), packed: pack(page) }
      offset += page.runs.length
    }
    runs += offset
  }

  const packer = new RunPacker(redact, secretsFor, limits)
  for await (const { report, result } of byInterest(reports, all.slice(reports.length))) {
    const packed = await packer.pack(report, result)
    if (packed !== undefined) yield { path: apiPaths.run(report.evaluation.id, result.id), packed }
    if (packer.isFull) break
  }
  packer.notes(runs).forEach(note)
}

/** Several agents may share a baseline, and an evaluation may be compared with itself. */
function withBaselines(reports: Report[]): Report[] {
  const all = [...reports]
  for (const { baseline } of reports)
    if (baseline && !all.some(({ evaluation }) => evaluation.id === baseline.evaluation.id)) all.push(baseline)
  return all
}
