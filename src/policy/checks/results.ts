import type { Layer } from "../../run/layer.ts"
import type { Step } from "../../run/run.ts"
import type { CheckResult } from "./check.ts"

export const MET: CheckResult = Object.freeze({ status: "met" })

export function missed(message: string, layer?: Layer, step?: Step): CheckResult {
  return { status: "missed", message, ...(layer && { layer }), ...(step && { step }) }
}

export function unknown(message: string): CheckResult {
  return { status: "unknown", message }
}

export function notApplicable(message: string): CheckResult {
  return { status: "not_applicable", message }
}

/** The result, unless a doubt could change it. One of the status `stands` would be the same whatever is missing. */
export function unless(doubt: string | undefined, result: CheckResult, stands?: "met" | "missed"): CheckResult {
  if (doubt === undefined || result.status === stands || result.status === "unknown") return result
  return unknown(`${doubt.charAt(0).toUpperCase()}${doubt.slice(1)}.`)
}

export const NO_STEPS = unknown("The run records no steps.")

/** A miss outweighs an unknown. The first miss gives the layer and the step, and every miss is told. */
export function allOf(results: readonly CheckResult[]): CheckResult {
  for (const status of ["missed", "unknown", "met", "not_applicable"]) {
    const alike = results.filter((result) => result.status === status)
    const [first] = alike
    if (first === undefined) continue
    if (first.status === "met") return first
    const messages = new Set(alike.map((result) => ("message" in result ? result.message : "")))
    return { ...first, message: [...messages].join(" ") }
  }
  return unknown("The check is empty.")
}

const MOST_LISTED = 5

/** The first few items in words, and a count of the rest. */
export function listed<T>(items: readonly T[], describe: (item: T) => string, separator = ", "): string {
  const rest = items.length - MOST_LISTED
  return [...items.slice(0, MOST_LISTED).map(describe), ...(rest > 0 ? [`and ${rest} more`] : [])].join(separator)
}
