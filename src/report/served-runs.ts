import { plural, shorten } from "../base/wording.ts"
import type { Mode } from "../grade/evaluation.ts"
import { count, milliseconds, shellWord } from "../messages/figures.ts"
import type { GuardCounts, Stops } from "../run/grade.ts"
import type { RunSummary } from "../store/runs/graded-run.ts"
import { guardActs } from "./content/guard.ts"
import { modeMarks, modeText } from "./content/modes.ts"
import { costText } from "./content/spending.ts"
import { minuteOf, VERDICTS } from "./content/words.ts"
import { printableLine } from "./printable.ts"

const NAME_LIMIT = 60

/** One line of the list of runs that the server made. */
export function servedRunLine(run: RunSummary): string {
  const { id, start, verdict, process, duration, service, agent } = run
  const name = [service, agent].filter(Boolean).join(" / ")
  const cells = [
    id,
    minuteOf(start),
    VERDICTS[verdict].one.padEnd(16),
    (duration === undefined ? "" : milliseconds(duration)).padStart(10),
    (costText(run) ?? "").padStart(9),
    shorten(name, NAME_LIMIT),
    [process.broken.length > 0 && `(broke ${process.broken.join(", ")})`, run.guard && guardMark(run.guard)]
      .filter(Boolean)
      .join(" "),
  ]
  return `${printableLine(cells.join("  ").trimEnd())}\n`
}

function stopsText(stops: Stops | undefined): string {
  const kinds = ["denied", "held", "withheld"] as const
  return kinds.flatMap((kind) => (stops?.[kind] ? `${count(stops[kind])} ${kind}` : [])).join(", ")
}

function guardMark(guard: GuardCounts): string {
  const [stopped, would] = [stopsText(guard), stopsText(guard.shadow)]
  return [stopped && `[guard: ${stopped}]`, would && `[shadow: ${would}]`].filter(Boolean).join(" ")
}

/** The totals, and then a line for each rule. */
export function servedStopLines(guard: GuardCounts): string[] {
  const linesOf = (rules: GuardCounts["rules"] = [], mode = ""): string[] =>
    rules.filter(stopsText).map((rule) => `  ${rule.id}${mode}: ${stopsText(rule)}`)
  const lines = [guardActs(guard) ?? "", ...linesOf(guard.rules), ...linesOf(guard.shadow?.rules, " (shadow)")]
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
    [plural(mode.runs, "run").padStart(11), modeText(mode), ...modeMarks(mode).map((mark) => `(${mark})`)].join("  "),
    `${" ".repeat(13)}nofluke show ${shellWord(mode.id)}`,
  ])
  if (more > 0) lines.push(`… and ${plural(more, "smaller mode")}. --all lists up to 1,000.`)
  return lines.map((line) => `${printableLine(line)}\n`)
}

/** `base` is where people reach the server. */
export function servedRunLink(base: string, id: string): string {
  return `${base.replace(/\/+$/, "")}/#/runs/${encodeURIComponent(id)}`
}
