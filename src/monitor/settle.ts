import type { Message } from "../base/message.ts"
import { message, text } from "../messages/message.ts"
import { NO_POLICY } from "../policy/policy.ts"
import { fromKey, toKey } from "../store/codec.ts"
import type { Traffic } from "../store/traces/sql-traffic.ts"
import type { Namesake, Publication, PublishedRun, RunClaim, TraceSize, TraceState } from "../store/traces/traffic.ts"
import { isOfAnyService, traceIdentity } from "../telemetry/identity.ts"
import type { Identity, Piece } from "../telemetry/piece.ts"
import { GivenUp } from "./deadline.ts"
import { gradingLimitMs, quietTimes, RUN_LIMIT } from "./limits.ts"
import { makeRun } from "./make-run.ts"
import type { Monitor } from "./monitor.ts"
import { Conversations, regroup, type TraceGroup } from "./regroup.ts"
import { ServedLimits } from "./served-limits.ts"

/** The pieces of the traces that one settling has read. */
class StoredPieces {
  readonly #traffic: Traffic
  readonly #pieces = new Map<string, Piece[]>()
  readonly #damaged = new Set<string>()

  constructor(traffic: Traffic) {
    this.#traffic = traffic
  }

  async read(traces: readonly TraceState[]): Promise<void> {
    const unread = traces.filter(({ id }) => !this.#pieces.has(id))
    if (unread.length === 0) return
    const found = await this.#traffic.pieces<Piece>(unread)
    for (const { id, records } of unread) {
      const stored = found.get(id) ?? []
      const sound = stored.filter((piece): piece is Piece => Array.isArray(piece?.batches))
      const held = sound
        .flatMap(({ batches }) => batches)
        .reduce((sum, batch) => sum + batch?.spans?.length + batch?.logs?.length, 0)
      // A batch that has lost its shape makes the sum NaN.
      if (sound.length === stored.length && held >= records) this.#pieces.set(id, sound)
      else this.passOver(id)
    }
  }

  passOver(trace: string): void {
    this.#pieces.set(trace, [])
    this.#damaged.add(trace)
  }

  of(trace: string): Piece[] {
    return this.#pieces.get(trace) ?? []
  }

  isDamaged(trace: string): boolean {
    return this.#damaged.has(trace)
  }

  /** For a damaged trace, what was noted as it arrived, which lacks the service. */
  identityOf({ id, user, conversation }: TraceState): Identity {
    return this.isDamaged(id) ? { user, conversation } : traceIdentity(this.of(id))
  }
}

/** A piece that says only whose trace it is, for a run whose telemetry is not read. */
function standIn(trace: string, { service, user, conversation }: Identity): Piece {
  const logs = [{ attributes: { "user.id": user, "gen_ai.conversation.id": conversation } }]
  return { trace, batches: [{ resource: { "service.name": service }, scope: {}, spans: [], logs }] }
}

export const TRACES_AT_ONCE = 100
const AT_ONCE: TraceSize = { records: Infinity, bytes: 4 * 2 ** 20 }

/** One trace, to be settled apart from the others. */
export interface Alone {
  trace: string
  /** Why it could not be settled before. Its run then says only this. */
  failure?: Message
  /** Not even whose it is could be read. */
  unopened?: boolean
}

export async function dueTraces({ store }: Monitor, now: number, among?: readonly string[]): Promise<TraceState[]> {
  return within(await store.traffic.due(now, TRACES_AT_ONCE, among), AT_ONCE)
}

/** Makes graded runs of some of the traces that are due, and says how many traces. It is safe to stop at any point. */
export async function settleSome(
  monitor: Monitor,
  now = Date.now(),
  only?: Alone | string[],
  warn: (message: string) => void = () => {},
): Promise<number> {
  const { traffic } = monitor.store
  const [alone, among] = Array.isArray(only) ? [undefined, only] : [only, only && [only.trace]]
  const due = await dueTraces(monitor, now, among)
  if (due.length === 0) return 0
  const pieces = new StoredPieces(traffic)
  if (alone?.unopened) pieces.passOver(alone.trace)
  await pieces.read(due)
  const identities = new Map(due.map((trace) => [trace.id, pieces.identityOf(trace)]))
  const names = [...new Set([...identities.values()].flatMap(({ conversation }) => conversation ?? []))]
  const namesakes = await traffic.namesakes(names)
  const identify = (trace: TraceState): Identity => {
    const identity = identities.get(trace.id) ?? pieces.identityOf(trace)
    if (pieces.isDamaged(trace.id)) identity.service = likelyService(trace, identities, namesakes)
    else if (isOfAnyService(pieces.of(trace.id))) identity.service = onlyService(trace, identity, identities, namesakes)
    identities.set(trace.id, identity)
    return identity
  }
  const conversations = new Conversations(due.map(identify), namesakes)
  const affected = alone?.failure === undefined ? conversations.affected() : []
  const revisited = (affected.length > 0 ? await traffic.claims(affected, []) : [])
    .flatMap(({ traces }) => traces.filter(({ id }) => !identities.has(id)))
    .sort((a, b) => a.seq - b.seq)
  await pieces.read(revisited)
  for (const trace of revisited) conversations.add(identify(trace))
  const moving = [...revisited, ...due]
  const keys = new Map([...identities].map(([trace, identity]) => [trace, conversations.keyOf(identity)]))
  const shared = conversations.shared()
  const ids = new Set(moving.flatMap(({ id, run }) => [id, run ?? id]))
  const claims = await traffic.claims(
    [...ids],
    [...new Set(keys.values())].filter((key) => key !== undefined),
  )
  for (const { id, run } of moving) {
    const held = pieces.isDamaged(id) ? claims.find((claim) => claim.id === run)?.key : undefined
    if (held !== undefined && identities.get(id)?.conversation === undefined) keys.set(id, held)
  }
  const jobs = await monitor.store.judgeJobs.of(monitor.plan ? claims.map(({ id }) => id) : [])

  const publication: Omit<Publication, "runs"> = {
    now,
    namesakes: { names, runs: namesakes },
    replaces: [],
    traces: [],
  }
  const limits = new ServedLimits(monitor)
  for (const group of regroup(moving, keys, claims)) {
    const traces = [...group.traces.values()].sort((a, b) => a.seq - b.seq)
    const graded = within(traces, RUN_LIMIT)
    if (alone?.failure === undefined) await pieces.read(graded)
    const damaged = graded.find(({ id }) => pieces.isDamaged(id))
    const failure = alone?.failure ?? (damaged && message("unread_damaged_piece", { trace: damaged.id }))
    const { idleAt, ...progress } = progressOf(monitor, { key: group.key, traces }, now)
    const isShared = shared.has(group.key)
    const isReread = due.some(({ id, arrived, settled }) => arrived === settled && group.traces.has(id))
    const state = { ...progress, isShared, isReread, isAlone: alone !== undefined, failure, job: jobs.get(group.id) }
    const read = graded.flatMap(({ id }) => pieces.of(id))
    const whose = traces.map(({ id, user, conversation }) => standIn(id, identities.get(id) ?? { user, conversation }))
    const run =
      traces.length > 0 ? await limits.add((by) => makeInTime(by, group, { read, whose }, state, warn)) : undefined
    if (group.was) publication.replaces.push(group.was)
    const waits = run?.summary.process.waiting || run?.summary.judging?.status === "waiting"
    for (const trace of traces) {
      const settled = identities.has(trace.id) ? trace.arrived : trace.settled
      const quietAt = quietAtOf(monitor, trace)
      const next =
        quietAt > now && identities.has(trace.id)
          ? { dueAt: quietAt, isArriving: true }
          : { dueAt: waits && trace === traces.at(-1) ? idleAt : undefined }
      publication.traces.push({ was: trace, run: run?.summary.id, settled, ...next })
    }
  }
  // If it is refused, the traces are still due.
  await traffic.publish({ ...publication, ...(await limits.conclude(publication.replaces)) })
  return due.length
}

/** That of the run which holds a damaged trace, or else of another turn of its conversation. */
function likelyService(
  { run, conversation }: TraceState,
  identities: ReadonlyMap<string, Identity>,
  namesakes: ReadonlyMap<string, readonly Namesake[]>,
): string | undefined {
  if (conversation === undefined) return undefined
  const stored = (namesakes.get(toKey(conversation)) ?? []).filter(({ service }) => service !== null)
  const sibling = [...identities.values()].find((one) => one.conversation === conversation && one.service)
  return fromKey(stored.find(({ id }) => id === run)?.service) ?? sibling?.service ?? fromKey(stored[0]?.service)
}

/** That of the run which holds the guard's trace, or else the only service that has its conversation. */
function onlyService(
  { run }: TraceState,
  { conversation }: Identity,
  identities: ReadonlyMap<string, Identity>,
  namesakes: ReadonlyMap<string, readonly Namesake[]>,
): string | undefined {
  if (conversation === undefined) return undefined
  const stored = namesakes.get(toKey(conversation)) ?? []
  const services = new Set([
    ...stored.flatMap(({ service }) => fromKey(service) ?? []),
    ...[...identities.values()].flatMap((one) => (one.conversation === conversation && one.service) || []),
  ])
  return fromKey(stored.find(({ id }) => id === run)?.service) ?? (services.size === 1 ? [...services][0] : undefined)
}

/** A run that cannot be made in time says only that, and whose it is. */
async function makeInTime(
  monitor: Monitor,
  group: TraceGroup,
  { read, whose }: Record<"read" | "whose", Piece[]>,
  state: Parameters<typeof makeRun>[3] & { isAlone: boolean },
  warn: (message: string) => void,
): Promise<PublishedRun | undefined> {
  const { deadline } = monitor
  let { failure } = state
  // The policy's functions may hang even on a run with no step, so the last try is without them.
  for (const attempt of failure === undefined ? ["whole", "unread"] : ["unread"]) {
    if (failure !== undefined) warn(text(message("served_run_not_graded", { run: group.id, why: failure })))
    try {
      await deadline.begin(`${attempt} ${group.id}`, gradingLimitMs(attempt === "whole" ? group.traces.values() : []))
      return await makeRun(monitor, group, attempt === "whole" ? read : whose, { ...state, failure })
    } catch (error) {
      if (!(error instanceof GivenUp)) throw error
      // Other runs may have filled the memory, so the caller tries each trace alone.
      if (error.ranOutOf === "memory" && !state.isAlone && failure === undefined) throw error
      const seconds = Math.round(error.limitMs / 1000)
      failure ??=
        error.ranOutOf === "memory"
          ? message("unread_too_many_values")
          : message("unread_grading_too_slow", { seconds })
    } finally {
      deadline.end()
    }
  }
  return makeRun({ ...monitor, policy: NO_POLICY, plan: undefined }, group, whose, { ...state, failure })
}

/** How far the conversation that these traces tell has come. */
export function progressOf(
  monitor: Monitor,
  { key, traces }: Pick<RunClaim, "key" | "traces">,
  now: number,
): { receivedAt: number; idleAt: number; isArriving: boolean; isOver: boolean; isCut: boolean } {
  const receivedAt = traces.reduce((latest, trace) => Math.max(latest, trace.receivedAt), 0)
  const idleAt = receivedAt + monitor.settings.idleMs
  const isArriving = traces.some((trace) => quietAtOf(monitor, trace) > now)
  // A trace that is part of no conversation has no next turn to wait for, once its root is there.
  const isOver = !isArriving && (idleAt <= now || (key === undefined && traces.every(({ hasRoot }) => hasRoot)))
  return { receivedAt, idleAt, isArriving, isOver, isCut: within(traces, RUN_LIMIT).length < traces.length }
}

function quietAtOf({ settings }: Monitor, { receivedAt, hasRoot }: TraceState): number {
  const { withRoot, withoutRoot } = quietTimes(settings.settleMs)
  return receivedAt + (hasRoot ? withRoot : withoutRoot)
}

/** As many from the start as fit, and always one. */
function within(traces: readonly TraceState[], limit: TraceSize): TraceState[] {
  let [records, bytes] = [0, 0]
  return traces.filter((trace, at) => {
    records += trace.records
    bytes += trace.bytes
    return at === 0 || (records <= limit.records && bytes <= limit.bytes)
  })
}
