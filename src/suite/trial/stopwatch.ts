import { AsyncLocalStorage, createHook, executionAsyncResource } from "node:async_hooks"

const BEAT_MS = 20
/** An idle event loop is about this late too. */
const USUAL_LATENESS_MS = 5
const LONG_BLOCK_MS = 100

/** Node has no public names for a timer's delay, or for its interval, which is null if it fires once. */
type Timer = NodeJS.Timeout & { _idleTimeout?: number; _repeat?: number | null }

type Owner = Stopwatch | "nofluke" | undefined

const ownWork = new AsyncLocalStorage<"nofluke">()

/** Marks what nofluke does between trials, such as grading, so that the running ones get that time back. */
export function asOwnWork<T>(work: () => T): T {
  return ownWork.run("nofluke", work)
}

/** An interval, a socket or a port may serve any trial, whichever one made it. */
function mayBeShared(resource: Timer): boolean {
  return "close" in resource && resource._repeat !== null
}

/**
 * The real time of one trial, less the time in which other code blocked the event loop. Trials share the loop, so
 * without this a trial that blocks would use up the timeouts of all the others. A block with no known owner counts
 * against a trial that is alone, and is in doubt for each of several.
 */
export class Stopwatch {
  static readonly #running = new Set<Stopwatch>()
  /** For each timer that a trial set, what its stopwatch will show when the timer is due. */
  static readonly #due = new WeakMap<object, number>()
  static readonly #outer: Owner[] = []
  static #current: () => Stopwatch | undefined
  static #owner: Owner
  /** Since the last beat: how long nofluke and the running trials ran, and how long code of ended trials did. */
  static #owned = 0
  static #leftOver = 0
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
      const resource = executionAsyncResource() as Timer
      const hasEnded = watch && !Stopwatch.#running.has(watch)
      Stopwatch.#outer.push(Stopwatch.#owner)
      Stopwatch.#switchTo(hasEnded || !mayBeShared(resource) ? (watch ?? ownWork.getStore()) : undefined)
      if (watch && watch.#lost > 0) watch.#catchUp(resource)
    },
    after: () => Stopwatch.#switchTo(Stopwatch.#outer.pop()),
  })

  readonly #start: number
  readonly #isElsewhere: boolean
  /** How long the trial's own code has run since the last beat. */
  #busy = 0
  #lost = 0
  /** The part of the lost time that may have been the trial's own. */
  #inDoubt = 0
  #lostToLongBlocks = 0

  /**
   * `current` gives the stopwatch of the trial whose code is running. Without it the trial has no code in this process,
   * so no block is its own, and the costly search for owners is spared.
   */
  constructor(current?: () => Stopwatch | undefined) {
    this.#isElsewhere = !current
    if (current) {
      Stopwatch.#current = current
      Stopwatch.#hook.enable()
    }
    if (Stopwatch.#running.size === 0) {
      Stopwatch.#lastBeat = performance.now()
      Stopwatch.#beats = setInterval(() => Stopwatch.#beat(true), BEAT_MS).unref()
    }
    this.#start = Stopwatch.#beat()
    Stopwatch.#running.add(this)
  }

  elapsed(): number {
    return Stopwatch.#beat() - this.#start - this.#lost
  }

  /** The elapsed time if every block in doubt was this trial's. */
  atMost(): number {
    return this.elapsed() + Math.min(this.#inDoubt, this.#lost)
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

  static #switchTo(next: Owner, now = performance.now()): void {
    const [owner, time] = [Stopwatch.#owner, now - Stopwatch.#ownedSince]
    if (owner instanceof Stopwatch) owner.#busy += time
    if (owner instanceof Stopwatch && !Stopwatch.#running.has(owner)) Stopwatch.#leftOver += time
    else if (owner) Stopwatch.#owned += time
    Stopwatch.#owner = next
    Stopwatch.#ownedSince = now
  }

  /** Shares out the time for which the loop has been blocked, and gives the time now. */
  static #beat(isDue = false): number {
    const now = performance.now()
    const late = now - Stopwatch.#lastBeat - BEAT_MS
    if (late < 0 && !isDue) return now
    Stopwatch.#lastBeat = now
    Stopwatch.#switchTo(Stopwatch.#owner, now)
    const isAlone = Stopwatch.#running.size === 1 && Stopwatch.#leftOver <= USUAL_LATENESS_MS
    for (const watch of Stopwatch.#running) {
      const waited = Math.min(late, now - watch.#start) - watch.#busy
      const known = watch.#isElsewhere ? waited : Math.min(waited, Stopwatch.#owned - watch.#busy)
      const lost = isAlone ? known : waited
      watch.#busy = 0
      if (lost <= USUAL_LATENESS_MS) continue
      watch.#lost += lost
      watch.#inDoubt += lost - known
      if (lost > LONG_BLOCK_MS) watch.#lostToLongBlocks += lost
    }
    Stopwatch.#owned = Stopwatch.#leftOver = 0
    return now
  }
}
