import type { Verdict } from "../grade/grade.ts"

export interface PolicySource {
  file?: string
  text?: string
  /** Why there is no text: there is no policy, it is code, or its file is gone. */
  lacking?: "none" | "module" | "missing"
}

/** One slice of the stored runs under an edited policy. Every count but `total` is of this slice. */
export interface Trial {
  mistakes?: { line?: number; column?: number; message: string }[]
  warnings: string[]
  /** `applied`, `broken` and `undecided` count runs. */
  rules: {
    id: string
    requires: string
    line?: number
    judge?: true
    applied: number
    broken: number
    undecided: number
  }[]
  tried: number
  total: number
  /** The runs that the policy flags, and those that were flagged and no longer are. */
  changed: TrialRun[]
  /** The `cursor` of the next slice. */
  next?: string
}

export interface TrialRun {
  id: string
  case?: string
  variant?: string
  trial?: number
  input?: string
  before: Verdict
  after: Verdict
  /** `step` is the step's id. */
  findings: { rule: string; step?: string; message: string }[]
  wasBroken: boolean
  /** Some rule could not be decided. */
  undecided: boolean
}
