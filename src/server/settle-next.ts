import { InputError, messageOf } from "../base/input-error.ts"
import { TOO_MANY_VALUES } from "../monitor/limits.ts"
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
  try {
    return (await settler.run("settle", among)) > 0
  } catch (error) {
    reasonOf(error)
  }
  for (const trace of await settler.run("due", among)) {
    const failure = await settler.run("settleAlone", { trace }).then(() => undefined, reasonOf)
    if (failure === undefined) continue
    await settler.run("settleAlone", { trace, failure }).catch((error) => {
      reasonOf(error)
      return settler.run("settleAlone", { trace, failure, unopened: true })
    })
    warn(`The trace ${trace} is stored, but could not be graded: ${failure}`)
  }
  return true
}

/** Throws a fault of the store, which is no fault of a trace. */
function reasonOf(error: unknown): string {
  if (error instanceof InputError) throw error
  const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY"
  return isTooLarge ? TOO_MANY_VALUES : messageOf(error)
}
