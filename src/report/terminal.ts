import { survey } from "./content/survey.ts"
import type { Report, TerminalOptions } from "./report.ts"
import { closing } from "./terminal/closing.ts"
import { layerTable, ruleTable } from "./terminal/coverage.ts"
import { overview } from "./terminal/overview.ts"
import { createPage } from "./terminal/page.ts"
import { runList } from "./terminal/run-lists.ts"

export async function* terminalReport(report: Report, options: TerminalOptions): AsyncGenerator<string> {
  const page = createPage(options)
  const { evaluation } = report
  const { summary } = evaluation.conclusion
  yield overview(page, evaluation)

  const listings = await survey(report)
  for (const listing of listings) yield* runList(page, report, listing)

  const example = listings[0]?.groups[0]?.examples[0]?.id
  const blocks = [ruleTable(page, summary), layerTable(page, summary), closing(page, evaluation, example)]
  for (const block of blocks) if (block !== "") yield `\n${block}`
}
