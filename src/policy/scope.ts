import type { Run, ToolStatus } from "../run/run.ts"
import type { Doubt } from "./doubt.ts"
import type { Functions } from "./functions/index.ts"

// biome-ignore lint/suspicious/noExplicitAny: tool data has no static type, and `unknown` would make every rule a cast
export type Data = any

export interface CallView {
  tool: string
  args?: Data
  result?: Data
  status: ToolStatus
}

/** What an expression, or a function in its place, can read. Reading what was not recorded throws `NoEvidence`. */
export interface Scope extends Functions {
  readonly tool: string
  readonly args: Data
  readonly result: Data
  readonly text: string
  readonly item: Data
  readonly facts: Record<string, Data>
  readonly seen: Record<string, Data>
  readonly calls: readonly CallView[]
  /** An earlier write of the same operation may have taken effect, and nobody has said whether it did. */
  readonly unsettled: boolean
  readonly user: readonly string[]
  /** The agent's messages to the person, without the one that is being checked. */
  readonly said: readonly string[]
  readonly reply: string
  readonly context: Record<string, Data>
}

/** What a goal can read, once the run is over. Reading what was not recorded throws, and leaves the goal unknown. */
export interface GoalScope<World = Data> extends Pick<Scope, "calls" | "user" | "said" | "context" | keyof Functions> {
  /** The world as the trial began, with its perturbation. */
  readonly before: World
  /** The world as the agent left it. */
  readonly world: World
  readonly vars: Record<string, Data>
  /** The last reply, or "" when the agent said nothing. */
  readonly output: string
  readonly run: Run
}

export type Variable = Exclude<keyof Scope | keyof GoalScope, keyof Functions>

const HISTORY = ["facts", "seen", "calls", "user", "said", "context"] as const

/** The variables that exist at each place in a policy or a suite. */
export const VARIABLES = {
  operation: ["tool", "args", "context"],
  toolFailed: ["tool", "args", "result", "text", "context"],
  each: ["tool", "args", "result", "text", ...HISTORY],
  item: ["tool", "args", "result", "text", "item", ...HISTORY],
  before: ["tool", "args", "unsettled", ...HISTORY],
  reply: ["reply", ...HISTORY],
  goal: ["before", "world", "vars", "output", "run", "calls", "user", "said", "context"],
  template: ["vars", "before", "context"],
  cannedResult: ["args", "world", "vars", "context"],
} satisfies Record<string, readonly Variable[]>

export type Doubts = Partial<Record<Variable, Doubt>>
