import type { Step } from "../../src/run/run.ts"

export interface Timeline {
  /** Where a time lies, from 0 to 1. */
  place(time: number): number
  /** The places of the pauses that were shortened. */
  pauses: number[]
}

/** The most that one pause may take of the width, against all the busy time. */
const LONGEST_PAUSE = 0.04

/** A person may take minutes to answer, which to scale would leave every call a hairline. Absent where nothing is timed. */
export function timelineOf(steps: readonly Step[]): Timeline | undefined {
  const spans = steps
    .flatMap(({ start, end = start }) =>
      start === undefined || end === undefined ? [] : [{ start, end: Math.max(start, end) }],
    )
    .sort((one, other) => one.start - other.start)
  const busy: { start: number; end: number; at: number }[] = []
  for (const { start, end } of spans) {
    const last = busy.at(-1)
    if (last && start <= last.end) last.end = Math.max(last.end, end)
    else busy.push({ start, end, at: 0 })
  }
  const longest = LONGEST_PAUSE * busy.reduce((sum, { start, end }) => sum + end - start, 0)
  if (longest === 0) return undefined
  const pauses: number[] = []
  let length = 0
  for (const [index, span] of busy.entries()) {
    const pause = span.start - (busy[index - 1]?.end ?? span.start)
    if (pause > longest) pauses.push(length + longest / 2)
    span.at = length + Math.min(pause, longest)
    length = span.at + span.end - span.start
  }
  return {
    pauses: pauses.map((at) => at / length),
    place(time) {
      const span = busy.findLast(({ start }) => start <= time)
      return span ? (span.at + time - span.start) / length : 0
    },
  }
}
