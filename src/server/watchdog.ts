import { hash } from "node:crypto"
import { setImmediate as nextTurn } from "node:timers/promises"
import { type Deadline, GivenUp } from "../monitor/deadline.ts"

/** The slots that a worker shares with the main thread. A limit of 0 means that nothing is under a deadline. */
const [TURN, NAME, LIMIT] = [0, 1, 2]
const TICK_MS = 250

/** Work that had to be stopped, by the hash of its name. */
export type Culprits = Map<number, GivenUp["ranOutOf"]>

export const newSlots = (): Int32Array => new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT))

/** The worker's side. */
export function deadlineIn(slots: Int32Array, culprits: Culprits): Deadline {
  const end = (): void => void Atomics.store(slots, LIMIT, 0)
  return {
    async begin(name, limitMs) {
      // In a turn of the event loop of its own, no other job's work can be taken for this one's.
      await nextTurn()
      const key = hash("sha256", name, "buffer").readInt32BE()
      const ranOutOf = culprits.get(key)
      culprits.delete(key)
      if (ranOutOf) throw new GivenUp(ranOutOf, limitMs)
      const turn = (Atomics.add(slots, TURN, 1) + 1) | 0
      Atomics.store(slots, NAME, key)
      Atomics.store(slots, LIMIT, limitMs)
      setImmediate(() => Atomics.load(slots, TURN) === turn && end())
    },
    end,
  }
}

/** The hash of the name of the work that is under a deadline now. */
export function workIn(slots: Int32Array): number | undefined {
  return Atomics.load(slots, LIMIT) > 0 ? Atomics.load(slots, NAME) : undefined
}

/** The main thread's side. It counts its own ticks, so that a machine which was suspended blames nobody. */
export function watch(slots: Int32Array, overdue: (work: number) => void): NodeJS.Timeout {
  let [turn, spentMs] = [0, 0]
  return setInterval(() => {
    const [work, limitMs, current] = [workIn(slots), Atomics.load(slots, LIMIT), Atomics.load(slots, TURN)]
    spentMs = work !== undefined && current === turn ? spentMs + TICK_MS : 0
    turn = current
    if (work !== undefined && limitMs > 0 && spentMs >= limitMs) overdue(work)
  }, TICK_MS).unref()
}
