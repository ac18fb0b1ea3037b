import type { Message } from "../../base/message.ts"
import { wordsOf } from "../../base/name-meanings.ts"
import type { Run, Step } from "../../run/run.ts"
import type { CallEnding } from "../call-ending.ts"
import type { RunState } from "../policy.ts"

/** A run that the engine has read to its end. */
export interface SignInput {
  run: Run
  /** A call that never returned has no entry. */
  endings: ReadonlyMap<Step, CallEnding>
  state: RunState
}

/** What one detector makes of a run. */
export interface Detected {
  /** In the order of the run. `at` is the index of the step. */
  found: { at: number; why: Message }[]
  /** Why the run may show the sign where the record does not. */
  doubt?: Message
}

const MOST_NAMES = 5000

/** Remembers what a name means, as runs use the same few names again and again. It is given the name's words. */
export function byName<Value>(meaning: (words: string, name: string) => Value): (name: string) => Value {
  const known = new Map<string, Value>()
  return (name) => {
    if (!known.has(name)) {
      if (known.size >= MOST_NAMES) known.clear()
      known.set(name, meaning(wordsOf(name).join(" "), name))
    }
    return known.get(name) as Value
  }
}
