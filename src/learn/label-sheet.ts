import { randomInt } from "node:crypto"
import { InputError } from "../base/input-error.ts"
import { linesOf } from "../judge/prompt/run-lines.ts"
import type { Store } from "../store/store.ts"

export const SHEET_COLUMNS = ["id", "question", "label", "by", "note", "asks", "transcript", "evaluation"]

/**
 * Rows for people to fill in, on runs drawn at random. The judge's answers are left out, and play no part in the draw:
 * either would bias its error rates.
 */
export async function* labelSheet(store: Store, size: number, id?: string): AsyncGenerator<(string | undefined)[]> {
  const candidates = id === undefined ? await store.listEvaluations(1000) : [await store.getEvaluation(id)]
  const evaluation = candidates.find((one) => one?.conclusion?.summary.questions)
  if (!evaluation) {
    const what = id === undefined ? "No evaluation" : `No finished evaluation "${id}"`
    throw new InputError(
      `${what} has a question for a judge. Make one with \`nofluke grade FILE --ask QUESTION --judge MODEL\`.`,
    )
  }
  const drawn: string[] = []
  let seen = 0
  for await (const { id: run, judgements, variant } of store.results(evaluation.id)) {
    if (variant !== undefined || !judgements?.some(({ status }) => status !== "skipped")) continue
    const place = seen++ < size ? drawn.length : randomInt(seen)
    if (place < size) drawn[place] = run
  }
  yield SHEET_COLUMNS
  for (const one of drawn) {
    const stored = await store.getRun(one, evaluation.id)
    if (!stored) continue
    const transcript = linesOf({ run: stored.run, mask: (text) => text }).steps.join("\n")
    for (const { question, text, status } of stored.result.judgements ?? []) {
      if (status !== "skipped") yield [one, question, "", "", "", text, transcript, evaluation.id]
    }
  }
}
