import { plural } from "../base/plural.ts"
import { agentRows } from "./content/agents.ts"
import { survey } from "./content/survey.ts"
import { showAllCommand } from "./content/words.ts"
import { suiteBlocks } from "./markdown/blocks.ts"
import { closing } from "./markdown/closing.ts"
import { overview } from "./markdown/overview.ts"
import { runLists } from "./markdown/run-lists.ts"
import { code, paragraphs, table } from "./markdown/syntax.ts"
import type { Report } from "./report.ts"

/** GitHub refuses a comment of over 65,536 characters. The difference is for the headings of the lists. */
const LENGTH = 60_000
/** What those headings may take in each further evaluation. */
const HEADINGS = 2500

/** A summary for a pull-request comment or a CI page. Several evaluations share its length. */
export async function* markdownReport(...reports: Report[]): AsyncGenerator<string> {
  const rows = agentRows(
    reports.map(({ evaluation }) => evaluation),
    code,
  )
  const [header = []] = rows
  const agents = reports.length > 1 ? paragraphs(["## nofluke", table(rows, [...header.keys()].slice(1, -1))]) : ""
  yield agents
  const share = (LENGTH + HEADINGS - agents.length) / reports.length - HEADINGS
  for (const [index, report] of reports.entries()) {
    if (index > 0) yield "\n"
    yield* oneReport(report, share)
  }
}

async function* oneReport(report: Report, length: number): AsyncGenerator<string> {
  const { evaluation } = report
  const [head, tail] = [overview(evaluation), closing(evaluation)]
  let [room, hidden] = [length - head.length - tail.length, 0]
  yield head
  for (const block of suiteBlocks(evaluation.conclusion)) {
    if (block.length > room) hidden++
    else {
      room -= block.length
      yield block
    }
  }
  if (hidden > 0) yield paragraphs([`… and ${plural(hidden, "more section")}: ${code(showAllCommand(evaluation.id))}`])
  yield* runLists(evaluation, await survey(report), room)
  yield tail
}
