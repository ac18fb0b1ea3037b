import { InvalidArgumentError } from "commander"
import { DURATION, parseDuration } from "../base/duration.ts"

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** Otherwise the last would win in silence, and the first file's rules would never be checked. */
export function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("It can be given only once.")
  return value
}

export function passingScore(text: string): number {
  const score = text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text)
  if (score > 0 && score <= 1) return score
  throw new InvalidArgumentError(
    "Give a score above 0 and at most 1, such as 0.7. To pass any score above 0, give 0.001.",
  )
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`)
  }
}

export function time(text: string): string {
  if (DURATION.test(text) && parseDuration(text) > 0) return text
  throw new InvalidArgumentError("Give a time with its unit, such as 500ms, 90s or 5m.")
}
