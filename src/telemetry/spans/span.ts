import type { Message } from "../../base/message.ts"
import type { Step, ToolStep, Usage } from "../../run/run.ts"
import { type Fields, label } from "../../transcript/values/pick.ts"

/** A timed piece of work in a trace, in no vendor's terms. */
export interface Span {
  id: string
  parent?: string
  /** It names a parent that is not on record. `isRemote` is absent where the source does not say whose that is. */
  missingParent?: { id: string; isRemote?: boolean | undefined } | undefined
  /** Absent where all the spans are of one trace. */
  trace?: string
  /** Names the machine that gave its times. */
  clock?: string | undefined
  /** It was made from an event of an agent that logs each of its calls. */
  isEvent?: true
  kind: Step["kind"]
  name?: string
  start?: number
  end?: number
  input?: unknown
  output?: unknown
  /** Present when the work failed. "" when the source does not say how. */
  error?: string
  model?: string
  usage?: Usage
  /** In US dollars, as the source recorded it. */
  cost?: number
  callId?: string
  /** The source says that this model call does not talk to the person. */
  internal?: true
  /** A model call ended by asking for tools. */
  wantsTools?: boolean
  /** A tool call passes the conversation to another agent. */
  handoff?: true
  /** A model's answer was recorded, and then cut short or dropped. */
  lostAnswer?: boolean
  mark?: CallMark | undefined
  /** What the source says of a call outright. A status here stands, whatever the model was shown. */
  verdict?: Partial<Pick<ToolStep, "status" | "guard" | "failure" | "result" | "cut">>
}

/** A sign of a call that no reader understood: a whole span of a model or a tool, or a request within a span. */
export interface CallMark {
  of: "model" | "tool" | "request"
  place: Message
  /** The names that it may give the tools. */
  tools: string[]
  /** An attribute gives the name, and not only the words of the span's own. */
  isNamed?: true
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

export const isModelOrTool = ({ kind }: Span): boolean => kind === "model" || kind === "tool"

/** Steps are numbered from 1 while spans are joined. */
export const stepNumber = (step: Step | undefined): number => (step ? Number(step.id) : 0)

/** Names the machine that an OpenTelemetry resource runs on, or else its process or service. */
export function clockOf(resource: Fields): string | undefined {
  const host = label(resource["k8s.node.name"] ?? resource["host.name"] ?? resource["host.id"])
  const process = label(resource["k8s.pod.name"] ?? resource["container.id"] ?? resource["service.instance.id"])
  const service = label(resource["service.name"])
  return host ?? (process === undefined ? service : `${service} ${process}`)
}
