import { accessTo } from "./access.ts"
import type { Database } from "./database.ts"
import {
  evaluationSeq,
  insertEvaluation,
  selectEvaluation,
  selectFiles,
  selectNewestEvaluations,
  setConclusion,
  setFiles,
} from "./evaluations.ts"
import { sqlJudgeMemory, sqlLabels } from "./judging/labels.ts"
import { selectResults, selectRun, selectRuns } from "./read-runs.ts"
import type { Store } from "./store.ts"
import { sqlMembers } from "./team/members.ts"
import { sqlProjects } from "./team/projects.ts"
import { sqlSettings } from "./team/settings.ts"
import { sqlTokens } from "./team/tokens.ts"
import { sqlTrials } from "./team/trials.ts"
import { sqlGuardSessions } from "./traffic/guard-sessions.ts"
import { sqlTraffic } from "./traffic/sql-traffic.ts"
import { sqlIncidents } from "./watching/incidents.ts"
import { sqlJudgeJobs } from "./watching/judge-jobs.ts"
import { sqlJudgeSpending } from "./watching/judge-spending.ts"
import { sqlMeasures } from "./watching/measures.ts"
import { sqlOutbox } from "./watching/outbox.ts"
import { encodeRuns, insertRuns, updateRuns } from "./write-runs.ts"

/** The store over any database, which it brings up to date and from then on owns. */
export async function sqlStore(database: Database): Promise<Store> {
  const { name, queries } = database
  const access = await accessTo(database)
  const { write, fail, close } = access
  return {
    name,
    createEvaluation: (evaluation) => write((transaction) => insertEvaluation(transaction, evaluation)),
    async addRuns(evaluation, runs) {
      const batch = encodeRuns(evaluation, runs)
      await write(async (transaction) => insertRuns(transaction, await evaluationSeq(transaction, evaluation), batch))
    },
    async replaceRuns(evaluation, runs) {
      const batch = encodeRuns(evaluation, runs)
      await write(async (transaction) => updateRuns(transaction, await evaluationSeq(transaction, evaluation), batch))
    },
    setEvaluationFiles: (id, files) => write((transaction) => setFiles(transaction, id, files)),
    getEvaluationFiles: (id) => selectFiles(queries, id).catch(fail),
    concludeEvaluation: (id, conclusion) => write((transaction) => setConclusion(transaction, id, conclusion)),
    getEvaluation: (id) => selectEvaluation(queries, id).catch(fail),
    listEvaluations: (limit) => selectNewestEvaluations(queries, limit).catch(fail),
    async *results(evaluation, filter = {}) {
      try {
        yield* selectResults(queries, await evaluationSeq(queries, evaluation), filter)
      } catch (error) {
        fail(error)
      }
    },
    getRun: (id, evaluation) => selectRun(queries, id, evaluation).catch(fail),
    async *runs(evaluation, ids) {
      try {
        yield* selectRuns(queries, await evaluationSeq(queries, evaluation), ids)
      } catch (error) {
        fail(error)
      }
    },
    labels: sqlLabels(access),
    judgeMemory: sqlJudgeMemory(access),
    traffic: sqlTraffic(access),
    measures: sqlMeasures(access),
    judgeJobs: sqlJudgeJobs(access),
    judgeSpending: sqlJudgeSpending(access),
    incidents: sqlIncidents(access),
    outbox: sqlOutbox(access),
    guardSessions: sqlGuardSessions(access),
    projects: sqlProjects(access),
    tokens: sqlTokens(access),
    settings: sqlSettings(access),
    members: sqlMembers(access),
    trials: sqlTrials(access),
    close,
  }
}
