import { label } from "../transcript/values/pick.ts"
import { millisecondsOf } from "./attributes.ts"
import { ANSWERS, hasCutList } from "./content-gaps.ts"
import type { Gathered, ReadSpan, ReceivedSpan } from "./dialects/dialect.ts"
import { type GuardRecording, guard, guardRecord } from "./dialects/guard.ts"
import { DIALECTS } from "./dialects/index.ts"
import { isParentRemote } from "./identity.ts"
import type { SpanRecord } from "./piece.ts"
import { joinPausedCalls, mergeModelCalls, mergeToolCalls, survivorOf } from "./same-call.ts"
import { marksOf } from "./spans/call-marks.ts"
import { clockOf, type Trace } from "./spans/span.ts"

const ERROR = 2

export interface ReadSpans {
  all: ReadSpan[]
  /** Those from which turns are made. The guard's are joined to the steps afterwards. */
  spans: ReadSpan[]
  recording: GuardRecording
}

/** Every span in no vendor's terms. Of those that tell of one call, all but one are `mergedInto` another. */
export function readSpans(gathered: Gathered): ReadSpans {
  const read = gathered.spans.map(readSpan)
  const guards = read.filter(({ dialect }) => dialect === guard)
  const recording = guardRecord(guards)
  const spans = guards.length === 0 ? read : withoutDecisions(read, recording)
  for (const dialect of DIALECTS) for (const span of dialect.complete?.(spans, gathered) ?? []) spans.push(span)
  const byId = new Map(spans.map((span) => [span.id, span]))
  mergeToolCalls(spans, byId)
  joinPausedCalls(spans)
  mergeModelCalls(spans, byId)
  return { all: guards.length === 0 ? spans : [...new Set([...spans, ...guards])], spans, recording }
}

/** A guarded call with other spans inside it stays, as the call whose work those are. */
function withoutDecisions(spans: readonly ReadSpan[], { entries }: GuardRecording): ReadSpan[] {
  const parents = new Set(spans.map(({ parent }) => parent))
  const holders = new Set(spans.filter(({ id, dialect }) => dialect === guard && parents.has(id)).map(survivorOf))
  for (const { span, step } of entries) {
    if (step.kind !== "tool" || !holders.has(span)) continue
    const { tool: name, callId, args: input, result: output, end } = step
    Object.assign(span, { kind: "tool", name, callId, input, output, end, verdict: { guard: step.guard } })
  }
  return spans.filter((span) => span.dialect !== guard || survivorOf(span).kind === "tool")
}

function readSpan(received: ReceivedSpan): ReadSpan {
  const { id, trace, span, parent } = received
  const [start, end] = [millisecondsOf(span.start), millisecondsOf(span.end)]
  const read: ReadSpan = { id, trace, received, kind: "other", parent: parent?.id, start, end }
  for (const dialect of DIALECTS) {
    const reading = dialect.read?.(received)
    if (!reading) continue
    Object.assign(read, reading).dialect = dialect
    break
  }
  read.name ??= label(span.name)
  read.clock = clockOf(received.resource)
  if (span.parent !== undefined && !parent) read.missingParent = { id: span.parent, isRemote: isParentRemote(span) }
  // A dialect's span of a kind that its reader does not know may still be a call.
  const mayBeCall =
    read.kind === "other" && (span.attributes["tool.name"] !== undefined || read.dialect?.mayBeCall?.(span))
  const isKnown = read.dialect !== undefined && !mayBeCall
  const events = span.events ? [...received.logs, ...span.events] : received.logs
  read.mark = marksOf(isKnown ? read.kind : undefined, span.name, span.attributes, events)
  if (read.kind === "model" && read.output === undefined)
    read.lostAnswer = (span.droppedAttributes ?? span.droppedEvents) !== undefined || hasCutList(span, ANSWERS)
  read.error = read.error || (errorOf(span) ?? read.error)
  return read
}

function errorOf({ status, statusMessage, attributes, events }: SpanRecord): string | undefined {
  const type = label(attributes["error.type"])
  if (status !== ERROR && type === undefined) return undefined
  const thrown = events?.findLast(({ name }) => name === "exception")?.attributes["exception.message"]
  return statusMessage ?? label(thrown ?? attributes["error.message"]) ?? ""
}

/** Each root is a turn. Spans whose way to the root has not come belong to the turn that began last before them. */
export function turnsOf(all: readonly ReadSpan[]): Trace[] {
  const byId = new Map<string | undefined, ReadSpan>(all.map((span) => [span.id, survivorOf(span)]))
  const spans = all.filter((span) => !span.mergedInto)
  const turns: Trace[] = []
  const turnOf = new Map<ReadSpan, Trace>()
  const latest = new Map<string, Trace>()
  const begin = (span: ReadSpan): Trace => {
    const turn = { id: span.id, spans: [] }
    turns.push(turn)
    return turn
  }
  for (const span of spans) {
    const parent = byId.get(span.parent)
    // A wait may be written when it ends, in a turn that had not begun when the wait did.
    const waitsFromBefore = isWait(span) && (span.start ?? 0) < (parent?.start ?? Infinity)
    span.parent = parent === span || waitsFromBefore ? undefined : parent?.id
    if (waitsFromBefore) turnOf.set(span, begin(span))
  }
  const hasUserEvents = spans.some(({ kind }) => kind === "user")
  for (const span of spans) {
    const line = new Set<ReadSpan>()
    let next: ReadSpan | undefined = span
    let top = span
    for (; next && !turnOf.has(next) && !line.has(next); next = byId.get(next.parent)) {
      line.add(next)
      top = next
    }
    let turn = next && turnOf.get(next)
    if (!turn) {
      const record = top.received?.span
      const isRoot = record !== undefined && (record.parent === undefined || record.remoteParent)
      // The server's half of a call is no turn of its own.
      turn = (isRoot && top.kind !== "tool" ? undefined : latest.get(top.trace)) ?? begin(top)
      latest.set(top.trace, turn)
    }
    for (const one of line) turnOf.set(one, turn)
    turn.spans.push(span)
    if (!hasUserEvents) turn.prompted = true
  }
  for (const turn of turns) {
    const entry = entryOf(turn, byId)
    turn.input = entry?.input
    turn.output = (entry ?? turn.spans.find(({ kind, parent }) => kind === "agent" && parent === undefined))?.output
  }
  return turns
}

const isWait = ({ kind, name }: ReadSpan): boolean => kind === "guard" && name === "confirmation"

/** The span that was given the person's words: the first agent that has an input and that nothing else set off. */
function entryOf({ spans }: Trace, byId: ReadonlyMap<string | undefined, ReadSpan>): ReadSpan | undefined {
  const firstCall = spans.find(({ kind }) => kind === "model" || kind === "tool")
  const entry = spans.find(({ kind, input }) => (kind === "agent" || kind === "other") && input !== undefined)
  if (!entry || (firstCall?.start ?? Infinity) < (entry.start ?? 0)) return undefined
  const seen = new Set<ReadSpan>()
  for (let above = byId.get(entry.parent); above && !seen.has(above); above = byId.get(above.parent)) {
    if (above.kind === "tool" || above.kind === "model") return undefined
    seen.add(above)
  }
  return entry as ReadSpan
}
