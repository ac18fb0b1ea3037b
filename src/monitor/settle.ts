import { messageOf } from "../base/input-error.ts"
import type { Grade } from "../grade/grade.ts"
import { measureRun } from "../judge/price-run.ts"
import type { Run } from "../run/run.ts"
import { identityOf } from "../sources/otlp/identity.ts"
import type { Piece } from "../sources/otlp/piece.ts"
import { runFromPieces } from "../sources/otlp/run-from-pieces.ts"
import { digest } from "../store/codec.ts"
import type { Publication, PublishedRun, Size, TraceState } from "../store/traffic/traffic.ts"
import { gradeLive } from "./grade-live.ts"
import { RUN_LIMIT, RUN_LIMIT_IN_WORDS } from "./limits.ts"
import type { Monitor } from "./monitor.ts"
import { type Group, regroup } from "./regroup.ts"
import { searchText, summarise } from "./summarise.ts"

const TRACES_AT_ONCE = 100
const AT_ONCE: Size = { records: Infinity, bytes: 4 * 2 ** 20 }
const NO_ROOT =
  "A root span never came, so only the spans that did were graded. If the root is the agent's own, flush its exporter before it exits."

/** One trace, to be settled apart from the others. */
export interface Alone {
  trace: string
  /** Why it could not be settled before. Its run then says only this. */
  failure?: string
  /** Not even whose it is could be read. */
  unopened?: boolean
}

export async function dueTraces({ store }: Monitor, now: number): Promise<TraceState[]> {
  return within(await store.traffic.due(now, TRACES_AT_ONCE), AT_ONCE)
}

/** Makes graded runs of some of the traces that are due, and says how many traces. It is safe to stop at any point. */
export async function settleSome(monitor: Monitor, now = Date.now(), alone?: Alone): Promise<number> {
  const { traffic } = monitor.store
  const due = (await dueTraces(monitor, now)).filter(({ id }) => !alone || id === alone.trace)
  if (due.length === 0) return 0
  const pieces = alone?.unopened ? new Map([[alone.trace, []]]) : await traffic.pieces<Piece>(due)
  const keys = new Map([...pieces].map(([trace, own]) => [trace, conversationKey(own)]))
  const ids = new Set(due.flatMap(({ id, run }) => [id, run ?? id]))
  const claims = await traffic.claims(
    [...ids],
    [...new Set(keys.values())].filter((key) => key !== undefined),
  )
  if (alone?.unopened) keys.set(alone.trace, claims.find(({ id }) => id === due[0]?.run)?.key)

  const publication: Publication = { replaces: [], runs: [], traces: [] }
  for (const group of regroup(due, keys, claims)) {
    const traces = [...group.traces.values()].sort((a, b) => a.seq - b.seq)
    const graded = within(traces, RUN_LIMIT)
    const earlier = await traffic.pieces<Piece>(
      graded.filter(({ id }) => !pieces.has(id) && alone?.failure === undefined),
    )
    const all = graded.flatMap(({ id }) => pieces.get(id) ?? earlier.get(id) ?? [])
    const receivedAt = traces.reduce((latest, trace) => Math.max(latest, trace.receivedAt), 0)
    const idleAt = receivedAt + monitor.settings.idleMs
    // A trace that is part of no conversation has no next turn to wait for, once its root is there.
    const isOver = idleAt <= now || (group.key === undefined && traces.every(({ hasRoot }) => hasRoot))
    const lacksRoot = isOver && traces.some(({ hasRoot }) => !hasRoot)
    const isCut = graded.length < traces.length
    const run = gradedRun(monitor, group, all, { isOver, isCut, lacksRoot, failure: alone?.failure })
    if (group.was) publication.replaces.push(group.was)
    if (run) publication.runs.push(published(run, group, receivedAt))
    for (const trace of traces) {
      const settled = pieces.has(trace.id) ? trace.arrived : trace.settled
      const dueAt = run?.grade.process.waiting && trace === traces.at(-1) ? idleAt : undefined
      publication.traces.push({ ...trace, run: run?.id, settled, dueAt })
    }
  }
  // If it is refused, the traces are still due.
  await traffic.publish(publication)
  return due.length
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

function conversationKey(pieces: readonly Piece[]): string | undefined {
  const { service, user, conversation } = identityOf(pieces)
  return conversation === undefined ? undefined : digest(JSON.stringify([service, user, conversation]))
}

function gradedRun(
  { policy, prices }: Monitor,
  { id }: Group,
  pieces: readonly Piece[],
  { isOver, isCut, lacksRoot, failure }: { isOver: boolean; isCut: boolean; lacksRoot: boolean; failure?: string },
): (Run & { grade: Grade; json: string }) | undefined {
  const finish = (run: Run): Run & { grade: Grade; json: string } => {
    const graded = { ...run, grade: gradeLive(run, policy, isOver && !isCut) }
    if (isCut) delete graded.grade.process.waiting
    return { ...graded, json: JSON.stringify(graded) }
  }
  const unread = (why: string): ReturnType<typeof finish> => {
    const { service, user, conversation } = identityOf(pieces)
    const message = `The telemetry is stored, but could not be read: ${why}`
    return finish({ id, service, user, conversationId: conversation, steps: [], gaps: [{ message, steps: true }] })
  }
  if (failure !== undefined) return unread(failure)
  try {
    const run = runFromPieces(id, pieces)
    const message = `The conversation is over the limit of ${RUN_LIMIT_IN_WORDS}. Its later traces are stored, and not graded.`
    if (run && isCut) run.gaps = [...(run.gaps ?? []), { message, steps: true }]
    if (run && lacksRoot) run.gaps = [...(run.gaps ?? []), { message: NO_ROOT }]
    return run && finish(measureRun(run, prices))
  } catch (error) {
    // One run that cannot be read must not hold up the others.
    return unread(messageOf(error))
  }
}

function published(
  { json, ...run }: Run & { grade: Grade; json: string },
  { key, was }: Group,
  receivedAt: number,
): PublishedRun {
  const hash = digest(json)
  const revision = (was?.revision ?? 0) + (hash === was?.digest ? 0 : 1)
  return {
    key,
    json,
    digest: hash,
    summary: summarise({ ...run, revision }, receivedAt),
    text: searchText(run),
    receivedAt,
  }
}
