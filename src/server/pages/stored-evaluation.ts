import type { Evaluation } from "../../grade/evaluation.ts"
import { storedRun } from "../../report/masked.ts"
import type { Report } from "../../report/report.ts"
import type { Store, StoredRun } from "../../store/store.ts"
import { Refusal } from "../refusal.ts"

export async function storedEvaluation(store: Store, id: string): Promise<Evaluation> {
  const evaluation = await store.getEvaluation(id)
  if (evaluation) return evaluation
  throw new Refusal(
    404,
    `The server's store has no evaluation "${id}". Start the server with the --store that holds it.`,
  )
}

export async function evaluatedRun(store: Store, evaluation: string, id: string): Promise<StoredRun> {
  const stored = await storedRun(store, id, evaluation)
  if (stored) return stored
  await storedEvaluation(store, evaluation)
  throw new Refusal(404, `The evaluation ${evaluation} has no run "${id}".`)
}

/** `done` is what cannot be done with one that has not finished, such as "compared". */
export async function finishedEvaluation(store: Store, id: string, done: string): Promise<Report["evaluation"]> {
  const { conclusion, ...heading } = await storedEvaluation(store, id)
  if (conclusion) return { ...heading, conclusion }
  throw new Refusal(409, `The evaluation ${id} is still running, or was interrupted, so it cannot be ${done}.`)
}
