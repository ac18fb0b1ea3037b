import type { Comparison } from "../grade/evaluation.ts"
import { count, shellWord } from "../messages/figures.ts"
import { agentRows, agentsLegend, labelOf } from "./content/agents.ts"
import { type CaseList, changeCounts, changeLists, fragileLists, sampleOf } from "./content/case-lists.ts"
import { differenceTable, groupTable, tagDifferenceTable, testSentence } from "./content/differences.ts"
import { unreadableNote } from "./content/figures.ts"
import { type DescribedRules, faultText } from "./content/finding-text.ts"
import { guardTable } from "./content/guard.ts"
import { intentTable, questionTable } from "./content/judges.ts"
import { aside, nameList } from "./content/punctuation.ts"
import { firstToOpen, survey } from "./content/survey.ts"
import { goalTable, type TitledTable, tagTable, variantTable } from "./content/tables.ts"
import { GATES, gateReasons, terms } from "./content/words.ts"
import type { Report, TerminalOptions } from "./report.ts"
import { briefReport } from "./terminal/brief.ts"
import { modeChangeList, modeList } from "./terminal/modes.ts"
import { layerTable, overview, ruleTable } from "./terminal/overview.ts"
import { createPage, type Page } from "./terminal/page.ts"
import { runList } from "./terminal/run-lists.ts"
import { table, titleLine } from "./terminal/table.ts"
import { w } from "./terminal/words.ts"

function comparisonBlocks(page: Page, comparison: Comparison, rules: DescribedRules): string[] {
  const notes = [testSentence(comparison), changeCounts(comparison)].map((note) => page.lines(note, "  "))
  return [
    ...changeLists(comparison).map((list) => caseList(page, list, rules)),
    modeChangeList(page, comparison),
    titledTable(page, groupTable(comparison, page.name)),
    titledTable(page, tagDifferenceTable(comparison, page.name)),
    titledTable(page, differenceTable(comparison, page.name)) + notes.join(""),
  ]
}

const ROWS_SHOWN = 15

function titledTable(page: Page, { title, note, rows }: TitledTable): string {
  const [header = []] = rows
  if (rows.length < 2) return ""
  const shown = page.all ? rows : rows.slice(0, 1 + ROWS_SHOWN)
  return (
    titleLine(page, title, note) +
    table(page, shown, { header: true, right: [...header.keys()].slice(1) }) +
    more(page, rows.length - shown.length, terms.moreRows)
  )
}

function caseList(page: Page, { title, meaning, mark, tone, cases, items }: CaseList, rules: DescribedRules): string {
  if (items.length === 0) return ""
  const { bold, dim } = page.paint
  const { explained, named, hidden } = page.all ? { explained: items, named: [], hidden: 0 } : sampleOf(items)
  const lines = explained.map(({ case: name, variant, figures, run, why, whyDetails }) => {
    const label =
      variant === undefined ? bold(page.name(name)) : terms.under(bold(page.name(name)), bold(page.name(variant)))
    const parts = [label, figures, run !== undefined && dim(`${terms.run} ${page.name(shellWord(run))}`)]
    const head = page.lines(parts.filter(Boolean).join("  "), `  ${page.paint[tone](mark)} `, "    ")
    return why === undefined
      ? head
      : head + page.lines(page.name(faultText(whyDetails, why, rules, page.all)), "      ")
  })
  const heading = page.lines(bold(page.paint[tone](title + aside(count(cases))))) + page.lines(dim(meaning))
  if (named.length > 0) lines.push(page.lines(terms.also(named.map(page.name)), "  ", "    "))
  return heading + lines.join("") + more(page, hidden, terms.others)
}

function more(page: Page, hidden: number, counted: (hidden: number) => string): string {
  return hidden > 0 ? page.lines(w.allLists(counted(hidden)), "  ") : ""
}

/** What is left on the screen when the report has scrolled by. `example` is the id of a run worth opening. */
function closing(page: Page, { id, agent, conclusion }: Report["evaluation"], example?: string): string {
  const { gate, problems } = conclusion
  const { mark, tone } = GATES[gate.status]
  const { bold, dim, red } = page.paint
  const reasons = gateReasons(gate, page.name)
  const lines: string[] = []
  if (example !== undefined) {
    // Every agent of a suite has runs of the same ids. An id that starts with a dash would be read as an option.
    const from = agent === undefined ? "" : `--evaluation ${shellWord(id)} `
    const command = `nofluke show ${from}${example.startsWith("-") ? "-- " : ""}${shellWord(example)}`
    lines.push(page.lines(dim(w.toSeeRun)), page.lines(page.name(command), "  "), "\n")
  }
  // Unreadable records fail the command even when the gate passed, so they sit beside it.
  if (problems.count > 0) lines.push(page.lines(red(unreadableNote(problems.count)), `${red("✗")} `, "  "))
  lines.push(page.lines(bold(page.paint[tone](terms.gate(gate.status))) + reasons, `${page.paint[tone](mark)} `, "  "))
  lines.push(page.lines(terms.evaluation(page.name(id))))
  return lines.join("")
}

export async function* terminalReport(report: Report, options: TerminalOptions): AsyncGenerator<string> {
  const page = createPage(options)
  const { evaluation } = report
  const { summary, comparison } = evaluation.conclusion
  yield overview(page, evaluation)

  const { modes, listings } = await survey(report)
  if (modes.length > 0) yield `\n${modeList(page, evaluation, modes)}`
  for (const listing of listings) yield* runList(page, report, listing)

  const worse = comparison?.changes.find(({ faults, kind }) => faults || kind === "suspect")
  const example = worse?.run ?? summary.fragile?.[0]?.run ?? firstToOpen({ modes, listings })?.id
  const blocks = [
    ...fragileLists(summary).map((list) => caseList(page, list, summary.rules)),
    titledTable(page, guardTable(summary, page.name)),
    titledTable(page, variantTable(summary, page.name)),
    titledTable(page, goalTable(summary, page.name)),
    titledTable(page, questionTable(summary, page.name)),
    titledTable(page, intentTable(summary, page.name)),
    ruleTable(page, summary),
    layerTable(page, summary),
    ...(comparison
      ? comparisonBlocks(page, comparison, summary.rules)
      : [titledTable(page, tagTable(summary, page.name))]),
    closing(page, evaluation, example),
  ]
  for (const block of blocks) if (block !== "") yield `\n${block}`
}

/** Several evaluations: a few lines for each, or with `all` its whole report, and then a table of them. */
export async function* terminalReports(reports: readonly Report[], options: TerminalOptions): AsyncGenerator<string> {
  if (reports[0] && reports.length === 1) return yield* terminalReport(reports[0], options)
  const page = createPage(options)
  const evaluations = reports.map(({ evaluation }) => evaluation)
  for (const report of reports) {
    if (page.all) yield* terminalReport(report, options)
    else yield await briefReport(page, report, labelOf(report.evaluation, evaluations))
    yield "\n"
  }
  const rows = agentRows(evaluations, page.name, (text, tone) => page.paint[tone](text))
  const [header = []] = rows
  const suites = nameList([...new Set(evaluations.map(({ name }) => name))])
  yield page.lines(page.paint.bold(page.name(suites)))
  yield table(page, rows, { header: true, right: [...header.keys()].slice(1, -1), gap: "  " })
  const legend = agentsLegend(header)
  if (legend) yield `\n${page.lines(page.paint.dim(legend), "  ")}`
  const example = evaluations.find(({ conclusion }) => conclusion.gate.status === "failed") ?? evaluations[0]
  if (!example || page.all) return
  yield `\n${page.lines(page.paint.dim(w.toSeeReport(page.name(labelOf(example, evaluations)))))}`
  yield page.lines(page.name(`nofluke show ${shellWord(example.id)}`), "  ")
}
