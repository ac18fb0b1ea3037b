import type { Gap, Step } from "../../run/run.ts"
import { claudeCode } from "./dialects/claude-code.ts"
import type { ReadSpan } from "./dialects/dialect.ts"

const NOTHING_KNOWN =
  "No span is a model call or a tool call in a known dialect. Add an instrumentation for the agent's framework."
const NO_MODEL =
  "No model call was recorded, so rules about replies cannot be decided. Instrument the model's client too."
const CALLS_UNSEEN =
  "Tool calls may be missing, as neither the model's answers nor spans of the tools were recorded. Record the content, or give each tool an execute_tool span."
const DROPPED =
  "Attributes were dropped from a span that had too many. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, which is 128 by default."
const CUT =
  "Messages could not be read, and may have been cut short. Raise or unset OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT."

/** The attributes that hold a whole list of messages as JSON. */
const LISTS = ["gen_ai.input.messages", "gen_ai.output.messages", "ai.prompt.messages", "ai.response.toolCalls"]

export interface Evidence {
  steps: readonly Step[]
  /** The span behind each step, by the step's place. */
  sources: readonly ReadSpan[]
  spans: readonly ReadSpan[]
  /** Spans whose messages are in no known form. */
  unreadable: ReadonlySet<unknown>
}

/** What the record lacks, each once, with the setting that would supply it. */
export function gapsOf({ steps, sources, spans, unreadable }: Evidence): Gap[] {
  const gaps = new Map<string, boolean>()
  const add = (message: string, lacksSteps = false): void => void gaps.set(message, gaps.get(message) || lacksSteps)
  const has = (wanted: string): boolean => spans.some(({ kind }) => kind === wanted)
  const hasTools = steps.some(({ kind }) => kind === "tool")
  if (!has("model")) add(hasTools ? NO_MODEL : NOTHING_KNOWN, !hasTools)
  // Coding agents and frameworks report their own calls. A model's client alone knows of none.
  const tracesTools = has("tool") || has("agent") || spans.some(({ side }) => side === "event")
  let awaitsCall = false
  for (const [at, step] of steps.entries()) {
    const span = sources[at] as ReadSpan
    const { dialect, received } = span
    if (step.kind === "tool") awaitsCall = false
    else if (step.kind === "model" && awaitsCall) add(CALLS_UNSEEN, true)
    if (!dialect) continue
    const dropped = received?.span.droppedAttributes !== undefined
    const lacksAnswer = step.kind === "model" && step.unrecorded && (span.output === undefined || unreadable.has(span))
    if (dropped && span.kind !== "other") add(DROPPED, span.partial)
    if (lacksAnswer && !span.internal && !tracesTools) add(CALLS_UNSEEN, true)
    if (lacksAnswer && span.wantsTools) awaitsCall = true
    if (unreadable.has(span) || isCut(span)) add(CUT)
    else if (!dropped && lacksContent(step, span)) add(`Some content was not recorded. ${dialect.contentSetting}`)
  }
  if (awaitsCall) add(CALLS_UNSEEN, true)
  return [...gaps].map(([message, lacksSteps]) => (lacksSteps ? { message, steps: true } : { message }))
}

function isCut({ kind, input, output, received }: ReadSpan): boolean {
  if (kind !== "model" || (input !== undefined && output !== undefined)) return false
  return LISTS.some((key) => {
    const list = received?.span.attributes[key]
    return typeof list === "string" && list.startsWith("[") && !list.endsWith("}]") && list !== "[]"
  })
}

function lacksContent(step: Step, span: ReadSpan): boolean {
  if (step.kind === "user" || step.kind === "model") return step.unrecorded === true && span.kind !== "tool"
  if (step.kind !== "tool") return false
  // Elsewhere, a call with no result may be of a tool that returns nothing.
  if (span.dialect === claudeCode) return step.status === "ok" && (step.args === undefined || step.result === undefined)
  return step.args === undefined && !(span.side === "event" && step.status !== "ok")
}
