import { groupBy } from "../base/collections.ts"
import { InputError } from "../base/errors.ts"
import { MAX_DEPTH, parseIfJson } from "../base/json.ts"
import { addGap, makeGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import { distinctMessages, messageKey } from "../messages/values.ts"
import type { Gap, Run, Score, Step } from "../run/run.ts"
import { noteGaps } from "../transcript/close-run.ts"
import { checkNesting } from "../transcript/read-event.ts"
import { fieldsOf, fill, label } from "../transcript/values/pick.ts"
import { millisecondsOf, numberOf, structureOf } from "./attributes.ts"
import { contentGaps } from "./content-gaps.ts"
import { joinDecisions, renameLinks } from "./decisions/join.ts"
import type { Gathered, ReadSpan, ReceivedSpan } from "./dialects/dialect.ts"
import { declared, joinPatterns } from "./dialects/index.ts"
import { compareText, gather } from "./gather.ts"
import { traceIdentity } from "./identity.ts"
import type { Attributes, Piece } from "./piece.ts"
import { readSpans, turnsOf } from "./read-spans.ts"
import { survivorOf } from "./same-call.ts"
import { type JoinedTurns, joinTurns } from "./spans/join-turns.ts"
import { addUnrecordedMessages, missingSteps } from "./spans/missing-steps.ts"
import type { Trace } from "./spans/span.ts"

const MOST_REFUSALS = 3

/**
 * The run that the traces of one conversation tell, or nothing when they hold no step. `checksParents` leaves a gap
 * where a span's parent is missing. A suite checks that by itself, since it gives the agent a parent that never comes.
 */
export function runFromPieces(id: string, pieces: readonly Piece[], { checksParents = false } = {}): Run | undefined {
  try {
    return readRun(id, pieces, checksParents)
  } catch (error) {
    if (!(error instanceof RangeError || error instanceof InputError)) throw error
    // Only JSON within text can be nested so deep, and it is too rare to look for first.
    const shallow = JSON.stringify(pieces, (_, value) => (typeof value === "string" && isTooDeep(value) ? null : value))
    const run = readRun(id, JSON.parse(shallow), checksParents)
    if (run) addGap(run, makeGap(message("gap_value_too_deep", { levels: MAX_DEPTH }), { steps: true }))
    return run
  }
}

/** The run of one trace that a file holds in a form of its own. */
export function runFromTrace(trace: Trace): Run {
  const joined = joinTurns(trace.id, [trace])
  const { run } = joined
  for (const gap of missingSteps(joined)) addGap(run, gap)
  addUnrecordedMessages(run)
  noteGaps(run)
  return run
}

/** Text within the JSON may be JSON in its turn, as the arguments of a call are. */
function isTooDeep(text: string): boolean {
  const waiting: [unknown, number][] = [[text, 0]]
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const [given, depth] = next
    if (depth >= MAX_DEPTH) return true
    const value = parseIfJson(given)
    if (typeof value === "string" && value !== given) waiting.push([value, depth])
    else if (typeof value === "object" && value)
      for (const inner of Object.values(value)) waiting.push([inner, depth + 1])
  }
  return false
}

function readRun(id: string, pieces: readonly Piece[], checksParents: boolean): Run | undefined {
  const gathered = gather(pieces)
  const { all, spans, recording } = readSpans(gathered)
  if (all.length === 0) return undefined
  const turns = joinTurns(id, turnsOf(spans))
  parseResults(turns)
  markSplitHistory(turns)
  const joined = joinDecisions(turns, recording, all)
  const { run, stepOf } = joined
  nameSteps(joined)
  const gaps = [
    ...missingSteps(joined, checksParents),
    ...contentGaps(joined, gathered.spans),
    ...gapsOfRefusals(pieces),
  ]
  addUnrecordedMessages(run)
  const merged = new Map<string | undefined, string>()
  for (const span of all) if (span.mergedInto) merged.set(span.id, survivorOf(span).id)
  const scores = scoresOf(gathered, (span) => stepOf.get(merged.get(span) ?? span)?.id)
  const { service, user, conversation } = traceIdentity(pieces)
  fill(run, {
    conversationId: conversation,
    agent: (joined.sources as ReadSpan[]).find(({ agent }) => agent)?.agent,
    service,
    user,
    ...runFieldsOf(gathered),
    gaps: gaps.length > 0 ? gaps : undefined,
    scores: scores.length > 0 ? scores : undefined,
    score: scores.findLast(({ name, value = -1 }) => name === "outcome" && value >= 0 && value <= 1)?.value,
  })
  checkNesting(run)
  noteGaps(run)
  return run
}

function gapsOfRefusals(pieces: readonly Piece[]): Gap[] {
  const refusals = pieces.flatMap(({ refusal, refused: text }) => refusal ?? (text ? message("text", { text }) : []))
  return distinctMessages(refusals)
    .sort((a, b) => compareText(messageKey(a), messageKey(b)))
    .slice(0, MOST_REFUSALS)
    .map((why) => makeGap(message("gap_records_refused", { why }), { steps: true }))
}

function parseResults({ run, sources }: JoinedTurns): void {
  for (const [at, step] of run.steps.entries()) {
    if (step.kind !== "tool" || step.status !== "ok" || typeof step.result !== "string") continue
    const { dialect, received } = sources[at] as ReadSpan
    if (received) step.result = dialect?.parseResult?.(step.result, received) ?? step.result
  }
}

/** Calls that only a prompt tells of have no order when its log records came in several requests. */
function markSplitHistory({ run: { steps }, spans, sources, stepOf }: JoinedTurns): void {
  const isSplit = ({ kind, received }: ReadSpan): boolean =>
    kind === "model" && received?.logs.some((log) => log.isSplit) === true
  if (!(spans as ReadSpan[]).some(isSplit)) return
  for (const [span, own] of groupBy(steps, (step) => sources[Number(step.id) - 1] as ReadSpan)) {
    const told = isSplit(span) ? own.filter(({ id }) => Number(id) < Number(stepOf.get(span.id)?.id)) : []
    for (const step of told) {
      if (step.kind !== "tool") continue
      step.unordered = { from: (told[0] as Step).id, to: (told.at(-1) as Step).id }
      // The results are read after all the calls, which would make the calls parallel.
      delete step.returnedAfter
    }
  }
}

/** A step takes the id of its span, or one made from the span that told of it, so that later spans do not change it. */
function nameSteps({ run: { steps }, stepOf, sources }: JoinedTurns): void {
  const own = new Map<Step, string | undefined>()
  for (const [span, step] of stepOf) own.set(step, span)
  const counts = new Map<unknown, number>()
  const names = steps.map((step, at) => {
    const source = sources[at]
    // A request is counted even once it has a span, so that those after it keep their numbers.
    counts.set(source, (counts.get(source) ?? 0) + 1)
    return own.get(step) ?? `${source?.id}.${counts.get(source)}`
  })
  const renamed = (id: string): string => names[Number(id) - 1] as string
  for (const step of steps) {
    step.id = renamed(step.id)
    renameLinks(step, renamed)
  }
}

const CONTEXT = "nofluke.context"
const PREFIXES = declared(({ metadata }) => metadata?.prefixes)
const ADDED = joinPatterns(declared(({ metadata }) => metadata?.added))
const OWN_VERSIONS = declared(({ hasOwnVersion }) => hasOwnVersion)

/** What the application said of itself. Of two values for one key, the earlier counts. */
function runFieldsOf({ spans, logs }: Gathered): Pick<Run, "version" | "context" | "metadata"> {
  const context = new Map<string, unknown>()
  const metadata = new Map<string, unknown>()
  const keep = (map: Map<string, unknown>, key: string, value: unknown): void => {
    if (!map.has(key) && value !== null) map.set(key, value)
  }
  const take = (key: string, value: unknown): void => {
    if (key === CONTEXT) for (const pair of Object.entries(fieldsOf(structureOf(value)))) keep(context, ...pair)
    else if (key.startsWith(`${CONTEXT}.`)) keep(context, key.slice(CONTEXT.length + 1), value)
    else if (!ADDED.test(key)) keep(metadata, key, value)
  }
  const read = (attributes: Attributes, isTop: boolean): void => {
    for (const key in attributes) {
      if (key.startsWith(CONTEXT)) take(key, attributes[key])
      if (!isTop) continue
      const prefix = PREFIXES.find((known) => key.startsWith(known))
      if (prefix) take(key.slice(prefix.length), attributes[key])
    }
    if (isTop) for (const pair of Object.entries(fieldsOf(structureOf(attributes.metadata)))) take(...pair)
  }

  const resources = new Set<Attributes>()
  let version: string | undefined
  // A framework repeats metadata on each of its spans, and adds its own further down.
  const isTop = (span: ReceivedSpan): boolean => span.parent?.scope !== span.scope
  for (const received of [...spans.filter(isTop), ...spans.filter((span) => !isTop(span))]) {
    const { attributes } = received.span
    read(attributes, isTop(received))
    version ??= label(attributes["gen_ai.agent.version"])
    resources.add(received.resource)
  }
  for (const { attributes, resource } of logs) {
    read(attributes, false)
    resources.add(resource)
  }
  for (const resource of resources) {
    read(resource, false)
    if (!OWN_VERSIONS.some((isOwn) => isOwn(resource))) version ??= label(resource["service.version"])
    keep(metadata, "environment", resource["deployment.environment.name"] ?? resource["deployment.environment"] ?? null)
  }
  const whole = (map: Map<string, unknown>) => (map.size > 0 ? Object.fromEntries(map) : undefined)
  return { version, context: whole(context), metadata: whole(metadata) }
}

const SCORE_EVENT = "gen_ai.evaluation.result"

/** Oldest first. `stepOf` gives the id of the step that a span became. */
function scoresOf({ spans, logs, find }: Gathered, stepOf: (span?: string) => string | undefined): Score[] {
  const scores: Score[] = []
  const add = (attributes: Attributes, time: number | undefined, span: string | undefined): void => {
    const name = label(attributes["gen_ai.evaluation.name"])
    if (name === undefined) return
    const value = attributes["gen_ai.evaluation.score.value"]
    const fields = {
      value: typeof value === "boolean" ? Number(value) : numberOf(value),
      label: label(attributes["gen_ai.evaluation.score.label"]),
      comment: label(attributes["gen_ai.evaluation.explanation"]),
      step: stepOf(span),
      time,
    }
    scores.push(fill<Score>({ name }, fields))
  }
  for (const { id, span } of spans) {
    for (const event of span.events ?? [])
      if (event.name === SCORE_EVENT) add(event.attributes, millisecondsOf(event.time), id)
  }
  for (const log of logs) if (log.name === SCORE_EVENT) add(log.attributes, log.at, find(log.trace, log.span)?.id)
  return scores.sort((a, b) => (a.time ?? 0) - (b.time ?? 0) || compareText(a.name, b.name))
}
