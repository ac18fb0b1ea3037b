import { InputError } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import type { Evaluation, Mode } from "../grade/evaluation.ts"
import { maskOf } from "../report/masked.ts"
import { HIDDEN } from "../run/masked-name.ts"
import type { Store } from "../store/store.ts"

const EVALUATIONS_SEARCHED = 1000
const CHOICES_LISTED = 20

export const isRank = (wanted: string): boolean => /^\d+$/.test(wanted)

/** `wanted` is the mode's id, as it is stored or as a report showed it, or its rank from 1. */
export async function modeOf(
  store: Store,
  evaluation: Evaluation,
  wanted: string,
): Promise<{ mode: Mode; rank: number }> {
  const { id, conclusion } = evaluation
  if (!conclusion) throw new InputError(`The evaluation ${id} is still running, or was interrupted.`)
  const { modes } = conclusion.summary
  if (!modes)
    throw new InputError(`The evaluation ${id} was made before failures had modes. Grade its runs again to get them.`)
  if (modes.length === 0)
    throw new InputError(`The evaluation ${id} has no failure mode, as no unperturbed run failed.`)
  const index = await indexIn(store, evaluation, wanted)
  const mode = modes[index]
  if (mode) return { mode, rank: index + 1 }
  const shown = await shownModes(store, evaluation)
  const choices = shown
    .slice(0, CHOICES_LISTED)
    .map((one, at) => `\n  ${at + 1}  ${one.id}  (${plural(one.runs, "run")})`)
  const rest = shown.length > choices.length ? `\n  … and ${shown.length - choices.length} more` : ""
  throw new InputError(
    `The evaluation ${id} has no failure mode "${wanted}". Give one of these ranks or ids:${choices.join("")}${rest}`,
  )
}

/** The newest evaluation that has a mode of this id, or the one that is `named` if it has. */
export async function evaluationWithMode(store: Store, id: string, named?: string): Promise<Evaluation | undefined> {
  // A run's id is often a number too.
  if (isRank(id)) return undefined
  const evaluations =
    named === undefined ? await store.listEvaluations(EVALUATIONS_SEARCHED) : [await store.getEvaluation(named)]
  for (const evaluation of evaluations) if (evaluation && (await indexIn(store, evaluation, id)) >= 0) return evaluation
  return undefined
}

async function indexIn(store: Store, evaluation: Evaluation, wanted: string): Promise<number> {
  if (isRank(wanted)) return Number(wanted) - 1
  const index = evaluation.conclusion?.summary.modes?.findIndex(({ id }) => id === wanted) ?? -1
  if (index >= 0 || !wanted.includes(HIDDEN)) return index
  return (await shownModes(store, evaluation)).findIndex(({ id }) => id === wanted)
}

async function shownModes(store: Store, evaluation: Evaluation): Promise<Mode[]> {
  return (await maskOf(store, evaluation.id).evaluation(evaluation)).conclusion?.summary.modes ?? []
}
