import { once } from "node:events"
import { parseDuration } from "../base/duration.ts"
import { incidentHeadline } from "../report/incidents.ts"
import { repeat } from "./repeat.ts"
import type { ServerSettings } from "./serve.ts"
import { settleNext } from "./settle-next.ts"
import type { Threads } from "./threads.ts"

const LONGEST_PAUSE_MS = { settling: 250, expiring: 600_000 }
const QUEUE_PAUSE_MS = 250

/** The work that no request asks for. It settles once the signal has aborted and that work has stopped. */
export async function doChores(
  settings: ServerSettings,
  { settler, judge }: Threads,
  signal: AbortSignal,
): Promise<void> {
  const { monitor, retentionMs, warn, note } = settings
  const chore = (failure: string, pauseMs: number, work: () => Promise<boolean>): Promise<void> =>
    repeat(work, pauseMs, signal, (why) => signal.aborted || warn(`${failure} ${why}`))
  const chores = [
    chore("Grading has to wait.", Math.min(LONGEST_PAUSE_MS.settling, monitor.settleMs / 2), () =>
      settleNext(settler, warn),
    ),
    chore("The signals could not be checked.", parseDuration(monitor.signals?.every ?? "1m"), async () => {
      for (const incident of await settler.run("watch"))
        note(`${incidentHeadline(incident)}. ${incident.ending ?? incident.message}`)
      return false
    }),
    ...(monitor.destinations ?? []).map(({ name }) =>
      chore(`Messages for ${name} have to wait.`, QUEUE_PAUSE_MS, async () => {
        const tried = await settler.run("deliver", name)
        if (tried?.warning) warn(tried.warning)
        return tried !== undefined
      }),
    ),
  ]
  if (retentionMs !== undefined) {
    const expire = (): Promise<boolean> => settler.run("forget", { before: Date.now() - retentionMs }).then(() => false)
    chores.push(chore("Old runs could not be deleted.", Math.min(LONGEST_PAUSE_MS.expiring, retentionMs / 10), expire))
  }
  if (judge) {
    const judging = chore("Judging has to wait.", QUEUE_PAUSE_MS, async () => (await judge.run("judge")) > 0)
    // A model may take minutes, and its jobs are taken up again on the next start.
    chores.push(Promise.race([judging, once(signal, "abort").then(() => {})]))
  }
  await Promise.all(chores)
}
