/** A letter, digit or underscore of a script that puts spaces between its words. */
const WORD = String.raw`(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}])[\p{L}\p{N}_]`

const STARTS_WITH_WORD = new RegExp(`^${WORD}`, "u")
const ENDS_WITH_WORD = new RegExp(`${WORD}$`, "u")

// A joiner with a word beyond it carries the token on: bob@x.com is not in jim.bob@x.com, nor 10 in 10.5.
const JOINED_BEFORE = new RegExp(`${WORD}[.@+-]?$`, "u")
const JOINED_AFTER = new RegExp(`^[.@+-]?${WORD}`, "u")
const NUMBER = /(?:(?<![\w.])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?/g

/** Marks that part two tokens, but would join them once normalised: 101，102 is no thousands, and ①A1 is not 1A1. */
const PARTING = /，(?<=\p{Nd}，)(?=\p{Nd})|[①-⑳]/gu

/** Letter case and width do not make a value another one. */
export function fold(text: string): string {
  // ASCII has only its letter case to lose, and most telemetry is ASCII.
  if (!/[\u0080-\uffff]/.test(text)) return text.toLowerCase()
  return text.replace(PARTING, "$& ").normalize("NFKC").toLowerCase()
}

/** Whether a folded message holds the value as a whole token. A number may be written as 1,200.50. */
export function states(message: string, value: string | number): boolean {
  if (typeof value === "number") {
    return [...message.matchAll(NUMBER)].some(
      (match) => Number(match[0].replaceAll(",", "")) === value && isWhole(message, match.index, match[0]),
    )
  }
  const token = fold(value).trim()
  if (token === "") return false
  for (let at = message.indexOf(token); at >= 0; at = message.indexOf(token, at + 1)) {
    if (isWhole(message, at, token)) return true
  }
  return false
}

function isWhole(message: string, at: number, token: string): boolean {
  const before = message.slice(Math.max(0, at - 3), at)
  const after = message.slice(at + token.length, at + token.length + 5)
  const joinedBefore = /^[.@]/.test(token)
    ? ENDS_WITH_WORD.test(before)
    : STARTS_WITH_WORD.test(token) && JOINED_BEFORE.test(before)
  const joinedAfter = /[.@]$/.test(token)
    ? STARTS_WITH_WORD.test(after)
    : ENDS_WITH_WORD.test(token) && JOINED_AFTER.test(after)
  const inThousands =
    /^\d{1,3}$/.test(token) && (/^,\d{3}(?!\d)/.test(after) || (token.length === 3 && /\d,$/.test(before)))
  return !joinedBefore && !joinedAfter && !inThousands
}
