import { createHmac } from "node:crypto"
import { fold } from "../policy/functions/states.ts"

/** `[redacted:MARK]`, with a further mark for each secret or pattern of the policy that the value held. */
export const TOKEN = /\[redacted:[a-z+]+\]/g

const MARK_LETTERS = 14

/**
 * The same for the same value under one key, and useless without the key. Letter case and width do not count, as they do
 * not for `fromUser`. It has no digits, so that no pattern for numbers finds one in it.
 */
export function markOf(key: Uint8Array, value: string): string {
  const hash = createHmac("sha256", key).update(fold(value)).digest()
  return String.fromCharCode(...hash.subarray(0, MARK_LETTERS).map((byte) => 97 + (byte % 26)))
}

/** Changes the parts of a text that are not tokens. */
export function outsideTokens(text: string, change: (part: string) => string): string {
  if (!text.includes("[redacted:")) return change(text)
  return text
    .split(new RegExp(`(${TOKEN.source})`))
    .map((part, at) => (at % 2 === 0 ? change(part) : part))
    .join("")
}
