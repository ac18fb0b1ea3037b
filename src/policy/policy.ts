import type { Layer } from "../run/layer.ts"
import type { Run, ToolStep } from "../run/run.ts"
import type { CheckFor } from "./compile-check.ts"
import type { Expression } from "./expression.ts"
import type { Hidden } from "./hidden.ts"
import type { Rubric } from "./rubric/rubric.ts"

/** A checked and compiled policy. It holds no state, so any number of runs can share it. */
export interface Policy {
  tools?: ReadonlyMap<string, ToolPolicy>
  /** What a server has declared of its tools. It counts only for those that `tools` leaves out. */
  declaredEffects?: ReadonlyMap<string, ToolPolicy["effect"]>
  /** No tool but those in `tools` may be called. */
  allowlist?: boolean
  toolFailed?: Expression
  toolRefused?: Expression
  facts: ReadonlyMap<string, Fact>
  /** The built-in rules that `tools` implies, then the user's. */
  rules: readonly Rule[]
  /** Every tool that the policy names anywhere. */
  toolNames: ReadonlySet<string>
  /** The tools that ready-made checks name. */
  checkedTools?: ReadonlySet<string>
  /** Expressions whose values were given to `leaks` as secrets. */
  secrets: readonly Expression[]
  /** Keeping `calls` means parsing every result, so it is kept only for a policy that reads it. */
  readsCalls: boolean
  /** Likely mistakes that do not stop the policy from working. */
  warnings: readonly string[]
  /** For the server's runs, in which some values may have been replaced by tokens. */
  hiddenIn?: (run: Run) => Hidden | undefined
  /** What it was compiled from. A confirmation is bound to this. */
  definition?: unknown
}

export const NO_POLICY: Policy = {
  facts: new Map(),
  rules: [],
  toolNames: new Set(),
  secrets: [],
  readsCalls: false,
  warnings: [],
}

/** Says how a value breaks a JSON Schema, or nothing when it fits. */
export type SchemaCheck = (value: unknown, hidden?: Hidden) => string | undefined

export interface ToolPolicy {
  effect: "read" | "write"
  accepts?: SchemaCheck
  returns?: SchemaCheck
  untrusted: boolean
  idempotent: boolean
  operation?: Expression
  confirm: boolean
}

export type ToolNames = ReadonlySet<string> | "*"

export function namesTool(names: ToolNames, tool: string): boolean {
  return names === "*" || names.has(tool)
}

/** A handoff is a call only where the policy names it, or where it is one of the agent's tools, which a guard sees. */
export function isCall(
  { toolNames }: Policy,
  { tool, handoff, guard }: Pick<ToolStep, "tool" | "handoff" | "guard">,
): boolean {
  return !handoff || guard !== undefined || toolNames.has(tool)
}

export interface Fact {
  name: string
  keyed: boolean
  sources: readonly FactSource[]
  /** The tools that its sources name. */
  tools: ReadonlySet<string>
}

export interface FactSource {
  from: ToolNames
  each?: Expression
  when?: Expression
  key?: Expression
  value?: Expression
  expires?: { after: number; unit: "ms" | "turns" }
}

/** Its value may be worked out from what was known before, as a total is. */
export function buildsOnEarlier({ value }: FactSource): boolean {
  return value !== undefined && (value.reads("facts") || value.reads("seen") || value.reads("calls"))
}

export type Condition =
  | { kind: "must" | "never" | "once"; expression: Expression }
  /** `layer` is the one that the user named, which outranks the check's own. */
  | { kind: "check"; check: CheckFor; layer?: Layer }
  | { kind: "judge"; rubric: Rubric }
  | { kind: "allowlist" | "arguments" | "confirmation" }

export interface Rule {
  id: string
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
