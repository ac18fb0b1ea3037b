import { label } from "../values/pick.ts"
import { millisecondsOf } from "./attributes.ts"
import { claudeCode } from "./dialects/claude-code.ts"
import { codex } from "./dialects/codex.ts"
import type { Dialect, ReadSpan } from "./dialects/dialect.ts"
import { genAi } from "./dialects/gen-ai.ts"
import { guard } from "./dialects/guard.ts"
import { mastra } from "./dialects/mastra.ts"
import { mcp } from "./dialects/mcp.ts"
import { openInference } from "./dialects/openinference.ts"
import { openLlmetry } from "./dialects/openllmetry.ts"
import { vercelAi } from "./dialects/vercel-ai.ts"
import type { Gathered, Received } from "./gather.ts"
import type { SpanRecord } from "./piece.ts"
import { mergeModelCalls, mergeToolCalls } from "./same-call.ts"

/** Most of them add some GenAI attributes to their own, so those conventions come last. */
const DIALECTS: readonly Dialect[] = [
  guard,
  claudeCode,
  codex,
  openInference,
  vercelAi,
  mastra,
  mcp,
  openLlmetry,
  genAi,
]
const ERROR = 2

/** Every span in no vendor's terms. Of those that tell of one call, all but one are `mergedInto` another. */
export function readSpans(gathered: Gathered): ReadSpan[] {
  let spans = gathered.spans.map(readSpan)
  for (const dialect of DIALECTS) {
    const more = dialect.complete?.(spans, gathered) ?? []
    if (more.length > 0) spans = spans.concat(more)
  }
  const byId = new Map(spans.map((span) => [span.id, span]))
  mergeToolCalls(spans, byId)
  mergeModelCalls(spans, byId)
  return spans
}

function readSpan(received: Received): ReadSpan {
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
  read.error = read.error || (errorOf(span) ?? read.error)
  return read
}

function errorOf({ status, statusMessage, attributes, events }: SpanRecord): string | undefined {
  const type = label(attributes["error.type"])
  if (status !== ERROR && type === undefined) return undefined
  const thrown = events?.findLast(({ name }) => name === "exception")?.attributes["exception.message"]
  return statusMessage ?? label(thrown ?? attributes["error.message"]) ?? ""
}
