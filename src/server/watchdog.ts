import { hash } from "node:crypto"
import { setImmediate as nextTurn } from "node:timers/promises"
import { type Deadline, GivenUp } from "../monitor/deadline.ts"

/** The slots that a worker shares with the main thread. A limit of 0 means that nothing is under a deadline. */
const [TURN, NAME, LIMIT] = [0, 1, 2]
const TICK_MS = 250
/** Work that only waits uses no processor, and must be stopped too. */
const LEAST_COUNTED_MS = TICK_MS / 4

/** Work that had to be stopped, by the hash of its name. */
export type Culprits = Map<number, GivenUp["ranOutOf"]>

export const newSlots = (): Int32Array => new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT))

export const hashOfWork = (name: string): number => hash("sha256", name, "buffer").readInt32BE()

/** The worker's side. `culprits` gives those of the job that calls it. */
export function deadlineIn(slots: Int32Array, culprits: () => Culprits | undefined): Deadline {
  const end = (): void => void Atomics.store(slots, LIMIT, 0)
  return {
    async begin(name, limitMs) {
      // In a turn of the event loop of its own, no other job's work can be taken for this one's.
      await nextTurn()
      const key = hashOfWork(name)
      const ranOutOf = culprits()?.get(key)
      if (ranOutOf) throw new GivenUp(ranOutOf, limitMs)
      const turn = (Atomics.add(slots, TURN, 1) + 1) | 0
      Atomics.store(slots, NAME, key)
      Atomics.store(slots, LIMIT, limitMs)
      setImmediate(() => Atomics.load(slots, TURN) === turn && end())
    },
    extend(milliseconds) {
      if (Atomics.load(slots, LIMIT) > 0) Atomics.add(slots, LIMIT, milliseconds)
    },
    end,
  }
}

/** The hash of the name of the work that is under a deadline now. */
export function workIn(slots: Int32Array): number | undefined {
  return Atomics.load(slots, LIMIT) > 0 ? Atomics.load(slots, NAME) : undefined
}

/**
 * The main thread's side. It counts its own ticks, and of each only the time in which this process had a processor, so
 * that a machine which is busy or was suspended blames nobody. Work is `slow` from its second tick on.
 */
export function watch(slots: Int32Array, tell: Record<"slow" | "overdue", (work: number) => void>): NodeJS.Timeout {
  let [turn, spentMs, usedMs] = [0, 0, processorMs()]
  return setInterval(() => {
    const [work, limitMs, current] = [workIn(slots), Atomics.load(slots, LIMIT), Atomics.load(slots, TURN)]
    const [previous, usedBefore] = [turn, usedMs]
    turn = current
    usedMs = processorMs()
    if (work === undefined || limitMs === 0 || current !== previous) {
      spentMs = 0
      return
    }
    spentMs += Math.min(Math.max(usedMs - usedBefore, LEAST_COUNTED_MS), TICK_MS)
    tell.slow(work)
    if (spentMs >= limitMs) tell.overdue(work)
  }, TICK_MS).unref()
}

function processorMs(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}
