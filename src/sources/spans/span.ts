import type { ToolStep, Usage } from "../../run/run.ts"

/** A timed piece of work in a trace, in no vendor's terms. */
export interface Span {
  id: string
  parent?: string
  kind: "user" | "model" | "tool" | "retrieval" | "agent" | "guard" | "other"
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
  /** The source says that this model call does not talk to the person. */
  internal?: true
  /** What the source says of a call outright. A status here stands, whatever the model was shown. */
  verdict?: Partial<Pick<ToolStep, "status" | "guard" | "failure">>
  /** A guard stopped the latest reply. */
  withholds?: true
}

/** One turn of a conversation. The ids of spans are unique over all its turns. */
export interface Trace {
  id: string
  /** The person set this turn off, even if no message of theirs was recorded. */
  prompted?: true
  /** What the application was given and gave back, where that was recorded. */
  input?: unknown
  output?: unknown
  spans: Span[]
}
