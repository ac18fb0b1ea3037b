import { groupBy } from "../base/collections.ts"
import { plural } from "../base/wording.ts"
import { pairKey } from "../grade/compare/ledger.ts"
import type { Conclusion } from "../grade/evaluation.ts"
import { isAtFault } from "../grade/faults.ts"
import { count, shellWord } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import type { RunResult } from "../run/grade.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import { evidenceLine, findingsOf, outcomeNotes } from "./content/evidence.ts"
import { VERDICTS } from "./content/words.ts"
import { stanceOf } from "./junit.ts"
import { maskedRun, maskOf } from "./masked.ts"
import { printableLine } from "./printable.ts"
import type { Report, TerminalOptions } from "./report.ts"
import { runTree } from "./run-tree.ts"

const w = bilingual({
  share: [
    (failed: number, trials: number) => `In ${failed} of ${plural(trials, "trial")}, `,
    (failed, trials) => `${count(trials)} 个试次中有 ${count(failed)} 个出了问题，`,
  ],
  also: [(id: string, what: string) => `Also ${id}, ${what}`, (id, what) => `另有 ${id}，${what}`],
  unmet: [
    "The agent never met this perturbation, so its pass shows nothing about it.",
    "智能体从未触发这个扰动，因此即使通过也说明不了什么。",
  ],
  noGoal: ["Every rule held, but no goal scores the outcome.", "所有规则都得到遵守，但没有目标给结果评分。"],
  noWorse: ["No worse than the baseline", "不比基线差"],
  allowed: ["The gate allows it", "门禁允许"],
  colon: [": ", "："],
})

/** What a test runner shows for all the trials of a case under one perturbation, or none. The text is masked. */
export interface TestResult {
  status: "passed" | "failed" | "xfailed" | "skipped"
  text?: string
}

export function isCleanPass({ verdict }: RunResult): boolean {
  return verdict === "clean_pass" || verdict === "pass"
}

/** Words the runs of one evaluation as tests. */
export class TestResults {
  readonly #store: Store
  readonly #evaluation: string
  readonly #options: TerminalOptions
  readonly #mask: ReturnType<typeof maskOf>

  constructor(store: Store, evaluation: string, options: TerminalOptions) {
    this.#store = store
    this.#evaluation = evaluation
    this.#options = options
    this.#mask = maskOf(store, evaluation)
  }

  /** By `pairKey`. A test fails only where the gate does not pass, and passes only where every trial was a clean pass. */
  async all({ evaluation: { conclusion }, results }: Report): Promise<Map<string, TestResult>> {
    const planned: RunResult[] = []
    for await (const result of results()) planned.push(result)
    const blamed = blamedAmong(planned, conclusion)
    const tests = new Map<string, TestResult>()
    for (const [key, runs] of groupBy(planned, (run) => pairKey(run.case ?? run.id, run.variant))) {
      const failed = runs.filter((run) => blamed.has(run)).map(({ id }) => id)
      tests.set(key, await (failed.length > 0 ? this.failure(failed, runs.length) : this.#allowed(runs, conclusion)))
    }
    return tests
  }

  /** Shows the first of the runs step by step, and the others on a line each. */
  async failure([first = "", ...others]: readonly string[], trials: number): Promise<TestResult> {
    const shown = await this.#shown(first)
    const share = trials > 1 ? w.share(others.length + 1, trials) : ""
    const lines = [share + headline(shown.result), "", runTree(shown, this.#options)]
    for (const id of others) {
      const { result } = await this.#shown(id)
      lines.push(w.also(printableLine(result.id), headline(result)))
    }
    lines.push(`nofluke show --evaluation ${this.#evaluation} ${printableLine(shellWord(shown.run.id))}`)
    return { status: "failed", text: lines.join("\n") }
  }

  async #allowed(runs: RunResult[], { comparison }: Conclusion): Promise<TestResult> {
    const run = runs.find(isAtFault) ?? runs.find((one) => !isCleanPass(one))
    if (!run && runs.every(({ variantUnmet }) => variantUnmet)) return { status: "skipped", text: w.unmet }
    if (!run) return { status: "passed" }
    const { outcome, process } = run
    if (outcome.status === "unknown" && process.status === "pass" && !outcome.reason)
      return { status: "skipped", text: w.noGoal }
    const why = isAtFault(run) && comparison ? w.noWorse : w.allowed
    const text = why + w.colon + headline((await this.#shown(run.id)).result)
    return { status: run.verdict === "unscored" && !isAtFault(run) ? "skipped" : "xfailed", text }
  }

  async #shown(id: string): Promise<GradedRun> {
    return maskedRun(this.#store, (await this.#store.getRun(id, this.#evaluation)) as GradedRun, this.#mask)
  }
}

function blamedAmong(runs: readonly RunResult[], conclusion: Conclusion): Set<RunResult> {
  if (conclusion.gate.status === "passed") return new Set()
  const stance = stanceOf(conclusion)
  const blamed = runs.filter((run) => stance(run) === "failure" || stance(run) === "error")
  // A rate that was missed is the fault of no one run, but these are the runs to look at.
  const isByRate = blamed.length === 0 && conclusion.gate.status === "failed" && !conclusion.comparison
  return new Set(isByRate ? runs.filter(isAtFault) : blamed)
}

function headline(result: RunResult): string {
  const [why] = [...findingsOf(result).map(evidenceLine), ...outcomeNotes(result, { outcome: true, process: true })]
  return VERDICTS[result.verdict].one + (why ? w.colon + printableLine(why.split("\n")[0] ?? "") : "")
}
