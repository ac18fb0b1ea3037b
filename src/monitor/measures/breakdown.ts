import type { Message } from "../../base/message.ts"
import { messageIn } from "../../messages/message.ts"
import type { RunJudging } from "../../run/grade.ts"
import type { GradedMeasures } from "../../store/runs/measures.ts"

/** What a period's served runs are counted by, beside time. Each list has its largest first. */
export interface Breakdown {
  /** Runs that broke it, of those in which it was decided. */
  rules: { id: string; hits: number; runs: number }[]
  /** By their runs that broke a rule or got a thumbs-down. */
  users: { id: string; runs: number }[]
  /** Scores other than outcomes and thumbs. The mean is of those with a value. */
  posted: { name: string; runs: number; mean?: number }[]
  /** A row for each kind of reason, with the newest run's. Runs that were judged, or were not chosen, have none. */
  judging: { status: RunJudging["status"]; runs: number; reason?: Message }[]
}

const USERS_LISTED = 5
const SCORES_LISTED = 20

function entry<Row>(rows: Map<string, Row>, key: string, first: Row): Row {
  return rows.get(key) ?? (rows.set(key, first) && first)
}

function largestFirst<Row extends { runs: number }>(rows: Map<string, Row>): Row[] {
  return [...rows.values()].sort((one, other) => other.runs - one.runs)
}

export class BreakdownTally {
  readonly #rules = new Map<string, Breakdown["rules"][number]>()
  readonly #users = new Map<string, Breakdown["users"][number]>()
  readonly #posted = new Map<string, { name: string; runs: number; total: number; valued: number }>()
  readonly #judging = new Map<string, Breakdown["judging"][number]>()

  /** Newest first. */
  add({ rules = {}, posted = {}, user, process, thumbsDown, judging }: GradedMeasures): void {
    for (const [id, broke] of Object.entries(rules)) {
      const rule = entry(this.#rules, id, { id, hits: 0, runs: 0 })
      rule.runs++
      if (broke) rule.hits++
    }
    if (user !== undefined && (process === "fail" || thumbsDown)) entry(this.#users, user, { id: user, runs: 0 }).runs++
    for (const [name, value] of Object.entries(posted)) {
      const score = entry(this.#posted, name, { name, runs: 0, total: 0, valued: 0 })
      score.runs++
      score.total += value ?? 0
      if (value !== null) score.valued++
    }
    if (!judging) return
    const { status, why } = judging
    const reason = why && (status === "skipped" || status === "failed") ? messageIn(why, why.reason) : undefined
    entry(this.#judging, `${status} ${reason?.code}`, { status, runs: 0, reason }).runs++
  }

  figures(): Breakdown {
    return {
      rules: largestFirst(this.#rules).sort((one, other) => other.hits - one.hits),
      users: largestFirst(this.#users).slice(0, USERS_LISTED),
      posted: largestFirst(this.#posted)
        .slice(0, SCORES_LISTED)
        .map(({ name, runs, total, valued }) => ({ name, runs, mean: valued > 0 ? total / valued : undefined })),
      judging: largestFirst(this.#judging),
    }
  }
}
