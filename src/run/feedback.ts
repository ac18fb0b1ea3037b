import type { Run } from "./run.ts"

/** By the user's latest feedback. Nothing where they gave none. */
export function isThumbsDown({ scores = [] }: Run): boolean | undefined {
  const value = scores.findLast((score) => score.name === "feedback" && score.value !== undefined)?.value
  return value === undefined ? undefined : value <= 0
}
