import { InputError, messageOf, Outage, PAUSED, ToolError } from "../base/errors.ts"
import { Refusal } from "../messages/refusal.ts"

/** An exception on its way between the two languages. */
export interface WireError {
  kind: "input" | "tool" | "outage" | "assertion" | "refusal" | "other"
  message: string
  /** The name of its class. */
  type?: string
  /** As its own language prints it. */
  traceback?: string
  retryable?: boolean
  retryAfterMs?: number
  committed?: boolean | "unknown"
  paused?: true
  /** Of a refusal, the status that it has over HTTP. */
  status?: number
}

export function wireError(error: unknown): WireError {
  const message = messageOf(error)
  if (error instanceof ToolError) {
    const { retryable, retryAfterMs, committed } = error
    return { kind: "tool", message, retryable, retryAfterMs, committed }
  }
  if (error instanceof InputError) return { kind: "input", message }
  if (error instanceof Outage) return { kind: "outage", message }
  if (error instanceof Refusal) return { kind: "refusal", message, status: error.status }
  return { kind: "other", message, ...(error instanceof Error && { type: error.name, traceback: error.stack }) }
}

/** The error that TypeScript code would have thrown in the same place, with Python's `traceback`. */
export function errorOf({ kind, message, type, traceback, ...known }: WireError): Error & { traceback?: string } {
  if (kind === "tool") return Object.assign(new ToolError(message, known), { traceback, [PAUSED]: known.paused })
  if (kind === "input") return new InputError(message)
  if (kind === "outage") return Object.assign(new Outage(message), { traceback })
  const name = kind === "assertion" ? "AssertionError" : (type ?? "Error")
  return Object.assign(new Error(message), { name, traceback })
}
