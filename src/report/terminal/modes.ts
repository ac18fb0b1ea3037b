import type { Comparison, Mode } from "../../grade/evaluation.ts"
import { shellWord } from "../../messages/figures.ts"
import type { RunResult } from "../../run/grade.ts"
import {
  casesText,
  changeFigures,
  hiddenModes,
  MODE_CHANGES,
  MODES_SHOWN,
  modeCommand,
  modeMarks,
  modeSize,
  modesMeaning,
  modeText,
  modeWords,
  shownChanges,
} from "../content/modes.ts"
import { aside, sentences, stopped, titled } from "../content/punctuation.ts"
import type { ListedMode } from "../content/survey.ts"
import { showAllCommand, terms, VERDICTS } from "../content/words.ts"
import type { Report, TerminalOptions } from "../report.ts"
import { createPage, type Page } from "./page.ts"
import { runBlock } from "./run-lists.ts"
import { w } from "./words.ts"

type Evaluation = Report["evaluation"]

const RUNS_SHOWN = 20
const INDENT = "     "

export function modeList(page: Page, evaluation: Evaluation, modes: readonly ListedMode[]): string {
  if (modes.length === 0) return ""
  const { bold, dim } = page.paint
  const { id, conclusion } = evaluation
  const shown = page.all ? modes : modes.slice(0, MODES_SHOWN)
  const hidden = modes.slice(shown.length).map(({ mode }) => mode)
  const blocks = shown.map(({ mode, example }, index) => {
    // A full report has every run further down.
    const isExplained = example && !page.all
    return (
      modeHead(page, evaluation, mode, index + 1) +
      (isExplained ? runBlock(page, evaluation, example, VERDICTS[example.verdict], INDENT) : "") +
      page.lines(dim(page.name(modeCommand("show", id, mode.id))), INDENT, `${INDENT}  `)
    )
  })
  const closing = [
    hidden.length > 0 && titled(hiddenModes(hidden), page.name(showAllCommand(id))),
    titled(terms.toPromote, page.name(modeCommand("promote", id, "1"))),
  ]
  return [
    page.lines(bold(modeWords.title)) + page.lines(dim(modesMeaning(conclusion.summary))),
    ...blocks,
    closing.map((line) => (line ? page.lines(line, "  ", "    ") : "")).join(""),
  ].join("\n")
}

function modeHead(page: Page, { conclusion }: Evaluation, mode: Mode, rank: number): string {
  const marks = modeMarks(mode).map((mark) => page.paint.yellow(aside(mark)))
  const size = modeSize(mode, conclusion.summary) + marks.join("")
  const cases = casesText(mode, page.name, page.all ? Infinity : undefined)
  return (
    page.lines(page.paint.bold(page.name(modeText(mode))), `${String(rank).padStart(3)}. `, INDENT) +
    page.lines(cases ? sentences(stopped(size), cases) : size, INDENT)
  )
}

/** One mode and its runs, which have been masked. */
export async function* modeReport(
  evaluation: Evaluation,
  { mode, rank }: { mode: Mode; rank: number },
  results: AsyncIterable<RunResult>,
  options: TerminalOptions,
): AsyncGenerator<string> {
  const page = createPage(options)
  const { id } = evaluation
  yield page.lines(w.modeOf(page.name(mode.id), page.name(evaluation.name), page.name(id)))
  yield `\n${modeHead(page, evaluation, mode, rank)}`
  let listed = 0
  for await (const result of results) {
    yield `\n${runBlock(page, evaluation, result, VERDICTS[result.verdict])}`
    if (++listed === RUNS_SHOWN && !page.all) break
  }
  if (listed < mode.runs) yield `\n${page.lines(w.allLists(terms.moreRuns(mode.runs - listed)), "  ")}`
  const [clearest = ""] = mode.examples
  const commands = {
    [w.toSeeClearest]: `nofluke show --evaluation ${shellWord(id)} ${clearest.startsWith("-") ? "-- " : ""}${shellWord(clearest)}`,
    [w.toPromoteThem]: modeCommand("promote", id, mode.id),
  }
  yield "\n"
  for (const [purpose, command] of Object.entries(commands))
    yield page.lines(page.paint.dim(purpose)) + page.lines(page.name(command), "  ")
}

export function modeChangeList(page: Page, { modes = [] }: Comparison): string {
  if (modes.length === 0) return ""
  const { bold, dim } = page.paint
  const shown = page.all ? modes : shownChanges(modes)
  const lines = shown.map((one) => {
    const { mark, tone } = MODE_CHANGES[one.change]
    return (
      page.lines(
        titled(bold(modeWords[one.change]), page.name(modeText(one))),
        `  ${page.paint[tone](mark)} `,
        "    ",
      ) + page.lines(`${changeFigures(one)}  ${dim(page.name(one.id))}`, "      ")
    )
  })
  const hidden = modes.length - shown.length
  if (hidden > 0) lines.push(page.lines(w.allLists(terms.others(hidden)), "  "))
  return page.lines(bold(modeWords.changesTitle)) + page.lines(dim(modeWords.changesMeaning)) + lines.join("")
}
