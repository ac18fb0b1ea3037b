import { sql } from "kysely"
import { HOUR } from "../../base/duration.ts"
import type { Verdict } from "../../grade/grade.ts"
import { keyOf, parse } from "../codec.ts"
import type { Access } from "../database.ts"
import type { RunJudging } from "../traffic/traffic.ts"

/** What one run adds to the rates. A figure is absent where counting it would bias them. */
export interface Measures {
  id: string
  receivedAt: number
  /** By attribute, the group that the run is in. */
  groups: Record<string, string>
  judging: RunJudging["status"]
  passed?: boolean
  verdict?: Verdict
  /** It broke a rule that needs no judge. */
  broke?: boolean
  thumbsDown?: boolean
  cost?: number
  duration?: number
  /** For each rule that applied, whether it was broken. */
  rules: Record<string, boolean>
  /** For each tool that was called, whether a call failed. */
  tools: Record<string, boolean>
  /** For each tool with no `returns`, the fields of its results, such as "result.total:number". */
  fields: Record<string, string[]>
  /** By series: a question with its version and model, or the outcome that the application gave. */
  scores: Record<string, number>
}

/** By when the runs started. */
export interface Period {
  from: number
  to: number
  service?: string
}

export interface RunMeasures {
  /** Newest first, a page at a time. */
  within(period: Period): AsyncIterable<Measures[]>
  /** For each hour since 1970 that has runs, a text that changes whenever one of them does. */
  stamps(from: number, to: number): Promise<Map<number, string>>
  count(period: Period): Promise<{ runs: number; first?: number; last?: number }>
}

const PAGE = 1000

export function sqlMeasures({ read }: Access): RunMeasures {
  return {
    async *within({ from, to, service }) {
      for (let after: [number, string] = [to, ""]; ; ) {
        const [start, id] = after
        const rows = await read((queries) =>
          queries
            .selectFrom("live_runs")
            .innerJoin("live_measures", "live_measures.run", "live_runs.seq")
            .select(["started_at", "id", "measures"])
            .where("started_at", ">=", from)
            .where(sql<boolean>`(started_at, id) < (${start}, ${id})`)
            .$if(service !== undefined, (query) => query.where("service", "=", keyOf(service ?? "")))
            .orderBy("started_at", "desc")
            .orderBy("id", "desc")
            .limit(PAGE)
            .execute(),
        )
        yield rows.map(({ measures }) => parse<Measures>(measures))
        const last = rows[PAGE - 1]
        if (!last) return
        after = [last.started_at, last.id]
        await new Promise(setImmediate)
      }
    },
    async stamps(from, to) {
      const hour = sql<number>`started_at / ${sql.lit(HOUR)}`
      const rows = await read((queries) =>
        queries
          .selectFrom("live_runs")
          .select(({ fn }) => [hour.as("hour"), fn.countAll().as("runs"), fn.max("seq").as("newest")])
          .where("started_at", ">=", from)
          .where("started_at", "<", to)
          .groupBy(hour)
          .execute(),
      )
      return new Map(rows.map((row) => [Number(row.hour), `${row.runs} ${row.newest}`]))
    },
    async count({ from, to, service }) {
      const { runs, first, last } = await read((queries) =>
        queries
          .selectFrom("live_runs")
          .select(({ fn }) => [
            fn.countAll().as("runs"),
            fn.min("started_at").as("first"),
            fn.max("started_at").as("last"),
          ])
          .where("started_at", ">=", from)
          .where("started_at", "<", to)
          .$if(service !== undefined, (query) => query.where("service", "=", keyOf(service ?? "")))
          .executeTakeFirstOrThrow(),
      )
      return { runs: Number(runs), first: first ?? undefined, last: last ?? undefined }
    },
  }
}
