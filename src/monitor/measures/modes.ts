import { ModeTally } from "../../grade/causes/modes.ts"
import type { Mode } from "../../grade/evaluation.ts"
import type { ModeFilter } from "../../store/runs/modes.ts"
import type { Store } from "../../store/store.ts"

export interface ServedModes {
  /** Largest first. */
  modes: Omit<Mode, "cases" | "caseCount">[]
  /** How many modes are not listed. */
  more: number
  /** The runs of every mode, listed or not. */
  runs: number
}

/** The counts are of all the runs that fit. The examples are the clearest among the newest. */
export async function servedModes(store: Store, filter: ModeFilter, limit: number): Promise<ServedModes> {
  const counts = await store.modes(filter, limit)
  const modes = counts.largest.flatMap(({ runs, newest }) => {
    const tally = new ModeTally()
    for (const { id, cause } of newest) tally.add({ id }, cause)
    return tally.modes().map(({ cases, caseCount, ...mode }) => ({ ...mode, runs }))
  })
  return { modes, more: counts.modes - modes.length, runs: counts.runs }
}
