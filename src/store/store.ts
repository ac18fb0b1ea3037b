import type { Evaluation } from "../grade/evaluation.ts"
import type { RunResult } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import { accessTo } from "./access.ts"
import { sqlIncidents } from "./alerts/incidents.ts"
import { sqlOutbox } from "./alerts/outbox.ts"
import type { Database } from "./database.ts"
import { sqlGuardSessions } from "./guard-sessions.ts"
import { sqlJudgeJobs } from "./judge/jobs.ts"
import { sqlJudgeMemory, sqlLabels } from "./judge/labels.ts"
import { sqlJudgeSpending } from "./judge/spending.ts"
import { sqlProjects } from "./projects/projects.ts"
import { sqlTokens } from "./projects/tokens.ts"
import { evaluationRow, insertEvaluation, sqlEvaluations } from "./runs/evaluations.ts"
import { type FilterValues, selectFilterValues } from "./runs/filter-values.ts"
import type { GradedRun, Position, RunCount, RunFilter, RunPage, RunView, SERVED } from "./runs/graded-run.ts"
import { selectRunCount, selectRunPage } from "./runs/list.ts"
import { sqlMeasures } from "./runs/measures.ts"
import { type ModeCounts, type ModeFilter, selectModes } from "./runs/modes.ts"
import { type ResultFilter, selectResults, selectRun, selectRuns } from "./runs/read.ts"
import { encodeRuns, insertRuns, updateRuns } from "./runs/write.ts"
import { sqlSettings } from "./settings.ts"
import { sqlTraffic } from "./traces/sql-traffic.ts"
import { sqlMembers } from "./workers/members.ts"
import { sqlTrials } from "./workers/trials.ts"

/** What every database offers. Nothing above this seam knows which one is in use. */
export type Store = Awaited<ReturnType<typeof sqlStore>>

/** The store over any database, which it brings up to date and from then on owns. */
export async function sqlStore(database: Database) {
  const { name, queries } = database
  const access = await accessTo(database)
  const { write, fail, close } = access
  async function* explained<Row>(rows: AsyncIterable<Row>): AsyncGenerator<Row> {
    try {
      yield* rows
    } catch (error) {
      fail(error)
    }
  }
  const writing =
    (change: typeof insertRuns) =>
    async (id: string, runs: readonly GradedRun[]): Promise<void> => {
      const { seq } = await evaluationRow(queries, id).catch(fail)
      const batch = encodeRuns({ id, seq }, runs)
      await write((transaction) => change(transaction, batch))
    }
  return {
    /** For messages. It never holds credentials. */
    name,
    ...sqlEvaluations(access),
    /** Stores a finished evaluation whole, unless one of its id is there. No judge is measured by its runs. */
    keepEvaluation: ({ conclusion, ...heading }: Evaluation, runs: readonly GradedRun[]): Promise<void> =>
      write(async (transaction) => {
        const seq = await insertEvaluation(transaction, heading, { conclusion: JSON.stringify(conclusion) })
        if (seq !== undefined)
          await insertRuns(transaction, { ...encodeRuns({ id: heading.id, seq }, runs), judgements: [] })
      }),
    /** Stores all of the runs or none. A run's id is unique in its evaluation. */
    addRuns: writing(insertRuns),
    /** Puts runs in the place of those of the same ids, which had no judgements. */
    replaceRuns: writing(updateRuns),
    /** In the order added, a page at a time, without loading the runs themselves. */
    results: (evaluation: string, filter: ResultFilter = {}): AsyncIterable<RunResult> =>
      explained(selectResults(queries, evaluation, filter)),
    /**
     * From the named evaluation, or from the served runs, where the id of any of its traces will do too. With neither,
     * from the newest evaluation that holds the id, or else from the served runs.
     */
    getRun: (id: string, from?: string | typeof SERVED): Promise<GradedRun | undefined> =>
      selectRun(queries, id, from).catch(fail),
    /** Served runs newest first, or those of the filter's evaluation in the order graded. */
    listRuns: (filter: RunFilter, count: number, after?: Position, view?: RunView): Promise<RunPage> =>
      selectRunPage(queries, filter, count, after, view).catch(fail),
    /** How many runs `listRuns` gives in all. A search gives up at `deadline`. */
    countRuns: (filter: RunFilter, deadline?: number, view?: RunView): Promise<RunCount> =>
      selectRunCount(queries, filter, deadline, view).catch(fail),
    filterValues: (evaluation?: string): Promise<FilterValues> => selectFilterValues(queries, evaluation).catch(fail),
    /** The failure modes of the served runs, with the `count` largest in detail. */
    modes: (filter: ModeFilter, count: number): Promise<ModeCounts> => selectModes(queries, filter, count).catch(fail),
    /** Those of these runs that the evaluation holds, in any order. */
    runs: (evaluation: string, ids: readonly string[]): AsyncIterable<Run> =>
      explained(selectRuns(queries, evaluation, ids)),
    labels: sqlLabels(access),
    judgeMemory: sqlJudgeMemory(access),
    traffic: sqlTraffic(access),
    measures: sqlMeasures(access),
    judgeJobs: sqlJudgeJobs(access),
    judgeSpending: sqlJudgeSpending(access),
    incidents: sqlIncidents(access),
    outbox: sqlOutbox(access),
    guardSessions: sqlGuardSessions(access),
    // These five are shared by all projects, and are reached through the default one.
    projects: sqlProjects(access),
    tokens: sqlTokens(access),
    settings: sqlSettings(access),
    members: sqlMembers(access),
    trials: sqlTrials(access),
    close,
  }
}
