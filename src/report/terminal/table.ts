import { aside, titled } from "../content/punctuation.ts"
import type { Page } from "./page.ts"
import { columnsOf, padEnd, padStart, wrap } from "./wrap.ts"

const INDENT = "  "
const NARROWEST_FIRST_COLUMN = 16

interface Layout {
  /** The first row names the columns. */
  header?: boolean
  /** The columns that hold numbers. */
  right?: number[]
  gap?: string
}

export function titleLine(page: Page, title: string, note: string): string {
  return page.lines(page.paint.bold(title) + aside(note).replace(/\S.*/s, (brackets) => page.paint.dim(brackets)))
}

/** Where it is too wide, the first column wraps. Where that is not enough, each row becomes a short list. */
export function table(
  page: Page,
  rows: readonly string[][],
  { header = false, right = [], gap = "   " }: Layout = {},
): string {
  const [top = []] = rows
  const widths = top.map((_, at) => rows.reduce((most, row) => Math.max(most, columnsOf(row[at] ?? "")), 0))
  const [natural = 0, ...others] = widths
  const room = others.reduce((left, width) => left - gap.length - width, page.width - INDENT.length)
  if (room < Math.min(natural, NARROWEST_FIRST_COLUMN)) return stacked(page, rows, header)
  widths[0] = Math.min(natural, room)

  const line = (cells: string[]): string => {
    const padded = cells.map((cell, at) => (right.includes(at) ? padStart : padEnd)(cell, widths[at] ?? 0))
    return (INDENT + padded.join(gap)).trimEnd()
  }
  return rows
    .flatMap(([first = "", ...cells], index) => {
      const lines = wrap(first, room).map((part, at) => line(at === 0 ? [part, ...cells] : [part]))
      return header && index === 0 ? lines.map(page.paint.dim) : lines
    })
    .map((text) => `${text}\n`)
    .join("")
}

function stacked(page: Page, rows: readonly string[][], header: boolean): string {
  const [names = []] = header ? rows : []
  const item = (cell: string, at: number): string => {
    const indent = at === 0 ? INDENT : INDENT + INDENT
    return cell === "" ? "" : page.lines(names[at] ? titled(names[at], cell) : cell, indent)
  }
  return rows
    .slice(header ? 1 : 0)
    .map((row) => row.map(item).join(""))
    .join("")
}
