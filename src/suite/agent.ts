import type { Message } from "../base/message.ts"
import type { Data } from "../policy/scope.ts"
import type { Gap, RetrievedDocument, Usage } from "../run/run.ts"
import type { Piece } from "../telemetry/piece.ts"

/** A tool of one trial. Each call is recorded, and rejects when the tool fails. */
export interface TrialTool {
  (args?: Data): Promise<Data>
  readonly description?: string
  /** A JSON Schema for the arguments. */
  readonly inputSchema: Record<string, unknown>
}

/** The trial's time. It runs as real time does, and can also jump. */
export interface TrialClock {
  /** Milliseconds since 1970. */
  now(): number
  /** Moves the clock on at once, so that a backoff costs the suite no time. */
  sleep(milliseconds: number): Promise<void>
}

interface ReportedModelCall {
  model?: string
  usage?: Usage
  /** In US dollars. Without it, the call is priced from `model` and `usage`. */
  cost?: number
  /** Text that went to the user before the turn's reply, such as "Let me look that up". */
  text?: string
  reasoning?: string
  /** Why the call failed, for an attempt that the agent went on from. */
  error?: string
}

/** Adds to the run what the tools cannot see. */
export interface TrialRecorder {
  retrieval(retrieval: { query?: string; documents: RetrievedDocument[] }): void
  /** Under `judge: { use: plan, stop: true }` it settles once the plan is judged, and rejects if that ends the trial. */
  plan(plan: string | string[]): Promise<void>
  model(call: ReportedModelCall): void
}

/** What an agent is given for each turn of a conversation. */
export interface AgentTurn<Live = Data> {
  /** What the user has just said. */
  input: string
  /** The conversation up to and with `input`: `{ role, content }`, and any messages that the agent returned earlier. */
  messages: Data[]
  tools: Record<string, TrialTool>
  /** Calls a tool by a name that a model chose. The call is recorded, and rejects, even when there is no such tool. */
  callTool(name: string, args?: Data): Promise<Data>
  record: TrialRecorder
  /** Which trial of the case this is, from 0. */
  trial: number
  /** Aborts at the timeout, at the step limit, and when the trial ends. */
  signal: AbortSignal
  /** The same in every turn of one trial, and in no other. */
  conversationId: string
  /** The agent's own, kept from turn to turn of one trial. */
  memory: Record<string, Data>
  vars: Record<string, Data>
  context: Record<string, Data>
  clock: TrialClock
  /** What a real world's set-up gave, for an agent with tools of its own. A world of data has none. */
  world?: Live
}

/** An agent that keeps its own tools reports its calls in `messages`: the new ones, or the whole conversation. */
export interface AgentTranscript {
  output?: string
  messages?: unknown[]
  /** For the whole turn, where the messages do not say. */
  usage?: Usage
  model?: string
  cost?: number
}

/** Gives the reply, or an `AgentTranscript`. Any other value is the reply as JSON. */
export type AgentFunction<Live = Data> = (turn: AgentTurn<Live>) => unknown

/** The telemetry of one turn. Its times are real, in milliseconds since 1970. */
export interface TurnSpans {
  pieces: Piece[]
  gaps: Gap[]
  askedAt: number
  answeredAt?: number
}

/** The spans that no trial took. */
export interface SpanLosses {
  /** The `conversationId` of each trial for which some came too late. */
  late: string[]
  /** They show that the agent exports spans for every turn. */
  stray: boolean
}

/** What an agent in another process sends of its own work. */
export interface Telemetry {
  /** It grows as long as the agent is open. */
  warnings: Message[]
  /** Ends a trial's intake, after a wait for what is still due. Gives an entry for each turn. */
  collect(conversationId: string): Promise<TurnSpans[]>
  /** Gives the losses since the last call. After the last trial, it may first wait for a batch. */
  takeLosses(isLast?: boolean): Promise<SpanLosses>
}

/** Any kind of agent, ready to run. */
export interface Agent {
  run: AgentFunction
  telemetry?: Telemetry
  /** Whether it connected to the tools of this trial over MCP. Asked once, when the trial is over. */
  usedMcp?(conversationId: string): boolean
  close?(): Promise<void>
}
