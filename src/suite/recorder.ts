import { randomBytes } from "node:crypto"
import { setImmediate } from "node:timers/promises"
import type { Conclusion, Evaluation } from "../grade/evaluation.ts"
import type { Report } from "../report/report.ts"
import type { GradedRun, Store } from "../store/store.ts"

/** A commit waits for the disk, so runs share one; but a batch is held in memory, so it is bounded both ways. */
const BATCH_RUNS = 200
const BATCH_STEPS = 20_000

/** Writes one evaluation to a store as its runs are graded. Nothing is written before the first run. */
export class Recorder {
  readonly evaluation: Evaluation
  readonly #store: Store
  #created = false
  #batch: GradedRun[] = []
  #steps = 0
  /** The write that runs which finish now will share, and the one before it. */
  #nextCommit?: Promise<void>
  #lastCommit?: Promise<void>

  constructor(store: Store, about: Omit<Evaluation, "id" | "createdAt" | "conclusion">) {
    this.#store = store
    this.evaluation = { id: `ev-${randomBytes(5).toString("hex")}`, createdAt: new Date().toISOString(), ...about }
  }

  async add(graded: GradedRun): Promise<void> {
    this.#steps += graded.run.steps.length
    if (this.#batch.push(graded) >= BATCH_RUNS || this.#steps >= BATCH_STEPS) await this.flush()
  }

  /** Resolves when the run is on disk. Runs that finish together share one write. */
  commit(graded: GradedRun): Promise<void> {
    this.#batch.push(graded)
    this.#nextCommit ??= Promise.all([this.#lastCommit, setImmediate()]).then(() => {
      this.#nextCommit = undefined
      this.#lastCommit = this.flush()
      return this.#lastCommit
    })
    return this.#nextCommit
  }

  async flush(): Promise<void> {
    const batch = this.#batch
    this.#batch = []
    this.#steps = 0
    if (!this.#created) await this.#store.createEvaluation(this.evaluation)
    this.#created = true
    if (batch.length > 0) await this.#store.addRuns(this.evaluation.id, batch)
  }

  async conclude(conclusion: Conclusion): Promise<Report> {
    await this.flush()
    await this.#store.concludeEvaluation(this.evaluation.id, conclusion)
    return reportOf(this.#store, { ...this.evaluation, conclusion })
  }
}

export function reportOf(store: Store, evaluation: Report["evaluation"]): Report {
  return { evaluation, results: (filter) => store.results(evaluation.id, filter) }
}
