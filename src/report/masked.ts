import { foundIn, Secrets } from "../redaction/secrets.ts"
import { HIDDEN } from "../run/masked-name.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import { EvaluationMask } from "./evaluation-mask.ts"
import type { MaskedReport, Report } from "./report.ts"

const EVALUATIONS_SEARCHED = 1000

/** What reporters are given. Nothing in it holds a credential or a guarded secret. */
export async function maskedReports(reports: readonly Report[]): Promise<MaskedReport[]> {
  const masks = new Map<Report, EvaluationMask>()
  for (const report of reports) {
    const mask = new EvaluationMask(report)
    masks.set(report, mask)
    mask.baselineOf = () => report.baseline && masks.get(report.baseline)
    if (report.baseline && !masks.has(report.baseline))
      masks.set(report.baseline, Object.assign(new EvaluationMask(report.baseline), { candidate: mask }))
  }
  for (const mask of masks.values()) mask.others = [...masks.values()].filter((other) => other !== mask)

  const masked = async (report: Report): Promise<MaskedReport> => {
    const { evaluation, results, run, baseline } = report
    const mask = masks.get(report) ?? new EvaluationMask(report)
    return {
      evaluation: await mask.evaluation(evaluation, baseline && masks.get(baseline)),
      results: (filter) => mask.results(filter),
      run:
        run &&
        (async (id) => {
          const stored = await run(await mask.storedId(id))
          return stored && mask.run(stored)
        }),
      baseline: baseline && (await masked(baseline)),
      unmasked: { results, modes: evaluation.conclusion.summary.modes, mask: (result) => mask.result(result) },
    }
  }
  return Promise.all(reports.map(masked))
}

export function maskOf(store: Store, evaluation: string): EvaluationMask {
  const mask = new EvaluationMask({
    results: (filter) => store.results(evaluation, filter),
    runs: (ids) => store.runs(evaluation, ids),
  })
  // An evaluation has one baseline.
  let baseline: EvaluationMask | undefined
  mask.baselineOf = (id) => (baseline ??= maskOf(store, id))
  return mask
}

/** A stored run, by its own id or by the one that a report showed for it. */
export async function storedRun(store: Store, id: string, evaluation?: string): Promise<GradedRun | undefined> {
  const stored = await store.getRun(id, evaluation)
  if (stored || !id.includes(HIDDEN)) return stored
  const evaluations =
    evaluation === undefined
      ? await store.listEvaluations(EVALUATIONS_SEARCHED)
      : [await store.getEvaluation(evaluation)]
  for (const one of evaluations) {
    const found = one && (await store.getRun(await maskOf(store, one.id).storedId(id), one.id))
    if (found) return found
  }
  return undefined
}

/** The run as it may be shown. A served run is masked by what it holds itself, and an evaluation's also by the others. */
export async function maskedRun(store: Store, stored: GradedRun, mask?: EvaluationMask): Promise<GradedRun> {
  if (stored.evaluation) return (mask ?? maskOf(store, stored.evaluation.id)).shown(stored)
  const { secrets, ...run } = stored.run
  return new Secrets(foundIn(stored.run)).mask({ ...stored, run })
}
