import { InputError } from "../../base/input-error.ts"
import { parseIfJson } from "../../base/json.ts"
import type { Run, Step } from "../../run/run.ts"
import { checkNesting, MAX_DEPTH } from "../limits.ts"
import { type Joined, joinTurns } from "../spans/run-from-trace.ts"
import { Sayings } from "../spans/sayings.ts"
import { fill } from "../values/pick.ts"
import { parsePythonRepr } from "../values/python-repr.ts"
import type { ReadSpan } from "./dialects/dialect.ts"
import { openInference } from "./dialects/openinference.ts"
import { gapsOf } from "./gaps.ts"
import { gather } from "./gather.ts"
import { identityOf } from "./identity.ts"
import type { Piece } from "./piece.ts"
import { readSpans } from "./read-spans.ts"
import { runFieldsOf } from "./run-fields.ts"
import { survivorOf } from "./same-call.ts"
import { outcomeIn, scoresOf } from "./scores.ts"
import { turnsOf } from "./turns.ts"

/** The run that the traces of one conversation tell, or nothing when they hold no step. */
export function runFromPieces(id: string, pieces: readonly Piece[]): Run | undefined {
  try {
    return readRun(id, pieces)
  } catch (error) {
    if (!(error instanceof RangeError || error instanceof InputError)) throw error
    // Only JSON within text can be nested so deep, and it is too rare to look for first.
    const shallow = JSON.stringify(pieces, (_, value) => (typeof value === "string" && isTooDeep(value) ? null : value))
    const run = readRun(id, JSON.parse(shallow))
    const message = `A value nested more than ${MAX_DEPTH} levels deep was left out.`
    return run && { ...run, gaps: [...(run.gaps ?? []), { message, steps: true }] }
  }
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

function readRun(id: string, pieces: readonly Piece[]): Run | undefined {
  const gathered = gather(pieces)
  const all = readSpans(gathered)
  if (all.length === 0) return undefined
  const unreadable = new Set<unknown>()
  const joined = joinTurns(id, turnsOf(all), new Sayings((holder) => unreadable.add(holder)))
  const { run, stepOf } = joined
  const spans = all.filter((span) => !span.mergedInto)
  const gaps = gapsOf({ steps: run.steps, sources: joined.sources as ReadSpan[], spans, unreadable })
  for (const why of new Set(pieces.flatMap(({ refused }) => refused ?? []).sort()))
    gaps.push({ message: `Some records were refused, so steps may be missing. ${why}`, steps: true })
  readPythonResults(joined)
  nameSteps(joined)
  markUnheard(run)
  const merged = new Map<string | undefined, string>()
  for (const span of all) if (span.mergedInto) merged.set(span.id, survivorOf(span).id)
  const scores = scoresOf(gathered, (span) => stepOf.get(merged.get(span) ?? span)?.id)
  const { service, user, conversation } = identityOf(pieces)
  fill(run, {
    conversationId: conversation,
    agent: (joined.sources as ReadSpan[]).find(({ agent }) => agent)?.agent,
    service,
    user,
    ...runFieldsOf(gathered.spans, gathered.logs),
    gaps: gaps.length > 0 ? gaps : undefined,
    scores: scores.length > 0 ? scores : undefined,
    score: outcomeIn(scores),
  })
  checkNesting(run)
  return run
}

/** The Agents SDK for Python shows the model, and records, what `str()` makes of a result. */
function readPythonResults({ run, sources }: Joined): void {
  for (const [at, step] of run.steps.entries()) {
    if (step.kind !== "tool" || step.status !== "ok" || typeof step.result !== "string") continue
    const { dialect, received } = sources[at] as ReadSpan
    if (dialect !== openInference || received?.resource["telemetry.sdk.language"] !== "python") continue
    if (parseIfJson(step.result) === step.result) step.result = parsePythonRepr(step.result) ?? step.result
  }
}

/** A step takes the id of its span, or one made from the span that told of it, so that later spans do not change it. */
function nameSteps({ run: { steps }, stepOf, sources }: Joined): void {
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
    if (step.parent !== undefined) step.parent = renamed(step.parent)
    if (step.kind === "tool" && step.returnedAfter !== undefined) step.returnedAfter = renamed(step.returnedAfter)
  }
}

/** With only spans of tools, both sides did speak, and a rule about their words must not find that they did not. */
function markUnheard({ steps }: Run): void {
  const call = steps.find(({ kind }) => kind === "tool")
  if (!call) return
  const lacks = (wanted: Step["kind"]): boolean => steps.every(({ kind }) => kind !== wanted)
  if (lacks("user")) steps.unshift({ id: `${call.id}.user`, kind: "user", unrecorded: true })
  if (lacks("model")) steps.push({ id: `${call.id}.reply`, kind: "model", unrecorded: true })
}
