import type { Fragile } from "./evaluation.ts"
import { hasFault, isAtFault, whyAtFault } from "./faults.ts"
import type { RunResult } from "./grade.ts"

/** Counts the perturbed runs of each case. They may come before the case's own runs. */
export class Fragility {
  readonly #entries = new Map<string, Fragile>()

  add(result: RunResult, variant: string): void {
    const name = result.case ?? result.id
    const key = JSON.stringify([name, variant])
    const entry = this.#entries.get(key) ?? { case: name, variant, runs: 0, broken: 0, failed: 0, run: "", why: "" }
    this.#entries.set(key, entry)
    entry.runs++
    if (!isAtFault(result)) return
    const failed = hasFault(result, "outcome")
    if (entry.broken === 0 || (failed && entry.failed === 0)) [entry.run, entry.why] = [result.id, whyAtFault(result)]
    entry.broken++
    if (failed) entry.failed++
  }

  fragile(passesAlone: (name: string) => boolean): Fragile[] {
    return [...this.#entries.values()].filter((entry) => entry.broken > 0 && passesAlone(entry.case))
  }
}

export function countCases(entries: readonly { case: string }[] = []): number {
  return new Set(entries.map((entry) => entry.case)).size
}
