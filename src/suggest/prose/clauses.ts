import stringWidth from "string-width"

/** One sentence, table row or block of code of a procedure. Lines count from 1. */
export interface Clause {
  line: number
  endLine: number
  /** As written, on one line, with its own number if it has one. */
  text: string
  /** The headings above it, the outermost first. */
  headings: string[]
  /** The lines of its section that stand near it, itself among them. */
  surroundings: string
}

export interface SplitText {
  clauses: Clause[]
  /** The first line of each comment, and of the front matter. */
  hidden: number[]
}

interface Block {
  line: number
  parts: string[]
  /** It is not split into sentences. */
  isWhole?: true
  /** Only a heading has one. */
  level?: number
}

const HAN_NUMBER = "[零〇一二三四五六七八九十百千两\\d０-９]+"
const BULLET = /^(?:[-*+–—]\s+(?:\[[ xX]\]\s+)?|[•·●○■□◆▪‣※\uf0a7\uf0b7]\s*|-(?=\p{sc=Han}))/u
const NUMBERED = new RegExp(
  `^(?:\\*\\*)?(?:${[
    `第\\s*${HAN_NUMBER}\\s*[条條款项]`,
    `[(（](?:${HAN_NUMBER}|[a-zA-Z]|[ivx]+)[)）]`,
    `${HAN_NUMBER}[、．)）]`,
    "\\d{1,3}(?:\\.\\d{1,3})*\\.(?!\\d)",
    "\\d{1,3}(?:\\.\\d{1,3})+(?=\\s+\\p{Lu}|\\s*\\p{sc=Han})",
    "(?:[a-zA-Z]|[ivx]+|[IVX]+)[.)](?=\\s)",
    "[①-⒛]",
    "(?:Article|Section|Clause|Rule|Step|§)\\s*\\d+(?:\\.\\d+)*(?:[.:)]|(?=\\s+[^a-z\\s]))",
  ].join("|")})(?:\\*\\*)?`,
  "u",
)
const CHAPTER = new RegExp(`^(?:第\\s*${HAN_NUMBER}\\s*(?:[章节節篇]|部分)|(?:Chapter|Part) [\\dIVX]+\\b)`)
const FENCE = /^(?:`{3,}(?!.*`)|~{3,})/
const UNDERLINE = /^(?:={2,}|-{2,})$/
const HAS_WORDS = /[\p{L}\p{N}]/u
const ENDS_SENTENCE = /[.!?。！？][)）"'”’」*_]*$/
/** A line this wide that stops within a sentence was wrapped. A shorter one is an item of a list with no marks. */
const WRAPPED_WIDTH = 60
const SURROUNDING_CHARACTERS = 2000

/**
 * Every word of the text is in a clause, in a heading above one, or in a place that `hidden` names. It stops at one
 * clause more than `most`.
 */
export function splitClauses(text: string, most = Infinity): SplitText {
  const { lines, hidden } = visibleLines(text)
  const blocks = blocksOf(lines)
  const starts = blocks.flatMap(({ level, line }) => (level === undefined ? [] : line))
  const clauses: Clause[] = []
  let above: Block[] = []
  for (const [at, block] of blocks.entries()) {
    const { level } = block
    if (level !== undefined) above = above.filter((one) => (one.level ?? 0) < level)
    const next = blocks[at + 1]
    // A heading with nothing under it, or one that is a sentence, may be the requirement itself.
    const isTitle =
      level !== undefined && next && (next.level ?? Infinity) > level && !ENDS_SENTENCE.test(block.parts.join(""))
    const from = starts.findLast((line) => line <= block.line) ?? 1
    const to = (starts.find((line) => line > block.line) ?? lines.length + 1) - 1
    const headings = above.map(({ parts }) => parts.join(" "))
    for (const sentence of isTitle ? [] : sentencesOf(block)) {
      clauses.push({ ...sentence, headings, surroundings: around(lines, sentence, from, to) })
      if (clauses.length > most) return { clauses, hidden }
    }
    if (level !== undefined) above.push(block)
  }
  return { clauses, hidden }
}

/** What a reader of the rendered page does not see is blanked, so that the other lines keep their numbers. */
function visibleLines(text: string): { lines: string[]; hidden: number[] } {
  const hidden: number[] = []
  const whole = text.replace(/^\ufeff/, "").replace(/\r{0,2}\n|[\r\u2028\u2029]/g, "\n")
  const unseen = /^---\n(?:[a-z_-]+:.*\n(?:[ -] .*\n)*)+---(?=\n|$)|(?<!`)<!--(?:(?!<!--)[\s\S])*?-->/g
  let counted = 0
  const shown = whole.replace(unseen, (found: string, at: number) => {
    hidden.push((hidden.at(-1) ?? 1) + whole.slice(counted, at).split("\n").length - 1)
    counted = at
    return found.replace(/[^\n]+/g, "")
  })
  return { lines: shown.split("\n"), hidden }
}

function blocksOf(written: readonly string[]): Block[] {
  const lines = written.map((line) => line.replace(/^[\s>]*>\s|^\s*>(?![=\d])/, "").trim())
  const fences = lines.flatMap((text, at) => (FENCE.test(text) ? at : []))
  const blocks: Block[] = []
  let open: Block | undefined
  let header: string[] | undefined
  for (let at = 0; at < lines.length; at++) {
    const [text = "", next = "", line] = [lines[at], lines[at + 1], at + 1]
    const earlier = open
    open = undefined
    if (!text.includes("|")) header = undefined
    const fence = FENCE.exec(text)?.[0]
    const closing = fence ? fences.find((place) => place > at && lines[place]?.startsWith(fence)) : undefined
    const hashes = /^#{1,6}(?=\s|\p{sc=Han})/u.exec(text)?.[0]
    if (closing) {
      blocks.push({ line: line + 1, parts: lines.slice(at + 1, closing), isWhole: true })
      at = closing
    } else if (fence || !HAS_WORDS.test(text)) continue
    else if (hashes)
      blocks.push({ line, parts: [text.slice(hashes.length).replace(/\s#+$/, "").trim()], level: hashes.length })
    else if (header) blocks.push({ line, parts: [rowText(header, cellsOf(text))], isWhole: true })
    else if (text.includes("|") && /^[|:\s-]+$/.test(next) && next.includes("-") && lines[at + 2]?.includes("|")) {
      header = cellsOf(text)
      at++
    } else if (!earlier && UNDERLINE.test(next) && !BULLET.test(text))
      blocks.push({ line, parts: [text], level: next.startsWith("=") ? 1 : 2 })
    else if (CHAPTER.test(text) && !/[.,;，。；]/.test(text))
      blocks.push({ line, parts: [text], level: /^第[^章]*?[节節]/.test(text) ? 8 : 7 })
    else if (earlier && goesOn(lines[at - 1] ?? "", text)) {
      earlier.parts.push(text)
      open = earlier
    } else {
      open = { line, parts: [text.replace(BULLET, "")] }
      blocks.push(open)
    }
  }
  return blocks
}

const isOnlyNumber = (line: string): boolean => NUMBERED.exec(line)?.[0] === line

function goesOn(before: string, line: string): boolean {
  if (BULLET.test(line) || NUMBERED.test(line) || /[|\t]/.test(line)) return false
  if (isOnlyNumber(before)) return true
  return (
    /^\p{Ll}/u.test(line) || /[,，、]$/.test(before) || (stringWidth(before) >= WRAPPED_WIDTH && !/[:：]$/.test(before))
  )
}

function cellsOf(row: string): string[] {
  const cells = row.replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/)
  return cells.map((cell) => cell.replaceAll("\\|", "|").trim())
}

function rowText(header: readonly string[], cells: readonly string[]): string {
  return cells.flatMap((cell, at) => (cell === "" ? [] : header[at] ? `${header[at]}: ${cell}` : cell)).join("; ")
}

const WIDE = /[\p{sc=Han}\u3000-\u303f\uff00-\uffef]/u
/** A quotation, a bracket or code, which is passed over; or else the end of a sentence. */
const STOP =
  /`[^`]{1,300}`|“[^“”]{1,300}”|「[^「」]{1,300}」|"[^"]{1,300}"|[(（][^()（）]{1,300}[)）]|([。！？]+[*_]*|(?<![.!?])[.!?]+[*_]*(?=\s+[^\p{Ll}\s]))/gu
const SHORT_FORM = /(?:^|[^\p{L}])(?:\p{L}|Mr|Mrs|Ms|Dr|St|No|Nos|Art|Sec|Inc|Ltd|Co|vs|cf|approx|incl|max|min)$/u

function* sentencesOf({ line, parts, isWhole }: Block): Generator<Pick<Clause, "line" | "endLine" | "text">> {
  let text = ""
  const offsets = parts.map((part, at) => {
    const before = parts[at - 1] ?? ""
    const isUnspaced = WIDE.test(before.slice(-1)) && WIDE.test(part.charAt(0)) && !isOnlyNumber(before)
    if (at > 0 && !isUnspaced) text += " "
    text += part
    return text.length - part.length
  })
  const lineAt = (offset: number): number => line + offsets.findLastIndex((start) => start <= offset)
  const numberEnd = NUMBERED.exec(text)?.[0].length ?? 0
  const ends = [...(isWhole ? [] : text.matchAll(STOP))].flatMap(({ 1: stop, index }) => {
    const isShortForm = stop === "." && SHORT_FORM.test(text.slice(Math.max(0, index - 8), index))
    return stop && index >= numberEnd && !isShortForm ? index + stop.length : []
  })
  for (const [at, end] of [...ends, text.length].entries()) {
    const piece = text.slice(ends[at - 1] ?? 0, end)
    if (!HAS_WORDS.test(piece)) continue
    yield { line: lineAt(end - piece.trimStart().length), endLine: lineAt(end - 1), text: piece.trim() }
  }
}

function around(lines: readonly string[], own: Pick<Clause, "line" | "endLine">, from: number, to: number): string {
  const reach = (start: number, limit: number, step: number): number => {
    let [at, size] = [start, 0]
    for (; (limit - at) * step > 0; at += step) {
      size += (lines[at + step - 1]?.length ?? 0) + 1
      if (size > SURROUNDING_CHARACTERS) break
    }
    return at
  }
  const near = lines.slice(reach(own.line, from, -1) - 1, reach(own.endLine, to, 1)).join("\n")
  // A whole procedure may be saved as one line.
  return near.length > 5 * SURROUNDING_CHARACTERS ? "" : near.trim()
}
