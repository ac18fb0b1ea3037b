import { plural } from "../base/wording.ts"
import type { Mode } from "../grade/evaluation.ts"
import { count, shellWord } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import type { GuardCounts, Stops } from "../run/grade.ts"
import type { RunSummary } from "../store/runs/graded-run.ts"
import { guardActs } from "./content/guard.ts"
import { modeMarks, modeText } from "./content/modes.ts"
import { titled } from "./content/punctuation.ts"
import { costText } from "./content/spending.ts"
import { minuteOf, shortened, terms, VERDICTS } from "./content/words.ts"
import { printableLine } from "./printable.ts"
import { padEnd, padStart } from "./terminal/wrap.ts"

const w = bilingual({
  broke: [(rules: readonly string[]) => `(broke ${rules.join(", ")})`, (rules) => `（违反 ${rules.join("、")}）`],
  comma: [", ", "，"],
  denied: [(times: string) => `${times} denied`, (times) => `拒绝 ${times} 次`],
  held: [(times: string) => `${times} held`, (times) => `暂缓 ${times} 次`],
  withheld: [(times: string) => `${times} withheld`, (times) => `拦下回复 ${times} 次`],
  guard: [(stopped: string) => `[guard: ${stopped}]`, (stopped) => `[护栏：${stopped}]`],
  shadow: [(would: string) => `[shadow: ${would}]`, (would) => `[影子模式：${would}]`],
  inShadow: [" (shadow)", "（影子模式）"],
  mark: [(mark: string) => `(${mark})`, (mark) => `（${mark}）`],
  smaller: [
    (more: number) => `… and ${plural(more, "smaller mode")}. --all lists up to 1,000.`,
    (more) => `……另有 ${count(more)} 种较少见的失败模式。加上 --all 最多可列出 1,000 种。`,
  ],
})

const NAME_LIMIT = 60

/** One line of the list of runs that the server made. */
export function servedRunLine(run: RunSummary): string {
  const { id, start, verdict, process, duration, service, agent } = run
  const name = [service, agent].filter(Boolean).join(" / ")
  const cells = [
    id,
    minuteOf(start),
    padEnd(VERDICTS[verdict].one, 16),
    padStart(duration === undefined ? "" : terms.milliseconds(duration), 10),
    padStart(costText(run) ?? "", 9),
    shortened(name, NAME_LIMIT),
    [process.broken.length > 0 && w.broke(process.broken), run.guard && guardMark(run.guard)].filter(Boolean).join(" "),
  ]
  return `${printableLine(cells.join("  ").trimEnd())}\n`
}

function stopsText(stops: Stops | undefined): string {
  const kinds = ["denied", "held", "withheld"] as const
  return kinds.flatMap((kind) => (stops?.[kind] ? w[kind](count(stops[kind])) : [])).join(w.comma)
}

function guardMark(guard: GuardCounts): string {
  const [stopped, would] = [stopsText(guard), stopsText(guard.shadow)]
  return [stopped && w.guard(stopped), would && w.shadow(would)].filter(Boolean).join(" ")
}

/** The totals, and then a line for each rule. */
export function servedStopLines(guard: GuardCounts): string[] {
  const linesOf = (rules: GuardCounts["rules"] = [], mode = ""): string[] =>
    rules.filter(stopsText).map((rule) => `  ${titled(rule.id + mode, stopsText(rule))}`)
  const lines = [guardActs(guard) ?? "", ...linesOf(guard.rules), ...linesOf(guard.shadow?.rules, w.inShadow)]
  return lines.map((line) => `${printableLine(line)}\n`)
}

/** Each mode with its count, and the command that lists its runs. */
export function servedModeLines({
  modes,
  more,
}: {
  modes: readonly Omit<Mode, "cases" | "caseCount">[]
  more: number
}): string[] {
  const lines = modes.flatMap((mode) => [
    [padStart(terms.runs(mode.runs), 11), modeText(mode), ...modeMarks(mode).map((mark) => w.mark(mark))].join("  "),
    `${" ".repeat(13)}nofluke show ${shellWord(mode.id)}`,
  ])
  if (more > 0) lines.push(w.smaller(more))
  return lines.map((line) => `${printableLine(line)}\n`)
}

/** `base` is where people reach the server. */
export function servedRunLink(base: string, id: string): string {
  return `${base.replace(/\/+$/, "")}/#/runs/${encodeURIComponent(id)}`
}
