import { isRecord } from "../base/json.ts"
import type { Expected, Run } from "./run.ts"

export type Swap = <T>(data: T) => T

const WORD = "[A-Za-z0-9_]"

/**
 * Exchanges each old id with its new one, wherever it stands as a whole token in a text, a key or a number. As the two
 * trade places, a second swap undoes the first, and an agent that knows the old id by heart gets the wrong thing.
 */
export function swapOf(renames: Readonly<Record<string, string>>): Swap {
  const partner = new Map(
    Object.entries(renames).flatMap(([old, fresh]) => [[old, fresh] as const, [fresh, old] as const]),
  )
  const ids = [...partner.keys()].sort((a, b) => b.length - a.length).map(patternOf)
  const pattern = new RegExp(ids.join("|"), "g")
  const inText = (text: string): string => text.replace(pattern, (id) => partner.get(id) ?? id)
  const swap = (data: unknown): unknown => {
    if (typeof data === "string") return inText(data)
    if (typeof data === "number") {
      const other = partner.get(String(data))
      return other !== undefined && String(Number(other)) === other ? Number(other) : data
    }
    if (Array.isArray(data)) return data.map(swap)
    return isRecord(data)
      ? Object.fromEntries(Object.entries(data).map(([key, inner]) => [inText(key), swap(inner)]))
      : data
  }
  return swap as Swap
}

function patternOf(id: string): string {
  // In JSON text, an id may follow the n of an escaped line break.
  const before = /^\w/.test(id) ? String.raw`(?:(?<!${WORD})|(?<=\\[nrt]))` : ""
  return `${before}${id.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}${/\w$/.test(id) ? `(?!${WORD})` : ""}`
}

const OF_RUN = ["input", "output", "system", "context", "vars"]
const OF_STEP = ["text", "reasoning", "args", "result", "error", "query", "documents", "input", "output"]

/** Swaps ids in what was said and done, and not in the run's own ids, names and figures. */
export function swapRun(run: Run, swap: Swap): Run {
  const { steps, world, expected } = run
  return {
    ...swapFields(run, OF_RUN, swap),
    steps: steps.map((step) => swapFields(step, OF_STEP, swap)),
    ...(expected && { expected: swapExpected(expected, swap) }),
    ...(world && { world: { before: swap(world.before), after: swap(world.after) } }),
  }
}

export function swapExpected(expected: Expected, swap: Swap): Expected {
  const calls = expected.calls?.map((call) => swapFields(call, ["args", "compare"], swap))
  return { ...swapFields(expected, ["output"], swap), ...(calls && { calls }) }
}

export function swapFields<T extends object>(holder: T, fields: readonly string[], swap: Swap): T {
  return Object.fromEntries(
    Object.entries(holder).map(([key, value]) => [key, fields.includes(key) ? swap(value) : value]),
  ) as T
}
