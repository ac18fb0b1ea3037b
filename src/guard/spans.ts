import { type Span, SpanStatusCode, type Tracer, trace } from "@opentelemetry/api"
import type { ModelStep, Step, ToolStep } from "../run/run.ts"
import type { ConfirmationRequest } from "./saved-session.ts"
import {
  attemptSpan,
  confirmationSpan,
  decisionSpan,
  endingSpan,
  type SpanBody,
  sessionSpan,
  settlementSpan,
  type TracedAttempt,
  type TracedRuling,
  type TracedSession,
  timedSpan,
  userSpan,
} from "./span-data.ts"

/** Asked for each time, as the host may register its provider after this module has loaded. */
function tracer(): Tracer {
  return trace.getTracer("nofluke")
}

/** About two microseconds. A finer step is lost when a time since 1970 is rounded. */
const TICK_MS = 1 / 512
let latest = 0

/** The SDK starts spans on whole milliseconds, in which several quick calls would lose their order. */
export function stamp(): number {
  const now = Date.now()
  latest = (latest > now && latest < now + 1000 ? latest : now) + TICK_MS
  return latest
}

/** The body is made only for a span that is kept, as masking takes time. */
function emit(log: TracedSession, name: string, body: () => SpanBody, start = stamp(), end = stamp()): void {
  const { spans } = log.settings
  if (spans?.isOff) return
  if (spans) spans.receive(timedSpan(log, body(), start, end))
  else finish(tracer().startSpan(name, { startTime: start }), body, end)
}

function finish(span: Span, body: () => SpanBody, end: number): void {
  if (span.isRecording()) {
    const { attributes, error } = body()
    span.setAttributes(attributes)
    if (error) span.setStatus({ code: SpanStatusCode.ERROR, ...error })
  }
  span.end(end)
}

export function traceDecision(
  log: TracedSession,
  step: ToolStep | ModelStep,
  ruling: TracedRuling,
  start: number,
): void {
  emit(log, `guard ${step.kind === "tool" ? step.tool : "reply"}`, () => decisionSpan(log, step, ruling), start)
}

/** What a new step tells beside a decision. */
export function traceStep(log: TracedSession, step: Step): void {
  if (step.kind === "guard" && step.settles) emit(log, "guard settlement", () => settlementSpan(log, step))
  if (!log.settings.spans?.whole) return
  if (step.id === "1") emit(log, "guard session", () => sessionSpan(log, step))
  if (step.kind === "user") emit(log, "guard user", () => userSpan(log, step))
}

export function traceEnding(log: TracedSession, call: ToolStep): void {
  emit(log, `ending ${call.tool}`, () => endingSpan(log, call))
}

/** Made when the wait ends, which may be in another process than the one that asked. */
export function traceWait(log: TracedSession, request: ConfirmationRequest, outcome: string): void {
  const now = log.settings.clock.now()
  const real = stamp()
  const [start, end] = [request.askedAt, Math.min(now, request.expiresAt)].map((time) => real + time - now)
  emit(log, `confirmation ${request.tool}`, () => confirmationSpan(log, request, outcome), start, end)
}

/** The span is the active one while the tool runs, so that the tool's own spans are its children. */
export async function traceAttempt<Attempt extends TracedAttempt>(
  log: TracedSession,
  call: ToolStep,
  number: number,
  run: () => Promise<Attempt>,
): Promise<Attempt> {
  const [name, startTime] = [`execute_tool ${call.tool}`, stamp()]
  const traced = async (span?: Span): Promise<Attempt> => {
    const attempt = await run()
    const body = (): SpanBody => attemptSpan(log, call, number, attempt)
    if (span) finish(span, body, stamp())
    else emit(log, name, body, startTime)
    return attempt
  }
  return log.settings.spans ? traced() : tracer().startActiveSpan(name, { startTime }, traced)
}
