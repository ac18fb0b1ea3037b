import type { Comparison } from "../../grade/evaluation.ts"
import {
  casesText,
  changeFigures,
  hiddenModes,
  MODES_SHOWN,
  modeCommand,
  modeMarks,
  modeSize,
  modesMeaning,
  modeText,
  modeWords,
  shownChanges,
} from "../content/modes.ts"
import { aside, stopped, titled } from "../content/punctuation.ts"
import type { ListedMode } from "../content/survey.ts"
import { showAllCommand, terms } from "../content/words.ts"
import type { Report } from "../report.ts"
import { code, explanation, paragraphs, runName } from "./blocks.ts"
import { w } from "./words.ts"

/** Lists modes until `room` characters are used, and counts the rest. */
export function modeList(
  { id, conclusion: { summary } }: Report["evaluation"],
  modes: readonly ListedMode[],
  room: number,
): string {
  if (modes.length === 0) return ""
  const items: string[] = []
  let left = room
  for (const { mode, example } of modes.slice(0, MODES_SHOWN)) {
    const marks = modeMarks(mode).map((mark) => aside(mark))
    const lines = [
      casesText(mode, code),
      example && w.suchAs(runName(example, summary.asked)) + explanation(example, summary.asked, "     "),
      code(modeCommand("show", id, mode.id)),
    ].flatMap((line) => (line ? `\n   - ${line}` : []))
    const item = `${items.length + 1}. ${titled(code(modeText(mode)), `**${modeSize(mode, summary)}**`)}${marks.join("")}${lines.join("")}`
    left -= item.length + 1
    if (left < 0) break
    items.push(item)
  }
  const hidden = modes.slice(items.length).map(({ mode }) => mode)
  return paragraphs([
    `### ${modeWords.title}`,
    modesMeaning(summary),
    items.join("\n"),
    hidden.length > 0 && titled(hiddenModes(hidden), code(showAllCommand(id))),
    titled(terms.toPromote, code(modeCommand("promote", id, "1"))),
  ])
}

export function modeChangeList({ modes = [] }: Comparison): string {
  if (modes.length === 0) return ""
  const items = shownChanges(modes).map(
    (one) => `- ${titled(`**${modeWords[one.change]}**`, code(modeText(one)))}${aside(changeFigures(one))}`,
  )
  const hidden = modes.length - items.length
  return paragraphs([
    `### ${modeWords.changesTitle}`,
    modeWords.changesMeaning,
    items.join("\n"),
    hidden > 0 && stopped(terms.others(hidden)),
  ])
}
