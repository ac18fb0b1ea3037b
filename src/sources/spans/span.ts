import type { Usage } from "../../run/run.ts"

/** A timed piece of work in a trace, in no vendor's terms. */
export interface Span {
  id: string
  parent?: string
  kind: "model" | "tool" | "retrieval" | "agent" | "guard" | "other"
  name?: string
  start?: number
  end?: number
  input?: unknown
  output?: unknown
  /** Present when the work failed. "" when the source does not say how. */
  error?: string
  model?: string
  usage?: Usage
  callId?: string
}

export interface Trace {
  id: string
  /** What the application was given and gave back, where that was recorded. */
  input?: unknown
  output?: unknown
  spans: Span[]
}
