import { plural, shorten } from "../base/wording.ts"
import type { Mode } from "../grade/evaluation.ts"
import { milliseconds, shellWord } from "../messages/figures.ts"
import type { RunSummary } from "../store/runs/graded-run.ts"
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
    process.broken.length > 0 ? `(broke ${process.broken.join(", ")})` : "",
  ]
  return `${printableLine(cells.join("  ").trimEnd())}\n`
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
