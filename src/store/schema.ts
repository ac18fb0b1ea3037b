import type { Generated } from "kysely"
import type { JudgingSchema } from "./judging/schema.ts"
import type { TeamSchema } from "./team/schema.ts"
import type { TrafficSchema } from "./traffic/schema.ts"
import type { WatchingSchema } from "./watching/schema.ts"

/**
 * The tables as the latest migration leaves them. Users' text reaches a column only through `codec.ts`, since neither
 * database keeps every JavaScript string. Columns that repeat a field of the JSON are there to search by.
 */
export interface Schema extends TrafficSchema, JudgingSchema, WatchingSchema, TeamSchema {
  migrations: { version: number; applied_at: string }
  evaluations: {
    seq: Generated<number>
    id: string
    /** Milliseconds since 1970. */
    created_at: number
    /** JSON: the evaluation without its conclusion. */
    heading: string
    /** JSON. */
    conclusion: string | null
  }
  /** A narrow row, so that listing never reads a transcript. */
  runs: {
    seq: Generated<number>
    /** Nullable from the start, since SQLite can only relax a column by copying the table. */
    evaluation: number | null
    id: string
    verdict: string
    /** JSON: the RunResult. */
    result: string
  }
  run_bodies: {
    run: number
    /** The hash of the system prompt, which the body holds as null. */
    prompt: string | null
    encoding: string
    body: Uint8Array
  }
  /** Each system prompt once, however many runs had it. */
  prompts: { hash: string; encoding: string; body: Uint8Array }
}
