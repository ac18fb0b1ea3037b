import { hash } from "node:crypto"
import PQueue from "p-queue"
import { groupBy } from "../base/collections.ts"
import { InputError, messageOf } from "../base/errors.ts"
import type { Message } from "../base/message.ts"
import { errorMessage } from "../messages/errors.ts"
import { message } from "../messages/message.ts"
import type { Monitor } from "../monitor/monitor.ts"
import { isAnyJudged, type ProjectSettings } from "../monitor/project-settings.ts"
import { type Alone, dueTraces, settleSome, TRACES_AT_ONCE } from "../monitor/settle.ts"
import type { Team } from "../queue/team.ts"
import type { Offer } from "../store/workers/members.ts"
import type { Health } from "./health.ts"
import type { ProjectThread, Thread, Threads } from "./threads.ts"

/** How a project's due work gets done. Each says whether there is more to do at once. */
export interface DueWork {
  /** `among` names traces by their id. */
  settle(project: string, among?: string[]): Promise<boolean>
  judge(project: string): Promise<boolean>
}

/** In this process's own threads. */
export function ownGrading(
  { settler, judge }: Pick<Threads, "settler" | "judge">,
  health: Health,
  warn: (message: string) => void,
): DueWork {
  // One at a time, so that a trace which kills the thread is not taken for another project's.
  const turns = new PQueue({ concurrency: 1 })
  return {
    settle: (project, among) => health.grading(turns.add(() => settleNext(settler.of(project), warn, among))),
    judge: async (project) => (await judge.of(project).run(judgeRuns)) > 0,
  }
}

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
    const { traces, warnings } = await settler.run(settleTraces, only)
    for (const warning of warnings) warn(warning)
    return traces > 0
  }
  try {
    return await settle(among)
  } catch (error) {
    traceFault(error)
  }
  for (const trace of await settler.run(dueTraceIds, among)) {
    const failure = await settle({ trace }).then(() => undefined, traceFault)
    if (failure === undefined) continue
    await settle({ trace, failure }).catch((error) => {
      traceFault(error)
      return settle({ trace, failure, unopened: true })
    })
  }
  return true
}

/** Throws a fault of the store, which is no fault of a trace. */
function traceFault(error: unknown): Message {
  if (error instanceof InputError) throw error
  const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY"
  return isTooLarge ? message("unread_too_many_values") : errorMessage(error)
}

export async function settleTraces(monitor: Monitor, only?: Alone | string[]) {
  const warnings: string[] = []
  return { traces: await settleSome(monitor, Date.now(), only, (warning) => warnings.push(warning)), warnings }
}

export const dueTraceIds = async (monitor: Monitor, among?: string[]) =>
  (await dueTraces(monitor, Date.now(), among)).map(({ id }) => id)

/** Only the thread that judges loads a model's client. */
export const judgeRuns = async (monitor: Monitor) =>
  (await import("../monitor/judging/judge-some.ts")).judgeSome(monitor)

/** How many processes can grade one project at once, and how many can judge it. */
const LANES = 16
const JUDGED_PER_LANE = 8
const LOOK_FOR_WORKERS_MS = 15_000

interface LaneJob {
  project: string
  among?: string[]
}

/**
 * Hands due work to the queue. The store alone knows what is due, and a job only says whose turn it is: one that is lost
 * is made again on the next round, and one that comes twice finds nothing to do.
 */
export function queuedGrading(
  team: Team,
  offer: Offer,
  reader: Thread,
  health: Health,
  warn: (message: string) => void,
): DueWork {
  let lookAt = performance.now() + LOOK_FOR_WORKERS_MS
  async function hand(kind: "grade" | "judge", project: string, lanes: { lane: number; among?: string[] }[]) {
    if (lanes.length === 0) return false
    // A lane has one job at a time, however many servers offer it.
    const jobs = lanes.map(({ lane, among }) => ({
      id: `${project}_${lane}`,
      data: { project, among } satisfies LaneJob,
    }))
    await team.add(kind, offer, jobs)
    if (performance.now() > lookAt) {
      lookAt = performance.now() + LOOK_FOR_WORKERS_MS
      const missing = await team.whyNotTaken(offer)
      if (missing) warn(`Runs wait to be graded. ${missing}`)
    }
    return false
  }
  return {
    async settle(project) {
      const due = await reader.of(project).run(gradingBacklog, LANES * TRACES_AT_ONCE)
      // A conversation keeps to one lane, so that two processes do not grade it at once.
      const lanes = groupBy(due, ({ group }) => hash("sha256", group, "buffer").readUInt8() % LANES)
      const jobs = [...lanes].map(([lane, traces]) => ({
        lane,
        among: traces.slice(0, TRACES_AT_ONCE).map(({ id }) => id),
      }))
      return health.grading(hand("grade", project, jobs))
    },
    async judge(project) {
      const due = await reader.of(project).run(judgingBacklog, LANES * JUDGED_PER_LANE)
      const lanes = Array.from({ length: Math.ceil(due / JUDGED_PER_LANE) }, (_, lane) => ({ lane }))
      return hand("judge", project, lanes)
    },
  }
}

export const gradingBacklog = ({ store }: Monitor, count: number) => store.traffic.backlog(Date.now(), count)
export const judgingBacklog = ({ store }: Monitor, count: number) => store.judgeJobs.due(Date.now(), count)

/** Takes the jobs of servers that have the same settings. */
export async function takeGrading(
  team: Team,
  offer: Offer,
  { grading, projects, warn }: { grading: DueWork; projects: ProjectSettings; warn(message: string): void },
): Promise<void> {
  const taking =
    (failure: string, work: (job: LaneJob) => Promise<unknown>) =>
    (job: LaneJob): Promise<unknown> =>
      work(job).catch((error) => warn(`${failure} ${messageOf(error)}`))
  const settle = taking("Grading has to wait.", ({ project, among }) => grading.settle(project, among))
  await team.take("grade", offer, { concurrency: 1 }, settle)
  const judge = taking("Judging has to wait.", ({ project }) => grading.judge(project))
  // A model may take minutes, and another process takes its runs up again.
  if (isAnyJudged(projects)) await team.take("judge", offer, { concurrency: 1, isAbandoned: true }, judge)
}
