import { InputError } from "../base/input-error.ts"
import type { Run } from "../run/run.ts"

/** Characters of one JSON document, JSONL line or table. A string in V8 ends at about 536 million. */
export const MAX_TEXT = 400_000_000
export const MAX_DEPTH = 500

export const TOO_DEEP = `The record is nested more than ${MAX_DEPTH} levels deep.`
export const TOO_LARGE = `One document, line or table may hold at most ${MAX_TEXT / 1e6} MB. Split it, or save it as JSONL with a run on each line.`

/** Looks only at the values that a run keeps as they came. All else in it is text or flat. */
export function checkNesting(run: Run): void {
  checkDepth(run.context, 0)
  checkDepth(run.metadata, 0)
  for (const step of run.steps) {
    if (step.kind !== "tool") continue
    checkDepth(step.args, 0)
    checkDepth(step.result, 0)
  }
}

function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== "object" || value === null) return
  if (depth >= MAX_DEPTH) throw new InputError(TOO_DEEP)
  for (const child of Array.isArray(value) ? value : Object.values(value)) checkDepth(child, depth + 1)
}
