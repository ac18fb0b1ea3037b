import { distance } from "fastest-levenshtein"

/** Shorter than this, the mark would take more room than the text that it stands for. */
const LEAST_CUT = 30

const moreCharacters = (missing: number): string => plural(missing, "more character")

/** The start of a long text, with a mark that says how much is missing. */
export function shorten(text: string, limit: number, more = moreCharacters): string {
  if (text.length <= limit + LEAST_CUT) return text
  const splitsPair = (text.codePointAt(limit - 1) ?? 0) > 0xffff
  const end = splitsPair ? limit - 1 : limit
  let missing = 0
  for (const _ of text.slice(end)) missing++
  return `${text.slice(0, end)}… [${more(missing)}]`
}

/** Like `shorten`, with a mark that has no words: for a text that is cut before its reader's language is known. */
export function excerpt(text: string, limit: number): string {
  return shorten(text, limit, (missing) => `+${missing.toLocaleString("en-US")}`)
}

/** The choice that `word` is most likely a slip for, if any is near enough. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  let best: string | undefined
  let least = Math.max(2, Math.floor(word.length / 4)) + 1
  for (const choice of choices) {
    const edits = distance(word.toLowerCase(), choice.toLowerCase())
    if (choice !== word && edits < least && edits < word.length) [best, least] = [choice, edits]
  }
  return best
}

/** A sentence to append to an error, with its leading space, or "" when nothing is near. */
export function didYouMean(word: string, choices: Iterable<string>): string {
  const choice = nearest(word, choices)
  return choice === undefined ? "" : ` Did you mean "${choice}"?`
}

/** Like `didYouMean`, but lists the choices when none is near. */
export function suggestOrList(word: string, choices: readonly string[]): string {
  return didYouMean(word, choices) || (choices.length === 0 ? "" : ` Choose from: ${choices.join(", ")}.`)
}

/** "1 run", "1,200 runs". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`
}
