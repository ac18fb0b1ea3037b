import { plural } from "../../base/wording.ts"
import { count, shellWord } from "../../messages/figures.ts"
import { text } from "../../messages/message.ts"
import type { RunResult } from "../../run/grade.ts"
import {
  type Asked,
  described,
  findingsOf,
  outcomeNotes,
  tagsOf,
  tracebacksOf,
  whatHappened,
} from "../content/evidence.ts"
import type { Section } from "../content/sections.ts"
import type { Group, ListedSection } from "../content/survey.ts"
import { caseAndTrial, showAllCommand } from "../content/words.ts"
import { inChunks } from "../in-chunks.ts"
import type { Report } from "../report.ts"
import { drawTraceback, type Page } from "./page.ts"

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
  const title = page.paint.bold(page.paint[section.tone](`${section.title} (${count(listing.count)})`))
  yield `\n${page.lines(title)}${page.lines(page.paint.dim(section.meaning))}`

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
  if (rest > 0) yield `\n${page.lines(`… and ${plural(rest, "other run")}: ${context.showAll}`, "  ", "    ")}`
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
    const alike = broken.length > 0 ? `that broke ${page.name(broken.join(", "))}` : "like this"
    blocks.push(shared ? "" : "\n", page.lines(`… and ${count(hidden)} more ${alike}: ${showAll}`, "  ", "    "))
  }
  return blocks.join("")
}

function runLine({ page, section, asked }: Context, result: RunResult, indent = "  "): string {
  const { bold, dim } = page.paint
  const name = page.name(caseAndTrial(result))
  const tags = tagsOf(result, asked).map((tag) => dim(`(${tag})`))
  const parts = [name && bold(name), `${dim("run")} ${page.name(shellWord(result.id))}`, ...tags]
  return page.lines(
    parts.filter(Boolean).join("  "),
    `${indent}${page.paint[section.tone](section.mark)} `,
    `${indent}  `,
  )
}

function explanation({ page, asked, showAll }: Context, result: RunResult, indent: string): string {
  const evidence = findingsOf(result)
  const shown = page.all ? evidence : evidence.slice(0, FINDINGS_SHOWN)
  const lines = shown.map((finding) => {
    const call = finding.call ?? finding.tool
    return (
      page.lines(
        `${page.paint.bold(page.name(finding.rule))}${described(finding, (one) => page.text(one))} ${whatHappened(finding)}`,
        indent,
      ) +
      (call === undefined ? "" : page.lines(page.paint.cyan(page.name(call)), `${indent}  `)) +
      page.lines(page.text(text(finding)), `${indent}  `)
    )
  })
  const hidden = evidence.length - shown.length
  if (hidden > 0) lines.push(page.lines(`… and ${plural(hidden, "more finding")}: ${showAll}`, indent))
  for (const note of outcomeNotes(result, asked)) {
    const [first = "", ...rest] = page.text(note).split("\n")
    lines.push(page.lines(first, indent, `${indent}  `), ...rest.map((line) => page.lines(line, `${indent}  `)))
  }
  for (const traceback of tracebacksOf(result)) lines.push(drawTraceback(traceback, `${indent}  `))
  return lines.join("")
}
