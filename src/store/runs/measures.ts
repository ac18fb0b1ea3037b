import { sql } from "kysely"
import { HOUR } from "../../base/duration.ts"
import type { Message } from "../../base/message.ts"
import { hadRules } from "../../grade/faults.ts"
import type { GuardCounts, Judgement, RunJudging, RunResult, Status, Verdict } from "../../run/grade.ts"
import { fromKey, ifIntact, parse } from "../codec.ts"
import type { Access, Queries } from "../database.ts"
import { evaluationRow } from "./evaluations.ts"
import type { Position, RunFilter, RunSummary } from "./graded-run.ts"
import { matching, positionAt } from "./list.ts"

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
  /** Null where nothing went wrong. Absent where that is not known yet, or was not measured. */
  mode?: MeasuredMode | null
  cost?: number
  duration?: number
  guard?: GuardCounts
  /** For each rule that applied, whether it was broken. */
  rules: Record<string, boolean>
  /** For each tool that was called, whether a call failed. */
  tools: Record<string, boolean>
  /** For each tool with no `returns`, the fields of its results, such as "result.total:number". */
  fields: Record<string, string[]>
  /** By series: a judge's, or "outcome" for the one that the application gave. */
  scores: Record<string, number>
  /** By name, the other scores that the application gave. Null for one with only a label or a comment. */
  posted?: Record<string, number | null>
  /** What each of the judge's series is of. */
  series?: Record<string, JudgeSeries>
}

export interface MeasuredMode {
  id: string
  name: Message
  /** The broken rule, or the tool at fault, each of which has a signal of its own. */
  rule?: string
  failedTool?: string
}

export type JudgeSeries = Pick<Judgement, "question" | "model" | "version">

/** By when the runs started. */
export interface Period {
  from: number
  to: number
  service?: string
  guard?: RunFilter["guard"]
  /** Without it, the served runs. Only those have `Measures`. */
  evaluation?: string
}

export const ALL_TIME: Period = { from: Number.MIN_SAFE_INTEGER, to: Number.MAX_SAFE_INTEGER }

/** `verdict` and `process` are those that the list of runs shows. */
export interface GradedMeasures
  extends Partial<
    Pick<Measures, "broke" | "cost" | "duration" | "guard" | "scores" | "series" | "thumbsDown" | "rules" | "posted">
  > {
  user?: string
  /** Of a served run. `why` is given where it was chosen for the judge, and has no verdict. */
  judging?: { status: RunJudging["status"]; why?: RunJudging }
  start: number
  verdict: Verdict
  process: Status
}

export type RunMeasures = ReturnType<typeof sqlMeasures>

const PAGE = 1000

interface MeasuresRow {
  id: string
  service: string | null
  received_at: number
  measures: string | null
}

/** A run whose measures are damaged counts as unscored, and in no rate. */
function measuresIn({ id, service, received_at: receivedAt, measures }: MeasuresRow): Measures | undefined {
  if (measures === null) return undefined
  const intact = ifIntact(() => parse<Measures>(measures), "groups", "rules", "tools", "fields", "scores")
  if (intact) return intact
  const groups: Measures["groups"] = service === null ? {} : { service: fromKey(service) ?? service }
  return { id, receivedAt, groups, judging: "skipped", rules: {}, tools: {}, fields: {}, scores: {} }
}

export function judgedScores(judgements: readonly Judgement[]): Required<Pick<Measures, "scores" | "series">> {
  const scores: Measures["scores"] = {}
  const series: Measures["series"] = {}
  for (const { question, model, version, score } of judgements) {
    if (score === undefined) continue
    // Stored measures, open incidents and the API have this id, so it does not follow the catalogue's wording.
    const id = `${question} (${model}, version ${version})`
    scores[id] = score
    series[id] = { question, model, version }
  }
  return { scores, series }
}

/** Of the run of an evaluation, whose row holds its whole grade. */
function figuresOf({ cost, duration, guard, outcome, process, judgements = [] }: RunResult): Partial<Measures> {
  const inCode = ({ rule }: { rule: string }): boolean => !judgements.some(({ of, id }) => of === "rule" && id === rule)
  const isKnown = hadRules({ process }) && !process.undecided?.some(inCode)
  const { scores, series } = judgedScores(judgements)
  if (outcome.score !== undefined) scores.outcome = outcome.score
  return {
    cost,
    duration,
    guard,
    broke: process.findings.some(inCode) || (isKnown ? false : undefined),
    scores,
    series,
  }
}

export function sqlMeasures({ read }: Access) {
  async function* pages(period: Period, { onlyJudged = false, withReasons = false } = {}) {
    const isUnjudged = withReasons
      ? sql`or (summary like '%"chosen":%' and measures not like '%"judging":"judged"%')`
      : sql``
    const evaluation = await read((queries) => evaluationOf(queries, period))
    for (let after: Position | undefined; ; await new Promise(setImmediate)) {
      // One upper bound, so that the index is entered where the last page ended.
      const filter = after && evaluation === undefined ? { ...period, to: undefined } : period
      const rows = await read((queries) =>
        matching(queries, filter, evaluation, after)
          .leftJoin("live_measures", "live_measures.run", "runs.seq")
          .select(["service", "received_at", "verdict", "process", "person", "measures"])
          .select(sql<string | null>`case when measures is null ${isUnjudged} then summary end`.as("summary"))
          .$if(onlyJudged, (query) => query.where("measures", "like", '%"judging":"judged"%'))
          .limit(PAGE)
          .execute(),
      )
      yield rows
      const last = rows[PAGE - 1]
      if (!last) return
      after = positionAt(last, evaluation)
    }
  }

  return {
    /** Newest first, a page at a time. */
    async *within(period: Period): AsyncGenerator<Measures[]> {
      for await (const rows of pages(period)) yield rows.flatMap((row) => measuresIn(row) ?? [])
    },
    async *graded(period: Period): AsyncGenerator<GradedMeasures[]> {
      const isServed = period.evaluation === undefined
      for await (const rows of pages(period, { withReasons: isServed }))
        yield rows.map((row) => {
          const summary = isServed ? ifIntact(() => parse<Partial<RunSummary>>(row.summary ?? "{}")) : undefined
          const measures = isServed ? measuresIn(row) : figuresOf(parse<RunResult>(row.summary ?? ""))
          const { cost, duration, guard } = measures ?? summary ?? {}
          const { broke, scores, series, thumbsDown, rules, posted } = measures ?? {}
          const status = measures?.judging ?? summary?.judging?.status
          const judging = status && { status, why: summary?.judging?.chosen && summary.judging }
          const user = fromKey(row.person) ?? undefined
          const listed = { start: row.started_at, verdict: row.verdict as Verdict, process: row.process as Status }
          return { ...listed, cost, duration, guard, broke, scores, series, thumbsDown, rules, posted, user, judging }
        })
    },
    /** Of every run to which a judge gave a verdict. */
    async *judged(): AsyncGenerator<Measures[]> {
      for await (const rows of pages(ALL_TIME, { onlyJudged: true }))
        yield rows.flatMap((row) => measuresIn(row) ?? []).filter(({ judging }) => judging === "judged")
    },
    async services(period: Omit<Period, "service">): Promise<string[]> {
      const rows = await read(async (queries) => {
        const oneOfEach = runsIn(queries, period, await evaluationOf(queries, period))
          .select(({ fn }) => fn.min("seq").as("seq"))
          .groupBy("service")
        return queries.selectFrom("runs").select(["service", "summary"]).where("seq", "in", oneOfEach).execute()
      })
      return rows
        .flatMap(
          ({ service, summary }) => fromKey(service) ?? ifIntact(() => parse<RunSummary>(summary))?.service ?? [],
        )
        .sort()
    },
    /** For each hour since 1970 that has runs, a text that changes whenever one of them does. */
    async stamps(from: number, to: number): Promise<Map<number, string>> {
      const hour = sql<number>`started_at / ${sql.lit(HOUR)}`
      const rows = await read((queries) =>
        runsIn(queries, { from, to })
          .select(({ fn }) => [hour.as("hour"), fn.countAll().as("runs"), fn.max("seq").as("newest")])
          .groupBy(hour)
          .execute(),
      )
      return new Map(rows.map((row) => [Number(row.hour), `${row.runs} ${row.newest}`]))
    },
    async count(period: Period): Promise<{ runs: number; first?: number; last?: number }> {
      const { runs, first, last } = await read(async (queries) =>
        runsIn(queries, period, await evaluationOf(queries, period))
          .select(({ fn }) => [
            fn.countAll().as("runs"),
            fn.min("started_at").as("first"),
            fn.max("started_at").as("last"),
          ])
          .executeTakeFirstOrThrow(),
      )
      return { runs: Number(runs), first: first ?? undefined, last: last ?? undefined }
    },
  }
}

async function evaluationOf(queries: Queries, { evaluation }: Period): Promise<number | undefined> {
  return evaluation === undefined ? undefined : (await evaluationRow(queries, evaluation)).seq
}

function runsIn(queries: Queries, period: Period, evaluation?: number) {
  return matching(queries, period, evaluation).clearSelect().clearOrderBy()
}
