import type { Layer } from "../../run/layer.ts"
import type { Run } from "../../run/run.ts"

export type Language = "en" | "zh"

/** A user's text serves runs in any language. A shipped one is worded in each. */
export type Wording = string | Record<Language, string>

export function inLanguage(wording: Wording, language: Language): string {
  return typeof wording === "string" ? wording : wording[language]
}

/** All that a judge is told to do for one question, as written. Its hash is the question's version. */
export interface Criterion {
  role?: Wording
  question: Wording
  /** By score. Without them the answer is yes or no. */
  levels?: Record<string, Wording>
  /** The judge also names one of these, or "other". */
  intents?: readonly string[]
}

/** Texts with their placeholders filled in for one run. Throws when they cannot be. */
export type TextsFor = (run: Run) => string[]

export interface RubricPart {
  /** Absent for a rubric's only question. */
  name?: string
  criterion: Criterion
  /** Present when the question has placeholders. */
  fill?: (run: Run) => string
  /** What the question is asked with: each requirement in turn, all of them, or the agent's tools. */
  given?: "each requirement" | "requirements" | "tools"
}

export interface Rubric {
  /** A shipped rubric's name, or else its questions. */
  title: string
  parts: readonly RubricPart[]
  /** The whole run, each step of the agent's, each plan, a run that holds a write, or the run and each of its spans. */
  about: "run" | "steps" | "plans" | "writes" | "spans"
  passAt: number
  layer?: Layer
  requirements?: TextsFor
  /** A plan that fails ends its trial. */
  stop?: boolean
}
