import { asText, isRecord, parseIfJson } from "../../base/json.ts"
import type {
  AgentStep,
  GuardStep,
  ModelStep,
  OtherStep,
  RetrievalStep,
  RetrievedDocument,
  Run,
  Step,
  ToolStep,
} from "../../run/run.ts"
import { closeRun } from "../messages/close-run.ts"
import { resultOf } from "../messages/content.ts"
import { parseArguments } from "../messages/transcript.ts"
import { fieldsOf, fill, label } from "../values/pick.ts"
import { type ModelCall, readModelCalls } from "./model-calls.ts"
import { readModelInput } from "./model-io.ts"
import type { Span, Trace } from "./span.ts"
import { StepList } from "./step-list.ts"

/** Joins what the spans did with what their prompts tell, so that each call is one step. */
export function runFromTrace(trace: Trace): Run {
  const spans = inOrder(trace.spans)
  const { calls, main, asked } = readModelCalls(trace, spans)
  const list = new StepList()
  const stepOf = new Map<string | undefined, Step>()
  const mainCalls = [...calls.values()].filter((call) => call.thread === main)
  const withToolInside = new Set(spans.filter((span) => span.kind === "tool").map((span) => span.parent))
  let running: ToolStep[] = []

  open(list, mainCalls[0], mainCalls[0] === calls.values().next().value, asked)
  for (const span of spans) {
    running = running.filter((call) => {
      const goesOn = span.start !== undefined && (call.end ?? 0) > span.start
      if (!goesOn) list.returned(call)
      return goesOn
    })
    const parent = stepOf.get(span.parent)
    const call = calls.get(span)
    // Older integrations record a tool as a plain span that bears its name.
    const mayBeTool = span.kind === "tool" || (span.kind === "other" && !withToolInside.has(span.id))
    const requested = mayBeTool ? list.claim({ ...span, input: parseArguments(span.input) }) : undefined
    if (call) stepOf.set(span.id, addModelCall(list, span, call, parent, call.thread === main))
    else if (requested || span.kind === "tool") {
      const step = requested ?? list.add(toolStep(span), parent)
      if (recordRun(step, span)) running.push(step)
      stepOf.set(span.id, step)
    } else stepOf.set(span.id, list.add(fill(plainStep(span), { start: span.start, end: span.end }), parent))
  }
  for (const call of running) list.returned(call)
  const system = mainCalls.map(({ input, output }) => input.system ?? output.system).find(Boolean)
  return closeRun(
    fill<Run>({ id: trace.id, steps: list.steps }, { system: system ?? readModelInput(trace.input).system }),
  )
}

/** By start, and a parent before its children even when its clock says otherwise. */
function inOrder(spans: readonly Span[]): Span[] {
  const byId = new Map(spans.map((span) => [span.id, span]))
  const ordered = new Set<Span>()
  for (const span of [...byId.values()].sort(
    (a, b) => (a.start ?? 0) - (b.start ?? 0) || (a.end ?? 0) - (b.end ?? 0),
  )) {
    const line = new Set<Span>()
    for (
      let next: Span | undefined = span;
      next && !ordered.has(next) && !line.has(next);
      next = byId.get(next.parent ?? "")
    )
      line.add(next)
    for (const ancestor of [...line].reverse()) ordered.add(ancestor)
  }
  return [...ordered]
}

/** Puts the person's words, and the earlier turns that the first prompt holds, before all that they set off. */
function open(list: StepList, first: ModelCall | undefined, isFirstOfAll: boolean, asked: readonly string[]): void {
  const told = new Set<string | undefined>()
  const steps = first?.input.steps ?? []
  // Calls in a later prompt may be this trace's own, which are still to come.
  const usable = first && (isFirstOfAll || !steps.some((step) => step.kind === "tool"))
  if (usable) {
    const thisTurn = steps.findLastIndex((step) => step.kind === "model") + 1
    list.addHistory(first.input, first.thread, undefined, (step) => {
      if (step.kind !== "user") return step
      told.add(step.text)
      return asked.length > 0 && Number(step.id) > thisTurn && !asked.includes(step.text ?? "") ? asPrompt(step) : step
    })
  }
  for (const text of asked) if (!told.has(text)) list.add({ id: "", kind: "user", text }, undefined, first?.thread)
}

function asPrompt(step: Step): Step {
  if (step.kind === "model") return { ...step, internal: true }
  return step.kind === "user"
    ? fill<OtherStep>({ id: step.id, kind: "other", name: "prompt" }, { text: step.text })
    : step
}

function addModelCall(
  list: StepList,
  span: Span,
  { input, output, thread, internal }: ModelCall,
  parent: Step | undefined,
  isMain: boolean,
): Step {
  list.addHistory(input, thread, parent, isMain ? (step) => step : asPrompt)
  const steps = output.steps[0]?.kind === "model" ? output.steps : [{ id: "", kind: "model" } as const, ...output.steps]
  const first = steps[0] as ModelStep
  const unrecorded = span.output === undefined && span.error === undefined
  fill(first, {
    start: span.start,
    end: span.end,
    model: span.model,
    usage: span.usage,
    error: span.error,
    unrecorded: unrecorded || undefined,
  })
  const models: Step[] = []
  for (const step of steps) {
    if (step.kind === "tool") list.request(step, models.at(-1) as Step)
    else if (step.kind === "model") models.push(list.add(internal ? asPrompt(step) : step, parent, thread))
    else list.add(asPrompt(step), parent, thread)
  }
  return models[0] as Step
}

function toolStep({ name = "tool", callId, input }: Span): ToolStep {
  return fill<ToolStep>(
    { id: "", kind: "tool", tool: name, status: "pending" },
    { callId, args: parseArguments(input) },
  )
}

/** Says whether the call ended. */
function recordRun(call: ToolStep, span: Span): boolean {
  fill(call, { start: span.start, end: span.end, error: span.error || undefined })
  if (span.end === undefined && span.output === undefined && span.error === undefined) return false
  // LangChain records the message that holds the result, and MCP a list of blocks.
  const output = fieldsOf(typeof span.output === "string" ? parseIfJson(span.output) : span.output)
  const message = fieldsOf(output.kwargs).tool_call_id ? fieldsOf(output.kwargs) : output
  const content = resultOf(message.content)
  const isEnvelope =
    message.tool_call_id !== undefined || (Array.isArray(message.content) && typeof content === "string")
  const failed =
    span.error !== undefined ||
    (isEnvelope && (message.status === "error" || message.isError === true || message.is_error === true))
  if (call.status === "pending") fill(call, { result: isEnvelope ? content : span.output, status: "ok" })
  if (failed) call.status = "failed"
  return true
}

function plainStep({ kind, name, input, output, error }: Span): Step {
  const text = (value: unknown): string | undefined => asText(value) || undefined
  if (kind === "agent") return fill<AgentStep>({ id: "", kind }, { name, input: label(input), output: label(output) })
  if (kind === "guard") return fill<GuardStep>({ id: "", kind }, { name, text: error || text(output) })
  if (kind !== "retrieval") return fill<OtherStep>({ id: "", kind: "other" }, { name, text: error || undefined })
  const found = typeof output === "string" ? parseIfJson(output) : output
  const documents = found === undefined ? undefined : [fieldsOf(found).documents ?? found].flat().map(documentOf)
  return fill<RetrievalStep>({ id: "", kind }, { query: text(fieldsOf(input).query ?? input), documents })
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
