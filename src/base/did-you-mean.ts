import { distance } from "fastest-levenshtein"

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
