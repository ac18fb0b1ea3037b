import { groupBy } from "../base/collections.ts"
import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import type { Evaluation } from "../grade/evaluation.ts"
import { isAtFault } from "../grade/faults.ts"
import { count } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { storedRun } from "../report/masked.ts"
import type { RunResult, Verdict } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import { isThumbsDown } from "../run/steps.ts"
import { subjectOf } from "../store/judge/labels.ts"
import { type GradedRun, type Position, type RunFilter, SERVED } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import { needSteps } from "./kept-baseline.ts"
import { evaluationWithMode, isRank, modeOf } from "./named-mode.ts"

const w = bilingual({
  howToList: [
    "`nofluke show` lists the evaluations and served runs.",
    "用 `nofluke show` 可列出评测和生产环境的运行。",
  ],
  stopped: [
    (limit: number) => `It stopped after ${plural(limit, "run")}. --limit takes more.`,
    (limit) => `已在 ${count(limit)} 次运行后停止。可用 --limit 选取更多。`,
  ],
  passedOver: [
    (good: number) => `Passed over ${plural(good, "run")} with no fault of the agent's. --all takes those too.`,
    (good) => `跳过了 ${count(good)} 次智能体没有过错的运行。加上 --all 可一并选取。`,
  ],
  nameEvaluation: [
    " For a mode of an evaluation, name the evaluation too.",
    "如果是某次评测的失败模式，请同时指定该评测。",
  ],
  noneFits: [
    (isServed: boolean, advice: string, howToList: string) =>
      `No ${isServed ? "served " : ""}run fits.${advice} ${howToList}`,
    (isServed, advice, howToList) => `${isServed ? "生产环境中" : ""}没有符合条件的运行。${advice}${howToList}`,
  ],
  rank: [
    (mode: string) => `--mode ${mode} is a rank in a report. Name its evaluation too, or give the mode's id.`,
    (mode) => `--mode ${mode} 是报告中的序号。请同时指定它所属的评测，或改用失败模式的 ID。`,
  ],
  since: [
    "--since chooses among served runs. Give it without ids.",
    "--since 用于筛选生产环境的运行，不能与 ID 同时使用。",
  ],
  noSuchId: [
    (id: string, evaluation: string | undefined, howToList: string) =>
      `Nothing in ${evaluation === undefined ? "the store" : `the evaluation ${evaluation}`} has the id "${id}". ${howToList}`,
    (id, evaluation, howToList) =>
      `${evaluation === undefined ? "存储中" : `评测 ${evaluation} 中`}找不到 ID“${id}”。${howToList}`,
  ],
})

export interface RunChoice {
  /** Of runs, evaluations and failure modes. Without any, the served runs. */
  ids: readonly string[]
  /** Where to look for a run's id. */
  evaluation?: string
  rule?: string
  /** A failure mode's id, or with an evaluation its rank too. */
  mode?: string
  verdict?: Verdict
  /** Milliseconds since 1970. */
  since?: number
  /** Of the runs that are not named one by one or by their mode, only those that went wrong. */
  onlyFailures?: boolean
  limit?: number
}

const PAGE = 200

/** Each chosen run once. `note` is told of what was passed over. */
export async function* chooseRuns(
  store: Store,
  choice: RunChoice,
  note: (text: string) => void,
): AsyncGenerator<GradedRun> {
  const { onlyFailures, limit = Infinity } = choice
  const seen = new Set<string>()
  let good = 0
  const rejecting = await rejectionsIn(store)
  for await (const { isNamed, ...stored } of candidates(store, choice)) {
    const past = rejecting(stored)
    if (onlyFailures && !isNamed && !needsACase(past.result)) {
      good++
      continue
    }
    const key = JSON.stringify([past.evaluation?.id, past.run.id])
    if (seen.has(key)) continue
    if (seen.size === limit) {
      note(w.stopped(limit))
      break
    }
    seen.add(key)
    yield past
  }
  if (good > 0) note(w.passedOver(good))
  if (seen.size > 0) return
  const isServed = choice.ids.length === 0
  const advice = isServed && choice.mode !== undefined ? w.nameEvaluation : ""
  throw new InputError(w.noneFits(isServed, advice, w.howToList))
}

/** A run's id for a file or a report, without any secret that it holds. */
export function shownId(run: Run): string {
  return new Secrets(foundIn(run)).name(run.id)
}

/** A judge's no counts too where it decided nothing, as on a served run whose outcome the application posted. */
function needsACase(result: RunResult): boolean {
  return isAtFault(result) || (result.judgements?.some(({ status }) => status === "missed") ?? false)
}

async function* candidates(store: Store, choice: RunChoice): AsyncGenerator<GradedRun & { isNamed?: true }> {
  const { ids, rule, mode, verdict, since } = choice
  if (ids.length === 0) {
    if (mode !== undefined && isRank(mode)) throw new InputError(w.rank(mode))
    for await (const stored of runsWhere(store, { rule, mode, verdict, from: since }))
      yield mode === undefined ? stored : { ...stored, isNamed: true }
    return
  }
  if (since !== undefined) throw new InputError(w.since)
  for (const id of ids) {
    const evaluation = await store.getEvaluation(id)
    needSteps(evaluation)
    if (evaluation && mode !== undefined) yield* runsOfMode(store, evaluation, mode, choice)
    else if (evaluation) yield* runsWhere(store, { evaluation: id, rule, verdict })
    else {
      const named = await storedRun(store, id, choice.evaluation)
      const owner = named ? undefined : await evaluationWithMode(store, id, choice.evaluation)
      if (owner) {
        yield* runsOfMode(store, owner, id, choice)
        continue
      }
      if (!named && choice.evaluation === undefined && (await store.listRuns({ mode: id }, 1)).runs.length > 0) {
        yield* candidates(store, { ...choice, ids: [], mode: id })
        continue
      }
      if (!named) throw new InputError(w.noSuchId(id, choice.evaluation, w.howToList))
      needSteps(named.evaluation)
      const isOfMode = mode === undefined || (named.cause ?? named.result.cause)?.mode === mode
      if (isOfMode && fits(named, choice)) yield { ...named, isNamed: true }
    }
  }
}

/** The runs that the report counts in the mode, so none that was perturbed. */
async function* runsOfMode(
  store: Store,
  evaluation: Evaluation,
  wanted: string,
  choice: RunChoice,
): AsyncGenerator<GradedRun & { isNamed: true }> {
  needSteps(evaluation)
  const { mode } = await modeOf(store, evaluation, wanted)
  const ids: string[] = []
  for await (const { id, cause, variant } of store.results(evaluation.id))
    if (cause?.mode === mode.id && variant === undefined) ids.push(id)
  for (const id of ids) {
    const stored = await store.getRun(id, evaluation.id)
    if (stored && fits(stored, choice)) yield { ...stored, isNamed: true }
  }
}

function fits({ result }: GradedRun, { rule, verdict }: Pick<RunChoice, "rule" | "verdict">): boolean {
  if (verdict !== undefined && result.verdict !== verdict) return false
  return rule === undefined || result.process.findings.some((one) => one.rule === rule)
}

async function* runsWhere(store: Store, filter: RunFilter): AsyncGenerator<GradedRun> {
  let after: Position | undefined
  do {
    const page = await store.listRuns(filter, PAGE, after)
    for (const { id } of page.runs) {
      const stored = await store.getRun(id, filter.evaluation ?? SERVED)
      // A served run may have changed since it was listed.
      if (stored && fits(stored, filter)) yield stored
    }
    after = page.next
  } while (after)
}

/** Gives a run a failed outcome where its user gave a thumbs-down, or a person who reviewed it answered no. */
export async function rejectionsIn(store: Store): Promise<(past: GradedRun) => GradedRun> {
  const labelled = groupBy(await store.labels.items(), ({ id }) => id)
  return (past) => {
    const { run, result: grade } = past
    const isMarkedWrong = labelled.get(run.id)?.some(({ subject, question, labels }) => {
      const passAt = grade.judgements?.find((one) => one.question === question)?.passAt ?? 1
      return labels.some(({ kind, score }) => kind === "person" && score < passAt) && subject === subjectOf(run)
    })
    if (!isMarkedWrong && !isThumbsDown(run)) return past
    return { ...past, result: { ...grade, outcome: { status: "fail", score: 0, goals: grade.outcome.goals } } }
  }
}
