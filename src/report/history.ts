import { groupBy } from "../base/collections.ts"
import { plural } from "../base/wording.ts"
import type { Evaluation } from "../grade/evaluation.ts"
import { rateCell } from "./content/tables.ts"
import { minuteOf } from "./content/words.ts"
import type { HistoryEntry } from "./pages/documents.ts"
import { printableLine } from "./printable.ts"

const NAMES_SHOWN = 5
const SHORT_COMMIT = 7

/** Such as "main at 1a2b3c4, with changes". */
export function checkoutText({ commit, branch, dirty }: Evaluation): string {
  return [branch, commit?.slice(0, SHORT_COMMIT)].filter(Boolean).join(" at ") + (dirty ? ", with changes" : "")
}

/** Evaluations under their suite and agent, newest first. */
export function historyLines(entries: readonly HistoryEntry[], all = false): string[] {
  const titleOf = ({ name, agent, guarded }: HistoryEntry): string =>
    (agent === undefined ? name : `${name} / ${agent}`) + (guarded ? " (guarded)" : "")
  const named = (noun: string, names: readonly string[]): string | false => {
    const shown = all ? names : names.slice(0, NAMES_SHOWN)
    const more = names.length > shown.length ? ` and ${names.length - shown.length} more` : ""
    return names.length > 0 && `${noun}${names.length > 1 ? "s" : ""} ${shown.join(", ")}${more}`
  }
  return [...groupBy(entries, titleOf)]
    .flatMap(([title, series], at) => [
      ...(at > 0 ? [""] : []),
      ...series.flatMap((entry) => {
        const { cases = [], rules = [] } = entry.firstWrong ?? {}
        const wrong = [named("case", cases), named("rule", rules)].filter(Boolean).join("; ")
        return [entryLine(entry, title), ...(wrong ? [`  ✗ first went wrong here: ${wrong}`] : [])]
      }),
    ])
    .map((line) => `${printableLine(line)}\n`)
}

function entryLine(entry: HistoryEntry, title: string): string {
  const { id, createdAt, gate, runs, summary, label, filtered, keptFrom } = entry
  const { cleanPassRate: clean, passRate: pass } = summary ?? {}
  const rate = clean !== undefined ? `${rateCell(clean)} clean` : pass !== undefined ? `${rateCell(pass)} pass ` : ""
  return [
    id,
    minuteOf(Date.parse(createdAt)),
    (gate ?? "unfinished").padEnd(10),
    (runs === undefined ? "" : plural(runs, "run")).padStart(12),
    rate.padStart(12),
    title,
    rate && summary?.verdicts.unscored ? `(${summary.verdicts.unscored} unscored)` : "",
    checkoutText(entry),
    label !== undefined && `"${label}"`,
    filtered && "(some cases)",
    keptFrom !== undefined && `(from ${keptFrom})`,
  ]
    .filter(Boolean)
    .join("  ")
}
