import { groupBy } from "../base/collections.ts"
import type { Evaluation } from "../grade/evaluation.ts"
import { bilingual } from "../messages/language.ts"
import { aside, asides, clauses, nameList, titled } from "./content/punctuation.ts"
import { rateCell } from "./content/tables.ts"
import { minuteOf, terms, VERDICTS } from "./content/words.ts"
import type { HistoryEntry } from "./pages/documents.ts"
import { printableLine } from "./printable.ts"
import { padEnd, padStart } from "./terminal/wrap.ts"

const w = bilingual({
  at: [" at ", " @ "],
  dirty: ["with changes", "有未提交的修改"],
  named: [
    (noun: "case" | "rule", names: string, all: number, more: number) =>
      `${noun}${all > 1 ? "s" : ""} ${names}${more > 0 ? ` and ${more} more` : ""}`,
    (noun, names, all, more) => `${noun === "case" ? "用例" : "规则"} ${names}${more > 0 ? ` 等 ${all} 个` : ""}`,
  ],
  firstWrong: ["first went wrong here", "从这次开始出错"],
  clean: ["clean", "干净通过"],
  pass: ["pass ", "通过    "],
  unfinished: ["unfinished", "未完成"],
  runsWidth: [12, 14],
  rateWidth: [12, 15],
  filtered: ["(some cases)", "（部分用例）"],
  keptFrom: [(id: string) => `(from ${id})`, (id) => `（来自 ${id}）`],
})

const NAMES_SHOWN = 5
const SHORT_COMMIT = 7

/** Such as "main at 1a2b3c4, with changes". */
export function checkoutText({ commit, branch, dirty }: Evaluation): string {
  return clauses([branch, commit?.slice(0, SHORT_COMMIT)].filter(Boolean).join(w.at), dirty && w.dirty)
}

/** Evaluations under their suite and agent, newest first. */
export function historyLines(entries: readonly HistoryEntry[], all = false): string[] {
  const titleOf = ({ name, agent, guarded }: HistoryEntry): string =>
    (agent === undefined ? name : `${name} / ${agent}`) + aside(guarded && terms.guarded)
  const named = (noun: "case" | "rule", names: readonly string[]): string | false => {
    const shown = all ? names : names.slice(0, NAMES_SHOWN)
    return names.length > 0 && w.named(noun, nameList(shown), names.length, names.length - shown.length)
  }
  return [...groupBy(entries, titleOf)]
    .flatMap(([title, series], at) => [
      ...(at > 0 ? [""] : []),
      ...series.flatMap((entry) => {
        const { cases = [], rules = [] } = entry.firstWrong ?? {}
        const wrong = asides(named("case", cases), named("rule", rules))
        return [entryLine(entry, title), ...(wrong ? [`  ✗ ${titled(w.firstWrong, wrong)}`] : [])]
      }),
    ])
    .map((line) => `${printableLine(line)}\n`)
}

function entryLine(entry: HistoryEntry, title: string): string {
  const { id, createdAt, gate, runs, summary, label, filtered, keptFrom } = entry
  const { cleanPassRate: clean, passRate: pass } = summary ?? {}
  const rate =
    clean !== undefined ? `${rateCell(clean)} ${w.clean}` : pass !== undefined ? `${rateCell(pass)} ${w.pass}` : ""
  return [
    id,
    minuteOf(Date.parse(createdAt)),
    padEnd(gate ? terms.gateStatus(gate) : w.unfinished, 10),
    padStart(runs === undefined ? "" : terms.runs(runs), w.runsWidth),
    padStart(rate, w.rateWidth),
    title,
    rate && summary?.verdicts.unscored ? aside(VERDICTS.unscored.counted(summary.verdicts.unscored)).trim() : "",
    checkoutText(entry),
    label !== undefined && `"${label}"`,
    filtered && w.filtered,
    keptFrom !== undefined && w.keptFrom(keptFrom),
  ]
    .filter(Boolean)
    .join("  ")
}
