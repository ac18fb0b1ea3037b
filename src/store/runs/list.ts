import { setImmediate } from "node:timers/promises"
import { type ExpressionBuilder, sql } from "kysely"
import { fold } from "../../policy/functions/states.ts"
import type { RunResult } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { DamagedRecord, ifIntact, parse, searchable, toKey, unpackJson } from "../codec.ts"
import { countOf, type Queries } from "../database.ts"
import type { Schema } from "../schema/tables.ts"
import { evaluationRow, headingIn } from "./evaluations.ts"
import type {
  FindingFilter,
  GradedRun,
  Position,
  RunCount,
  RunFilter,
  RunPage,
  RunSummary,
  RunView,
} from "./graded-run.ts"
import { MARKS, markCode, stopCode, UNSKIPPED } from "./marks.ts"
import { damagedRun, NAMING, type Naming, servedRuns } from "./read.ts"
import { FILTERED_COLUMNS, searchText, summarise } from "./summary.ts"

const OF_FINDINGS = ["rule", "code", "tool", "layer", "cause"] as const satisfies (keyof FindingFilter)[]

/** A search reads this many runs in one query, so that other queries get their turn. */
const SEARCHED_AT_ONCE = { texts: 1000, bodies: 100 }

interface Listed {
  summary: RunSummary
  position: Position
}

/** Served runs come newest first, and an evaluation's in the order graded. Each is the order of an index. */
export function matching(queries: Queries, filter: RunFilter, evaluation: number | undefined, after?: Position) {
  const { guard, from, to } = filter
  // Beside `guard`, a rule is the one behind the stop.
  const stop = guard !== undefined && filter.rule !== undefined ? stopCode(guard, filter.rule) : undefined
  const rule = stop === undefined ? filter.rule : undefined
  const isByRule = evaluation === undefined && rule !== undefined
  const table = isByRule ? "findings" : "runs"
  const [start, id] = [sql.ref<number>(`${table}.started_at`), sql.ref<string>(`${table}.id`)]
  let runs =
    evaluation === undefined
      ? servedRuns(queries).orderBy(start, "desc").orderBy(id, "desc")
      : queries.selectFrom("runs").where("evaluation", "=", evaluation).where("retest", "is", null).orderBy("runs.seq")
  if (after && evaluation !== undefined) runs = runs.where("runs.seq", ">", after[0])
  else if (after) runs = runs.where(sql<boolean>`(${start}, ${id}) < (${after[0]}, ${toKey(after[1])})`)
  for (const [name, column] of Object.entries(FILTERED_COLUMNS)) {
    const value = filter[name as keyof typeof FILTERED_COLUMNS]
    if (value !== undefined) runs = runs.where(column, "=", toKey(value))
  }
  if (from !== undefined) runs = runs.where(start, ">=", from)
  if (to !== undefined) runs = runs.where(start, "<", to)
  if (filter.id !== undefined) runs = runs.where(hasId(filter.id, evaluation === undefined))
  const marks = queries.selectFrom("findings as mark").select("mark.run").where("mark.rule", "is", null)
  for (const name of Object.keys(MARKS) as (keyof typeof MARKS)[]) {
    const value = filter[name]
    if (value === "skipped") {
      const others = UNSKIPPED.map((status) => markCode("judging", status))
      const seen = marks.where("mark.code", "in", others).where(sql<boolean>`mark.run = runs.seq`)
      runs = runs.where(evaluation === undefined ? sql<boolean>`not exists ${seen}` : sql<boolean>`1 = 0`)
    } else if (value !== undefined)
      runs = runs.where("runs.seq", "in", marks.where("mark.code", "=", markCode(name, value)))
  }
  if (stop !== undefined) runs = runs.where("runs.seq", "in", marks.where("mark.code", "=", stop))

  const asked = OF_FINDINGS.filter((name) => (name === "rule" ? rule : filter[name]) !== undefined)
  const found = ({ selectFrom }: ExpressionBuilder<Schema, "runs">) =>
    asked.reduce(
      (rows, name) => rows.where(`found.${name}`, "=", toKey(filter[name] as string)),
      selectFrom("findings as found").select("found.place").whereRef("found.run", "=", "runs.seq"),
    )
  if (isByRule) {
    // A run may have several rows that fit, and is listed at the first.
    runs = runs
      .where((row) => row(sql.ref("findings.place"), "=", found(row).orderBy("found.place").limit(1)))
      .innerJoin("findings", "findings.run", "runs.seq")
      .where("findings.rule", "=", toKey(rule))
      .where("findings.started_at", "is not", null) as unknown as typeof runs
  } else if (asked.length > 0) runs = runs.where((row) => row.exists(found(row)))
  return runs.select(["runs.seq", "runs.started_at", "runs.id"])
}

/** Not by `like`, which minds the case on one database only, nor by a range, which depends on the collation. */
function hasId(id: string, isServed: boolean) {
  const key = toKey(id)
  const starts = sql<boolean>`substr(runs.id, 1, ${sql.lit([...key].length)}) = ${key}`
  const ofTrace = sql`select traces.run from traces where traces.id = ${toKey(id.toLowerCase())}`
  return isServed ? sql<boolean>`(${starts} or runs.id in (${ofTrace}))` : starts
}

export function positionAt(row: { seq: number; started_at: number; id: string }, evaluation?: number): Position {
  return evaluation === undefined ? [row.started_at, row.id] : [row.seq, "seq"]
}

const asStored: RunView = async (stored) => stored
const isSearch = ({ text, q }: RunFilter): boolean => text !== undefined || q !== undefined

export async function selectRunPage(
  queries: Queries,
  filter: RunFilter,
  count: number,
  after?: Position,
  view = asStored,
): Promise<RunPage> {
  const rows: Listed[] = []
  const batches =
    filter.evaluation === undefined
      ? served(queries, filter, count + 1, after)
      : evaluated(queries, filter, count + 1, after, view)
  for await (const batch of batches) if (rows.push(...batch) > count) break
  const next = rows.length > count ? rows[count - 1]?.position : undefined
  return { runs: rows.slice(0, count).map(({ summary }) => summary), next }
}

/** Only a search reads the runs, and it gives up at `deadline`, in milliseconds since 1970. */
export async function selectRunCount(
  queries: Queries,
  filter: RunFilter,
  deadline = Infinity,
  view = asStored,
): Promise<RunCount> {
  if (!isSearch(filter)) {
    const holder = filter.evaluation === undefined ? undefined : await evaluationRow(queries, filter.evaluation)
    return { runs: await countOf(matching(queries, filter, holder?.seq).clearSelect().clearOrderBy()) }
  }
  let [runs, isLate] = [0, false]
  const batches =
    filter.evaluation === undefined ? searched(queries, filter) : evaluated(queries, filter, Infinity, undefined, view)
  for await (const { length } of batches) {
    runs += length
    if (isLate) return { runs, atLeast: true }
    isLate = Date.now() > deadline
  }
  return { runs }
}

async function* served(queries: Queries, filter: RunFilter, count: number, first?: Position): AsyncGenerator<Listed[]> {
  const named = ["revision", "service", "person", "conversation", "summary"] as const
  if (!isSearch(filter))
    return yield (await matching(queries, filter, undefined, first).select(named).limit(count).execute()).map(servedRow)
  for await (const seqs of searched(queries, filter, first)) {
    const hits = queries.selectFrom("runs").select(["seq", "started_at", "summary", ...NAMING])
    const rows = seqs.length === 0 ? [] : await hits.where("seq", "in", seqs).execute()
    const bySeq = new Map(rows.map((row) => [row.seq, row]))
    yield seqs.flatMap((seq) => bySeq.get(seq) ?? []).map(servedRow)
  }
}

const folded = (text: string): string => searchable(fold(text))
const anywhere = (text: string): string => `%${text.replace(/[!%_]/g, "!$&")}%`

/** A search reads the text itself: an index of trigrams cannot find a Chinese word of two characters. */
async function* searched(queries: Queries, filter: RunFilter, first?: Position): AsyncGenerator<number[]> {
  const inText = (text: string) => sql<boolean>`live_texts.text like ${anywhere(folded(text))} escape '!'`
  const isFound = (form: string) => {
    const names = (column: string) => sql`lower(${sql.ref(column)}) like lower(${anywhere(toKey(form))}) escape '!'`
    const broke = sql`exists (select 1 from findings where findings.run = runs.seq and ${names("findings.rule")})`
    return [hasId(form, true), names("runs.person"), names("runs.conversation"), inText(form), broke]
  }
  const { text, q = [] } = filter
  for (let after = first; ; await setImmediate()) {
    const candidates = await matching(queries, filter, undefined, after).limit(SEARCHED_AT_ONCE.texts).execute()
    const last = candidates.at(-1)
    if (!last) return
    const seqs = candidates.map(({ seq }) => seq)
    let hits = queries
      .selectFrom("live_texts")
      .innerJoin("runs", "runs.seq", "live_texts.run")
      .select("live_texts.run")
      .where("live_texts.run", "in", seqs)
    if (text !== undefined) hits = hits.where(inText(text))
    if (q.length > 0) hits = hits.where(sql<boolean>`(${sql.join(q.flatMap(isFound), sql` or `)})`)
    const found = new Set((await hits.execute()).map(({ run }) => run))
    yield seqs.filter((seq) => found.has(seq))
    after = positionAt(last)
  }
}

/** The same search, in a run that has been read. */
function isFoundBy({ text, q }: RunFilter, { run, result }: GradedRun): boolean {
  if (text === undefined && q === undefined) return true
  const said = searchText(run)
  if (text !== undefined && !said.includes(folded(text))) return false
  const names = [run.user, run.conversationId, run.case, ...result.process.findings.map(({ rule }) => rule)]
  const all = `${folded(names.join("\n"))}\n${said}`
  return q?.some((form) => run.id.startsWith(form) || all.includes(folded(form))) ?? true
}

function servedRow(row: Naming & { seq: number; started_at: number; summary: string }): Listed {
  const intact = ifIntact(() => parse<RunSummary>(row.summary), "id", "start", "verdict", "outcome", "process")
  return { summary: intact ?? summarise(damagedRun(row), row.started_at), position: positionAt(row) }
}

/**
 * Text and previews come from the bodies. Stored, the text would be three times the size of the body, and every
 * `grade` would pay for it. A row's body must be read anyway, to find the secrets that its preview may quote.
 */
async function* evaluated(
  queries: Queries,
  filter: RunFilter,
  count: number,
  first: Position | undefined,
  view: RunView,
): AsyncGenerator<Listed[]> {
  const holder = await evaluationRow(queries, filter.evaluation as string)
  const evaluation = headingIn(holder)
  const size = Math.min(isSearch(filter) ? Infinity : count, SEARCHED_AT_ONCE.bodies)
  for (let after = first; ; await setImmediate()) {
    const rows = await matching(queries, filter, holder.seq, after)
      .leftJoin("run_bodies", "run_bodies.run", "runs.seq")
      .select(["summary", "received_at", "encoding", "body"])
      .limit(size)
      .execute()
    const batch: Listed[] = []
    for (const { encoding, body, ...row } of rows) {
      if (encoding === null || body === null) throw new DamagedRecord(`the steps of run "${row.id}" are missing`)
      after = positionAt(row, holder.seq)
      const run = { ...unpackJson<Run>({ encoding, body }), system: undefined }
      const stored = { evaluation, run, result: parse<RunResult>(row.summary) }
      const shown = isFoundBy(filter, stored) && (await view(stored))
      // Sought again in what may be shown, or else a secret could be guessed one letter at a time.
      if (shown && isFoundBy(filter, shown)) batch.push({ summary: summarise(shown, row.received_at), position: after })
      if (batch.length === count) return yield batch
    }
    yield batch
    if (rows.length < size) return
  }
}
