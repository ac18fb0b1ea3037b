/** No tokenizer is known for the user's model, so these go by the text. */

const WIDE = /[^\0-\x7f]/g

/** Ids and numbers take a token for every three characters or so, and Chinese up to one for each. */
export function likelyTokens(text: string): number {
  const narrow = text.replace(WIDE, "").length
  return Math.ceil(narrow / 3 + (text.length - narrow))
}

/**
 * Whether an endpoint read less than it was sent, as Ollama does past its context, with no error. It then reports
 * a count that is just the size of a context, or one that no tokenizer would give.
 */
export function wasCut(sent: string, reported: number | undefined): boolean {
  if (reported === undefined || reported < 1000) return false
  const isContextSize = Number.isInteger(Math.log2(reported)) && reported >= 2048
  // Every tokenizer spends a token or more on each word.
  const words = sent.match(/[A-Za-z]+|\d+/g)?.length ?? 0
  return (isContextSize && likelyTokens(sent) > reported) || reported < words / 2
}

const PIECES = /(\p{sc=Han}+)|(\p{Lu}?\p{Ll}+|\p{L}+)|\d{1,3}|([^\s\p{L}\d]+)|\n+/gu

/**
 * A best guess, for a bill. Text is split as byte-pair tokenizers split it, and the sizes are fitted to OpenAI's
 * o200k on English and Chinese conversations.
 */
export function expectedTokens(text: string): number {
  let tokens = 0
  for (const [, han, word, marks] of text.matchAll(PIECES)) {
    if (han) tokens += Math.max(1, han.length * 0.75)
    else if (word) tokens += Math.max(1, word.length / (/^[ -~]+$/.test(word) ? 9 : 3))
    else tokens += marks ? Math.max(0.7, marks.length / 3) : 1
  }
  return Math.round(tokens)
}
