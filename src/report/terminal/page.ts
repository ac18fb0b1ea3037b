import picocolors from "picocolors"
import stringWidth from "string-width"
import wrapAnsi from "wrap-ansi"
import { plural, shorten } from "../../base/wording.ts"
import { printable, printableLine } from "../printable.ts"
import type { TerminalOptions } from "../report.ts"

const NARROWEST = 20
const NAME_LIMIT = 300
const TEXT_LIMIT = 400
const PLAIN_ASCII = /^[ -~]*$/
const COLOUR = String.raw`(?:\u001b\[\d+m)`
const VISIBLE = String.raw`[^\u001b]`
/** Intl.Segmenter takes quadratic time, so a long line is wrapped in pieces. None ends in a space or inside a colour. */
const PIECE = new RegExp(String.raw`(?=.)(?:${COLOUR}*${VISIBLE}){0,500}(?:${COLOUR}|\s)*${VISIBLE}?${COLOUR}*`, "gsu")

/** How text reaches the terminal. Whatever a user wrote goes through `name` or `text` first. */
export interface Page {
  width: number
  all: boolean
  /** Something that it was given is not shown whole. */
  hasShortened: boolean
  paint: ReturnType<typeof picocolors.createColors>
  /** Safe, and on one line. */
  name(text: string): string
  /** Safe, with its line breaks. */
  text(text: string): string
  /** Whole lines no wider than the page. The first starts with `first`, and the others with `rest`. */
  lines(text: string, first?: string, rest?: string): string
}

export function createPage(options: TerminalOptions): Page {
  const width = Math.max(NARROWEST, Math.floor(options.width) || 80)
  const all = options.all ?? false
  const within = (text: string, limit: number): string => {
    const shown = all ? text : shorten(text, limit)
    page.hasShortened ||= shown !== text
    return shown
  }
  const page: Page = {
    width,
    all,
    hasShortened: false,
    paint: picocolors.createColors(options.color),
    name: (text) => printableLine(within(text, NAME_LIMIT)),
    text: (text) => printable(within(text, TEXT_LIMIT)),
    lines(text, first = "", rest = first) {
      const rows = wrap(text, width - Math.max(columnsOf(first), columnsOf(rest)))
      return rows.map((row, index) => `${((index === 0 ? first : rest) + row).trimEnd()}\n`).join("")
    },
  }
  return page
}

/** As Python prints it: wrapping would move its carets, and break the paths that a terminal makes links of. */
export function drawTraceback(traceback: string | undefined, indent: string): string {
  return traceback === undefined ? "" : `${printable(traceback).replace(/^(?=.)/gm, indent)}\n`
}

/** The line that stands for the rest of a list, if there is any. */
export function restOf(page: Page, hidden: number, noun: string): string[] {
  page.hasShortened ||= hidden > 0
  return hidden > 0 ? [`… [${plural(hidden, `more ${noun}`)}]`] : []
}

export function columnsOf(text: string): number {
  // The tree's own lines are one column each, and measuring them properly would be most of the cost of a long run.
  return /^[ -~│├└─]*$/.test(text) ? text.length : stringWidth(text)
}

export function wrap(text: string, columns: number): string[] {
  return text.split("\n").flatMap((line) => {
    if (line.length <= columns && PLAIN_ASCII.test(line)) return [line]
    // Indentation is kept, so that laid-out JSON stays readable.
    const indent = " ".repeat(Math.max(0, Math.min(line.search(/[^ ]/), Math.floor(columns / 2))))
    const rows: string[] = []
    for (const [piece] of line.matchAll(PIECE)) {
      const room = Math.max(2, columns - indent.length)
      rows.push(...wrapAnsi((rows.pop() ?? "") + piece, room, { hard: true }).split("\n"))
    }
    return rows.map((row) => indent + row)
  })
}
