import type { Message } from "../base/message.ts"
import type { Locate } from "../base/mistakes.ts"
import type { Layer } from "../run/layer.ts"
import type { Run } from "../run/run.ts"
import type { EvaluationTimer } from "./budget.ts"
import type { CompiledCheck } from "./checks/index.ts"
import type { Expression } from "./expression.ts"
import type { Fact } from "./facts/fact-state.ts"
import type { Hidden } from "./hidden.ts"
import type { History, Issued } from "./history.ts"
import type { Limit, UsedElsewhere } from "./limits/usage.ts"
import type { Moment } from "./moment.ts"
import type { Rubric } from "./rubric/rubric.ts"
import type { ToolNames, ToolSettings } from "./tools.ts"

/** A checked and compiled policy. It holds no state, so any number of runs can share it. */
export interface Policy extends ToolSettings {
  facts: ReadonlyMap<string, Fact>
  /** The built-in rules that `tools` implies, then the user's. */
  rules: readonly Rule[]
  /** The tools that ready-made checks name. */
  checkedTools?: ReadonlySet<string>
  /** Expressions whose values were given to `leaks` as secrets. */
  secrets: readonly Expression[]
  /** Keeping `calls` means parsing every result, so it is kept only for a policy that reads it. */
  readsCalls: boolean
  /** Likely mistakes that do not stop the policy from working. */
  warnings: readonly Message[]
  /** For the server's runs, in which some values may have been replaced by tokens. */
  hiddenIn?: (run: Run) => Hidden | undefined
  /** What other runs used of the limits across conversations. Without it, a run shares them with none. */
  usedBeside?: (run: Run) => UsedElsewhere | undefined
  /** Times each evaluation of its expressions and schemas, for whoever starts it. */
  timer?: EvaluationTimer
  /** What it was compiled from. A confirmation is bound to this, so it leaves out the tests. */
  definition?: unknown
  /** As they were written. They are checked only when they are run. */
  tests?: { written: unknown; locate: Locate }
}

export const NO_POLICY: Policy = {
  facts: new Map(),
  rules: [],
  toolNames: new Set(),
  secrets: [],
  readsCalls: false,
  warnings: [],
}

/** One moment of a run under a policy: all that a rule is decided from, and evidence is drawn from. */
export interface RunState {
  policy: Policy
  history: History
  scope: Moment
}

/** What a rule asks for, as its kind in `rules/` compiled it. Callers go by these properties, and never by the kind. */
export interface Condition {
  /** Its key in the policy, such as `must`, and what stands under that. Both are only for showing. */
  key: string
  shown: string
  /** Why the call, the reply or the end in hand breaks the rule, if it does. It throws where that cannot be told. */
  breach?(rule: Rule, state: RunState): Message[] | undefined
  /** Takes in each call of the rule's tools as it is issued. `call.status` changes when it ends. */
  onCall?(rule: Rule, call: Issued, state: RunState): void
  /** A reply that spells out a call does not break it where that call was then run. */
  unlessRun?: true
  /** A judge decides the rule, by this rubric. */
  rubric?: Rubric
  /** The rule is decided on the finished run, by this ready-made check. */
  check?: CompiledCheck
  /** The part of the agent that a breach points to, whatever a check would say. */
  layer?: Layer
  expression?: Expression
  /** The count or the sum that calls may not go over. */
  limit?: Limit
  /** The value that `expression` must have. */
  expects?: boolean
  /** Two calls for which `expression` has one value are the same operation. */
  namesOperation?: true
  /** The policy's `tools` imply the rule. */
  isBuiltIn?: true
  /** It asks only that the user confirmed the call. */
  asksUser?: true
}

export interface Rule {
  id: string
  /** What it is for, in the user's words, with secrets masked. */
  description?: string
  at: "call" | "reply" | "end"
  /** The calls that the rule checks, when it is `at` a call. */
  before: ToolNames
  when?: Expression
  condition: Condition
  /** The condition as written, with secrets masked. */
  requires: string
  message?: string
  layer: Layer
  veto: boolean
  counts: "attempts" | "successes"
  otherwise: "deny" | "confirm"
}

export function expressionsOfRule({ when, condition }: Rule): Expression[] {
  return [when, condition.expression, condition.limit?.sum, condition.limit?.per].filter((one) => one !== undefined)
}

/** Rules at the end, checks and judges are only ever graded. */
export function isEnforced({ at, condition }: Rule): boolean {
  return at !== "end" && condition.breach !== undefined
}
