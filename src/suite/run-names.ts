import { Sample } from "../base/sample.ts"
import type { Run } from "../run/run.ts"

/** Keeps run ids unique in one evaluation, and notes names that repeat: the same file may have been given twice. */
export class RunNames {
  /** How many runs have had each id. */
  readonly #ids = new Map<string, number>()
  readonly #trials = new Set<string>()
  readonly #repeatedIds = new Sample()
  readonly #repeatedTrials = new Sample()

  claim(run: Run): void {
    const { id } = run
    let copies = this.#ids.get(id) ?? 0
    if (copies > 0) this.#repeatedIds.add(id)
    while (this.#ids.has(run.id)) run.id = `${id}~${++copies}`
    this.#ids.set(run.id, 1).set(id, Math.max(copies, 1))
    if (run.case === undefined || run.trial === undefined) return
    const trial = `case ${run.case}, trial ${run.trial}`
    if (this.#trials.has(trial)) this.#repeatedTrials.add(trial)
    this.#trials.add(trial)
  }

  warnings(): string[] {
    return [
      this.#repeatedIds.describe("run", "had the id of an earlier run, and got a suffix such as ~2"),
      this.#repeatedTrials.describe(
        "run",
        "had the case and trial of an earlier run, and counted as another trial of that case",
      ),
    ].flat()
  }
}
