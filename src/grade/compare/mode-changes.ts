import { text } from "../../messages/message.ts"
import { modeName } from "../causes/modes.ts"
import type { ModeChange } from "../evaluation.ts"
import type { CaseRecord, ModeCount, Paired } from "./ledger.ts"

const ORDER: ModeChange["change"][] = ["new", "grew", "gone"]
const NONE = { runs: 0, share: 0 }

/** Each case weighs the same on both sides, so more trials of a bad case do not make its mode grow. */
export function modeChanges(pairs: readonly Paired[]): ModeChange[] | undefined {
  // A case whose outcome is no longer known has not been mended.
  const known = pairs.filter((pair) => pair.every((one) => one.variant === undefined && knownOutcomes(one) > 0))
  if (known.some((pair) => pair.some(({ modes }) => modes?.has(undefined)))) return undefined
  const [was, now] = [sharesIn(known.map(([before]) => before)), sharesIn(known.map(([, after]) => after))]
  const changes = [...new Map([...was, ...now])].flatMap(([id = "", { run, cause }]): ModeChange[] => {
    const [before = NONE, after = NONE] = [was, now].map((side) => {
      const { runs, share } = side.get(id) ?? NONE
      return { runs, share }
    })
    const change = before.runs === 0 ? "new" : after.runs === 0 ? "gone" : "grew"
    if (change === "grew" && after.share <= before.share + 1e-9) return []
    const name = modeName(cause)
    return [{ id, kind: cause.kind, message: text(name), messageDetails: name, change, before, after, run }]
  })
  const size = ({ before, after }: ModeChange): number => Math.abs(after.share - before.share)
  return changes.sort(
    (one, other) => ORDER.indexOf(one.change) - ORDER.indexOf(other.change) || size(other) - size(one),
  )
}

/** The figures leave out what the environment failed, which has modes too. */
function knownOutcomes({ figures, modes }: CaseRecord): number {
  const outages = [...(modes?.values() ?? [])].filter(({ cause }) => cause.kind === "environment")
  return outages.reduce((sum, { runs }) => sum + runs, figures.outcome.trials)
}

function sharesIn(cases: readonly CaseRecord[]): Map<string | undefined, ModeCount & { share: number }> {
  const shares = new Map<string | undefined, ModeCount & { share: number }>()
  for (const record of cases) {
    for (const [id, own] of record.modes ?? []) {
      const total = shares.get(id) ?? { ...own, ...NONE }
      total.runs += own.runs
      total.share += own.runs / knownOutcomes(record) / cases.length
      shares.set(id, total)
    }
  }
  return shares
}
