import Tinypool from "tinypool"
import { InputError } from "../base/errors.ts"
import { type Language, language } from "../messages/language.ts"
import { Refusal } from "../messages/refusal.ts"
import type { GivenUp } from "../monitor/deadline.ts"
import type { Monitor } from "../monitor/monitor.ts"
import type { ProjectSettings } from "../monitor/project-settings.ts"
import { briefly } from "../queue/repeat.ts"
import { type Culprits, hashOfWork, newSlots, watch, workIn } from "./watchdog.ts"

export const PREVIEW_LIMIT_MS = 10_000
const CLOSES_WITHIN_MS = 2000
const SLOW_REMEMBERED_MS = 600_000

/** A function that a file of `modules.ts` exports, or the `job` of a route. Its arguments and result are plain data. */
export type Job = (monitor: Monitor, ...args: never[]) => Promise<unknown>

/** A function cannot cross to a thread, so it goes by the names of its file and its export. */
export type JobAddresses = Map<Job, { module: string; name: string }>

export type ThreadTask = { project: string; module: string; name: string; args: unknown[] } | "open" | "close"

/** An error loses its class between threads. A `fault` is in the store or the policy. */
export type TaskResult = { value: unknown } | Pick<Refusal, "status" | "reason"> | { fault: string }

export interface WorkerData {
  projects: ProjectSettings
  slots: Int32Array
  language: Language
}

/** A thread, as one project sees it. */
export interface ProjectThread {
  run<Args extends unknown[], Result>(
    job: (monitor: Monitor, ...args: Args) => Promise<Result>,
    ...args: Args
  ): Promise<Result>
}

interface Running {
  /** Work that had to be stopped while this job was in hand. */
  culprits: Culprits
  start(): void
  reject(error: unknown): void
}

/** A worker with a connection of its own to the store. It starts with its first job, and one that dies is replaced. */
export class Thread {
  readonly #settings: ProjectSettings
  readonly #addresses: JobAddresses
  readonly #jobsAtOnce: number
  readonly #running = new Set<Running>()
  readonly #limitMs?: number
  /** By the hash of its name, when work was last seen to be slow. */
  readonly #slow = new Map<number, number>()
  #worker?: { pool: Tinypool; slots: Int32Array; watchdog: NodeJS.Timeout }
  #isClosed = false

  /** A job that outlasts `limitMs` ends the worker, and rejects with an `AbortError`. */
  constructor(settings: ProjectSettings, addresses: JobAddresses, jobsAtOnce: number, limitMs?: number) {
    this.#limitMs = limitMs
    this.#settings = settings
    this.#addresses = addresses
    this.#jobsAtOnce = jobsAtOnce
  }

  /** The only way to a job, so that no route can leave the project out. */
  of(project: string): ProjectThread {
    return {
      run: (job, ...args) => {
        const address = this.#addresses.get(job as unknown as Job)
        if (!address) throw new Error(`The job ${job.name} is not exported by a file that modules.ts lists.`)
        return this.#run({ project, ...address, args }) as Promise<never>
      },
    }
  }

  /** Starts the worker now, so that a fault of the store or the policy shows at once. */
  async open(): Promise<void> {
    await this.#run("open")
  }

  /** Whether work of this name has lately held the thread for a quarter of a second or more. */
  wasSlow(name: string): boolean {
    return this.#wasSlow(hashOfWork(name))
  }

  /** Whether such work holds it now. */
  get isHeldUp(): boolean {
    const work = this.#worker && workIn(this.#worker.slots)
    return work !== undefined && this.#wasSlow(work)
  }

  #wasSlow(work: number): boolean {
    return performance.now() - (this.#slow.get(work) ?? -Infinity) < SLOW_REMEMBERED_MS
  }

  #noteSlow(work: number): void {
    for (const old of this.#slow.keys()) if (!this.#wasSlow(old)) this.#slow.delete(old)
    this.#slow.set(work, performance.now())
  }

  async #run(task: ThreadTask): Promise<unknown> {
    const answer = await new Promise<TaskResult>((resolve, reject) => {
      const start = (): void => {
        if (this.#isClosed) return void running.reject(new InputError("The server is stopping."))
        this.#worker ??= this.#start()
        const worker = this.#worker
        const signal = this.#limitMs === undefined ? undefined : AbortSignal.timeout(this.#limitMs)
        worker.pool.run({ task, culprits: running.culprits }, { signal }).then(
          (answer) => worker === this.#worker && this.#running.delete(running) && resolve(answer),
          (error) => {
            if (worker !== this.#worker) return
            const work = error?.code === "ERR_WORKER_OUT_OF_MEMORY" ? workIn(worker.slots) : undefined
            if (work === undefined) running.reject(error)
            else this.#giveUp(work, "memory")
          },
        )
      }
      const running: Running = {
        culprits: new Map(),
        start,
        reject: (error) => this.#running.delete(running) && reject(error),
      }
      this.#running.add(running)
      start()
    })
    if ("value" in answer) return answer.value
    throw "fault" in answer ? new InputError(answer.fault) : new Refusal(answer.status, answer.reason)
  }

  async close(): Promise<void> {
    if (this.#worker) await briefly(this.#run("close"), CLOSES_WITHIN_MS)
    this.#isClosed = true
    await briefly(this.#end(), CLOSES_WITHIN_MS)
    for (const running of this.#running) running.start()
  }

  /** Every job may be done twice, so those that were in hand start again, in their order. */
  #giveUp(work: number, ranOutOf: GivenUp["ranOutOf"]): void {
    void this.#end()
    for (const { culprits } of this.#running) culprits.set(work, ranOutOf)
    for (const running of this.#running) running.start()
  }

  async #end(): Promise<void> {
    const worker = this.#worker
    this.#worker = undefined
    clearInterval(worker?.watchdog)
    await worker?.pool.destroy().catch(() => {})
  }

  #start() {
    const slots = newSlots()
    const pool = new Tinypool({
      filename: new URL("./serve-worker.js", import.meta.url).href,
      workerData: { projects: this.#settings, slots, language: language() } satisfies WorkerData,
      minThreads: 1,
      maxThreads: 1,
      concurrentTasksPerWorker: this.#jobsAtOnce,
      useAtomics: false,
      // V8 collects later the more it may use, so these also keep the usual size down.
      resourceLimits: { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: 1024 },
    })
    // The pool rejects only the jobs that a dying worker held. If it could not start, they would wait for ever.
    pool.on("error", (error) => {
      if (this.#worker?.pool !== pool) return
      void this.#end()
      for (const running of this.#running) running.reject(error)
    })
    const watchdog = watch(slots, {
      slow: (work) => this.#noteSlow(work),
      overdue: (work) => this.#giveUp(work, "time"),
    })
    return { pool, slots, watchdog }
  }
}

/** Apart, so that grading never slows an exporter, and neither slows a reader. */
export type Threads = ReturnType<typeof threadsFor>

/** None starts before its first job, so one that is never needed costs nothing. */
export function threadsFor(settings: ProjectSettings, addresses: JobAddresses) {
  return {
    receiver: new Thread(settings, addresses, 1),
    /** Most of its jobs only wait, as for a webhook. */
    settler: new Thread(settings, addresses, 128),
    reader: new Thread(settings, addresses, 16),
    /** For the app's questions that read many runs, which must not hold up the reader. */
    analyst: new Thread(settings, addresses, 8),
    /** Runs policies that were typed into the app, and is replaced when one takes too long. */
    previewer: new Thread(settings, addresses, 1, PREVIEW_LIMIT_MS),
    guard: new Thread(settings, addresses, 8),
    /** For the guard's sessions on which the policy is slow. */
    slowGuard: new Thread(settings, addresses, 8),
    judge: new Thread(settings, addresses, 128),
  }
}

export async function closeThreads(threads: Threads): Promise<void> {
  // One at a time, as the last connection to close folds the log into the store.
  for (const thread of Object.values(threads).reverse()) await thread.close()
}
