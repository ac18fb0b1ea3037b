import { isRecord } from "../../base/json.ts"
import { namesId } from "../../base/name-meanings.ts"
import { callsIn, type WantedCall, writesIn } from "../../grade/causes/writes.ts"
import { playAsGraded } from "../../grade/grade-run.ts"
import { mask } from "../../policy/evidence/quote.ts"
import type { Policy } from "../../policy/policy.ts"
import { isFreeText } from "../../policy/reworded.ts"
import { swapExpected, swapOf } from "../../run/rename.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import type { Store } from "../../store/store.ts"

/** The failure, with the writes of the passing run that explains it as its expected calls, if the store has that run. */
export async function withPassingWrites(
  past: GradedRun,
  policy: Policy,
  store: Pick<Store, "runs">,
): Promise<GradedRun> {
  const { run, result, evaluation } = past
  const named = result.cause?.passingRun
  if (!named || !evaluation) return past
  for await (const passing of store.runs(named.evaluation ?? evaluation.id, [named.id])) {
    const played = playAsGraded(passing, policy)
    if (played.state.history.missing.calls) break
    const told = JSON.stringify(playAsGraded(run, policy).run)
    const results = JSON.stringify(callsIn(played).map(({ step }) => step.result))
    // An id that only the passing run was given would never come up in the case.
    const isItsOwn = (name: string, value: unknown): boolean =>
      namesId(name) && !isRecord(value) && results.includes(String(value)) && !told.includes(String(value))
    const lasts = ([name, value]: [string, unknown]): boolean => {
      const text = JSON.stringify(value) ?? ""
      return !isFreeText(name, value) && !isItsOwn(name, value) && mask(text, played.state) === text
    }
    const calls = writesIn(played).map(
      ({ tool, args = {} }): WantedCall => ({ tool, args: Object.fromEntries(Object.entries(args).filter(lasts)) }),
    )
    const renamed = run.renames ? swapExpected({ calls }, swapOf(run.renames)) : { calls }
    return { ...past, run: { ...run, expected: { ...run.expected, ...renamed } } }
  }
  return past
}
