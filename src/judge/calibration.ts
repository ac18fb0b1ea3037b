import { groupBy } from "../base/collections.ts"
import type { JudgeAccuracy, QuestionSummary, Summary } from "../grade/evaluation.ts"
import { reaches } from "../grade/verdict.ts"
import type { Judgement } from "../run/grade.ts"
import { type Agreement, agreementAmong, agreementOf, type Confusion, confusionOf } from "../stats/agreement.ts"
import { beatsChance, type CorrectedRate, correctedInPart, correctedRate } from "../stats/corrected-rate.ts"
import { type Interval, wilson } from "../stats/interval.ts"
import { eitherSign, sumTail } from "../stats/sum-tail.ts"

export interface Label {
  score: number
  by: string
  /** Only a person's label measures a judge. */
  kind: "person" | "model"
  note?: string
}

/** "Ann", "ann" and " Ａｎｎ " are one person. A label keeps the name as it was written. */
export function makerKey(by: string): string {
  return by.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim()
}

/** A rubric's version, on one model. A file may name neither. */
export type JudgeName = Partial<Pick<Judgement, "version" | "model">>

export interface JudgeVerdict extends JudgeName, Pick<Judgement, "score" | "reason" | "repeats" | "passAt"> {
  /** Higher is later. */
  order: number
  evaluation?: string
}

/** One question about one run. */
export interface Item {
  id: string
  question?: string
  labels: Label[]
  /** Oldest first. */
  verdicts: JudgeVerdict[]
}

export interface QuestionCalibration extends JudgeName, Agreement {
  question?: string
  /** The question's most recent judge. Only these are in the overall figures. */
  latest: boolean
  /** Rows are people's answers, and columns the judge's. */
  confusion: Confusion
  accuracy: JudgeAccuracy
  /** Over the runs that several people labelled, and those that the judge was asked about several times. */
  people: Agreement
  repeats: Agreement
  /** Labelled runs that are not in `n`. */
  leftOut: Record<"modelLabelsOnly" | "peopleTied" | "notJudged" | "noVerdict", number>
  /**
   * Where people tied on judged runs: the agreement with those counted against the judge. They are the hard runs, so
   * leaving them out flatters it.
   */
  withTies?: { n: number; agreement: number; agreementInterval: Interval }
  disagreements: { id: string; evaluation?: string; human: number; judge: number; reason?: string; note?: string }[]
}

/** Two judges of one question, on the runs to which both gave a verdict. */
export interface JudgeComparison {
  question?: string
  n: number
  /** `alone` counts the runs that only this one got right. */
  before: JudgeName & Pick<Agreement, "agreement" | "kappa"> & { alone: number }
  after: JudgeComparison["before"]
  /** McNemar's exact test, two-sided. */
  p: number
}

export interface Calibration extends Agreement {
  confusion: Confusion
  /** The worst first. */
  questions: QuestionCalibration[]
  comparisons: JudgeComparison[]
}

interface LabelledItem {
  item: Item
  human?: number
  verdict?: JudgeVerdict
}

type JudgeRows = { judge: JudgeName; rows: LabelledItem[] }
type Pair = LabelledItem & { human: number; verdict: { score: number } }

const isPair = (row: LabelledItem): row is Pair => row.human !== undefined && row.verdict?.score !== undefined
const scoresOf = ({ human, verdict }: Pair): [number, number] => [human, verdict.score]
const nameOf = ({ version, model }: JudgeName): string => JSON.stringify([version, model])

export function calibrate(items: readonly Item[]): Calibration {
  const groups: QuestionCalibration[][] = []
  const comparisons: JudgeComparison[] = []
  const pooled: [number, number][][] = []
  for (const [question, those] of groupBy(items, ({ question }) => question)) {
    const [latest = {}, ...earlier] = judgesOf(those)
    const sideOf = (judge: JudgeName): JudgeRows => ({ judge, rows: rowsFor(those, judge) })
    const [after, others] = [sideOf(latest), earlier.map(sideOf)]
    groups.push(
      [after, ...others].map((one) => ({ question, ...one.judge, latest: one === after, ...measure(one.rows) })),
    )
    pooled.push(after.rows.filter(isPair).map(scoresOf))
    for (const before of others) comparisons.push({ question, ...compare(before, after) })
  }
  const confusion = confusionOf(pooled.flat())
  const rank = ([first]: QuestionCalibration[]): number => first?.kappa ?? (first?.n ? 1 : 2)
  const questions = groups.sort((one, other) => rank(one) - rank(other)).flat()
  return { ...agreementOf(confusion), confusion, questions, comparisons: comparisons.filter(({ n }) => n > 0) }
}

/** How the judge of one of an evaluation's questions did on the labelled runs, its own or any other's. */
export function accuracyIn(items: readonly Item[], judged: QuestionSummary, evaluation: string): JudgeAccuracy {
  const own = items.filter(({ question }) => question === judged.question)
  const pairs = rowsFor(own, judged).filter(isPair)
  const shared = pairs.filter(({ item }) => item.verdicts.some((verdict) => verdict.evaluation === evaluation)).length
  return { ...accuracyOf(pairs.map(scoresOf), judged.passAt), shared }
}

/** The most recent first, but last of all those that never gave a verdict, as when a model's name was mistyped. */
function judgesOf(items: readonly Item[]): JudgeName[] {
  const newestFirst = items
    .flatMap(({ verdicts }) => verdicts)
    .sort(
      (one, other) => Number(one.score === undefined) - Number(other.score === undefined) || other.order - one.order,
    )
  return [...groupBy(newestFirst, nameOf).values()].map(([{ version, model }]) => ({ version, model }))
}

function rowsFor(items: readonly Item[], judge: JudgeName): LabelledItem[] {
  return items.map((item) => {
    const own = item.verdicts.filter(({ version, model }) => version === judge.version && model === judge.model)
    // An outage on a later day does not undo a verdict, nor does asking once undo its repeats.
    const latest = own.findLast(({ score }) => score !== undefined) ?? own.at(-1)
    const repeated = own.findLast(({ repeats, score }) => repeats && score === latest?.score)
    return { item, human: majorityOf(peopleOf(item)), verdict: latest && { ...latest, repeats: repeated?.repeats } }
  })
}

function peopleOf({ labels }: Item): number[] {
  return labels.flatMap(({ kind, score }) => (kind === "person" ? score : []))
}

function majorityOf(scores: readonly number[]): number | undefined {
  return scores.find((score) => 2 * scores.filter((other) => other === score).length > scores.length)
}

function measure(rows: readonly LabelledItem[]): Omit<QuestionCalibration, "latest"> {
  const pairs = rows.filter(isPair)
  const confusion = confusionOf(pairs.map(scoresOf))
  const leftOut = { modelLabelsOnly: 0, peopleTied: 0, notJudged: 0, noVerdict: 0 }
  for (const { item, human, verdict } of rows) {
    if (human === undefined && item.labels.length > 0)
      leftOut[peopleOf(item).length === 0 ? "modelLabelsOnly" : "peopleTied"]++
    else if (human !== undefined && verdict?.score === undefined) leftOut[verdict ? "noVerdict" : "notJudged"]++
  }
  const isTie = ({ item, human, verdict }: LabelledItem): boolean =>
    human === undefined && peopleOf(item).length > 0 && verdict?.score !== undefined
  const n = pairs.length + rows.filter(isTie).length
  const agreement = pairs.filter(({ human, verdict }) => human === verdict.score).length / n
  const draws = ({ verdict }: LabelledItem): number[] =>
    [verdict?.score, ...(verdict?.repeats ?? [])].filter((score) => typeof score === "number")
  return {
    ...agreementOf(confusion),
    confusion,
    accuracy: accuracyOf(pairs.map(scoresOf), pairs[0]?.verdict.passAt),
    people: agreementAmong(rows.map(({ item }) => peopleOf(item))),
    repeats: agreementAmong(rows.map(draws)),
    leftOut,
    ...(n > pairs.length && { withTies: { n, agreement, agreementInterval: wilson(agreement, n) } }),
    disagreements: pairs
      .filter(({ human, verdict }) => human !== verdict.score)
      .map(({ item, human, verdict }) => ({
        id: item.id,
        evaluation: verdict.evaluation || undefined,
        human,
        judge: verdict.score,
        reason: verdict.reason,
        note: item.labels.find(({ kind, score, note }) => kind === "person" && score === human && note)?.note,
      })),
  }
}

function compare(...sides: [before: JudgeRows, after: JudgeRows]): JudgeComparison {
  const [first = [], second = []] = sides.map(
    ({ rows }) => rows.filter((_, at) => sides.every((side) => isPair(side.rows[at] as LabelledItem))) as Pair[],
  )
  const isRight = (pair: Pair | undefined): boolean => pair?.human === pair?.verdict.score
  const side = (judge: JudgeName, own: Pair[], other: Pair[]): JudgeComparison["before"] => {
    const { agreement, kappa } = agreementOf(confusionOf(own.map(scoresOf)))
    return { ...judge, agreement, kappa, alone: own.filter((pair, at) => isRight(pair) && !isRight(other[at])).length }
  }
  const [before, after] = [side(sides[0].judge, first, second), side(sides[1].judge, second, first)]
  const coins = Array.from({ length: before.alone + after.alone }, () => eitherSign(-1))
  const p = before.alone === after.alone ? 1 : sumTail(coins, after.alone - before.alone)
  return { n: first.length, before, after, p }
}

/** With fewer labels of either kind, an error rate is a guess. */
export const LEAST_LABELS = 5

/** `pairs` hold people's answer and then the judge's. */
function accuracyOf(pairs: readonly (readonly [number, number])[], passAt = 1): JudgeAccuracy {
  const of = (truth: boolean): JudgeAccuracy["met"] => {
    const those = pairs.filter(([human]) => reaches(human, passAt) === truth)
    return { trials: those.length, passes: those.filter(([, judge]) => reaches(judge, passAt) === truth).length }
  }
  const errors = { met: of(true), missed: of(false) }
  const isThin = Math.min(errors.met.trials, errors.missed.trials) < LEAST_LABELS
  return { status: isThin ? "uncalibrated" : beatsChance(errors) ? "calibrated" : "chance", ...errors }
}

/** Adds to a summary what is known of its judge's errors, in place of whatever it said of them before. */
export function withCorrections(summary: Summary, accuracy: (question: QuestionSummary) => JudgeAccuracy): Summary {
  const {
    correctedPassRate,
    correctedPassRateInterval,
    correctedCleanPassRate,
    correctedCleanPassRateInterval,
    ...plain
  } = summary
  const questions = (summary.questions ?? []).map(
    ({ correctedRate: _, correctedRateInterval, ...question }): QuestionSummary => {
      const calibration = accuracy(question)
      const answered = question.met + question.missed
      if (calibration.status !== "calibrated" || answered === 0) return { ...question, calibration }
      const { rate, interval } = correctedRate(question.met / answered, question.cases, calibration)
      return { ...question, calibration, correctedRate: rate, correctedRateInterval: interval }
    },
  )
  const corrected = (kind: "pass" | "clean", rate: number | undefined): CorrectedRate | undefined => {
    // The errors of two questions may go together, and labels on each alone do not say how.
    const [only, ...others] = questionsBehind(kind, questions)
    if (rate === undefined || only?.calibration?.status !== "calibrated" || others.length > 0) return undefined
    const { runs, met } = only.decided[kind]
    const all = { trials: summary.scored, passes: Math.round(rate * summary.scored) }
    return correctedInPart(all, { trials: runs, passes: met }, summary.cases, only.calibration)
  }
  const [pass, clean] = [corrected("pass", summary.passRate), corrected("clean", summary.cleanPassRate)]
  return {
    ...plain,
    questions,
    ...(pass && { correctedPassRate: pass.rate, correctedPassRateInterval: pass.interval }),
    ...(clean && { correctedCleanPassRate: clean.rate, correctedCleanPassRateInterval: clean.interval }),
  }
}

/** The questions on which a rate rests: none where code decided all of it. */
export function questionsBehind(kind: "pass" | "clean", questions: readonly QuestionSummary[]): QuestionSummary[] {
  const answered = questions.filter(({ met, missed }) => met + missed > 0)
  const bearing = answered.filter(({ of, decided }) => kind === "clean" || of === "goal" || decided.pass.runs > 0)
  return bearing.length === 1 ? bearing.filter(({ decided }) => decided[kind].runs > 0) : bearing
}
