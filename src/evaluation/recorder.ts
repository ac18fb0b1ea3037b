import { randomBytes } from "node:crypto"
import { setImmediate } from "node:timers/promises"
import { type PolicySource, policySource } from "../config/policy-file.ts"
import type { Conclusion, Evaluation, Summary } from "../grade/evaluation.ts"
import { accuracyIn, withCorrections } from "../judge/calibration.ts"
import type { Report } from "../report/report.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"

/**
 * A commit waits for the disk, so runs share one. But a batch that outlives two minor collections moves to the old heap,
 * where V8 lets garbage pile up to several times the size of what is live.
 */
const BATCH_RUNS = 200
const BATCH_STEPS = 1000

/** After this many runs that were quicker than any model, such runs share one, and wait only briefly for it. */
const FLOOD_RUNS = 100
const INSTANT_MS = 50
const FLOOD_WAIT_MS = 250

/** Writes one evaluation to a store as its runs are graded. Nothing is written before the first run. */
export class Recorder {
  readonly evaluation: Evaluation
  readonly store: Store
  readonly #policy: Promise<PolicySource>
  #created = false
  #batch: GradedRun[] = []
  #steps = 0
  /** The write that runs which finish now will share, and the one before it. */
  #nextWrite?: Promise<void>
  #lastWrite?: Promise<void>
  #instantRuns = 0
  #timer?: NodeJS.Timeout

  constructor(store: Store, about: Omit<Evaluation, "id" | "createdAt" | "conclusion">) {
    this.store = store
    // Read at once, as the file may be edited while the runs are graded.
    this.#policy = policySource(about.policy)
    this.evaluation = { id: `ev-${randomBytes(5).toString("hex")}`, createdAt: new Date().toISOString(), ...about }
  }

  async add(graded: GradedRun): Promise<void> {
    this.#steps += graded.run.steps.length
    if (this.#batch.push(graded) >= BATCH_RUNS || this.#steps >= BATCH_STEPS) await this.flush()
  }

  /** Resolves when the run is on disk, unless it is one of a flood of instant runs. Runs that finish together share a write. */
  async commit(graded: GradedRun): Promise<void> {
    const size = this.#batch.push(graded)
    // A slow run does not end the flood, since each write slows the trials that are waiting for another process.
    const isInstant = (graded.run.duration ?? 0) <= INSTANT_MS
    if (!isInstant || ++this.#instantRuns <= FLOOD_RUNS || size >= FLOOD_RUNS) return this.write()
    // A failure here is met again by the next write, which waits for this one.
    this.#timer ??= setTimeout(() => this.write().catch(() => {}), FLOOD_WAIT_MS)
  }

  /** Resolves when every run given so far is on disk. */
  write(): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#nextWrite ??= Promise.all([this.#lastWrite, setImmediate()]).then(() => {
      this.#nextWrite = undefined
      this.#lastWrite = this.flush()
      return this.#lastWrite
    })
    return this.#nextWrite
  }

  async flush(): Promise<void> {
    const batch = this.#batch
    this.#batch = []
    this.#steps = 0
    if (!this.#created) await this.store.createEvaluation(this.evaluation, (await this.#policy).text)
    this.#created = true
    if (batch.length > 0) await this.store.addRuns(this.evaluation.id, batch)
  }

  /** `reach` is given what corrects a summary by the labels in the store. */
  async conclude(hasJudge: boolean, reach: (correct?: Correction) => Conclusion): Promise<Report> {
    await this.write()
    const conclusion = reach(hasJudge ? await correction(this.evaluation.id, this.store) : undefined)
    await this.store.concludeEvaluation(this.evaluation.id, conclusion)
    return reportOf(this.store, { ...this.evaluation, conclusion })
  }
}

export function reportOf(store: Store, evaluation: Report["evaluation"]): Report {
  return {
    evaluation,
    results: (filter) => store.results(evaluation.id, filter),
    run: async (id) => (await store.getRun(id, evaluation.id))?.run,
    runs: (ids) => store.runs(evaluation.id, ids),
  }
}

/** The summary, with what the labels now in the store say of its judge. */
export async function corrected(summary: Summary, evaluation: string, store: Store): Promise<Summary> {
  return summary.questions ? (await correction(evaluation, store))(summary) : summary
}

type Correction = (summary: Summary) => Summary

async function correction(evaluation: string, store: Store): Promise<Correction> {
  const items = await store.labels.items()
  return (summary) =>
    summary.questions ? withCorrections(summary, (question) => accuracyIn(items, question, evaluation)) : summary
}
