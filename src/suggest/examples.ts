import { asText } from "../base/json.ts"
import { plural } from "../base/wording.ts"
import { count } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import type { ExampleRun } from "./draft.ts"

const w = bilingual({
  sample: [
    (runs: number) => `They are an even sample of the ${plural(runs, "run")} that were read.`,
    (runs) => `它们是从读取到的 ${count(runs)} 次运行中均匀抽取的样本。`,
  ],
})

export const MOST_RUNS = 2000
const MOST_CHARACTERS = 50_000_000

/** Holds a bounded, evenly spread sample of any number of runs, and always the first run to call each tool. */
export class Examples {
  #kept: { example: ExampleRun; place: number; size: number; isFirst: boolean }[] = []
  readonly #tools = new Set<string>()
  #count = 0
  #size = 0
  #every = 1

  add(example: ExampleRun): void {
    const calls = example.run.steps.filter((step) => step.kind === "tool")
    const known = this.#tools.size
    for (const { tool } of calls) this.#tools.add(tool)
    const [place, isFirst] = [this.#count++, this.#tools.size > known]
    if (!isFirst && place % this.#every !== 0) return
    const size = calls.reduce((sum, { result }) => sum + asText(result).length, 0)
    this.#kept.push({ example, place, size, isFirst })
    this.#size += size
    if ((this.#kept.length <= MOST_RUNS && this.#size <= MOST_CHARACTERS) || this.#every > this.#count) return
    this.#every *= 2
    this.#kept = this.#kept.filter((one) => one.isFirst || one.place % this.#every === 0)
    this.#size = this.#kept.reduce((sum, one) => sum + one.size, 0)
  }

  get all(): ExampleRun[] {
    return this.#kept.map(({ example }) => example)
  }

  notes(): string[] {
    return this.#kept.length < this.#count ? [w.sample(this.#count)] : []
  }
}
