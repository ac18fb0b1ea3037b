import { count, shellWord } from "../../messages/figures.ts"
import type { RunResult } from "../../run/grade.ts"
import { type Asked, findingsOf, findingTitle, outcomeNotes, tagsOf, tracebacksOf } from "../content/evidence.ts"
import { findingParts } from "../content/finding-text.ts"
import { aside, nameList, titled } from "../content/punctuation.ts"
import { headingOf, type Section } from "../content/sections.ts"
import type { Group, ListedSection } from "../content/survey.ts"
import { caseAndTrial, showAllCommand, terms } from "../content/words.ts"
import { inChunks } from "../in-chunks.ts"
import type { Report } from "../report.ts"
import { drawTraceback, type Page } from "./page.ts"
import { w } from "./words.ts"

const FINDINGS_SHOWN = 4

interface Context {
  page: Page
  section: Pick<Section, "mark" | "tone">
  asked: Asked
  showAll: string
}

export async function* runList(page: Page, report: Report, listing: ListedSection): AsyncGenerator<string> {
  const { section } = listing
  if (listing.groups.length === 0 && !page.all) return
  const { id, conclusion } = report.evaluation
  const context = { page, section, asked: conclusion.summary.asked, showAll: page.name(showAllCommand(id)) }
  const { title, meaning } = headingOf(section)
  yield `\n${page.lines(page.paint.bold(page.paint[section.tone](title + aside(count(listing.count)))))}`
  yield page.lines(page.paint.dim(meaning))

  if (page.all) {
    let spaced = true
    yield* inChunks(report.results({ verdict: section.verdict }), (result) => {
      if (!section.holds(result)) return ""
      const why = explanation(context, result, "    ")
      const gap = spaced || why !== "" ? "\n" : ""
      spaced = why !== ""
      return gap + runLine(context, result) + why
    })
    return
  }
  for (const group of listing.groups) yield groupText(context, group)
  const rest = listing.groups.reduce((left, group) => left - group.count, listing.count)
  if (rest > 0) yield `\n${page.lines(titled(w.otherRuns(rest), context.showAll), "  ", "    ")}`
}

/** A run's name, and below it what went wrong. */
export function runBlock(
  page: Page,
  { id, conclusion }: Report["evaluation"],
  result: RunResult,
  section: Context["section"],
  indent = "  ",
): string {
  const context = { page, section, asked: conclusion.summary.asked, showAll: page.name(showAllCommand(id)) }
  return runLine(context, result, indent) + explanation(context, result, `${indent}  `)
}

function groupText(context: Context, { count: total, examples, broken, uniform }: Group): string {
  const { page, showAll } = context
  const shared = uniform && total > 1
  const blocks = examples.map((result, index) => {
    if (!shared) return `\n${runLine(context, result)}${explanation(context, result, "    ")}`
    const lead = index === 0 ? `\n${explanation(context, result, "  ")}` : ""
    return lead + runLine(context, result)
  })
  const hidden = total - examples.length
  if (hidden > 0) {
    const alike = broken.length > 0 ? w.moreThatBroke(hidden, page.name(nameList(broken))) : w.moreAlike(hidden)
    blocks.push(shared ? "" : "\n", page.lines(titled(alike, showAll), "  ", "    "))
  }
  return blocks.join("")
}

function runLine({ page, section, asked }: Context, result: RunResult, indent = "  "): string {
  const { bold, dim } = page.paint
  const name = page.name(caseAndTrial(result))
  const tags = tagsOf(result, asked).map((tag) => dim(aside(tag).trim()))
  const parts = [name && bold(name), `${dim(terms.run)} ${page.name(shellWord(result.id))}`, ...tags]
  return page.lines(
    parts.filter(Boolean).join("  "),
    `${indent}${page.paint[section.tone](section.mark)} `,
    `${indent}  `,
  )
}

function explanation({ page, asked, showAll }: Context, result: RunResult, indent: string): string {
  const findings = findingsOf(result)
  const shown = page.all ? findings : findings.slice(0, FINDINGS_SHOWN)
  const lines = shown.map((finding) => {
    const call = finding.call ?? finding.tool
    const { advice, evidence } = findingParts(finding, page.all)
    const below = [page.text(advice), call && page.paint.cyan(page.name(call)), page.text(evidence)]
    return (
      page.lines(findingTitle(finding, page.paint.bold(page.name(finding.rule)), page.text), indent) +
      below.map((line) => (line ? page.lines(line, `${indent}  `) : "")).join("")
    )
  })
  const hidden = findings.length - shown.length
  if (hidden > 0) lines.push(page.lines(titled(terms.moreFindings(hidden), showAll), indent))
  for (const note of outcomeNotes(result, asked, page.all)) {
    const [first = "", ...rest] = page.text(note).split("\n")
    lines.push(page.lines(first, indent, `${indent}  `), ...rest.map((line) => page.lines(line, `${indent}  `)))
  }
  for (const traceback of tracebacksOf(result)) lines.push(drawTraceback(traceback, `${indent}  `))
  return lines.join("")
}
