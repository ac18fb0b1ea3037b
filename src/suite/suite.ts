import type { GateOptions } from "../grade/gate.ts"
import type { Standard } from "../grade/grade-against.ts"
import type { JudgeDefinition } from "../judge/judge-definition.ts"
import type { Policy } from "../policy/policy.ts"
import type { SimulatedUserDefinition } from "./agents/definition.ts"
import type { CaseDefinition, SuiteDefinition } from "./definition.ts"
import type { Perturbation } from "./perturb/compile-perturbation.ts"
import type { WorldTool } from "./tools/compile-tool.ts"

/** A checked and compiled suite. It holds no state of any trial. */
export interface Suite {
  name: string
  /** As the user named it. */
  file: string
  policyFile?: string
  /** The policy with every rule of every case, each id once: what reports count. */
  wholePolicy: Policy
  /** For a run of a case that the suite does not have. */
  standard: Standard
  hasGoals: boolean
  /** Some goal or rule is a question for a judge. */
  hasRubrics: boolean
  judge?: JudgeDefinition
  world: Record<string, unknown>
  tools: ReadonlyMap<string, WorldTool>
  agents: ReadonlyMap<string, SuiteDefinition["agents"][string]>
  cases: readonly Case[]
  settings: Settings
  gate: GateOptions
  /** Of the world and the tools. */
  fingerprint: string
  warnings: readonly string[]
}

export interface Settings {
  trials: number
  concurrency: number
  /** In milliseconds. */
  timeout: number
  maxSteps: number
  /** Milliseconds since 1970. */
  now?: number
  seed: number
  /** Whether the policy is enforced. */
  guard?: true
}

export interface Turn {
  say: string
  /** Milliseconds that pass before it. */
  after?: number
}

/** All of a case that reaches the agent or the tools, with the suite's defaults. */
export interface Scenario {
  turns: readonly Turn[]
  confirm?: CaseDefinition["confirm"]
  user?: SimulatedUserDefinition
  vars: Record<string, unknown>
  context: Record<string, unknown>
  /** Only the keys that replace the suite's. */
  world?: Record<string, unknown>
}

export interface Case {
  id: string
  tags?: string[]
  scenario: Scenario
  standard: Standard
  perturbations: readonly Perturbation[]
}
