import { hash } from "node:crypto"
import { canonicalJson } from "../base/json.ts"

/** One of the guard's spans, as JSON data. */
export interface GuardSpan {
  /** 16 hex digits, the same each time that this span is made. It is also the attribute `nofluke.guard.id`. */
  id: string
  name: string
  /** Milliseconds since 1970, with a fraction. */
  start: number
  end: number
  attributes: Record<string, string | number | boolean | string[]>
  /** Present when the span's status is an error. */
  error?: { message?: string }
}

/** Takes a session's spans in place of the global tracer. */
export interface SpanSink {
  /** While this holds, no span is made. */
  isOff?: boolean
  receive(span: GuardSpan): void
  /** The spans tell the whole conversation, with nothing masked. It is for a store that redacts what it is given. */
  whole?: boolean
}

/** One byte tells parallel calls of one tool apart, and is too little to give their arguments away. */
export const checksumOf = (args: unknown): string => hash("sha256", canonicalJson(args ?? {})).slice(0, 2)
