import type { Message } from "../base/message.ts"
import type { GateOptions } from "../grade/evaluation.ts"
import type { Standard } from "../grade/grade-run.ts"
import type { JudgeDefinition } from "../judge/judge-definition.ts"
import type { Policy } from "../policy/policy.ts"
import type { Data } from "../policy/scope.ts"
import type { Expected } from "../run/run.ts"
import type { SimulatedUserDefinition } from "./agents/definition.ts"
import type { CaseDefinition, SuiteDefinition } from "./definition.ts"
import type { Perturbation } from "./perturbation.ts"
import type { Recording } from "./playback/recording.ts"
import type { WorldTool } from "./tools.ts"
import type { RealWorld } from "./world.ts"

/** A checked and compiled suite. It holds no state of any trial. */
export interface Suite {
  name: string
  /** As the user named it. */
  file: string
  hasPolicy: boolean
  policyFile?: string
  /** The files of its policy, cases and world. */
  dataFiles: readonly string[]
  /** The policy with every rule of every case, each id once: what reports count. */
  wholePolicy: Policy
  /** For a run of a case that the suite does not have. */
  standard: Standard
  hasGoals: boolean
  /** Some goal or rule is a question for a judge. */
  hasRubrics: boolean
  judge?: JudgeDefinition
  /** The data, or the seed of `realWorld`. */
  world: Record<string, unknown>
  realWorld?: RealWorld
  tools: ReadonlyMap<string, WorldTool>
  agents: ReadonlyMap<string, SuiteDefinition["agents"][string]>
  /** The agents whose trials may be run twice. */
  withoutOutsideEffects: ReadonlySet<string>
  cases: readonly Case[]
  /** Compiles a further case as if the suite held it. Throws an `InputError` on a mistake. */
  caseOf(definition: CaseDefinition): Case
  settings: TrialSettings
  gate: GateOptions
  /** Of the world and the tools. */
  fingerprint: string
  warnings: readonly Message[]
}

export interface TrialSettings {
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
  /** Only the record and stubs answer the calls of a recorded case. */
  recordedOnly?: true
}

export interface Turn {
  say: string
  /** Milliseconds that pass before it. */
  after?: number
  verbatim?: true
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
  recording?: Recording
}

export interface Case {
  id: string
  tags?: string[]
  source?: CaseDefinition["source"]
  /** It has no goal, in a suite where only cases that stand apart have any. */
  processOnly?: true
  scenario: Scenario
  /** Apart from the scenario, so that it never reaches the agent, the tools or the simulated user. */
  expected?: Expected
  standard: Standard
  perturbations: readonly Perturbation[]
}

/**
 * Only adds types. Name the world's type, as in `defineSuite<Shop>({ … })`, to have tools and goals checked against it.
 * For a real world, name its snapshot, what its set-up gives, and its seed: `defineSuite<Rows, Database, Shop>`.
 */
export function defineSuite<World = Data, Live = World, Seed = World>(
  suite: SuiteDefinition<NoInfer<World>, NoInfer<Live>, NoInfer<Seed>>,
): SuiteDefinition<World, Live, Seed> {
  return suite
}
