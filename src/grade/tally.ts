import type { Rule } from "../policy/policy.ts"
import { type CaseCount, rateInterval } from "../stats/interval.ts"
import { passHatK } from "../stats/pass-hat-k.ts"
import type { RuleSummary, Summary } from "./evaluation.ts"
import type { RunResult, Verdict } from "./grade.ts"

interface CaseTally extends CaseCount {
  clean: number
}

const QUADRANTS: readonly Verdict[] = ["clean_pass", "lucky_pass", "valuable_failure", "clear_failure", "unscored"]
const PLAIN: readonly Verdict[] = ["pass", "failure", "unscored"]

/** Adds up results one at a time, keeping only counts. */
export class Tally {
  /** Failed outcomes by cause, whatever the verdict: what the gate reads. */
  readonly failures = { agent: 0, environment: 0, unknown: 0 }
  readonly #rules = new Map<string, RuleSummary>()
  readonly #cases = new Map<string | symbol, CaseTally>()
  readonly #counts: Pick<
    Summary,
    "runs" | "verdicts" | "outcomes" | "processes" | "partial" | "causes" | "layers" | "noRuleApplied"
  >

  constructor(rules: readonly Pick<Rule, "id" | "requires">[]) {
    for (const { id, requires } of rules) this.#rules.set(id, { id, requires, applied: 0, broken: 0, undecided: 0 })
    this.#counts = {
      runs: 0,
      verdicts: Object.fromEntries((rules.length > 0 ? QUADRANTS : PLAIN).map((verdict) => [verdict, 0])),
      outcomes: { pass: 0, fail: 0, unknown: 0 },
      processes: { pass: 0, fail: 0, unknown: 0 },
      partial: 0,
      causes: { agent: 0, environment: 0, unknown: 0 },
      layers: {},
      noRuleApplied: 0,
    }
  }

  add(result: RunResult): void {
    const { verdict, outcome, process, cause } = result
    const counts = this.#counts
    counts.runs++
    counts.verdicts[verdict] = (counts.verdicts[verdict] ?? 0) + 1
    counts.outcomes[outcome.status]++
    counts.processes[process.status]++
    if (outcome.partial) counts.partial++
    if (cause) this.failures[cause.kind]++
    if (cause && (verdict === "valuable_failure" || verdict === "failure")) counts.causes[cause.kind]++
    for (const layer of new Set([...process.findings.map((finding) => finding.layer), cause?.layer])) {
      if (layer) counts.layers[layer] = (counts.layers[layer] ?? 0) + 1
    }
    const applied = Object.keys(process.applied)
    if (applied.length === 0 && process.status === "pass") counts.noRuleApplied++
    this.#countRules("applied", applied)
    this.#countRules(
      "broken",
      process.findings.map((finding) => finding.rule),
    )
    this.#countRules("undecided", process.undecided?.map((finding) => finding.rule) ?? [])
    if (verdict !== "unscored") this.#countTrial(result)
  }

  summary(askedOutcome: boolean): Summary {
    const { runs, ...counts } = this.#counts
    const hasRules = this.#rules.size > 0
    const cases = [...this.#cases.values()]
    const clean = cases.map(({ trials, clean }) => ({ trials, passes: clean }))
    const scored = runs - (counts.verdicts.unscored ?? 0)
    const rate = (of: readonly CaseCount[]): number => of.reduce((sum, { passes }) => sum + passes, 0) / scored
    return {
      runs,
      scored,
      cases: cases.length,
      asked: { outcome: askedOutcome, process: hasRules },
      ...(scored > 0 && { passRate: rate(cases), passRateInterval: rateInterval(cases) }),
      ...(scored > 0 && hasRules && { cleanPassRate: rate(clean), cleanPassRateInterval: rateInterval(clean) }),
      passHatK: passHatK(cases),
      ...(hasRules && { cleanPassHatK: passHatK(clean) }),
      ...counts,
      rules: [...this.#rules.values()],
    }
  }

  #countRules(count: "applied" | "broken" | "undecided", ids: readonly string[]): void {
    for (const id of new Set(ids)) {
      const rule = this.#rules.get(id)
      if (rule) rule[count]++
    }
  }

  #countTrial({ case: name, verdict, outcome }: RunResult): void {
    const key = name ?? Symbol()
    const tally = this.#cases.get(key) ?? { trials: 0, passes: 0, clean: 0 }
    this.#cases.set(key, tally)
    tally.trials++
    if (outcome.status === "pass") tally.passes++
    if (verdict === "clean_pass") tally.clean++
  }
}
