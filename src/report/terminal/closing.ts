import { unreadableNote } from "../content/figures.ts"
import { GATES, gateReasons, shellWord } from "../content/words.ts"
import type { Report } from "../report.ts"
import type { Page } from "./page.ts"

/** What is left on the screen when the report has scrolled by. `example` is the id of a run worth opening. */
export function closing(page: Page, { id, agent, conclusion }: Report["evaluation"], example?: string): string {
  const { gate, problems } = conclusion
  const { mark, tone } = GATES[gate.status]
  const { bold, dim, red } = page.paint
  const reasons = gateReasons(gate, page.name)
  const lines: string[] = []
  if (example !== undefined) {
    // Every agent of a suite has runs of the same ids. An id that starts with a dash would be read as an option.
    const from = agent === undefined ? "" : `--evaluation ${shellWord(id)} `
    const command = `nofluke show ${from}${example.startsWith("-") ? "-- " : ""}${shellWord(example)}`
    lines.push(page.lines(dim("To see a run step by step:")), page.lines(page.name(command), "  "), "\n")
  }
  // Unreadable records fail the command even when the gate passed, so they sit beside it.
  if (problems.count > 0) lines.push(page.lines(red(unreadableNote(problems.count)), `${red("✗")} `, "  "))
  lines.push(page.lines(bold(page.paint[tone](`Gate ${gate.status}`)) + reasons, `${page.paint[tone](mark)} `, "  "))
  lines.push(page.lines(`Evaluation ${page.name(id)}`))
  return lines.join("")
}
