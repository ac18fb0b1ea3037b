import type { CaseCount } from "../../stats/interval.ts"
import type { PairedTest } from "../../stats/paired-test.ts"
import type { Fault } from "../faults.ts"

/** An evaluation beside its baseline. No figure mixes the runs of the two. */
export interface Comparison {
  baseline: { evaluation: string; name: string; agent?: string }
  /** Cases that both have. Each perturbation of a case counts as one more. */
  paired: number
  /** Cases that go wrong just as they did before. */
  knownBad: number
  /** Every case that is not as it was, or is flaky. */
  changes: Change[]
  /** `heldRate` is the share of runs that held every rule. Only `perturbedPassRate` covers perturbed runs. */
  tests: Partial<Record<"passRate" | "cleanPassRate" | "heldRate" | "perturbedPassRate", PairedTest>>
  tags: ({ tag: string } & Pick<Comparison["tests"], "passRate" | "cleanPassRate"> & Spending)[]
  cost?: Spending["cost"]
  duration?: Spending["duration"]
}

/** Means for a run, over the unperturbed cases where both sides know it. In US dollars and milliseconds. */
export type Spending = Partial<Record<"cost" | "duration", { before: number; after: number; cases: number }>>

/** `undecided` is a pair that had a known outcome or process, and now has none. */
export type ChangeKind = "regressed" | "became_lucky" | "fixed" | "flaky" | "undecided" | "new" | "removed"

export interface Change {
  kind: ChangeKind
  case: string
  variant?: string
  before?: Standing
  after?: Standing
  /** What the gate holds against the case. Absent when that is nothing. */
  faults?: Fault[]
  /** A run that went wrong, and how. */
  run?: string
  why?: string
}

/** The runs of a case on one side. Unknowns and the environment's failures are in `runs` alone. */
export interface Standing {
  runs: number
  /** Runs with the right outcome, runs that held every rule, and runs with both. */
  outcome: CaseCount
  process: CaseCount
  clean: CaseCount
  /** The lowest and the highest score. */
  scores?: [low: number, high: number]
}
