import { groupBy } from "../../base/collections.ts"
import { asText, isRecord, parseIfJson } from "../../base/json.ts"
import type { ModelStep, RetrievedDocument, Run, Step, ToolStep } from "../../run/run.ts"
import { setLoggedCost } from "../../run/spending.ts"
import { closeRun } from "../../transcript/close-run.ts"
import { resultContent } from "../../transcript/content.ts"
import { isRecorded, SpanMessages } from "../../transcript/model-io.ts"
import { parseArguments } from "../../transcript/transcript.ts"
import { fieldsOf, fill, label } from "../../transcript/values/pick.ts"
import { orderSpans, type SpanOrder, type Timing } from "./in-order.ts"
import { MAIN, type ModelCalls, readModelCalls, replyOf, type TracedCall, userTexts } from "./model-calls.ts"
import type { Span, Trace } from "./span.ts"
import { StepList } from "./step-list.ts"
import { markUnordered, type Placed } from "./unordered.ts"

export interface JoinedTurns {
  /** Its steps are numbered from 1. */
  run: Run
  /** In the order in which they took place. */
  spans: readonly Span[]
  /** The step that each span became, by the span's id. */
  stepOf: ReadonlyMap<string | undefined, Step>
  /** The span in which each step was first found, by the step's place. */
  sources: readonly Span[]
  /** The steps that keep a result whose call is not recorded. */
  strays: readonly Step[]
  /** A model call that was read as a helper's, and may have answered the person. */
  rival: Span | undefined
  messages: SpanMessages
}

/** Joins what the spans did with what their prompts tell, so that each call and message is one step. */
export function joinTurns(id: string, traces: readonly Trace[]): JoinedTurns {
  const messages = new SpanMessages()
  const order = orderSpans(traces, messages)
  const { spans } = order
  const calls = new Map<Span, TracedCall>()
  const openings = new Map<Span | undefined, [Trace, ModelCalls]>()
  const closings = new Map<Span | undefined, string | undefined>()
  let rival: Span | undefined
  const byTurn = groupBy(spans, (span) => order.turnOf.get(span))
  for (const trace of traces) {
    const own: Span[] = byTurn.get(trace) ?? []
    const read = readModelCalls(trace, own, order, messages)
    for (const call of read.calls) calls.set(call.span, call)
    openings.set(own[0], [trace, read])
    closings.set(own.at(-1), read.closing)
    rival ??= read.rival
  }

  const list = new StepList()
  const stepOf = new Map<string | undefined, Step>()
  const placed: Placed[] = []
  const withToolInside = new Set(spans.filter((span) => span.kind === "tool").map((span) => span.parent))
  let running: ToolStep[] = []
  const empty = openings.get(undefined)
  if (empty) open(list, ...empty, undefined)
  for (const span of spans) {
    list.source = span
    if (running.length > 0) running = stillRunning(list, running, span, order)
    const opening = openings.get(span)
    if (opening) open(list, ...opening, span.start)
    list.source = span
    const parent = stepOf.get(span.parent)
    const call = calls.get(span)
    // Older integrations record a tool as a plain span that bears its name.
    const isPlain = span.kind === "other" && !withToolInside.has(span.id) && parent?.kind !== "tool"
    const requested = span.kind === "tool" || isPlain ? list.claim(span) : undefined
    if (call) {
      const step = addModelCall(list, call, parent)
      const asked = list.steps.slice(Number(step.id)).filter((one) => one.kind === "tool")
      placed.push({ span, step, last: list.steps.length, calls: asked })
      stepOf.set(span.id, step)
    } else if (requested || span.kind === "tool") {
      const step = requested ?? list.add(toolStep(span), parent)
      if (!requested) placed.push({ span, step, last: list.steps.length, calls: [step] })
      list.ran.set(step, span)
      if (recordRun(step, span)) running.push(step)
      stepOf.set(span.id, step)
    } else {
      const step = fill(plainStep(span, messages), { start: span.start, end: span.end })
      stepOf.set(span.id, list.add(step, step.kind === "user" ? undefined : parent))
    }
    const text = closings.get(span)
    if (text === undefined) continue
    for (const step of running.splice(0)) list.returned(step)
    list.answer = list.add<ModelStep>({ id: "", kind: "model", text }, undefined, MAIN)
  }
  for (const call of running) list.returned(call)
  markUnordered(list.steps, placed, list.ran, order)
  const prompts = [...calls.values()].filter((call) => call.thread === MAIN)
  const system = [
    ...prompts.map(({ input, output }) => input.system ?? output.system),
    ...traces.map((trace) => messages.input(trace).system),
  ].find(Boolean)
  const run = closeRun(fill<Run>({ id, steps: list.steps }, { system }))
  return { run, spans, stepOf, sources: list.sources, strays: list.strays, rival, messages }
}

function stillRunning(list: StepList, running: readonly ToolStep[], span: Span, order: SpanOrder): ToolStep[] {
  const { start } = order.timings.get(span) as Timing
  const waitedFor = new Set(order.precedence.before.get(span))
  // A start may be cut to the millisecond, so what starts in a result's millisecond is placed after it.
  const mayHaveWaited = span.kind === "model" || Number.isInteger(span.start)
  return running.filter((call) => {
    const own = list.ran.get(call) as Span
    const { end } = order.timings.get(own) as Timing
    const goesOn =
      !waitedFor.has(own) && end < Infinity && (start === Infinity || (mayHaveWaited ? Math.floor(end) : end) > start)
    if (!goesOn) list.returned(call)
    return goesOn
  })
}

/** Puts the person's words, and the earlier turns that the first prompt holds, before all that they set off. */
function open(list: StepList, trace: Trace, { calls, asked }: ModelCalls, start: number | undefined): void {
  const first = calls.find((call) => call.thread === MAIN)
  if (!first && asked.length === 0) return
  list.nextTurn()
  const before = list.steps.length
  const steps = first?.input.steps ?? []
  const told = new Set<string | undefined>()
  list.source = first?.span ?? list.source
  // Calls in a later prompt may be this trace's own, which are still to come.
  if (first && (first === calls[0] || !steps.some((step) => step.kind === "tool"))) {
    const thisTurn = steps.findLastIndex((step) => step.kind === "model") + 1
    const words = new Set<string | undefined>(asked)
    for (const step of steps) if (step.kind === "user") told.add(step.text)
    list.addHistory(first.input, MAIN, undefined, (step) =>
      step.kind === "user" && asked.length > 0 && Number(step.id) > thisTurn && !words.has(step.text)
        ? asPrompt(step)
        : step,
    )
    // The same words earlier in the prompt do not stand for this turn's, when those came wrapped in more text.
    const latest = steps.findLast((step) => step.kind === "user")
    if (latest && Number(latest.id) > thisTurn && !words.has(latest.text)) told.delete(asked.at(-1))
  }
  for (const [at, text] of asked.entries()) {
    const step: Step = { id: "", kind: "user", text }
    const isOld = before > 0 && at < asked.length - 1 && list.matcher.has(step, MAIN)
    if (!told.has(text) && !isOld) list.add(step, undefined, MAIN)
  }
  if (trace.prompted && asked.length === 0 && steps.length === 0)
    list.add({ id: "", kind: "user", unrecorded: true }, undefined)
  const last = list.steps.at(-1)
  if (list.steps.length > before && last?.kind === "user") fill(last, { start: last.start ?? start })
}

function asPrompt(step: Step): Step {
  if (step.kind === "model") return { ...step, internal: true }
  return step.kind === "user" ? fill<Step>({ id: step.id, kind: "other", name: "prompt" }, { text: step.text }) : step
}

function addModelCall(list: StepList, call: TracedCall, parent: Step | undefined): Step {
  const { span, input, output, thread, internal } = call
  list.addHistory(input, thread, parent, thread === MAIN ? (step) => step : asPrompt)
  const steps = output.steps[0]?.kind === "model" ? output.steps : [{ id: "", kind: "model" } as const, ...output.steps]
  const models: ModelStep[] = []
  for (const step of steps) {
    if (step.kind === "tool") list.request(step, models.at(-1) as Step, thread)
    else if (step.kind === "model") models.push(list.add(internal ? { ...step, internal } : step, parent, thread))
    else if (output.strays.has(step.id)) list.strays.push(list.add(step, parent, thread))
    else list.add(asPrompt(step), parent, thread)
  }
  const { start, end, model, usage, cost, error } = span
  const unrecorded = (!isRecorded(output) && error === undefined) || undefined
  if (!internal && error === undefined) list.answer = models.at(-1)
  setLoggedCost(models[0] as ModelStep, cost)
  return fill(models[0] as ModelStep, { start, end, model, usage, error, unrecorded })
}

function toolStep({ name = "tool", callId, input }: Span): ToolStep {
  const step: ToolStep = { id: "", kind: "tool", tool: name, status: "pending" }
  return fill(step, { callId, args: parseArguments(input) })
}

/** Says whether the call ended. */
function recordRun(call: ToolStep, span: Span): boolean {
  fill(call, { start: span.start, end: span.end, error: span.error || undefined, ...span.verdict })
  const args = parseArguments(span.input)
  // The request may be cut where the span's copy is whole.
  const isBetter = typeof call.args === "string" && /^\s*\{/.test(call.args) && isRecord(args)
  fill(call, { args: isBetter ? args : (call.args ?? args), handoff: span.handoff })
  if (span.verdict?.status) return true
  if (span.end === undefined && span.output === undefined && span.error === undefined) return false
  // Some frameworks record the message that holds the result, and MCP a list of blocks.
  const mayWrap = typeof span.output === "string" && span.output.includes('"content"')
  const output = fieldsOf(mayWrap ? parseIfJson(span.output as string) : span.output)
  const message = fieldsOf(output.kwargs).tool_call_id ? fieldsOf(output.kwargs) : output
  const content = resultContent(message.content)
  const isEnvelope =
    message.tool_call_id !== undefined || (Array.isArray(message.content) && typeof content === "string")
  const failed =
    span.error !== undefined ||
    (isEnvelope && (message.status === "error" || message.isError === true || message.is_error === true))
  if (call.status === "pending" || call.status === "held")
    fill(call, { result: isEnvelope ? content : span.output, status: "ok" })
  if (failed) call.status = "failed"
  return true
}

function plainStep(span: Span, messages: SpanMessages): Step {
  const { kind, name, input, output, error } = span
  const text = (value: unknown): string | undefined => asText(value) || undefined
  if (kind === "user")
    return typeof input === "string" ? { id: "", kind, text: input } : { id: "", kind, unrecorded: true }
  if (kind === "agent") {
    const asked = Array.isArray(input) ? userTexts(messages.input(span)).at(-1) : label(input)
    const answer = Array.isArray(output) ? replyOf(messages.output(span)) : label(output)
    return fill<Step>({ id: "", kind }, { name, input: asked, output: answer })
  }
  if (kind === "guard") return fill<Step>({ id: "", kind }, { name, text: error || text(output) })
  if (kind !== "retrieval") return fill<Step>({ id: "", kind: "other" }, { name, text: error || undefined })
  const found = parseIfJson(output)
  const documents = found === undefined ? undefined : [fieldsOf(found).documents ?? found].flat().map(documentOf)
  return fill<Step>({ id: "", kind }, { query: text(fieldsOf(input).query ?? input), documents })
}

function documentOf(found: unknown): RetrievedDocument {
  if (!isRecord(found)) return { text: asText(found) }
  const { id, score, metadata, source } = found
  const text = asText(found.page_content ?? found.pageContent ?? found.content ?? found.text ?? found)
  return fill<RetrievedDocument>(
    { text },
    {
      id: label(id),
      source: label(source ?? fieldsOf(metadata).source),
      score: typeof score === "number" ? score : undefined,
    },
  )
}
