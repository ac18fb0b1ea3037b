import type { Generated } from "kysely"

interface Row {
  seq: Generated<number>
  subject: string
  question: string
  /** The served run that it is about, with which it is deleted. */
  run?: string | null
}

/** A `subject` is a hash of a run's id and content. Rows are only added, and the latest counts. */
export interface JudgingSchema {
  /** `value` is JSON. */
  judge_memory: { key: string; value: string; kept_at: number }
  /** `judgement` is JSON. A served run has rows only once it is labelled, and their `evaluation` is empty. */
  judgements: Row & { evaluation: string; judgement: string }
  /** `label` is JSON. */
  labels: Row & { label: string }
}
