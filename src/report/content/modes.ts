import { plural } from "../../base/wording.ts"
import type { Comparison, Mode, ModeChange, Summary } from "../../grade/evaluation.ts"
import { count, percent, shellWord } from "../../messages/figures.ts"
import { textOf } from "../../messages/message.ts"
import type { Basis } from "../../run/grade.ts"
import type { Quote } from "./tables.ts"
import type { Tone } from "./words.ts"

export const MODES_TITLE = "What to fix first"
export const MODES_SHOWN = 8
const CASES_NAMED = 8

export const modeText = ({ message, messageDetails }: Pick<Mode, "message" | "messageDetails">): string =>
  textOf(messageDetails, message)

export const failuresIn = (modes: readonly Mode[]): number => modes.reduce((sum, { runs }) => sum + runs, 0)

export function modesMeaning({ modes = [] }: Summary): string {
  return `${plural(failuresIn(modes), "failure")} in ${plural(modes.length, "mode")}, the largest first.`
}

/** Such as "12 runs, 10.3% of the failures". */
export function modeSize({ runs }: Mode, { modes = [] }: Summary): string {
  return `${plural(runs, "run")}, ${percent(runs / failuresIn(modes))} of the failures`
}

const ENVIRONMENT = "caused by the environment"
/** The bases that are less sure than a check of the user's own. */
const CAVEATS: Partial<Record<Basis, string>> = {
  passing_run: "compared with a passing run",
  judge: "a judge's view",
}

export function modeMarks({ kind, basis }: Pick<Mode, "kind" | "basis">): string[] {
  const caveats = basis.flatMap((one) => CAVEATS[one] ?? [])
  return [
    ...(kind === "environment" ? [ENVIRONMENT] : []),
    ...caveats.map((caveat) => (basis.length > 1 ? `in part ${caveat}` : caveat)),
  ]
}

/** Nothing where its runs name no case. */
export function casesText({ cases, caseCount }: Mode, quote: Quote, most = CASES_NAMED): string | undefined {
  if (caseCount === 0) return undefined
  const named = cases.slice(0, most)
  const rest = caseCount > named.length ? ` and ${count(caseCount - named.length)} more` : ""
  return `${caseCount === 1 ? "Case" : "Cases"} ${named.map(quote).join(", ")}${rest}`
}

export function modeCommand(command: "show" | "promote", evaluation: string, mode: string): string {
  return `nofluke ${command} ${shellWord(evaluation)} --mode ${shellWord(mode)}`
}

export function hiddenModes(hidden: readonly Mode[]): string {
  return `… and ${plural(hidden.length, "more mode")} with ${plural(failuresIn(hidden), "run")}`
}

export const MODE_CHANGES_TITLE = "Failure modes against the baseline"
export const MODE_CHANGES_MEANING = "Shares are of the runs of the cases that both have. The gate does not read them."

export const MODE_CHANGES: Record<ModeChange["change"], { word: string; mark: string; tone: Tone }> = {
  new: { word: "new", mark: "+", tone: "red" },
  grew: { word: "grew", mark: "↑", tone: "yellow" },
  gone: { word: "went away", mark: "✓", tone: "green" },
}

/** Such as "1 → 4 runs, 2.0% → 8.0%". */
export function changeFigures({ kind, before, after }: ModeChange): string {
  const figures = `${count(before.runs)} → ${plural(after.runs, "run")}, ${percent(before.share)} → ${percent(after.share)}`
  return kind === "environment" ? `${figures}, ${ENVIRONMENT}` : figures
}

/** A few of each kind of change, so that many new modes do not hide those that went away. */
export function shownChanges(changes: readonly ModeChange[]): ModeChange[] {
  return Object.keys(MODE_CHANGES).flatMap((kind) => changes.filter(({ change }) => change === kind).slice(0, 5))
}

export function modeChangeCounts({ modes = [] }: Comparison): string | undefined {
  const counts = Object.entries(MODE_CHANGES).flatMap(([kind, { word }]) => {
    const { length } = modes.filter(({ change }) => change === kind)
    return length > 0 ? `${count(length)} ${word}` : []
  })
  return counts.length > 0 ? `Failure modes: ${counts.join(", ")}.` : undefined
}
