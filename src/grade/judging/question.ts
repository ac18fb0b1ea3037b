import type { Message } from "../../base/message.ts"
import type { Criterion } from "../../policy/rubric/rubric.ts"
import type { Run } from "../../run/run.ts"

/** What code left open, as one thing to ask a model. */
export interface Question {
  criterion: Criterion
  /** The criterion's question with its placeholders filled in, where it has any. */
  filled?: string
  /** Lines that the question refers to. */
  given?: string[]
  run: Run
  /**
   * The step in question, and the last step to show, both numbered from 1. Nothing that came after is shown, be it a
   * step, a result or the world. Absent for a question about the whole run.
   */
  moment?: { step: number; until: number }
  /** Hides the secrets that the policy guards. */
  mask(text: string): string
}

/** `reason` is the English of its message. An answer that release 0.1.0 cached has no code. */
export interface JudgeAnswer extends Partial<Message> {
  /** 1 for yes and 0 for no, or a level. Absent when there is no verdict. */
  score?: number
  reason: string
  /** The numbers of the steps cited. */
  steps?: number[]
  intent?: string
  /** For the question why a run failed: its failure mode. `steps` then holds the step where it first went wrong. */
  mode?: { id: string; name: Message }
  /** The agent judge answered. */
  agent?: true
  /** The scores from asking again, with null for no verdict. */
  repeats?: (number | null)[]
}

/** Grading does no I/O: its caller brings this, and does the asking. */
export interface Asker {
  /** Whether to ask even where the answer cannot change the verdict. */
  always: boolean
  /** Names the question's version, and the model that answers it. */
  stamp(criterion: Criterion): { version: string; model: string }
  ask(question: Question): Promise<JudgeAnswer>
  /** Told of each question that was not asked, as the result was already known. */
  spare(): void
}
