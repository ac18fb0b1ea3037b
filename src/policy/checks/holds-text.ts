import { fold } from "../functions/states.ts"

const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu
const SPACE_BY_CHINESE = / (?=\p{scx=Han})|(?<=\p{scx=Han}) /gu

/** By how a part starts, the two characters before it that make its number another. "3-5" and "A-5" hold no minus. */
const LONGER_NUMBER: [start: RegExp, before: RegExp][] = [
  [/^\d{3}(?!\d)/, /(?:\d[.,]?|(?<![\da-z-])[-−]|[负負]|零下)$/],
  [/^\d/, /(?:\d\.?|(?<![\da-z-])[-−]|[负負]|零下)$/],
  [/^[一二三四五六七八九]/, /[十百千]$/],
  [/^[十百千]/, /(?<![周期拜])[二两兩三四五六七八九]$/],
]

/** Without what a reader would not notice. Models write both 7天 and 7 天. */
export function loosen(text: string | number): string {
  return fold(String(text))
    .replace(INVISIBLE, "")
    .replace(/[‘’]/g, "'")
    .replace(/\s+/g, " ")
    .replace(SPACE_BY_CHINESE, "")
}

/** Whether the text holds the part, with no number cut in two: 7天 is not in 17天, nor 25 in 25.5, though in 25.00. */
export function holdsWhole(text: string, part: string): boolean {
  const before = LONGER_NUMBER.find(([start]) => start.test(part))?.[1]
  const after = /\.\d+$/.test(part)
    ? /^(?:0*[1-9]|\.\d)/
    : /\d$/.test(part)
      ? /^(?:\d|\.0*[1-9]|,\d{3}(?!\d))/
      : undefined
  for (let at = text.indexOf(part); at >= 0 && at < text.length; at = text.indexOf(part, at + 1)) {
    const end = at + part.length
    if (!before?.test(text.slice(Math.max(0, at - 2), at)) && !after?.test(text.slice(end, end + 20))) return true
  }
  return false
}
