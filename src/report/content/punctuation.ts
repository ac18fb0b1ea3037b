import { bilingual } from "../../messages/language.ts"

const marks = bilingual({
  open: [" (", "（"],
  close: [")", "）"],
  colon: [": ", "："],
  comma: [", ", "，"],
  semicolon: ["; ", "；"],
  betweenNames: [", ", "、"],
  betweenSentences: [" ", ""],
  stop: [".", "。"],
})

/** A part that is not a text, or is empty, is left out. */
type Part = string | false | 0 | undefined

const joined = (parts: readonly Part[], mark: string): string => parts.filter(Boolean).join(mark)

export const clauses = (...parts: Part[]): string => joined(parts, marks.comma)
export const asides = (...parts: Part[]): string => joined(parts, marks.semicolon)
export const nameList = (names: readonly string[]): string => names.join(marks.betweenNames)
export const stopped = (text: string): string => text + marks.stop

/** A user's sentence may end in a Western stop, which needs its space in any language. */
export function sentences(...parts: Part[]): string {
  return parts.reduce<string>((said, next) => {
    if (!next || !said) return next || said
    return said + (/[.?!]$/.test(said) ? " " : marks.betweenSentences) + next
  }, "")
}

/** In brackets, to follow what it is about. */
export function aside(...parts: Part[]): string {
  const inner = asides(...parts)
  return inner && marks.open + inner + marks.close
}

export function titled(title: string, text: Part): string {
  return text ? title + marks.colon + text : title
}
