import { hash, randomInt } from "node:crypto"
import { groupBy } from "../base/collections.ts"
import { InputError } from "../base/errors.ts"
import { needSteps } from "../evaluation/kept-baseline.ts"
import { calibrate, type Item, type JudgeComparison, makerKey, type QuestionCalibration } from "../judge/calibration.ts"
import { linesOf } from "../judge/prompt/run-lines.ts"
import { inLanguage, type RubricPart, SHIPPED } from "../policy/rubric/rubric.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import type { EvaluationMask } from "../report/evaluation-mask.ts"
import { maskedRun, maskOf } from "../report/masked.ts"
import type { Judgement } from "../run/grade.ts"
import { subjectOf } from "../store/judge/labels.ts"
import { SERVED } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"

/** An earlier judge comes with how it compares with the latest. */
export type JudgeAgreement = QuestionCalibration & { comparison?: JudgeComparison }

export interface Queue {
  /** `chinese` has the lines of a shipped question, by their English. */
  items: ({ run: string; evaluation?: string; chinese?: Record<string, string> } & Pick<
    Judgement,
    "question" | "text" | "levels" | "written"
  >)[]
  questions: { id: string; text: string }[]
  /** How many the person has answered, and has yet to. */
  labelled: number
  remaining: number
  agreement: JudgeAgreement[]
}

export interface Labelled {
  judge: Partial<Pick<Judgement, "score" | "reason" | "code" | "values" | "steps" | "model">>
  agreement: JudgeAgreement[]
}

/** A run, and the questions that a judge was asked about it. */
interface Judged {
  run: string
  questions: string[]
}

interface Review {
  evaluation?: string
  by?: string
  question?: string
  /** How many of the unanswered to pass over. */
  skip: number
}

const ITEMS_AT_ONCE = 20

function chineseOf({ use }: Judgement): Record<string, string> | undefined {
  const parts: readonly RubricPart[] | undefined = Object.entries(SHIPPED).find(([name]) => name === use)?.[1].parts
  const wordings = parts?.flatMap(({ criterion }) => [criterion.question, ...Object.values(criterion.levels ?? {})])
  return wordings && Object.fromEntries(wordings.map((one) => [inLanguage(one, "en"), inLanguage(one, "zh")]))
}

/**
 * Of an evaluation, or else of the served runs. Perturbed runs are left out, as they are of the rates that labels
 * correct. So are served runs that were judged for looking bad, whose measures have no scores: they would bias the error rates.
 */
async function* judgedIn(store: Store, evaluation: string | undefined): AsyncGenerator<Judged> {
  if (evaluation === undefined) {
    for await (const page of store.measures.judged())
      for (const { id: run, series = {} } of page) {
        const questions = Object.values(series).map(({ question }) => question)
        if (questions.length > 0) yield { run, questions }
      }
    return
  }
  for await (const { id: run, judgements = [], variant } of store.results(evaluation)) {
    const questions = judgements.flatMap(({ question, status }) => (status === "skipped" ? [] : question))
    if (variant === undefined && questions.length > 0) yield { run, questions }
  }
}

/** The order is random but always the same, and owes nothing to the judge's answers: that would bias its error rates. */
export async function queueOf(store: Store, { evaluation, by, question: wanted, skip }: Review): Promise<Queue> {
  const drawn: (Judged & { lot: string })[] = []
  for await (const one of judgedIn(store, evaluation)) drawn.push({ ...one, lot: hash("sha256", one.run) })
  drawn.sort((one, other) => (one.lot < other.lot ? -1 : 1))

  const items = await store.labels.items()
  const own = items.filter((item) => isLabelledBy(item, by))
  const ownRuns = new Set(own.map(({ id }) => id))
  const answered = new Set(own.map(({ subject, question }) => subject + question))
  const firstRuns = new Map<string, string>()
  const open: { run: string; question: string }[] = []
  let labelled = 0
  for (const { run, questions } of drawn) {
    const past = ownRuns.has(run) ? await store.getRun(run, evaluation ?? SERVED) : undefined
    const subject = past && subjectOf(past.run)
    for (const question of questions) {
      if (!firstRuns.has(question)) firstRuns.set(question, run)
      if (wanted !== undefined && question !== wanted) continue
      if (subject && answered.has(subject + question)) labelled++
      else open.push({ run, question })
    }
  }

  const mask = evaluation === undefined ? undefined : maskOf(store, evaluation)
  const asked = async (id: string, question: string): Promise<(Judgement & { run: string }) | undefined> => {
    const stored = await store.getRun(id, evaluation ?? SERVED)
    if (!stored) return undefined
    const { result } = await maskedRun(store, stored, mask)
    const judgement = result.judgements?.find((one) => one.question === question)
    return judgement && { ...judgement, run: result.id }
  }
  const agreement = await withMaskedRuns(store, agreementOn([...firstRuns.keys()], items, by))
  const queue: Queue = { items: [], questions: [], labelled, remaining: open.length, agreement }
  for (const { run, question } of open.slice(skip, skip + ITEMS_AT_ONCE)) {
    const judgement = await asked(run, question)
    if (!judgement) continue
    const { text, levels, written } = judgement
    queue.items.push({ run: judgement.run, evaluation, question, text, levels, written, chinese: chineseOf(judgement) })
  }
  for (const [id, run] of firstRuns) queue.questions.push({ id, text: (await asked(run, id))?.text ?? id })
  return queue
}

/** As `calibrate` gives it, but a disagreement is listed only to a person who has answered for that run. */
export function agreementOn(questions: readonly string[], items: readonly Item[], by?: string): JudgeAgreement[] {
  const relevant = items.filter(({ question }) => question !== undefined && questions.includes(question))
  const keyOf = (question: string | undefined, id: string): string => JSON.stringify([question, id])
  const unseen = new Set(relevant.flatMap((item) => (isLabelledBy(item, by) ? [] : keyOf(item.question, item.id))))
  const { questions: measured, comparisons } = calibrate(relevant)
  return measured.map((one) => ({
    ...one,
    comparison: comparisons.find(
      ({ question, before }) =>
        question === one.question && before.model === one.model && before.version === one.version,
    ),
    disagreements: one.disagreements.filter(({ id }) => !unseen.has(keyOf(one.question, id))),
  }))
}

/** A disagreement quotes what the judge and the person said of a run. */
export async function withMaskedRuns(
  store: Store,
  questions: readonly QuestionCalibration[],
): Promise<QuestionCalibration[]> {
  const masks = new Map<string, EvaluationMask>()
  const byId = groupBy(await store.labels.items(), ({ id }) => id)
  // Several runs may have the id, each with secrets of its own.
  const masked = async <Said extends { id: string }>(given: Said): Promise<Said> => {
    const verdicts = byId.get(given.id)?.flatMap((item) => item.verdicts) ?? []
    let said = new Secrets().mask(given)
    for (const source of new Set(verdicts.map(({ evaluation }) => evaluation || SERVED))) {
      const stored = await store.getRun(given.id, source)
      if (stored?.evaluation) {
        const mask = masks.get(stored.evaluation.id) ?? maskOf(store, stored.evaluation.id)
        masks.set(stored.evaluation.id, mask)
        said = { ...(await mask.secretsOf(given.id)).mask(said), id: (await mask.result(stored.result)).id }
      } else if (stored) said = new Secrets(foundIn(stored.run)).mask(said)
    }
    return said
  }
  const all: QuestionCalibration[] = []
  for (const question of questions) {
    const disagreements: QuestionCalibration["disagreements"] = []
    for (const one of question.disagreements) disagreements.push(await masked(one))
    all.push({ ...question, disagreements })
  }
  return all
}

function isLabelledBy({ labels }: Item, person: string | undefined): boolean {
  return person !== undefined && labels.some(({ by, kind }) => kind === "person" && makerKey(by) === makerKey(person))
}

const COLUMNS = ["id", "question", "label", "by", "note", "evaluation", "asks", "transcript"]
/** A spreadsheet's cell holds 32,767 characters, so a longer transcript goes on in further columns. */
const CELL = /.{1,15000}/gsu

/**
 * Rows for people to fill in, on runs drawn at random. The judge's answers are left out, and play no part in the draw:
 * either would bias its error rates.
 */
export async function labelSheet(store: Store, size: number, id?: string): Promise<string[][]> {
  const candidates = id === undefined ? await store.listEvaluations(1000) : [await store.getEvaluation(id)]
  if (id !== undefined) needSteps(candidates[0])
  const evaluation = candidates.find((one) => one?.conclusion?.summary.questions && one.keptFrom === undefined)
  const drawn: string[] = []
  let seen = 0
  for await (const { run } of evaluation || id === undefined ? judgedIn(store, evaluation?.id) : []) {
    const place = seen++ < size ? drawn.length : randomInt(seen)
    if (place < size) drawn[place] = run
  }
  if (!evaluation && seen === 0) {
    const what = id === undefined ? "No evaluation or served run" : `No finished evaluation "${id}"`
    throw new InputError(
      `${what} has a question for a judge. Make one with \`nofluke grade FILE --ask QUESTION --judge MODEL\`.`,
    )
  }
  const rows: string[][] = []
  const mask = evaluation && maskOf(store, evaluation.id)
  for (const one of drawn) {
    const stored = await store.getRun(one, evaluation?.id ?? SERVED)
    if (!stored) continue
    const { run, result } = await maskedRun(store, stored, mask)
    const { head, steps, tail } = linesOf({ run, mask: (text) => text })
    const transcript = [...head, ...steps, ...tail].join("\n").match(CELL) ?? []
    for (const { question, text, status } of result.judgements ?? []) {
      if (status !== "skipped") rows.push([run.id, question, "", "", "", evaluation?.id ?? "", text, ...transcript])
    }
  }
  const width = rows.reduce((most, { length }) => Math.max(most, length), COLUMNS.length)
  const header = Array.from({ length: width }, (_, at) => COLUMNS[at] ?? `transcript ${at - COLUMNS.length + 2}`)
  return [header, ...rows.map((row) => header.map((_, at) => row[at] ?? ""))]
}
