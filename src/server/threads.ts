import Tinypool from "tinypool"
import { InputError } from "../base/input-error.ts"
import type { MonitorSettings } from "../monitor/monitor.ts"
import type { Jobs } from "./jobs.ts"
import { Refusal } from "./refusal.ts"
import type { Answer } from "./worker.ts"

export const TRIAL_LIMIT_MS = 10_000

/** A worker with a connection of its own to the store. It starts with its first job, and one that dies is replaced. */
export class Thread {
  readonly #settings: MonitorSettings
  readonly #jobsAtOnce: number
  readonly #waiting = new Set<(error: unknown) => void>()
  readonly #limitMs?: number
  #pool?: Tinypool

  /** A job that outlasts `limitMs` ends the worker, and rejects with an `AbortError`. */
  constructor(settings: MonitorSettings, jobsAtOnce: number, limitMs?: number) {
    this.#limitMs = limitMs
    this.#settings = settings
    this.#jobsAtOnce = jobsAtOnce
  }

  async run<Job extends keyof Jobs>(job: Job, ...args: Parameters<Jobs[Job]>): Promise<Awaited<ReturnType<Jobs[Job]>>> {
    const answer = await new Promise<Answer>((resolve, reject) => {
      this.#pool ??= this.#start()
      this.#waiting.add(reject)
      this.#pool
        .run({ job, args }, { signal: this.#limitMs === undefined ? undefined : AbortSignal.timeout(this.#limitMs) })
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject))
    })
    if ("value" in answer) return answer.value as Awaited<ReturnType<Jobs[Job]>>
    throw answer.status ? new Refusal(answer.status, answer.message) : new InputError(answer.message)
  }

  async close(): Promise<void> {
    if (!this.#pool) return
    await this.run("close").catch(() => {})
    await this.#pool?.destroy()
  }

  #start(): Tinypool {
    const pool = new Tinypool({
      filename: new URL("./serve-worker.js", import.meta.url).href,
      workerData: this.#settings,
      minThreads: 1,
      maxThreads: 1,
      concurrentTasksPerWorker: this.#jobsAtOnce,
      useAtomics: false,
      // V8 collects later the more it may use, so these also keep the usual size down.
      resourceLimits: { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: 1024 },
    })
    // The pool rejects only the jobs that a dying worker held. If it could not start, they would wait for ever.
    pool.on("error", (error) => {
      if (this.#pool !== pool) return
      this.#pool = undefined
      for (const reject of this.#waiting) reject(error)
      this.#waiting.clear()
      pool.destroy().catch(() => {})
    })
    return pool
  }
}

/** Apart, so that grading never slows an exporter, and neither slows a reader. */
export interface Threads {
  receiver: Thread
  settler: Thread
  reader: Thread
  /** For the app's questions that read many runs, which must not hold up the reader. */
  analyst: Thread
  /** Runs policies that were typed into the app, and is replaced when one takes too long. */
  trier: Thread
  /** Only with a policy. */
  guard?: Thread
  /** Only while the judge is on. */
  judge?: Thread
}

export async function openThreads(settings: MonitorSettings): Promise<Threads> {
  const threads = {
    receiver: new Thread(settings, 1),
    // Its chores, a scrape of the metrics, a deletion, and a delivery to each destination.
    settler: new Thread(settings, 5 + (settings.destinations?.length ?? 0)),
    reader: new Thread(settings, 16),
    analyst: new Thread(settings, 8),
    trier: new Thread(settings, 1, TRIAL_LIMIT_MS),
    ...(settings.policy !== undefined && { guard: new Thread(settings, 8) }),
    ...(settings.judging && { judge: new Thread(settings, 2) }),
  }
  try {
    await Promise.all([threads.receiver, threads.settler, threads.reader].map((thread) => thread.run("open")))
    return threads
  } catch (error) {
    await closeThreads(threads)
    throw error
  }
}

export async function closeThreads(threads: Threads): Promise<void> {
  const { receiver, settler, reader, analyst, trier, guard, judge } = threads
  // One at a time, as the last connection to close folds the log into the store.
  for (const thread of [judge, guard, trier, analyst, reader, settler, receiver]) await thread?.close()
}
