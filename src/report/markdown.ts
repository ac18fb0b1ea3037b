import { plural } from "../base/wording.ts"
import type { Summary } from "../grade/evaluation.ts"
import { count } from "../messages/figures.ts"
import { text } from "../messages/message.ts"
import { agentRows } from "./content/agents.ts"
import { described } from "./content/evidence.ts"
import { layers, noRuleNote } from "./content/figures.ts"
import { survey } from "./content/survey.ts"
import { countsOf } from "./content/tables.ts"
import { showAllCommand } from "./content/words.ts"
import { checkoutText } from "./history.ts"
import { code, markdownOverview, markdownTable, paragraphs, runLists, suiteBlocks } from "./markdown/blocks.ts"
import { modeList } from "./markdown/modes.ts"
import { decision, reproduction, worseBlocks } from "./markdown/opening.ts"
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
    const more = total > shown.length && `… and ${count(total - shown.length)} more.`
    return paragraphs([`### ${title} (${count(total)})`, shown.map((item) => `- ${item}`).join("\n"), more])
  }
  const named = layers(summary).map(([layer, runs]) => `${code(layer)} ${count(runs)}`)
  const warnings = warningDetails.map((one) => code(text(one)))
  const unreadable = problems.listed.map((problem) => `${code(problem.where)}: ${code(text(problem))}`)
  return [
    rules(summary, id),
    paragraphs([named.length > 0 && `Runs that went wrong in each layer: ${named.join(", ")}.`]),
    list("Warnings", warnings),
    list("Unreadable records", unreadable, problems.count),
    `Evaluation ${[id, label, checkoutText(evaluation), ciUrl].flatMap((one) => (one ? code(one) : [])).join(", ")}\n`,
  ].join("")
}

function rules(summary: Summary, evaluation: string): string {
  if (summary.rules.length === 0) return ""
  const hidden = summary.rules.length - RULES_SHOWN
  const shown = hidden > 0 ? summary.rules.toSorted((one, other) => other.broken - one.broken) : summary.rules
  const rows = shown
    .slice(0, RULES_SHOWN)
    .map(({ id, applied, broken, undecided, requires, description }) => [
      code(id) + described({ description }, code),
      applied + undecided === 0 ? "never" : count(applied),
      count(broken),
      count(undecided),
      broken > 0 ? code(requires) : "",
    ])
  return paragraphs([
    `### Rules (${countsOf(summary.variants)})`,
    markdownTable([["rule", "applied", "broken", "undecided", "requires"], ...rows], [1, 2, 3]),
    hidden > 0 && `… and ${plural(hidden, "more rule")}: ${code(showAllCommand(evaluation))}`,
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
  if (hidden > 0) yield paragraphs([`… and ${plural(hidden, "more section")}: ${code(showAllCommand(evaluation.id))}`])
  yield* runLists(evaluation, surveyed.listings, room)
  yield tail
}
