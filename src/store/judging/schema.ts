import type { Generated } from "kysely"

/** A `subject` is a hash of a run's id and content. Rows are only added, and the latest counts. */
export interface JudgingSchema {
  /** `value` is JSON. */
  judge_memory: { key: string; value: string; kept_at: number }
  /** `judgement` is JSON. */
  judgements: { seq: Generated<number>; subject: string; question: string; evaluation: string; judgement: string }
  /** `label` is JSON. */
  labels: { seq: Generated<number>; subject: string; question: string; label: string }
}
