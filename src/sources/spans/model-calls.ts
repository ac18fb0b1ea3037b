import { asText } from "../../base/json.ts"
import { readModelInput, readModelOutput, type Said } from "./model-io.ts"
import type { Span, Trace } from "./span.ts"

export interface ModelCall {
  input: Said
  output: Said
  /** Calls that share a user message continue one conversation. */
  thread: number
  /** The answer is a sub-agent's or a helper's. */
  internal: boolean
}

export interface ModelCalls {
  calls: Map<Span, ModelCall>
  /** The thread in which the person talks. */
  main: number | undefined
  /** The person's words, where the trace's own input gives them. */
  asked: string[]
}

const userTexts = ({ steps }: Said): string[] =>
  steps.flatMap((step) => (step.kind === "user" && step.text ? [step.text] : []))
const replyOf = ({ steps }: Said): string | undefined => steps.findLast((step) => step.kind === "model")?.text?.trim()

/** Reads the model calls among the spans, which are in order, and works out which of them talk to the person. */
export function readModelCalls(trace: Trace, spans: readonly Span[]): ModelCalls {
  const byId = new Map(spans.map((span) => [span.id, span]))
  const wrappers = new Set<Span>()
  const owners = new Map<Span, Span>()
  for (const span of spans.filter(({ kind }) => kind === "model")) {
    const above = new Set<Span>()
    for (
      let next = byId.get(span.parent ?? "");
      next && !above.has(next) && next !== span;
      next = byId.get(next.parent ?? "")
    ) {
      above.add(next)
      // A call such as `generateText` only repeats what the calls inside it say.
      if (next.kind === "model") wrappers.add(next)
      if (next.kind !== "tool") continue
      owners.set(span, next)
      break
    }
  }

  const calls = new Map<Span, ModelCall>()
  const threads = new Map<string, number>()
  const latest = new Map<string, number>()
  for (const span of spans) {
    if (span.kind !== "model" || wrappers.has(span)) continue
    const input = readModelInput(span.input)
    const owner = owners.get(span)?.id ?? ""
    const keys = userTexts(input).map((text) => `${owner}\0${text}`)
    const thread =
      (keys.length === 0
        ? latest.get(owner)
        : keys.map((key) => threads.get(key)).find((known) => known !== undefined)) ?? calls.size
    for (const key of keys) threads.set(key, thread)
    latest.set(owner, thread)
    calls.set(span, { input, output: readModelOutput(span.output), thread, internal: true })
  }

  const asked = userTexts(readModelInput(trace.input))
  const final = replyOf(readModelOutput(trace.output)) ?? asText(trace.output)
  const top = [...calls].filter(([span]) => !owners.has(span)).map(([, call]) => call)
  const answering = top.findLast((call) => final !== "" && replyOf(call.output) === final)
  const main = threads.get(`\0${asked.at(-1)}`) ?? (answering ?? top[0])?.thread
  for (const call of top) call.internal = call.thread !== main && call !== answering
  return { calls, main, asked }
}
