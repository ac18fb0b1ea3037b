import type { Conclusion } from "../../grade/evaluation.ts"
import { count } from "../../messages/figures.ts"
import type { RunResult } from "../../run/grade.ts"
import { type CaseList, changeCounts, changeLists, sampleOf } from "../content/case-lists.ts"
import { differenceTable, tagDifferenceTable, testSentence } from "../content/differences.ts"
import { type Asked, findingsOf, findingTitle, outcomeNotes, tagsOf } from "../content/evidence.ts"
import {
  grid,
  halfCounts,
  PASS_HAT_K_SHOWN,
  passHatKMeaning,
  passHatKRows,
  rateNotes,
  rates,
  unreadableNote,
} from "../content/figures.ts"
import { type DescribedRules, faultText, findingText } from "../content/finding-text.ts"
import { guardNote, guardTable } from "../content/guard.ts"
import { intentTable, judgeNotes, questionTable } from "../content/judges.ts"
import { aside, asides, clauses, sentences, stopped, titled } from "../content/punctuation.ts"
import { headingOf } from "../content/sections.ts"
import { unpricedNote } from "../content/spending.ts"
import type { Group, ListedSection } from "../content/survey.ts"
import { goalTable, retestNote, runsText, type TitledTable, tagTable, variantTable } from "../content/tables.ts"
import { caseAndTrial, shortened, showAllCommand, terms } from "../content/words.ts"
import { printableLine } from "../printable.ts"
import type { Report } from "../report.ts"
import { w } from "./words.ts"

const TEXT_LIMIT = 300

/** A user's text. Only in a code span does GitHub leave mentions, issue numbers and bare addresses alone. */
export function code(text: string): string {
  return codeSpan(shortened(printableLine(text), TEXT_LIMIT))
}

export function codeSpan(line: string): string {
  const longest = (line.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0)
  const fence = "`".repeat(longest + 1)
  const padding = /^[` ]|[` ]$|^$/.test(line) ? " " : ""
  return fence + padding + line + padding + fence
}

/** A phrase of our own as it is, unless it holds more than words and numbers. Not for the start of a line. */
export function phrase(text: string): string {
  return /^(?:[a-zA-Z\d ,;'()%^\p{sc=Han}，、；：（）“”-]|\.\d)+$/u.test(text) ? text : code(text)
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
    const { title, meaning } = headingOf(section)
    yield paragraphs([
      `### ${section.mark} ${title}${aside(count(total))}`,
      meaning,
      items.join("\n"),
      hidden > 0 && titled(terms.moreRuns(hidden), code(showAllCommand(evaluation.id))),
    ])
  }
}

function groupItems({ examples, uniform }: Group, asked: Asked): { text: string; runs: number }[] {
  const [first] = examples
  if (first && uniform) {
    const names = asides(...examples.map((result) => runName(result, asked)))
    return [{ text: `- ${names}${explanation(first, asked)}`, runs: examples.length }]
  }
  return examples.map((result) => ({ text: `- ${runName(result, asked)}${explanation(result, asked)}`, runs: 1 }))
}

export function runName(result: RunResult, asked: Asked): string {
  const label = caseAndTrial(result)
  const tags = tagsOf(result, asked).map((tag) => aside(tag).trim())
  return [label && code(label), `${terms.run} ${code(result.id)}`, ...tags].filter(Boolean).join(" ")
}

export function explanation(result: RunResult, asked: Asked, indent = "  "): string {
  const evidence = findingsOf(result)
  const lines = evidence.slice(0, FINDINGS_SHOWN).map((finding) => {
    const call = finding.call ?? finding.tool
    const why = findingText(finding)
    return titled(clauses(findingTitle(finding, code(finding.rule), code), call && code(call)), why && code(why))
  })
  if (evidence.length > FINDINGS_SHOWN) lines.push(terms.moreFindings(evidence.length - FINDINGS_SHOWN))
  const notes = outcomeNotes(result, asked).map((note) => code(note.replace(/\s*\n\s*/g, " ↵ ")))
  return [...lines, ...notes].map((line) => `\n${indent}- ${line}`).join("")
}

export function markdownOverview({ id, policy, conclusion }: Report["evaluation"]): string {
  const { summary, problems } = conclusion
  const quadrants = grid(summary)?.map((row) => row.map(({ text }) => text))
  const trials = passHatKRows(summary)
  const hidden = trials.length - 1 - PASS_HAT_K_SHOWN
  return paragraphs([
    `### ${w.allRuns}`,
    problems.count > 0 && `**✗ ${unreadableNote(problems.count)}**`,
    stopped(clauses(runsText(summary), policy !== undefined && terms.gradedAgainst(code(policy)))),
    quadrants
      ? markdownTable(quadrants)
      : halfCounts(summary)
          .map(({ text }) => `- ${text}`)
          .join("\n"),
    sentences(...rates(summary).map(([label, rate, interval]) => stopped(`${label} **${rate}**${aside(interval)}`))),
    sentences(...rateNotes(summary)),
    retestNote(summary),
    unpricedNote(summary.unpriced, code),
    ...judgeNotes(summary, code),
    guardNote(summary),
    trials.length > 0 && `${markdownTable(trials.slice(0, 1 + PASS_HAT_K_SHOWN), [0, 1, 2])}\n\n${passHatKMeaning()}`,
    hidden > 0 && titled(terms.moreOfK(hidden), code(showAllCommand(id))),
  ])
}

const ROWS_SHOWN = 15

/** What a baseline and a suite add to a report, beside what got worse. */
export function suiteBlocks({ summary, comparison }: Conclusion): string[] {
  const compared = comparison && [
    titledTable(differenceTable(comparison, code)) +
      paragraphs([sentences(testSentence(comparison), changeCounts(comparison))]),
    ...changeLists(comparison)
      .filter(({ isWorse }) => !isWorse)
      .map((list) => caseList(list, summary.rules)),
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
    `### ${title}${aside(note)}`,
    markdownTable(rows.slice(0, 1 + ROWS_SHOWN), [...header.keys()].slice(1)),
    hidden > 0 && stopped(terms.moreRows(hidden)),
  ])
}

export function caseList({ title, meaning, mark, cases, items }: CaseList, rules: DescribedRules): string {
  if (items.length === 0) return ""
  const { explained, named, hidden } = sampleOf(items)
  const lines = explained.map(({ case: name, variant, figures, why, whyDetails }) => {
    const label = variant === undefined ? code(name) : terms.under(code(name), code(variant))
    return `- ${titled(label, figures)}${why === undefined ? "" : `\n  - ${code(faultText(whyDetails, why, rules))}`}`
  })
  if (named.length > 0) lines.push(`- ${terms.also(named.map(code))}`)
  return paragraphs([
    `### ${mark} ${title}${aside(count(cases))}`,
    meaning,
    lines.join("\n"),
    hidden > 0 && stopped(terms.others(hidden)),
  ])
}
