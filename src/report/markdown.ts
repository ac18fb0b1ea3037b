import type { Summary } from "../grade/evaluation.ts"
import { count } from "../messages/figures.ts"
import { say } from "../messages/language.ts"
import { agentRows } from "./content/agents.ts"
import { described } from "./content/evidence.ts"
import { layers, noRuleNote } from "./content/figures.ts"
import { aside, clauses, stopped, titled } from "./content/punctuation.ts"
import { survey } from "./content/survey.ts"
import { countsOf } from "./content/tables.ts"
import { showAllCommand, terms } from "./content/words.ts"
import { checkoutText } from "./history.ts"
import { code, markdownOverview, markdownTable, paragraphs, runLists, suiteBlocks } from "./markdown/blocks.ts"
import { modeList } from "./markdown/modes.ts"
import { decision, reproduction, worseBlocks } from "./markdown/opening.ts"
import { w } from "./markdown/words.ts"
import type { Report } from "./report.ts"

const RULES_SHOWN = 30
const ITEMS_SHOWN = 10

/** Warnings and unreadable records are here too, since the reader of a comment sees no stderr. */
function closingBlocks(evaluation: Report["evaluation"]): string {
  const { id, label, ciUrl, conclusion } = evaluation
  const { summary, warningDetails, problems } = conclusion
  const list = (title: string, items: string[], total = items.length): string => {
    if (total === 0) return ""
    const shown = items.slice(0, ITEMS_SHOWN)
    const more = total > shown.length && w.more(total - shown.length)
    return paragraphs([`### ${title}${aside(count(total))}`, shown.map((item) => `- ${item}`).join("\n"), more])
  }
  const named = layers(summary).map(([layer, runs]) => `${code(layer)} ${count(runs)}`)
  const warnings = warningDetails.map((one) => code(say(one)))
  const unreadable = problems.listed.map((problem) => titled(code(problem.where), code(say(problem))))
  return [
    rules(summary, id),
    paragraphs([named.length > 0 && stopped(titled(w.layers, clauses(...named)))]),
    list(w.warnings, warnings),
    list(w.unreadable, unreadable, problems.count),
    `${terms.evaluation(clauses(...[id, label, checkoutText(evaluation), ciUrl].map((one) => one && code(one))))}\n`,
  ].join("")
}

function rules(summary: Summary, evaluation: string): string {
  if (summary.rules.length === 0) return ""
  const hidden = summary.rules.length - RULES_SHOWN
  const shown = hidden > 0 ? summary.rules.toSorted((one, other) => other.broken - one.broken) : summary.rules
  const rows = shown
    .slice(0, RULES_SHOWN)
    .map(({ id, applied, broken, undecided, description }) => [
      described(code(id), description, code),
      applied + undecided === 0 ? terms.never : count(applied),
      count(broken),
      count(undecided),
    ])
  return paragraphs([
    `### ${terms.rules}${aside(countsOf(summary.variants))}`,
    markdownTable([terms.ruleColumns, ...rows], [1, 2, 3]),
    hidden > 0 && titled(w.moreRules(hidden), code(showAllCommand(evaluation))),
    noRuleNote(summary),
  ])
}

/** GitHub refuses a comment of over 65,536 characters. The difference is for the headings of the lists. */
const LENGTH = 60_000
/** What those headings may take in each further evaluation. */
const HEADINGS = 2500

/** A summary for a pull-request comment or a CI page. Several evaluations share its length. */
export async function* markdownReport(...reports: Report[]): AsyncGenerator<string> {
  const evaluations = reports.map(({ evaluation }) => evaluation)
  const rows = agentRows(evaluations, code)
  const [header = []] = rows
  const gravest = ["failed", "undecided", "passed"].flatMap((status) =>
    evaluations.filter(({ conclusion }) => conclusion.gate.status === status),
  )[0]
  const agents =
    gravest && reports.length > 1
      ? decision(gravest, evaluations) + paragraphs([markdownTable(rows, [...header.keys()].slice(1, -1))])
      : ""
  yield agents
  const share = (LENGTH + HEADINGS - agents.length) / reports.length - HEADINGS
  for (const [index, report] of reports.entries()) {
    if (index > 0) yield "\n"
    yield* oneReport(report, share)
  }
}

async function* oneReport(report: Report, length: number): AsyncGenerator<string> {
  const { evaluation } = report
  const surveyed = await survey(report)
  const head = decision(evaluation)
  const [middle, tail] = [reproduction(evaluation, surveyed) + markdownOverview(evaluation), closingBlocks(evaluation)]
  let [room, hidden] = [length - head.length - middle.length - tail.length, 0]
  const fits = (block: string): boolean => {
    const isShown = block.length <= room
    if (isShown) room -= block.length
    else hidden++
    return isShown
  }
  yield head
  yield* worseBlocks(evaluation).filter(fits)
  yield middle
  // Half is kept for the lucky passes, which no mode stands for.
  const modes = modeList(evaluation, surveyed.modes, room / 2)
  room -= modes.length
  yield modes
  yield* suiteBlocks(evaluation.conclusion).filter(fits)
  if (hidden > 0) yield paragraphs([titled(w.moreSections(hidden), code(showAllCommand(evaluation.id)))])
  yield* runLists(evaluation, surveyed.listings, room)
  yield tail
}
