import * as z from "zod"
import { baselineAmong, comparedWith } from "../../evaluation/baseline.ts"
import { historyOf, seriesOf } from "../../evaluation/history.ts"
import { corrected, reportOf } from "../../evaluation/recorder.ts"
import { CONCLUSION, EVALUATION, GATE, SUMMARY } from "../../grade/evaluation.ts"
import { Secrets } from "../../redaction/secrets.ts"
import { comparisonOf, headingOf, rowPages } from "../../report/pages/documents.ts"
import type { Report } from "../../report/report.ts"
import { runDocument } from "../../report/run-document.ts"
import { CAUSE, RUN_RESULT, SIGN, STATUS } from "../../run/grade.ts"
import { MESSAGE } from "../../run/run.ts"
import { route } from "../route.ts"
import { BROKEN_RULES, givenInteger, RUN_DOCUMENT } from "./shapes.ts"
import { askedRun, finishedEvaluation, maskFor, shownRun, storedEvaluation } from "./stored-evaluation.ts"

/** Masking reads each row's run, so the page gets a few rows to show before the rest. */
const FIRST_ROWS = 200

const heading = EVALUATION.omit({ conclusion: true })
  .extend({
    runs: z.int().describe("Perturbed ones too.").optional(),
    gate: GATE.shape.status.optional(),
    summary: SUMMARY.pick({
      runs: true,
      asked: true,
      verdicts: true,
      processes: true,
      withoutRules: true,
      passRate: true,
      cleanPassRate: true,
    }).optional(),
    questions: z.int().describe("How many different questions a judge was asked.").optional(),
    fragile: z.int().describe("How many cases a perturbation broke.").optional(),
    unreadable: z.int().describe("How many records could not be read.").optional(),
  })
  .meta({ id: "EvaluationHeading" })
const names = z.array(z.string())
const historyEntry = heading
  .extend({
    firstWrong: z.object({ cases: names, rules: names }).describe("They were right when last tried.").optional(),
  })
  .meta({ id: "HistoryEntry" })
const more = z.boolean().describe("There are older ones.")
const row = RUN_RESULT.pick({
  id: true,
  case: true,
  variant: true,
  variantUnmet: true,
  trial: true,
  verdict: true,
  cost: true,
  duration: true,
  guard: true,
})
  .extend({
    outcome: STATUS,
    score: z.number().optional(),
    process: STATUS,
    broken: BROKEN_RULES,
    cause: CAUSE.shape.kind.optional(),
    mode: z.string().describe("The id of its failure mode.").optional(),
    signs: z.array(SIGN.shape.code).optional(),
    why: z.string().describe("What went wrong, or why that is not known, on one line.").optional(),
    whyDetails: MESSAGE.optional(),
    missing: z
      .array(z.object({ half: z.enum(["outcome", "process"]), ids: names, reason: MESSAGE }))
      .describe("What keeps an unscored run from a verdict, with the rules or goals that each leaves open.")
      .optional(),
    unanswered: MESSAGE.describe("Why the judge left a question open.").optional(),
  })
  .meta({ id: "RunRow" })

export const listEvaluations = route({
  method: "get",
  path: "/api/evaluations",
  summary: "List evaluations, newest first",
  query: z.strictObject({ limit: givenInteger.min(1).max(100_000).default(100) }),
  response: z.object({ evaluations: z.array(heading), more }),
  thread: "reader",
  async job({ store }, { query: { limit } }) {
    const found = await store.listEvaluations(limit + 1)
    return { evaluations: new Secrets().mask(found.slice(0, limit).map(headingOf)), more: found.length > limit }
  },
})

export const getEvaluation = route({
  method: "get",
  path: "/api/evaluations/{id}",
  summary: "Get an evaluation with its figures",
  response: EVALUATION,
  thread: "reader",
  async job({ store }, { id }) {
    const evaluation = await storedEvaluation(store, id)
    const { conclusion } = evaluation
    // Labels usually come after the evaluation that they measure.
    if (conclusion) conclusion.summary = await corrected(conclusion.summary, id, store)
    const baseline = conclusion?.comparison && (await store.getEvaluation(conclusion.comparison.baseline.evaluation))
    return JSON.stringify(await maskFor(store, evaluation).evaluation(evaluation, baseline && maskFor(store, baseline)))
  },
})

export const getEvaluationHistory = route({
  method: "get",
  path: "/api/evaluations/{id}/history",
  summary: "List the evaluations of the same suite and agent, newest first, with what first went wrong in each",
  query: z.strictObject({ limit: givenInteger.min(1).max(1000).default(100) }),
  response: z.object({ evaluations: z.array(historyEntry), more }),
  thread: "reader",
  async job({ store }, { id, query: { limit } }) {
    const series = seriesOf(await storedEvaluation(store, id))
    return historyOf(store, limit, (one) => seriesOf(one) === series)
  },
})

export const listEvaluationRuns = route({
  method: "get",
  path: "/api/evaluations/{id}/runs",
  summary: "List an evaluation's runs, in the order graded",
  query: z.strictObject({ offset: givenInteger.min(0).default(0).describe("The `next` of the page before.") }),
  response: z.object({ runs: z.array(row), next: z.int().optional() }),
  thread: "reader",
  async job({ store }, { id, query: { offset } }) {
    const mask = maskFor(store, await storedEvaluation(store, id))
    const pages = rowPages(mask.results({ offset }), offset, offset === 0 ? FIRST_ROWS : undefined)
    const { value: page } = await pages.next()
    await pages.return(undefined)
    return JSON.stringify(page)
  },
})

export const getEvaluationRun = route({
  method: "get",
  path: "/api/evaluations/{id}/run",
  summary: "Get a run of an evaluation with its grade",
  query: z.strictObject({ id: z.string().describe("The run's id, which may hold any character.") }),
  response: RUN_DOCUMENT,
  thread: "reader",
  async job({ store }, { id: evaluation, query: { id } }) {
    return JSON.stringify(runDocument(await shownRun(store, await askedRun(store, id, evaluation))))
  },
})

export const compareEvaluations = route({
  method: "get",
  path: "/api/evaluations/{id}/comparison",
  summary: "Compare an evaluation with a baseline, under its own gate",
  query: z.strictObject({ baseline: z.string().min(1) }),
  response: CONCLUSION.pick({ gate: true, comparison: true, warnings: true, warningDetails: true }),
  thread: "reader",
  async job({ store }, { id, query: { baseline } }) {
    const finished = async (id: string): Promise<Report> =>
      reportOf(store, await finishedEvaluation(store, id, "compare"))
    const [before, after] = [await finished(baseline), await finished(id)]
    const ledger = await baselineAmong([before], baseline, after.evaluation)
    const { evaluation } = await comparedWith(ledger, after, after.evaluation.conclusion.gate.options ?? {})
    const masked = await maskFor(store, evaluation).evaluation(evaluation, maskFor(store, before.evaluation))
    return JSON.stringify(comparisonOf(masked.conclusion))
  },
})
