import { plural } from "../../base/wording.ts"
import type { Comparison } from "../../grade/evaluation.ts"
import {
  casesText,
  changeFigures,
  hiddenModes,
  MODE_CHANGES,
  MODE_CHANGES_MEANING,
  MODE_CHANGES_TITLE,
  MODES_SHOWN,
  MODES_TITLE,
  modeCommand,
  modeMarks,
  modeSize,
  modesMeaning,
  modeText,
  shownChanges,
} from "../content/modes.ts"
import type { ListedMode } from "../content/survey.ts"
import { showAllCommand } from "../content/words.ts"
import type { Report } from "../report.ts"
import { code, explanation, paragraphs, runName } from "./blocks.ts"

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
    const marks = modeMarks(mode).map((mark) => ` (${mark})`)
    const lines = [
      casesText(mode, code),
      example && `Such as ${runName(example, summary.asked)}${explanation(example, summary.asked, "     ")}`,
      code(modeCommand("show", id, mode.id)),
    ].flatMap((line) => (line ? `\n   - ${line}` : []))
    const item = `${items.length + 1}. ${code(modeText(mode))}: **${modeSize(mode, summary)}**${marks.join("")}${lines.join("")}`
    left -= item.length + 1
    if (left < 0) break
    items.push(item)
  }
  const hidden = modes.slice(items.length).map(({ mode }) => mode)
  return paragraphs([
    `### ${MODES_TITLE}`,
    modesMeaning(summary),
    items.join("\n"),
    hidden.length > 0 && `${hiddenModes(hidden)}: ${code(showAllCommand(id))}`,
    `To turn a mode into regression cases: ${code(modeCommand("promote", id, "1"))}`,
  ])
}

export function modeChangeList({ modes = [] }: Comparison): string {
  if (modes.length === 0) return ""
  const items = shownChanges(modes).map(
    (one) => `- **${MODE_CHANGES[one.change].word}**: ${code(modeText(one))} (${changeFigures(one)})`,
  )
  const hidden = modes.length - items.length
  return paragraphs([
    `### ${MODE_CHANGES_TITLE}`,
    MODE_CHANGES_MEANING,
    items.join("\n"),
    hidden > 0 && `… and ${plural(hidden, "other")}.`,
  ])
}
