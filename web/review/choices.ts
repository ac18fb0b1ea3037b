import { answer } from "../ui/format.ts"

export interface Choice {
  score: number
  name: string
  /** Absent past the letters that are free. */
  key?: string
  meaning?: string
}

const LETTERS = "abcdefghijklmno"

/** A question with levels describes each on a line of its own, such as "0.5: It acted on a neighbouring intent." */
export function choicesOf(text: string, levels?: readonly number[]): { asked: string; choices: Choice[] } {
  if (!levels)
    return { asked: text, choices: [1, 0].map((score) => ({ score, name: answer(score), key: score ? "y" : "n" })) }
  const lines = text.split("\n")
  const choices = levels
    .toSorted((one, other) => other - one)
    .map((score, index) => {
      const at = lines.findLastIndex((line) => line.startsWith(`${score}: `))
      const meaning = at > 0 ? lines.splice(at, 1)[0]?.slice(`${score}: `.length) : undefined
      return { score, name: answer(score, levels), key: LETTERS[index], meaning }
    })
  return { asked: lines.join("\n"), choices }
}
