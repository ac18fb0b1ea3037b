import type { RunResult } from "../../grade/grade.ts"
import type { Report } from "../report.ts"

export type SecretsFor = (result?: RunResult) => string[]

/** Each secret is sought in every text, in every disguise. */
const MOST_SHARED = 100
const MOST_READ = 20_000

/** Evaluations in one report may have had different policies, so what one guarded is masked in the others too. */
export async function poolSecrets(reports: Report[]): Promise<SecretsFor> {
  const shared = new Set<string>()
  const byCase = new Map<string, Set<string>>()
  for (const report of reports.length > 1 ? reports : []) {
    let read = 0
    for await (const result of report.results()) {
      if (!report.run || ++read > MOST_READ) break
      for (const secret of (await report.run(result.id))?.secrets ?? []) {
        if (shared.size < MOST_SHARED) shared.add(secret)
        else byCase.set(caseOf(result), (byCase.get(caseOf(result)) ?? new Set<string>()).add(secret))
      }
    }
  }
  return (result) => [...shared, ...((result && byCase.get(caseOf(result))) ?? [])]
}

function caseOf(result: RunResult): string {
  return result.case ?? result.id
}
