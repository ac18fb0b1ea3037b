import { hash } from "node:crypto"
import { asText } from "../base/json.ts"
import { guardedSecrets } from "../policy/evidence/quote.ts"
import type { RunState } from "../policy/policy.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { checksumOf, type GuardSpan } from "../run/guard-span.ts"
import type { Failure, GuardStep, ModelStep, Step, ToolStep, UserStep } from "../run/run.ts"
import type { ConfirmationRequest, SessionState } from "./saved-session.ts"
import type { GuardSettings } from "./settings.ts"
import type { Decision } from "./types.ts"

type Attributes = Record<string, GuardSpan["attributes"][string] | undefined>

/** What spans read of a session's log. */
export interface TracedSession {
  state: SessionState
  settings: GuardSettings
  runState(): RunState
}

export interface TracedRuling {
  action: Decision["action"]
  rules: string[]
  why: string
}

export interface TracedAttempt {
  ending: Pick<ToolStep, "status" | "result">
  fault?: { failure: Failure; text: string }
  error?: unknown
}

/** A span without its times. `key` tells it from the conversation's other spans of that name. */
export interface SpanBody extends Pick<GuardSpan, "name" | "error"> {
  key: unknown[]
  attributes: Attributes
}

export function timedSpan(log: TracedSession, { key, ...body }: SpanBody, start: number, end: number): GuardSpan {
  const id = hash("sha256", JSON.stringify([log.state.id, body.name, ...key])).slice(0, 16)
  const attributes: GuardSpan["attributes"] = { "nofluke.guard.id": id }
  for (const [name, value] of Object.entries(body.attributes)) if (value !== undefined) attributes[name] = value
  return { ...body, id, start, end, attributes }
}

/** For each session, what its first `read` steps gave away, and the places of those that had no result then. */
const learned = new WeakMap<TracedSession, { secrets: Secrets; read: number; pending: number[] }>()

/** What the session has met so far, for its spans and the host's logs. `data` is what no step holds yet. */
export function secretsOfSession(log: TracedSession, data?: unknown): Secrets {
  const { steps, context, system } = log.state
  const { secrets, read, pending } = learned.get(log) ?? {
    secrets: new Secrets(foundIn({ id: "", steps: [], context, system })),
    read: 0,
    pending: [],
  }
  const isPending = (at: number): boolean => (steps[at] as ToolStep).status === "pending"
  // A call is read again once it has its result, and with the step before, as a question tells of its answer.
  for (const at of pending)
    if (!isPending(at)) secrets.add(foundIn({ id: "", steps: steps.slice(Math.max(0, at - 1), at + 2) }))
  const unread = Array.from({ length: steps.length - read }, (_, at) => read + at)
  learned.set(log, { secrets, read: steps.length, pending: [...pending, ...unread].filter(isPending) })
  const found = foundIn({ id: "", steps: steps.slice(Math.max(0, read - 1)), vars: { data } })
  return secrets.add({ ...found, guarded: guardedSecrets(log.runState()) })
}

function masked(log: TracedSession, value: unknown): unknown {
  const data = typeof value === "string" ? value : JSON.parse(JSON.stringify(value))
  return secretsOfSession(log, data).data(data)
}

function content(log: TracedSession, value: unknown): string | undefined {
  if (value === undefined) return undefined
  if (log.settings.spans?.whole) return asText(value)
  return log.settings.recordContent ? asText(masked(log, value)) : undefined
}

function about(log: TracedSession, call?: Pick<ToolStep, "tool" | "callId" | "args">): Attributes {
  return {
    "gen_ai.conversation.id": log.state.id,
    "gen_ai.tool.name": call?.tool,
    "gen_ai.tool.call.id": call?.callId,
    "gen_ai.tool.call.arguments": content(log, call?.args),
  }
}

/** Two sessions may have one id, and each counts its steps from 1. */
const keyOf = ({ id, start }: Step): unknown[] => [id, start]

function aboutStep(log: TracedSession, step: Step): Attributes {
  return { ...about(log, step.kind === "tool" ? step : undefined), "nofluke.guard.step": step.id }
}

function aboutEnding(log: TracedSession, ending: Pick<ToolStep, "status" | "result" | "failure">): Attributes {
  return {
    "nofluke.guard.status": ending.status,
    "gen_ai.tool.call.result": content(log, ending.result),
    // A result that is text may hold JSON, and must stay text.
    "nofluke.guard.json": ending.result !== undefined && typeof ending.result !== "string" ? true : undefined,
    "nofluke.retryable": ending.failure?.retryable,
    "nofluke.retry_after_ms": ending.failure?.retryAfterMs,
    "nofluke.committed": ending.failure && String(ending.failure.committed),
  }
}

export function decisionSpan(
  log: TracedSession,
  step: ToolStep | ModelStep,
  { action, rules, why }: TracedRuling,
): SpanBody {
  const attributes: Attributes = {
    ...aboutStep(log, step),
    "nofluke.guard.action": action,
    "nofluke.guard.enforced": log.settings.enforced,
    "nofluke.guard.rules": [...rules],
    "nofluke.guard.reason": content(log, (step.kind === "tool" && step.error) || why || undefined),
  }
  if (step.kind === "model") {
    attributes["nofluke.guard.text"] = content(log, step.text)
    attributes["nofluke.guard.length"] = step.text?.trim().length
    return { name: "guard reply", key: keyOf(step), attributes }
  }
  attributes["nofluke.guard.confirmed"] = step.guard?.confirmed
  attributes["nofluke.idempotency_key"] = step.guard?.idempotencyKey
  if ((action !== "allow" || step.guard?.confirmed) && step.callId === undefined && step.args !== undefined)
    attributes["nofluke.guard.checksum"] = checksumOf(masked(log, step.args))
  return { name: `guard ${step.tool}`, key: keyOf(step), attributes }
}

export function attemptSpan(log: TracedSession, call: ToolStep, number: number, attempt: TracedAttempt): SpanBody {
  const { ending, fault, error } = attempt
  const attributes = {
    ...aboutStep(log, call),
    ...aboutEnding(log, { ...ending, failure: fault?.failure }),
    "gen_ai.operation.name": "execute_tool",
    "nofluke.attempt": number,
    "nofluke.idempotency_key": call.guard?.idempotencyKey,
    "error.type": fault && (error instanceof Error ? error.name : "tool_error"),
  }
  const body = { name: `execute_tool ${call.tool}`, key: [...keyOf(call), number], attributes }
  return fault ? { ...body, error: { message: content(log, fault.text) } } : body
}

/** For a call that ended otherwise than its last attempt tells: it was reconciled, given up, or never started. */
export function endingSpan(log: TracedSession, call: ToolStep): SpanBody {
  const attributes = {
    ...aboutStep(log, call),
    ...aboutEnding(log, call),
    "nofluke.guard.kind": "ending",
    "nofluke.guard.reconciled": call.guard?.reconciled,
    "nofluke.guard.reason": content(log, call.error),
  }
  return { name: `ending ${call.tool}`, key: keyOf(call), attributes }
}

export function settlementSpan(log: TracedSession, step: GuardStep): SpanBody {
  const { step: settled, committed, result } = step.settles as NonNullable<GuardStep["settles"]>
  const attributes = {
    ...aboutStep(log, step),
    ...aboutEnding(log, { status: committed ? "ok" : "failed", result }),
    "nofluke.guard.kind": "settlement",
    "nofluke.guard.settles": settled,
  }
  return { name: "guard settlement", key: keyOf(step), attributes }
}

export function confirmationSpan(log: TracedSession, request: ConfirmationRequest, outcome: string): SpanBody {
  const attributes = { ...about(log, request), "nofluke.guard.rules": request.rules, "nofluke.confirmation": outcome }
  return { name: `confirmation ${request.tool}`, key: [request.id], attributes }
}

/** Only for a sink that takes the whole conversation. */
export function userSpan(log: TracedSession, step: UserStep): SpanBody {
  const attributes = { ...aboutStep(log, step), "nofluke.guard.kind": "user", "nofluke.guard.text": step.text }
  return { name: "guard user", key: keyOf(step), attributes }
}

/** What the host gave when it opened the session. Only for a sink that takes the whole conversation. */
export function sessionSpan(log: TracedSession, first: Step): SpanBody {
  const { context, system } = log.state
  const attributes = {
    ...about(log),
    "nofluke.guard.kind": "session",
    "nofluke.guard.system": system,
    "nofluke.context": context && JSON.stringify(context),
  }
  return { name: "guard session", key: keyOf(first), attributes }
}
