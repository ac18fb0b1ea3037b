import { createHook, executionAsyncResource } from "node:async_hooks"

const BEAT_MS = 20
/** An idle event loop is about this late too. */
const USUAL_LATENESS_MS = 5
const LONG_BLOCK_MS = 100

/** `_idleTimeout` is the delay, for which Node has no public name. */
type Timer = NodeJS.Timeout & { _idleTimeout?: number }

/**
 * The real time of one trial, less the time in which other code blocked the event loop. Trials share the loop, so
 * without this a trial that blocks would use up the timeouts of all the others.
 */
export class Stopwatch {
  static readonly #running = new Set<Stopwatch>()
  /** For each timer that a trial set, what its stopwatch will show when the timer is due. */
  static readonly #due = new WeakMap<object, number>()
  static readonly #outer: (Stopwatch | undefined)[] = []
  static #current: () => Stopwatch | undefined
  static #owner?: Stopwatch
  static #ownedSince = 0
  static #lastBeat = 0
  static #beats?: NodeJS.Timeout
  static readonly #hook = createHook({
    init(_id, type, _trigger, resource) {
      const watch = type === "Timeout" && Stopwatch.#current()
      if (watch) Stopwatch.#due.set(resource, watch.elapsed() + ((resource as Timer)._idleTimeout ?? 0))
    },
    before() {
      const watch = Stopwatch.#current()
      Stopwatch.#outer.push(Stopwatch.#owner)
      Stopwatch.#switchTo(watch)
      if (watch && watch.#lost > 0) watch.#catchUp(executionAsyncResource() as Timer)
    },
    after: () => Stopwatch.#switchTo(Stopwatch.#outer.pop()),
  })

  readonly #start: number
  /** How long the trial's own code has run since the last beat. */
  #busy = 0
  #lost = 0
  #lostToLongBlocks = 0

  /** `current` gives the stopwatch of the trial whose code is running. */
  constructor(current: () => Stopwatch | undefined) {
    if (Stopwatch.#running.size === 0) {
      Stopwatch.#current = current
      Stopwatch.#lastBeat = performance.now()
      Stopwatch.#beats = setInterval(() => Stopwatch.#beat(true), BEAT_MS).unref()
      Stopwatch.#hook.enable()
    }
    this.#start = Stopwatch.#beat()
    Stopwatch.#running.add(this)
  }

  elapsed(): number {
    return Stopwatch.#beat() - this.#start - this.#lost
  }

  /** The part of the lost time that is left out of the run's duration. A short block may have delayed nothing. */
  get blocked(): number {
    Stopwatch.#beat()
    return Math.round(Math.min(this.#lost, this.#lostToLongBlocks))
  }

  stop(): void {
    Stopwatch.#beat()
    Stopwatch.#running.delete(this)
    if (Stopwatch.#running.size > 0) return
    clearInterval(Stopwatch.#beats)
    Stopwatch.#hook.disable()
    Stopwatch.#outer.length = 0
    Stopwatch.#owner = undefined
  }

  /** A trial that was asleep anyway lost nothing to a block. */
  #catchUp(timer: Timer): void {
    const due = Stopwatch.#due.get(timer)
    if (due !== undefined && timer.hasRef()) this.#lost -= Math.min(this.#lost, Math.max(0, due - this.elapsed()))
  }

  static #switchTo(watch: Stopwatch | undefined, now = performance.now()): void {
    if (Stopwatch.#owner) Stopwatch.#owner.#busy += now - Stopwatch.#ownedSince
    Stopwatch.#owner = watch
    Stopwatch.#ownedSince = now
  }

  /** Shares out the time for which the loop has been blocked, and gives the time now. */
  static #beat(isDue = false): number {
    const now = performance.now()
    const late = now - Stopwatch.#lastBeat - BEAT_MS
    if (late < 0 && !isDue) return now
    Stopwatch.#lastBeat = now
    Stopwatch.#switchTo(Stopwatch.#owner, now)
    for (const watch of Stopwatch.#running) {
      const lost = Math.min(late, now - watch.#start) - watch.#busy
      watch.#busy = 0
      if (lost > USUAL_LATENESS_MS) watch.#lost += lost
      if (lost > LONG_BLOCK_MS) watch.#lostToLongBlocks += lost
    }
    return now
  }
}
