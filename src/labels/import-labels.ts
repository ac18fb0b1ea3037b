import { nearest } from "../base/wording.ts"
import { needSteps } from "../evaluation/kept-baseline.ts"
import type { Problem } from "../grade/evaluation.ts"
import { makerKey } from "../judge/calibration.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { storedRun } from "../report/masked.ts"
import type { Grade, Judgement } from "../run/grade.ts"
import { labelOn, type PlacedLabel } from "../store/judge/labels.ts"
import type { Store } from "../store/store.ts"
import { BadRecord, badRecord, problemOf } from "../transcript/read-event.ts"
import { foldWord } from "../transcript/values/pick.ts"
import type { LabelRow } from "./label-file.ts"

type FoundLabel = PlacedLabel & { where: string }

/** Finds the run and the question that each label is about. Nothing is stored. */
export async function placeLabels(
  store: Store,
  rows: readonly LabelRow[],
): Promise<{ labels: FoundLabel[]; problems: Problem[] }> {
  const labels = new Map<string, FoundLabel>()
  const problems: Problem[] = []
  const createdAt = new Date().toISOString()
  for (const { where, id, evaluation, question: written, ...label } of rows) {
    const stored = await storedRun(store, id, evaluation)
    try {
      if (!stored) throw badRecord("label_of_unknown_run", { id, evaluation })
      needSteps(stored.evaluation, (why) => new BadRecord(why))
      const { question } = answered(id, stored.result, written, label.score)
      // Nothing that is stored of a served run holds a credential.
      const note = stored.evaluation ? label.note : label.note && new Secrets(foundIn(stored.run)).text(label.note)
      const placed = labelOn(stored, { question, ...label, note, createdAt })
      const key = JSON.stringify([placed.subject, question, makerKey(label.by), label.kind])
      const earlier = labels.get(key)
      if (earlier && earlier.label.score !== label.score)
        throw badRecord("label_given_twice_by", { id, by: label.by, where: earlier.where })
      labels.set(key, { ...placed, where })
    } catch (error) {
      problems.push(problemOf(where, error))
    }
  }
  return { labels: [...labels.values()], problems }
}

/** The question that a label answers, and what the judge said to it. Throws if the question does not take the score. */
export function answered(
  run: string,
  grade: Grade,
  written: string | undefined,
  score: number,
): { question: string; judgement?: Judgement } {
  const question = questionOf(run, grade, written)
  const judgement = grade.judgements?.find((one) => one.question === question)
  if (!judgement || (judgement.levels ?? [0, 1]).includes(score)) return { question, judgement }
  throw badRecord("label_not_a_level", { score, question, levels: judgement.levels })
}

/** Labels may come before any judge. But once there is one, a name that it does not know would measure nothing. */
function questionOf(run: string, { judgements }: Grade, written: string | undefined): string {
  const asked = [...new Set(judgements?.map(({ question }) => question))]
  const [only] = asked
  if (written === undefined) {
    if (only !== undefined && asked.length === 1) return only
    throw badRecord("label_without_question", { id: run, choices: asked })
  }
  const loose = (name: string): string => foldWord(name).replace(/\?$/, "")
  const meant = asked.find((one) => one === written) ?? asked.find((one) => loose(one) === loose(written))
  if (meant !== undefined || asked.length === 0) return meant ?? written
  throw badRecord("label_of_unknown_question", {
    id: run,
    question: written,
    choices: asked,
    nearest: nearest(written, asked),
  })
}
