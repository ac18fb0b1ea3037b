import { once } from "node:events"
import PQueue from "p-queue"
import { DAY, parseDuration } from "../base/duration.ts"
import { incidentDetail, incidentHeadline } from "../messages/incident.ts"
import { say } from "../messages/language.ts"
import type { Monitor } from "../monitor/monitor.ts"
import { settingsOf } from "../monitor/project-settings.ts"
import { repeat } from "../queue/repeat.ts"
import { sentences, stopped } from "../report/content/punctuation.ts"
import { DEFAULT_PROJECT } from "../store/projects/project-name.ts"
import { REFRESH_MS } from "./directory.ts"
import type { DueWork } from "./grading.ts"
import type { ServerParts } from "./route.ts"
import { checkSignals, deliverAlert } from "./routes/signals.ts"

const LONGEST_PAUSE_MS = { settling: 250, expiring: 600_000 }
const QUEUE_PAUSE_MS = 250
const HEALTH_PAUSE_MS = 1000

interface Parts extends ServerParts {
  grading: DueWork
  signal: AbortSignal
}

/** The work that no request asks for. It resolves once the signal has aborted and that work has stopped. */
export async function workInBackground(parts: Parts): Promise<void> {
  const { settings, directory, signal } = parts
  const projects = new Map<string, Promise<unknown>>()
  // A check reads a month of runs, so the projects take turns.
  const checks = new PQueue({ concurrency: 1 })
  const findProjects = async (): Promise<boolean> => {
    for (const project of (await directory.refresh()).projects)
      if (!projects.has(project) && !signal.aborted) projects.set(project, workOnProject(project, parts, checks))
    return false
  }
  await repeat(findProjects, REFRESH_MS, signal, (why) => settings.warn(`The tokens could not be read. ${why}`))
  await Promise.all(projects.values())
}

function workOnProject(project: string, parts: Parts, checks: PQueue): Promise<unknown> {
  const { settings, threads, grading, health, signal } = parts
  const { retentionMs, warn, note, team } = settings
  const monitor = settingsOf(settings.projects, project)
  const settler = threads.settler.of(project)
  const whose = project === DEFAULT_PROJECT ? "" : `${project}: `
  const loop = (failure: string, pauseMs: number, work: () => Promise<boolean>): Promise<void> =>
    repeat(work, pauseMs, signal, (why) => warn(`${whose}${failure} ${why}`))
  const loops: Promise<unknown>[] = [
    loop("Grading has to wait.", Math.min(LONGEST_PAUSE_MS.settling, monitor.settleMs / 2), () =>
      grading.settle(project),
    ),
    loop("The server is not ready.", HEALTH_PAUSE_MS, async () => {
      await health.check(project, { reader: threads.reader.of(project), receiver: threads.receiver.of(project) })
      return false
    }),
    loop("The signals could not be checked.", parseDuration(monitor.signals?.every ?? "1m"), async () => {
      for (const incident of await checks.add(async () => (signal.aborted ? [] : settler.run(checkSignals))))
        note(whose + sentences(stopped(say(incidentHeadline(incident))), say(incidentDetail(incident))))
      return false
    }),
    loop("Old shares of limits could not be deleted.", LONGEST_PAUSE_MS.expiring, () => settler.run(expireShares)),
    ...(monitor.destinations ?? []).map(({ name }) =>
      loop(`Messages for ${name} have to wait.`, QUEUE_PAUSE_MS, async () => {
        const tried = await settler.run(deliverAlert, name)
        if (tried?.warning) warn(whose + tried.warning)
        return tried !== undefined
      }),
    ),
  ]
  if (retentionMs !== undefined) {
    // PostgreSQL drops a whole day far more cheaply than its rows.
    const step = team && retentionMs >= DAY ? DAY : 1
    const expire = (): Promise<boolean> =>
      settler.run(expireRuns, Math.floor((Date.now() - retentionMs) / step) * step).then(() => false)
    loops.push(loop("Old runs could not be deleted.", Math.min(LONGEST_PAUSE_MS.expiring, retentionMs / 10), expire))
  }
  if (monitor.judging) {
    const judging = loop("Judging has to wait.", QUEUE_PAUSE_MS, () => grading.judge(project))
    // A model may take minutes, and its jobs are taken up again on the next start.
    loops.push(Promise.race([judging, once(signal, "abort")]))
  }
  return Promise.all(loops)
}

export const expireShares = ({ store }: Monitor) => store.guardSessions.expireShares(Date.now())
export const expireRuns = ({ store }: Monitor, before: number) => store.traffic.forget({ before })

/** Run once for each project, as the server starts. */
export async function resumeTraces({ store }: Monitor, reread: boolean): Promise<void> {
  await store.traffic.redate(Date.now())
  if (reread) await store.traffic.reread()
}
