import { InputError, messageOf } from "../base/input-error.ts"
import { TOO_MANY_VALUES } from "../monitor/limits.ts"
import type { Alone } from "../monitor/settle.ts"
import type { ProjectThread } from "./threads.ts"

/**
 * Settles some traces, and says whether there were any. A trace that kills the thread would stay first in line for ever,
 * so it is singled out and gets a run that says why it was not read.
 */
export async function settleNext(
  settler: ProjectThread,
  warn: (message: string) => void,
  among?: string[],
): Promise<boolean> {
  async function settle(only?: Alone | string[]): Promise<boolean> {
    const { traces, warnings } = await settler.run("settle", only)
    for (const warning of warnings) warn(warning)
    return traces > 0
  }
  try {
    return await settle(among)
  } catch (error) {
    reasonOf(error)
  }
  for (const trace of await settler.run("due", among)) {
    const failure = await settle({ trace }).then(() => undefined, reasonOf)
    if (failure === undefined) continue
    await settle({ trace, failure }).catch((error) => {
      reasonOf(error)
      return settle({ trace, failure, unopened: true })
    })
  }
  return true
}

/** Throws a fault of the store, which is no fault of a trace. */
function reasonOf(error: unknown): string {
  if (error instanceof InputError) throw error
  const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY"
  return isTooLarge ? TOO_MANY_VALUES : messageOf(error)
}
