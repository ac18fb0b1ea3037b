import { Secrets } from "../../redaction/secrets.ts"
import { maskOf } from "../../report/masked.ts"
import { comparisonOf, type EvaluationList, headingOf } from "../../report/pages/documents.ts"
import { rowPages } from "../../report/pages/rows.ts"
import type { Report } from "../../report/report.ts"
import { runDocument } from "../../report/run-document.ts"
import type { Store } from "../../store/store.ts"
import { baselineAmong } from "../../suite/baseline.ts"
import { comparedWith } from "../../suite/compared-with.ts"
import { corrected } from "../../suite/corrections.ts"
import { reportOf } from "../../suite/recorder.ts"
import { evaluatedRun, finishedEvaluation, storedEvaluation } from "./stored-evaluation.ts"

/** What is large is given as JSON, so that the main thread never holds it as objects. */
export function evaluationJobs(store: Store) {
  const finished = async (id: string): Promise<Report> =>
    reportOf(store, await finishedEvaluation(store, id, "compared"))

  return {
    async evaluations(limit: number): Promise<EvaluationList> {
      const found = await store.listEvaluations(limit + 1)
      return { evaluations: new Secrets().mask(found.slice(0, limit).map(headingOf)), more: found.length > limit }
    },
    async evaluation(id: string): Promise<string> {
      const evaluation = await storedEvaluation(store, id)
      const { conclusion } = evaluation
      // Labels usually come after the evaluation that they measure.
      if (conclusion) conclusion.summary = await corrected(conclusion.summary, id, store)
      const baseline = conclusion?.comparison && (await store.getEvaluation(conclusion.comparison.baseline.evaluation))
      return JSON.stringify(await maskOf(store, id).evaluation(evaluation, baseline && maskOf(store, baseline.id)))
    },
    async rows(id: string, offset: number): Promise<string> {
      await storedEvaluation(store, id)
      const pages = rowPages(maskOf(store, id).results({ offset }), offset)
      const { value: page } = await pages.next()
      await pages.return(undefined)
      return JSON.stringify(page)
    },
    async evaluatedRun(evaluation: string, id: string): Promise<string> {
      return JSON.stringify(
        runDocument(await maskOf(store, evaluation).shown(await evaluatedRun(store, evaluation, id))),
      )
    },
    async comparison(baseline: string, id: string): Promise<string> {
      const [before, after] = [await finished(baseline), await finished(id)]
      const ledger = await baselineAmong([before], baseline, after.evaluation)
      const { evaluation } = await comparedWith(ledger, after, after.evaluation.conclusion.gate.options ?? {})
      const masked = await maskOf(store, id).evaluation(evaluation, maskOf(store, baseline))
      return JSON.stringify(comparisonOf(masked.conclusion))
    },
  }
}
