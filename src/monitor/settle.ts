import { identityOf } from "../sources/otlp/identity.ts"
import type { Identity, Piece } from "../sources/otlp/piece.ts"
import type { Claim, Publication, Size, TraceState } from "../store/traffic/traffic.ts"
import { Conversations } from "./conversations.ts"
import { RUN_LIMIT } from "./limits.ts"
import { makeRun } from "./make-run.ts"
import type { Monitor } from "./monitor.ts"
import { regroup } from "./regroup.ts"

export const TRACES_AT_ONCE = 100
const AT_ONCE: Size = { records: Infinity, bytes: 4 * 2 ** 20 }

/** One trace, to be settled apart from the others. */
export interface Alone {
  trace: string
  /** Why it could not be settled before. Its run then says only this. */
  failure?: string
  /** Not even whose it is could be read. */
  unopened?: boolean
}

export async function dueTraces({ store }: Monitor, now: number, among?: readonly string[]): Promise<TraceState[]> {
  return within(await store.traffic.due(now, TRACES_AT_ONCE, among), AT_ONCE)
}

/** Makes graded runs of some of the traces that are due, and says how many traces. It is safe to stop at any point. */
export async function settleSome(monitor: Monitor, now = Date.now(), only?: Alone | string[]): Promise<number> {
  const { traffic } = monitor.store
  const [alone, among] = Array.isArray(only) ? [undefined, only] : [only, only && [only.trace]]
  const due = await dueTraces(monitor, now, among)
  if (due.length === 0) return 0
  const pieces = alone?.unopened ? new Map([[alone.trace, []]]) : await traffic.pieces<Piece>(due)
  const identities = new Map([...pieces].map(([trace, own]) => [trace, identityOf(own)]))
  const names = [...new Set([...identities.values()].flatMap(({ conversation }) => conversation ?? []))]
  const namesakes = await traffic.namesakes(names)
  const conversations = new Conversations([...identities.values()], namesakes)
  const affected = alone?.failure === undefined ? conversations.affected() : []
  const revisited = (affected.length > 0 ? await traffic.claims(affected, []) : [])
    .flatMap(({ traces }) => traces.filter(({ id }) => !pieces.has(id)))
    .sort((a, b) => a.seq - b.seq)
  for (const [trace, own] of revisited.length > 0 ? await traffic.pieces<Piece>(revisited) : []) {
    pieces.set(trace, own)
    identities.set(trace, identityOf(own))
    conversations.add(identities.get(trace) as Identity)
  }
  const moving = [...revisited, ...due]
  const keys = new Map([...identities].map(([trace, identity]) => [trace, conversations.keyOf(identity)]))
  const shared = conversations.shared()
  const ids = new Set(moving.flatMap(({ id, run }) => [id, run ?? id]))
  const claims = await traffic.claims(
    [...ids],
    [...new Set(keys.values())].filter((key) => key !== undefined),
  )
  if (alone?.unopened) keys.set(alone.trace, claims.find(({ id }) => id === due[0]?.run)?.key)
  const jobs = await monitor.store.judgeJobs.of(monitor.plan ? claims.map(({ id }) => id) : [])

  const publication: Publication = { now, namesakes: { names, runs: namesakes }, replaces: [], runs: [], traces: [] }
  for (const group of regroup(moving, keys, claims)) {
    const traces = [...group.traces.values()].sort((a, b) => a.seq - b.seq)
    const graded = within(traces, RUN_LIMIT)
    const earlier = await traffic.pieces<Piece>(
      graded.filter(({ id }) => !pieces.has(id) && alone?.failure === undefined),
    )
    const all = graded.flatMap(({ id }) => pieces.get(id) ?? earlier.get(id) ?? [])
    const { receivedAt, idleAt, isOver, isCut } = progressOf(monitor, { key: group.key, traces }, now)
    const isShared = shared.has(group.key)
    const state = { isOver, isCut, isShared, receivedAt, failure: alone?.failure, job: jobs.get(group.id) }
    const run = await makeRun(monitor, group, all, state)
    if (group.was) publication.replaces.push(group.was)
    if (run) publication.runs.push(run)
    const waits = run?.summary.process.waiting || run?.summary.judging.status === "waiting"
    for (const trace of traces) {
      const settled = pieces.has(trace.id) ? trace.arrived : trace.settled
      const dueAt = waits && trace === traces.at(-1) ? idleAt : undefined
      publication.traces.push({ was: trace, run: run?.summary.id, settled, dueAt })
    }
  }
  // If it is refused, the traces are still due.
  await traffic.publish(publication)
  return due.length
}

/** How far the conversation that these traces tell has come. */
export function progressOf(
  { settings }: Monitor,
  { key, traces }: Pick<Claim, "key" | "traces">,
  now: number,
): { receivedAt: number; idleAt: number; isOver: boolean; isCut: boolean } {
  const receivedAt = traces.reduce((latest, trace) => Math.max(latest, trace.receivedAt), 0)
  const idleAt = receivedAt + settings.idleMs
  // A trace that is part of no conversation has no next turn to wait for, once its root is there.
  const isOver = idleAt <= now || (key === undefined && traces.every(({ hasRoot }) => hasRoot))
  return { receivedAt, idleAt, isOver, isCut: within(traces, RUN_LIMIT).length < traces.length }
}

/** As many from the start as fit, and always one. */
function within(traces: readonly TraceState[], limit: Size): TraceState[] {
  let [records, bytes] = [0, 0]
  return traces.filter((trace, at) => {
    records += trace.records
    bytes += trace.bytes
    return at === 0 || (records <= limit.records && bytes <= limit.bytes)
  })
}
