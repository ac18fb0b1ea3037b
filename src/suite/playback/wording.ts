import { fold } from "../../policy/functions/states.ts"

/** The words of a text, without those that hold a digit or an `@`. In Chinese, each pair of characters is one. */
export function wordsOf(text: string): Set<string> {
  const pairs = [...fold(text).matchAll(/(?=(\p{sc=Han}{2}))/gu)].map(([, pair = ""]) => pair)
  return new Set([...tokensOf(text).filter((token) => !isValue(token)), ...pairs])
}

/** Whether two texts share half of their words. Where there is none to go by, any do. */
export function areAlike(one: ReadonlySet<string> | undefined, other: ReadonlySet<string> | undefined): boolean {
  if (!one || !other) return true
  return 4 * [...one].filter((word) => other.has(word)).length >= one.size + other.size
}

/** A shorter text is a name or a keyword, in which each word counts. */
const FEWEST_WORDS = 3

/** Whether two phrases are alike, and name the same numbers, ids and addresses. */
export function isReworded(one: string, other: string): boolean {
  const [words, otherWords] = [wordsOf(one), wordsOf(other)]
  const valuesOf = (text: string): string => tokensOf(text).filter(isValue).sort().join()
  return (
    Math.min(words.size, otherWords.size) >= FEWEST_WORDS &&
    areAlike(words, otherWords) &&
    valuesOf(one) === valuesOf(other)
  )
}

function tokensOf(text: string): string[] {
  return fold(text).match(/(?:(?!\p{sc=Han})[\p{L}\p{N}@])+/gu) ?? []
}

function isValue(token: string): boolean {
  return /[\d@]/.test(token)
}
