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

const FILLER =
  /\b(?:a|an|the|of|for|on|in|at|to|about|is|are|do|does|can|what|how|i|my|our|your|s|please)\b|请问|什么|怎么|如何|一下|关于|[的了是吗呢我]/g
/** A word that binds the next, so that a journey is not taken for the way back. */
const DIRECTION = /\b(?:from|before|after|under|over) \S+|[到至从]\p{sc=Han}/gu
const NEGATION = /\b(?:not?|non|never|without|except)\b|[不非无没未除]/

/**
 * Whether a phrase asks what the recorded one did. It has all of its words, in any order, and perhaps a few more. One
 * other word may be another city, and one more a negation or another id.
 */
export function restates(recorded: string, phrase: string): boolean {
  const [old, now] = [termsOf(recorded), termsOf(phrase)]
  const added = [...now].filter((term) => !old.has(term))
  return (
    wordsOf(recorded).size >= FEWEST_WORDS &&
    [...old].every((term) => now.has(term)) &&
    added.length <= old.size &&
    !added.some((term) => isValue(term) || NEGATION.test(term))
  )
}

/** Words without their endings, and Chinese characters. */
function termsOf(text: string): Set<string> {
  const folded = fold(text).replaceAll("n't", " not")
  const rest = folded.replace(FILLER, " ")
  const stems = tokensOf(rest).map((token) =>
    isValue(token) ? token : token.replace(/(?<=...)(?:ing|ed|es|e|s)$/, ""),
  )
  return new Set([
    ...stems,
    ...(rest.match(/\p{sc=Han}/gu) ?? []),
    ...(rest.replace(/ +/g, " ").match(DIRECTION) ?? []),
  ])
}

function tokensOf(text: string): string[] {
  return fold(text).match(/(?:(?!\p{sc=Han})[\p{L}\p{N}@])+/gu) ?? []
}

function isValue(token: string): boolean {
  return /[\d@]/.test(token)
}
