import picocolors from "picocolors"
import { shortened } from "../content/words.ts"
import { printable, printableLine } from "../printable.ts"
import type { TerminalOptions } from "../report.ts"
import { w } from "./words.ts"
import { columnsOf, wrap } from "./wrap.ts"

export { columnsOf }

const NARROWEST = 20
const NAME_LIMIT = 300
const TEXT_LIMIT = 400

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
    const shown = all ? text : shortened(text, limit)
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
export function restOf(page: Page, hidden: number, noun: Parameters<typeof w.rest>[1]): string[] {
  page.hasShortened ||= hidden > 0
  return hidden > 0 ? [`… [${w.rest(hidden, noun)}]`] : []
}
