import { AGENTS_LEGEND, agentRows, labelOf } from "./content/agents.ts"
import { fragileList } from "./content/case-lists.ts"
import { guardTable } from "./content/guard.ts"
import { intentTable, questionTable } from "./content/judges.ts"
import { survey } from "./content/survey.ts"
import { goalTable, tagTable, variantTable } from "./content/tables.ts"
import { shellWord } from "./content/words.ts"
import type { Report, TerminalOptions } from "./report.ts"
import { caseList, titledTable } from "./terminal/blocks.ts"
import { brief } from "./terminal/brief.ts"
import { closing } from "./terminal/closing.ts"
import { comparisonBlocks } from "./terminal/comparison.ts"
import { layerTable, ruleTable } from "./terminal/coverage.ts"
import { overview } from "./terminal/overview.ts"
import { createPage } from "./terminal/page.ts"
import { runList } from "./terminal/run-lists.ts"
import { table } from "./terminal/table.ts"

export async function* terminalReport(report: Report, options: TerminalOptions): AsyncGenerator<string> {
  const page = createPage(options)
  const { evaluation } = report
  const { summary, comparison } = evaluation.conclusion
  yield overview(page, evaluation)

  const listings = await survey(report)
  for (const listing of listings) yield* runList(page, report, listing)

  const example = summary.fragile?.[0]?.run ?? listings[0]?.groups[0]?.examples[0]?.id
  const blocks = [
    caseList(page, fragileList(summary)),
    titledTable(page, guardTable(summary, page.name)),
    titledTable(page, variantTable(summary, page.name)),
    titledTable(page, goalTable(summary, page.name)),
    titledTable(page, questionTable(summary, page.name)),
    titledTable(page, intentTable(summary, page.name)),
    ruleTable(page, summary),
    layerTable(page, summary),
    ...(comparison ? comparisonBlocks(page, comparison) : [titledTable(page, tagTable(summary, page.name))]),
    closing(page, evaluation, example),
  ]
  for (const block of blocks) if (block !== "") yield `\n${block}`
}

/** Several evaluations: a few lines for each, or with `all` its whole report, and then a table of them. */
export async function* terminalReports(reports: readonly Report[], options: TerminalOptions): AsyncGenerator<string> {
  const page = createPage(options)
  const evaluations = reports.map(({ evaluation }) => evaluation)
  for (const report of reports) {
    if (page.all || reports.length === 1) yield* terminalReport(report, options)
    else yield await brief(page, report, labelOf(report.evaluation, evaluations))
    if (reports.length === 1) return
    yield "\n"
  }
  const rows = agentRows(evaluations, page.name, (text, tone) => page.paint[tone](text))
  const [header = []] = rows
  const suites = [...new Set(evaluations.map(({ name }) => name))].join(", ")
  yield page.lines(page.paint.bold(page.name(suites)))
  yield table(page, rows, { header: true, right: [...header.keys()].slice(1, -1), gap: "  " })
  if (header.includes("lucky")) yield `\n${page.lines(page.paint.dim(AGENTS_LEGEND), "  ")}`
  const example = evaluations.find(({ conclusion }) => conclusion.gate.status === "failed") ?? evaluations[0]
  if (!example || page.all) return
  yield `\n${page.lines(page.paint.dim(`To see the whole report of ${page.name(labelOf(example, evaluations))}:`))}`
  yield page.lines(page.name(`nofluke show ${shellWord(example.id)}`), "  ")
}
