import type { RuleCheck } from "../policy/check-rule.ts"
import type { Sign } from "../run/grade.ts"
import type { Run, Step } from "../run/run.ts"

/** A run to learn from. */
export interface ExampleRun {
  run: Run
  /** Absent where it is not known. */
  good?: boolean
}

export interface DraftTool {
  name: string
  effect: "read" | "write"
  /** Why it is taken to have that effect. */
  basis: string
  guessed: boolean
  returns?: object
  confirm?: true
}

export interface DraftSource {
  from: string | string[]
  each?: string
  when?: string
  key?: string
  value?: string
  expires?: string | { turns: number }
}

export interface DraftFact {
  name: string
  about: string
  sources: DraftSource[]
}

/** In the order of their worth, in which they are written and kept. */
export const KINDS = ["identity", "known", "state", "amount", "owner", "origin", "once", "sign"] as const

/** A condition on the calls of one tool. Those that differ only in their tool make one rule. */
export interface Proposal {
  kind: (typeof KINDS)[number]
  id: string
  /** Absent for a sign that is looked for anywhere. */
  tool?: string
  /** In CEL, the argument whose value it accounts for. */
  argument?: string
  when?: string
  must?: string
  once?: string
  noSign?: Sign["code"]
  message?: string
}

/** How a rule fares on the runs, as `grade` would find. */
export interface Support {
  applied: number
  held: number
  /** The runs that broke it, the good ones first. */
  exceptions: { id: string; good?: boolean }[]
}

/** One time that a rule applied. */
export interface ExampleCheck {
  example: ExampleRun
  step: Step
  status: RuleCheck["status"]
}

export interface DraftRule extends Omit<Proposal, "tool" | "argument"> {
  before: string[]
  support: Support
  /** The runs and steps behind `support`. They are not masked. */
  checks: ExampleCheck[]
}

export interface PolicyDraft {
  runs: number
  /** Present where the rules are stock patterns: why none was learned. */
  stock?: string
  notes: string[]
  /** Whether `tools` is known to be all of them. Runs show only those that were called. */
  allowlist: boolean
  tools: DraftTool[]
  facts: DraftFact[]
  rules: DraftRule[]
}
