import { onExit } from "signal-exit"
import { LONGEST_TIMER_MS } from "../../base/duration.ts"
import { Outage } from "../../base/errors.ts"
import { copyJson } from "../../base/json.ts"
import { errorMessage, errorWith } from "../../messages/errors.ts"
import { message, type Values } from "../../messages/message.ts"
import type { RealWorld, SetUpContext } from "../world.ts"
import { asSnapshot, withChange } from "./snapshots.ts"

/** The world's code gets the suite's timeout, but no less: a short one is meant for the agent. */
const LEAST_PATIENCE_MS = 60_000
/** For code that was told to stop, and may still write. */
const GRACE_MS = 5000

/** The real world of one trial. Whatever its code does wrong is thrown as an `Outage`. */
export class LiveWorld {
  static readonly #open = new Set<LiveWorld>()
  static #isWatching = false
  /** Present once the process was told to stop. It never settles, so that no trial starts or is recorded after that. */
  static #stopping?: Promise<never>

  /** What the set-up gave. */
  live: unknown
  /** Ends the trial, and gives the work that may still use the world. */
  interrupt?: () => Iterable<Promise<unknown>>
  readonly #code: RealWorld
  readonly #patience: number
  readonly #controller = new AbortController()
  #settingUp?: Promise<unknown>
  #isUp = false
  #closed?: Promise<unknown>

  constructor(code: RealWorld, timeout: number) {
    this.#code = code
    this.#patience = Math.min(Math.max(timeout, LEAST_PATIENCE_MS), LONGEST_TIMER_MS)
  }

  /** Gives the first snapshot. `close` must follow, even if this throws. */
  async open(seed: unknown, trial: Omit<SetUpContext, "signal">): Promise<object> {
    await LiveWorld.#stopping
    LiveWorld.#watchExit()
    LiveWorld.#open.add(this)
    const setUp = async (): Promise<void> => {
      const controller = this.#controller
      this.live = await this.#code.setUp(copyJson(seed), {
        ...copyJson(trial),
        // Node makes it on first use.
        get signal() {
          return controller.signal
        },
      })
      this.#isUp = true
    }
    await this.#run("setUp", () => (this.#settingUp = setUp()))
    return this.snapshot()
  }

  async snapshot(): Promise<object> {
    await LiveWorld.#stopping
    return this.#run("snapshot", async () => asSnapshot(await this.#code.snapshot(this.live)))
  }

  /** Gives `before` with the changes, as snapshots show them, and without what the agent has done so far. */
  async change(changes: readonly [string[], unknown][], before: unknown): Promise<unknown> {
    const was = await this.snapshot()
    for (const [path, value] of changes)
      await this.#run("change", () => this.#code.change?.(this.live, [...path], copyJson(value)))
    return withChange(before, was, await this.snapshot())
  }

  /** Waits a little for work that has outlived its trial. */
  async waitFor(running: Iterable<Promise<unknown> | undefined>): Promise<void> {
    await within(GRACE_MS, Promise.allSettled(running), () => {})
  }

  async close(): Promise<void> {
    await this.#close().finally(() => LiveWorld.#stopping)
  }

  #close(): Promise<unknown> {
    this.#closed ??= this.#tearDown().finally(() => LiveWorld.#open.delete(this))
    return this.#closed
  }

  async #tearDown(): Promise<unknown> {
    const tearDown = (): Promise<unknown> => this.#run("tearDown", () => this.#code.tearDown?.(this.live))
    if (this.#isUp) return tearDown()
    this.#controller.abort()
    // A set-up that ends late has still made something.
    return this.waitFor([this.#settingUp?.then(tearDown)])
  }

  #run<T>(part: Values<"world_code_failed">["part"], work: () => T | Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => {
      try {
        return await work()
      } catch (cause) {
        throw errorWith(Outage, message("world_code_failed", { part, error: errorMessage(cause) }), { cause })
      }
    }
    return within(this.#patience, attempt(), () => {
      throw errorWith(Outage, message("world_code_timed_out", { part, timeoutMs: this.#patience }))
    })
  }

  /** A signal waits for the teardowns, and a second one does not. After `process.exit`, they can only begin. */
  static #watchExit(): void {
    if (LiveWorld.#isWatching) return
    LiveWorld.#isWatching = true
    onExit((_, signal) => {
      if (LiveWorld.#open.size === 0) return undefined
      LiveWorld.#stopping = new Promise(() => {})
      const closing = [...LiveWorld.#open].map(async (world) => {
        if (signal && world.interrupt) await world.waitFor(world.interrupt())
        await world.#close().catch((error) => process.stderr.write(`warning: ${error.message}\n`))
      })
      if (!signal) return undefined
      Promise.all(closing).then(() => process.kill(process.pid, signal))
      return true
    })
  }
}

async function within<T>(milliseconds: number, work: Promise<T>, whenLate: () => void): Promise<T> {
  let timer: NodeJS.Timeout | undefined
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, milliseconds)
  })
  return Promise.race([work, late.then(whenLate) as Promise<T>]).finally(() => clearTimeout(timer))
}
