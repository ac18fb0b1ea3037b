import type { Mode } from "../grade/evaluation.ts"
import type { RunResult } from "../run/grade.ts"
import { inChunks } from "./in-chunks.ts"
import { printable } from "./printable.ts"
import type { Report } from "./report.ts"

/** A JSON document for each evaluation, each on one line. */
export async function* jsonReport(...reports: Report[]): AsyncGenerator<string> {
  for (const report of reports) yield* document(report)
}

async function* document(report: Report): AsyncGenerator<string> {
  const { id, resumes, regrades, keptFrom, conclusion, ...about } = report.evaluation
  const { summary, gate, comparison, warnings, warningDetails, problems } = conclusion
  const heading = { evaluation: id, ...about }
  const head = json({ ...heading, summary, gate, comparison, warnings, warningDetails, problems })
  yield head.slice(0, -1)
  yield* list("runs", report.results())
  if (summary.retests) yield* list("retests", report.results({ retests: true }))
  yield "}\n"
}

export async function* modeDocument(
  evaluation: string,
  mode: Mode,
  results: AsyncIterable<RunResult>,
): AsyncGenerator<string> {
  yield json({ evaluation, mode }).slice(0, -1)
  yield* list("runs", results)
  yield "}\n"
}

async function* list(key: string, results: AsyncIterable<RunResult>): AsyncGenerator<string> {
  let count = 0
  yield `,"${key}":[`
  // What the agent knew quotes the run at length, so it goes with the run's steps, in `show RUN --json`.
  yield* inChunks(results, ({ knowledge, ...result }) => (count++ === 0 ? "" : ",") + json(result))
  yield "]"
}

/** JSON.stringify leaves U+2028 and C1 controls bare, and some readers split lines on them. The value is the same. */
function json(value: unknown): string {
  return printable(JSON.stringify(value))
}
