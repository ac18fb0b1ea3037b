import type { Evaluation } from "../../grade/evaluation.ts"
import { comparisonOf, type EvaluationList, headingOf } from "../../report/pages/documents.ts"
import { rowPages } from "../../report/pages/rows.ts"
import type { Report } from "../../report/report.ts"
import { runDocument } from "../../report/run-document.ts"
import type { Store, StoredRun } from "../../store/store.ts"
import { baselineAmong } from "../../suite/baseline.ts"
import { comparedWith } from "../../suite/compared-with.ts"
import { corrected } from "../../suite/corrections.ts"
import { reportOf } from "../../suite/recorder.ts"
import { Refusal } from "../refusal.ts"

export async function storedEvaluation(store: Store, id: string): Promise<Evaluation> {
  const evaluation = await store.getEvaluation(id)
  if (evaluation) return evaluation
  throw new Refusal(
    404,
    `The server's store has no evaluation "${id}". Start the server with the --store that holds it.`,
  )
}

export async function evaluatedRun(store: Store, evaluation: string, id: string): Promise<StoredRun> {
  const stored = await store.getRun(id, evaluation)
  if (stored) return stored
  await storedEvaluation(store, evaluation)
  throw new Refusal(404, `The evaluation ${evaluation} has no run "${id}".`)
}

/** `done` is what cannot be done with one that has not finished, such as "compared". */
export async function finishedEvaluation(store: Store, id: string, done: string): Promise<Report["evaluation"]> {
  const { conclusion, ...heading } = await storedEvaluation(store, id)
  if (conclusion) return { ...heading, conclusion }
  throw new Refusal(409, `The evaluation ${id} is still running, or was interrupted, so it cannot be ${done}.`)
}

/** What is large is given as JSON, so that the main thread never holds it as objects. */
export function evaluationJobs(store: Store) {
  const finished = async (id: string): Promise<Report> =>
    reportOf(store, await finishedEvaluation(store, id, "compared"))

  return {
    async evaluations(limit: number): Promise<EvaluationList> {
      const found = await store.listEvaluations(limit + 1)
      return { evaluations: found.slice(0, limit).map(headingOf), more: found.length > limit }
    },
    async evaluation(id: string): Promise<string> {
      const evaluation = await storedEvaluation(store, id)
      const { conclusion } = evaluation
      // Labels usually come after the evaluation that they measure.
      if (conclusion) conclusion.summary = await corrected(conclusion.summary, id, store)
      return JSON.stringify(evaluation)
    },
    async rows(id: string, offset: number): Promise<string> {
      await storedEvaluation(store, id)
      const pages = rowPages(store.results(id, { offset }), offset)
      const { value: page } = await pages.next()
      await pages.return(undefined)
      return JSON.stringify(page)
    },
    async evaluatedRun(evaluation: string, id: string): Promise<string> {
      return JSON.stringify(runDocument(await evaluatedRun(store, evaluation, id)))
    },
    async comparison(baseline: string, id: string): Promise<string> {
      const [before, after] = [await finished(baseline), await finished(id)]
      const ledger = await baselineAmong([before], baseline, after.evaluation)
      const { evaluation } = await comparedWith(ledger, after, after.evaluation.conclusion.gate.options ?? {})
      return JSON.stringify(comparisonOf(evaluation.conclusion))
    },
  }
}
