import { asText, parseIfJson } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import type { Failure, GuardRecord, GuardStep, ModelStep, ToolStep, UserStep } from "../../run/run.ts"
import { parseArguments } from "../../transcript/transcript.ts"
import { fill, label } from "../../transcript/values/pick.ts"
import { numberOf } from "../attributes.ts"
import type { Attributes } from "../piece.ts"
import type { ReadSpan, TelemetryDialect } from "./dialect.ts"

const ACTIONS = ["allow", "deny", "confirm"] as const

export const isGuardSpan = (attributes: Attributes): boolean =>
  (attributes["nofluke.guard.step"] ?? attributes["nofluke.guard.kind"] ?? attributes["nofluke.confirmation"]) !==
  undefined

/** The spans of our own guard. `guardRecord` makes steps of them. */
export const guard: TelemetryDialect = {
  contentSetting: message("content_of_guard"),
  ownAttributes: /^nofluke\.(?:guard\.|(?:attempt|confirmation|idempotency_key|retryable|retry_after_ms|committed)$)/,
  read: ({ span }) => (isGuardSpan(span.attributes) ? { kind: "guard" } : undefined),
  complete(spans) {
    nestInGuardedModels(spans)
    return []
  },
}

const isGuardedModel = ({ kind, name = "" }: ReadSpan): boolean => kind === "model" && /^GuardedModel\b/.test(name)

/**
 * Our adapters for LangChain wrap the model, and run the real one outside the graph's callbacks. An instrumentation
 * that hears every run then gives that call a second span, most often as a trace of its own.
 */
function nestInGuardedModels(spans: readonly ReadSpan[]): void {
  if (!spans.some(isGuardedModel)) return
  // JavaScript cuts a start to the millisecond, so the two may tie.
  const inOrder = (a: ReadSpan, b: ReadSpan): number =>
    (a.start ?? 0) - (b.start ?? 0) || Number(isGuardedModel(b)) - Number(isGuardedModel(a))
  let waiting: ReadSpan[] = []
  for (const span of spans.filter(({ kind }) => kind === "model").sort(inOrder)) {
    waiting = waiting.filter(({ end = 0 }) => end >= (span.start ?? Infinity))
    if (isGuardedModel(span)) {
      waiting.push(span)
      continue
    }
    const at = waiting.findIndex(
      ({ received, input }) => received?.scope === span.received?.scope && asText(input) === asText(span.input),
    )
    if (at >= 0) span.parent = waiting.splice(at, 1)[0]?.id
  }
}

/** One step of a guarded session, as its spans tell it. */
export interface GuardEntry {
  step: UserStep | ModelStep | ToolStep | GuardStep
  span: ReadSpan
  /** When it took its place among the others, by the guard's clock. */
  at: number
  /** The call that a settlement is about. */
  settles?: ToolStep | undefined
  /** What stands in for content: of a reply, and of the arguments of a call that was stopped or confirmed. */
  length?: number | undefined
  checksum?: string | undefined
}

export interface GuardRecording {
  /** In the guard's order. */
  entries: GuardEntry[]
  system?: string | undefined
}

const attributesOf = (span: ReadSpan): Attributes => span.received?.span.attributes ?? {}
const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined)
const sessionOf = (span: ReadSpan): string | undefined => label(attributesOf(span)["gen_ai.conversation.id"])
const stepOf = (span: ReadSpan): number | undefined => numberOf(attributesOf(span)["nofluke.guard.step"])

/** 0 for a decision, then the number of each attempt, and then what ended the call. */
function stageOf(span: ReadSpan): number {
  const attributes = attributesOf(span)
  return attributes["nofluke.guard.kind"] === "ending" ? 1000 : (numberOf(attributes["nofluke.attempt"]) ?? 0)
}

/** A decision and the attempts that follow it are one call, and the spans of those are `mergedInto` the first. */
export function guardRecord(spans: readonly ReadSpan[]): GuardRecording {
  const recording: GuardRecording = { entries: [] }
  const calls = new Map<string, GuardEntry>()
  const sent = new Map<unknown, ReadSpan>()
  for (const [span, at] of inGuardOrder(spans.filter((one) => !isCopy(one, sent)))) {
    const attributes = attributesOf(span)
    const kind = attributes["nofluke.guard.kind"]
    const tool = label(attributes["gen_ai.tool.name"])
    const outcome = label(attributes["nofluke.confirmation"])
    const text = textOf(attributes["nofluke.guard.text"])
    const times = { id: "", start: span.start, end: span.end }
    const add = (step: GuardEntry["step"], more?: Partial<GuardEntry>): GuardEntry => {
      const entry = { step: fill({} as GuardEntry["step"], step), span, at, ...more }
      recording.entries.push(entry)
      return entry
    }
    const keyOf = (step: number | undefined): string => `${step} ${sessionOf(span)}`
    if (kind === "session") recording.system ??= textOf(attributes["nofluke.guard.system"])
    else if (kind === "user") add({ ...times, kind, text, unrecorded: text === undefined || undefined })
    else if (outcome !== undefined) {
      const isAnswer = outcome === "confirmed" || outcome === "declined"
      add({ ...times, kind: "guard", name: "confirmation", text: isAnswer ? `the user ${outcome} ${tool}` : outcome })
    } else if (kind === "settlement") {
      const committed = attributes["nofluke.guard.status"] === "ok"
      const settles = fill({ step: "", committed }, { result: resultOf(attributes) } as object)
      const call = calls.get(keyOf(numberOf(attributes["nofluke.guard.settles"])))?.step as ToolStep | undefined
      const said = `the host found that ${call?.tool ?? "a write"} ${committed ? "took" : "did not take"} effect`
      add({ ...times, kind: "guard", name: kind, text: said, settles: call && settles }, { settles: call })
    } else if (tool === undefined) {
      const record = recordOf(attributes)
      const reply = {
        withheld: isRefusal(record) || undefined,
        guard: (record.action ?? "allow") === "allow" ? undefined : record,
        unrecorded: text === undefined || text.includes("[secret]") || undefined,
      }
      add({ ...times, kind: "model", text, ...reply }, { length: numberOf(attributes["nofluke.guard.length"]) })
    } else {
      const known = stageOf(span) > 0 ? calls.get(keyOf(stepOf(span))) : undefined
      const entry =
        (known?.step as ToolStep | undefined)?.tool === tool
          ? (known as GuardEntry)
          : add(callOf(span, tool), { checksum: label(attributes["nofluke.guard.checksum"]) })
      calls.set(keyOf(stepOf(span)), entry)
      if (entry.span !== span) span.mergedInto = entry.span
      if (stageOf(span) > 0) endCall(entry.step as ToolStep, span)
    }
  }
  return recording
}

function isCopy(span: ReadSpan, sent: Map<unknown, ReadSpan>): boolean {
  const id = attributesOf(span)["nofluke.guard.id"] ?? span
  const first = sent.get(id)
  if (first) span.mergedInto = first
  else sent.set(id, span)
  return first !== undefined
}

/** By time. Several servers may take turns at one session, so its own count of steps overrules their clocks. */
function inGuardOrder(spans: readonly ReadSpan[]): [ReadSpan, number][] {
  const isWait = (span: ReadSpan): boolean => attributesOf(span)["nofluke.confirmation"] !== undefined
  const times = new Map(spans.map((span) => [span, (isWait(span) ? span.end : span.start) ?? 0]))
  const counted = spans.filter((span) => stepOf(span) !== undefined)
  const steps = new Set(counted.map((span) => `${stepOf(span)} ${stageOf(span)}`))
  if (steps.size === counted.length && new Set(counted.map(sessionOf)).size === 1) {
    let latest = 0
    for (const span of counted.sort((a, b) => (stepOf(a) ?? 0) - (stepOf(b) ?? 0) || stageOf(a) - stageOf(b))) {
      const time = Math.max(times.get(span) as number, latest + 0.001)
      times.set(span, time)
      if (stageOf(span) === 0) latest = time
    }
  }
  return [...times].sort(([a, at], [b, other]) => at - other || stageOf(a) - stageOf(b))
}

const isRefusal = ({ action = "allow", shadow }: GuardRecord): boolean => action !== "allow" && !shadow

function recordOf(attributes: Attributes): GuardRecord {
  const names = (value: unknown): string[] | undefined => {
    const list = parseIfJson(value)
    return Array.isArray(list) && list.length > 0 ? list.filter((name) => typeof name === "string") : undefined
  }
  return fill<GuardRecord>(
    {},
    {
      action: ACTIONS.find((known) => known === attributes["nofluke.guard.action"]),
      shadow: String(attributes["nofluke.guard.enforced"]).toLowerCase() === "false" || undefined,
      rules: names(attributes["nofluke.guard.rules"]),
      confirmed: names(attributes["nofluke.guard.confirmed"]),
      idempotencyKey: label(attributes["nofluke.idempotency_key"]),
    },
  )
}

function callOf(span: ReadSpan, tool: string): ToolStep {
  const attributes = attributesOf(span)
  const record = recordOf(attributes)
  const call: ToolStep = {
    ...{ id: "", kind: "tool", tool, start: span.start, status: "pending", guard: record },
    callId: label(attributes["gen_ai.tool.call.id"]),
    args: parseArguments(attributes["gen_ai.tool.call.arguments"] ?? undefined),
  }
  if (!isRefusal(record)) return call
  const status = record.action === "deny" ? "denied" : "held"
  return { ...call, status, end: span.end, error: label(attributes["nofluke.guard.reason"]) }
}

function resultOf(attributes: Attributes): unknown {
  const result = attributes["gen_ai.tool.call.result"] ?? undefined
  return attributes["nofluke.guard.json"] === true ? parseIfJson(result) : result
}

function failureOf(attributes: Attributes): Failure {
  const said = attributes["nofluke.committed"]
  const committed = said === "true" ? true : said === "false" ? false : "unknown"
  const retryAfterMs = numberOf(attributes["nofluke.retry_after_ms"])
  return fill<Failure>({ retryable: attributes["nofluke.retryable"] === true, committed }, { retryAfterMs })
}

const lastErrors = new WeakMap<ToolStep, string | undefined>()

function endCall(call: ToolStep, span: ReadSpan): void {
  const attributes = attributesOf(span)
  const isAttempt = attributes["nofluke.guard.kind"] !== "ending"
  const record = fill(call.guard as GuardRecord, {
    idempotencyKey: label(attributes["nofluke.idempotency_key"]),
    reconciled: attributes["nofluke.guard.reconciled"] === true || undefined,
  })
  const earlier = lastErrors.get(call)
  if (isAttempt && earlier !== undefined) record.retried = [...(record.retried ?? []), earlier]
  lastErrors.set(call, span.error)
  const said = attributes["nofluke.guard.status"]
  const result = resultOf(attributes)
  delete call.result
  delete call.error
  delete call.failure
  // A result that the policy takes for a failure is on record as a result, where it is on record at all.
  if (isAttempt ? span.error === undefined || (said === "ok" && result !== undefined) : said === "ok") {
    fill(call, { status: "ok", result, end: span.end })
    return
  }
  const failure = failureOf(attributes)
  // Only a write has a key, and only a write can be left in doubt.
  const status = failure.committed !== false && record.idempotencyKey !== undefined ? "unknown" : "failed"
  fill(call, { status, failure, end: span.end, error: span.error || label(attributes["nofluke.guard.reason"]) })
}
