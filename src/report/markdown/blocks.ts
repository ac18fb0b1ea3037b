import { plural, shorten } from "../../base/wording.ts"
import type { Conclusion } from "../../grade/evaluation.ts"
import { count } from "../../messages/figures.ts"
import { text } from "../../messages/message.ts"
import type { RunResult } from "../../run/grade.ts"
import { type CaseList, changeCounts, changeLists, sampleOf } from "../content/case-lists.ts"
import { differenceTable, tagDifferenceTable, testSentence } from "../content/differences.ts"
import { type Asked, described, findingsOf, outcomeNotes, tagsOf, whatHappened } from "../content/evidence.ts"
import {
  grid,
  halfCounts,
  PASS_HAT_K_MEANING,
  PASS_HAT_K_SHOWN,
  passHatKRows,
  rateNotes,
  rates,
  unreadableNote,
} from "../content/figures.ts"
import { guardNote, guardTable } from "../content/guard.ts"
import { intentTable, judgeNotes, questionTable } from "../content/judges.ts"
import { unpricedNote } from "../content/spending.ts"
import type { Group, ListedSection } from "../content/survey.ts"
import { goalTable, retestNote, runsText, type TitledTable, tagTable, variantTable } from "../content/tables.ts"
import { caseAndTrial, showAllCommand } from "../content/words.ts"
import { printableLine } from "../printable.ts"
import type { Report } from "../report.ts"

const TEXT_LIMIT = 300

/** A user's text. Only in a code span does GitHub leave mentions, issue numbers and bare addresses alone. */
export function code(text: string): string {
  return codeSpan(shorten(printableLine(text), TEXT_LIMIT))
}

export function codeSpan(line: string): string {
  const longest = (line.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0)
  const fence = "`".repeat(longest + 1)
  const padding = /^[` ]|[` ]$|^$/.test(line) ? " " : ""
  return fence + padding + line + padding + fence
}

/** A phrase of our own as it is, unless it holds more than words and numbers. Not for the start of a line. */
export function phrase(text: string): string {
  return /^(?:[a-z\d ,;'()%^-]|\.\d)+$/i.test(text) ? text : code(text)
}

/** The first row is the header. `right` lists the columns that hold numbers. */
export function markdownTable([header = [], ...rows]: readonly string[][], right: number[] = []): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`
  return [header, header.map((_, at) => (right.includes(at) ? "--:" : "---")), ...rows].map(line).join("\n")
}

export function paragraphs(blocks: readonly (string | false | undefined)[]): string {
  return blocks
    .filter(Boolean)
    .map((block) => `${block}\n\n`)
    .join("")
}

const FINDINGS_SHOWN = 3

/** Lists runs until `room` characters are used. Each section still has its heading and counts what it leaves out. */
export function* runLists(
  evaluation: Report["evaluation"],
  listings: ListedSection[],
  room: number,
): Generator<string> {
  const { asked } = evaluation.conclusion.summary
  let left = room
  for (const { section, count: total, groups } of listings) {
    if (groups.length === 0) continue
    const items: string[] = []
    let hidden = total
    for (const { text, runs } of groups.flatMap((group) => groupItems(group, asked))) {
      if (text.length > left) break
      left -= text.length + 1
      hidden -= runs
      items.push(text)
    }
    yield paragraphs([
      `### ${section.mark} ${section.title} (${count(total)})`,
      section.meaning,
      items.join("\n"),
      hidden > 0 && `… and ${plural(hidden, "more run")}: ${code(showAllCommand(evaluation.id))}`,
    ])
  }
}

function groupItems({ examples, uniform }: Group, asked: Asked): { text: string; runs: number }[] {
  const [first] = examples
  if (first && uniform) {
    const names = examples.map((result) => runName(result, asked)).join("; ")
    return [{ text: `- ${names}${explanation(first, asked)}`, runs: examples.length }]
  }
  return examples.map((result) => ({ text: `- ${runName(result, asked)}${explanation(result, asked)}`, runs: 1 }))
}

export function runName(result: RunResult, asked: Asked): string {
  const label = caseAndTrial(result)
  const tags = tagsOf(result, asked).map((tag) => `(${tag})`)
  return [label && code(label), `run ${code(result.id)}`, ...tags].filter(Boolean).join(" ")
}

export function explanation(result: RunResult, asked: Asked, indent = "  "): string {
  const evidence = findingsOf(result)
  const lines = evidence.slice(0, FINDINGS_SHOWN).map((finding) => {
    const call = finding.call ?? finding.tool
    return `${code(finding.rule)}${described(finding, code)} ${whatHappened(finding)}${call ? `, ${code(call)}` : ""}: ${code(text(finding))}`
  })
  if (evidence.length > FINDINGS_SHOWN) lines.push(`… and ${plural(evidence.length - FINDINGS_SHOWN, "more finding")}`)
  const notes = outcomeNotes(result, asked).map((note) => code(note.replace(/\s*\n\s*/g, " ↵ ")))
  return [...lines, ...notes].map((line) => `\n${indent}- ${line}`).join("")
}

export function markdownOverview({ id, policy, conclusion }: Report["evaluation"]): string {
  const { summary, problems } = conclusion
  const quadrants = grid(summary)?.map((row) => row.map(({ text }) => text))
  const trials = passHatKRows(summary)
  const hidden = trials.length - 1 - PASS_HAT_K_SHOWN
  return paragraphs([
    "### All runs",
    problems.count > 0 && `**✗ ${unreadableNote(problems.count)}**`,
    `${runsText(summary)}${policy === undefined ? "" : `, graded against ${code(policy)}`}.`,
    quadrants
      ? markdownTable(quadrants)
      : halfCounts(summary)
          .map(({ text }) => `- ${text}`)
          .join("\n"),
    rates(summary)
      .map(([label, rate, interval]) => `${label} **${rate}**${interval && ` (${interval})`}.`)
      .join(" "),
    rateNotes(summary).join(" "),
    retestNote(summary),
    unpricedNote(summary.unpriced, code),
    ...judgeNotes(summary, code),
    guardNote(summary),
    trials.length > 0 && `${markdownTable(trials.slice(0, 1 + PASS_HAT_K_SHOWN), [0, 1, 2])}\n\n${PASS_HAT_K_MEANING}`,
    hidden > 0 && `… and ${plural(hidden, "more value")} of k: ${code(showAllCommand(id))}`,
  ])
}

const ROWS_SHOWN = 15

/** What a baseline and a suite add to a report, beside what got worse. */
export function suiteBlocks({ summary, comparison }: Conclusion): string[] {
  const compared = comparison && [
    titledTable(differenceTable(comparison, code)) +
      paragraphs([`${testSentence(comparison)} ${changeCounts(comparison)}`]),
    ...changeLists(comparison)
      .filter(({ isWorse }) => !isWorse)
      .map(caseList),
  ]
  return [
    ...(compared ?? []),
    titledTable(guardTable(summary, code)),
    titledTable(comparison ? tagDifferenceTable(comparison, code) : tagTable(summary, code)),
    titledTable(variantTable(summary, code)),
    titledTable(goalTable(summary, code)),
    titledTable(questionTable(summary, code)),
    titledTable(intentTable(summary, code)),
  ].filter(Boolean)
}

export function titledTable({ title, note, rows }: TitledTable): string {
  const [header = []] = rows
  if (rows.length < 2) return ""
  const hidden = rows.length - 1 - ROWS_SHOWN
  return paragraphs([
    `### ${title} (${note})`,
    markdownTable(rows.slice(0, 1 + ROWS_SHOWN), [...header.keys()].slice(1)),
    hidden > 0 && `… and ${plural(hidden, "more row")}.`,
  ])
}

export function caseList({ title, meaning, mark, cases, items }: CaseList): string {
  if (items.length === 0) return ""
  const { explained, named, hidden } = sampleOf(items)
  const lines = explained.map(({ case: name, variant, figures, why }) => {
    const label = code(name) + (variant === undefined ? "" : ` under ${code(variant)}`)
    return `- ${label}${figures && `: ${figures}`}${why === undefined ? "" : `\n  - ${code(why)}`}`
  })
  if (named.length > 0) lines.push(`- Also ${named.map(code).join(", ")}.`)
  return paragraphs([
    `### ${mark} ${title} (${count(cases)})`,
    meaning,
    lines.join("\n"),
    hidden > 0 && `… and ${plural(hidden, "other")}.`,
  ])
}
