import stringWidth from "string-width"
import wrapAnsi from "wrap-ansi"

const PLAIN_ASCII = /^[ -~]*$/
const COLOUR = String.raw`(?:\u001b\[\d+m)`
const VISIBLE = String.raw`[^\u001b]`
/** Intl.Segmenter takes quadratic time, so a long line is wrapped in pieces. None ends in a space or inside a colour. */
const PIECE = new RegExp(String.raw`(?=.)(?:${COLOUR}*${VISIBLE}){0,500}(?:${COLOUR}|\s)*${VISIBLE}?${COLOUR}*`, "gsu")

/** Chinese and Japanese have no spaces, and a line may end after any of their characters. */
const WIDE = String.raw`\p{sc=Han}\u3001-\u30ff\uff01-\uff60`
const HAS_WIDE = new RegExp(`[${WIDE}]`, "u")
const OPENS = String.raw`(?:${COLOUR}|[（【《「『“‘(\["])`
const CLOSES = String.raw`(?:${COLOUR}|[，。、；：？！）】》」』”’…,.;:?!)\]"])`
/** What stays on one line: a word or a wide character, with the marks that may not end a line and may not begin one. */
const UNIT = new RegExp(
  String.raw`( *)(${OPENS}*(?:[${WIDE}]\p{M}*|(?:${COLOUR}|[^ \u001b“‘${WIDE}])+))(${CLOSES}*)`,
  "gu",
)
const COLOURS = new RegExp(COLOUR, "g")
const ENDS = { weight: "\u001b[22m", colour: "\u001b[39m" }
const LONGEST_MEASURED = 500

export function columnsOf(text: string): number {
  // The tree's own lines are one column each, and measuring them properly would be most of the cost of a long run.
  return /^[ -~│├└─]*$/.test(text) ? text.length : stringWidth(text)
}

const padding = (text: string, columns: number): string => " ".repeat(Math.max(0, columns - columnsOf(text)))

export const padEnd = (text: string, columns: number): string => text + padding(text, columns)
export const padStart = (text: string, columns: number): string => padding(text, columns) + text

export function wrap(text: string, columns: number): string[] {
  return text.split("\n").flatMap((line) => {
    if (line.length <= columns && PLAIN_ASCII.test(line)) return [line]
    // Indentation is kept, so that laid-out JSON stays readable.
    const indent = " ".repeat(Math.max(0, Math.min(line.search(/[^ ]/), Math.floor(columns / 2))))
    const room = Math.max(2, columns - indent.length)
    return (HAS_WIDE.test(line) ? wrapWide : wrapAtSpaces)(line, room).map((row) => indent + row)
  })
}

function wrapAtSpaces(line: string, room: number): string[] {
  const rows: string[] = []
  for (const [piece] of line.matchAll(PIECE))
    rows.push(...wrapAnsi((rows.pop() ?? "") + piece, room, { hard: true }).split("\n"))
  return rows
}

function wrapWide(line: string, room: number): string[] {
  const rows: string[] = []
  let [row, used] = ["", 0]
  for (const [, spaces = "", word = "", marks = ""] of line.matchAll(UNIT)) {
    const unit = word + marks
    const gap = used === 0 ? "" : spaces
    const width = unit.length > LONGEST_MEASURED ? Infinity : columnsOf(unit)
    if (used + gap.length + width <= room) {
      row += gap + unit
      used += gap.length + width
      continue
    }
    if (used > 0) rows.push(row)
    const parts = width <= room ? [unit] : cut(word, marks, room)
    row = parts.pop() ?? ""
    used = columnsOf(row)
    for (const part of parts) rows.push(part)
  }
  return withOwnColours([...rows, row])
}

/** A word that is wider than the page. Its last part has room for the marks after it, unless they are a crowd. */
function cut(word: string, marks: string, room: number): string[] {
  const left = marks.length > LONGEST_MEASURED ? 0 : room - columnsOf(marks)
  if (left < room / 2) return wrapAtSpaces(word + marks, room)
  const parts = wrapAtSpaces(word, Math.max(2, left))
  return parts.with(-1, parts.at(-1) + marks)
}

/** Each row ends its colours and the next takes them up, so that the margin between them has none. */
function withOwnColours(rows: string[]): string[] {
  let open = { weight: "", colour: "" }
  return rows.map((row) => {
    const start = open.weight + open.colour
    for (const [code] of row.matchAll(COLOURS)) {
      const kind = /\[(?:1|2|22)m/.test(code) ? "weight" : "colour"
      open = { ...open, [kind]: code === ENDS[kind] ? "" : code }
    }
    return start + row + (open.colour && ENDS.colour) + (open.weight && ENDS.weight)
  })
}
