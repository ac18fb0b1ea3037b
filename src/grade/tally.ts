import type { Rule } from "../policy/policy.ts"
import type { RunResult, Verdict } from "../run/grade.ts"
import { type CaseCount, rateInterval } from "../stats/interval.ts"
import { passHatK } from "../stats/pass-hat-k.ts"
import { ModeTally } from "./causes/modes.ts"
import type {
  Amount,
  GoalSummary,
  Retests,
  RuleSummary,
  SignSummary,
  Summary,
  TagSummary,
  VariantSummary,
} from "./evaluation.ts"
import { hadRules } from "./faults.ts"
import { Fragility } from "./fragility.ts"
import { JudgeTally } from "./judging/judge-tally.ts"
import { mostRetests } from "./retest.ts"
import { GuardTally } from "./run-result.ts"

export type Rates = Pick<Summary, "passRate" | "cleanPassRate" | "passHatK">

export interface CaseTally extends CaseCount {
  /** For a run that names no case, its id. */
  name: string
  clean: number
  /** Scored runs that failed because of the environment. */
  environment: number
  /** A case with no rule is in no clean figure. */
  hasRules: boolean
}

const QUADRANTS: readonly Verdict[] = ["clean_pass", "lucky_pass", "valuable_failure", "clear_failure", "unscored"]
const PLAIN: readonly Verdict[] = ["pass", "failure", "unscored"]

const ruleOf = ({ rule }: { rule: string }): string => rule

/** Adds up results one at a time, keeping only counts. */
export class SummaryCounter {
  readonly guard = new GuardTally()
  readonly #modes = new ModeTally()
  readonly #signs = new SignTally()
  readonly #breakdown = new Breakdown()
  readonly #judged = new JudgeTally()
  readonly fragility = new Fragility()
  readonly #retests = new RetestTally()
  #planned = 0
  readonly #rules = new Map<string, RuleSummary>()
  readonly #cases = new Map<string | symbol, CaseTally>()
  readonly #withUnscoredRun = new Set<string>()
  #withoutRules = 0
  readonly #counts: Pick<
    Summary,
    "runs" | "verdicts" | "outcomes" | "processes" | "partial" | "causes" | "layers" | "noRuleApplied"
  >

  constructor(rules: readonly Pick<Rule, "id" | "description" | "requires">[]) {
    for (const { id, description, requires } of rules)
      this.#rules.set(id, { id, ...(description && { description }), requires, applied: 0, broken: 0, undecided: 0 })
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

  /** With `causeComesLater`, the caller gives the result to `addCause` once its cause is final. */
  add(result: RunResult, causeComesLater = false): void {
    this.fragility.add(result)
    if (result.retest) {
      this.#retests.add(result)
      return
    }
    this.#planned++
    const { process, variant } = result
    if (!causeComesLater) this.addCause(result)
    const applied = Object.keys(process.applied)
    this.#countRules("applied", applied)
    this.#countRules("broken", process.findings.map(ruleOf))
    this.#countRules("undecided", process.undecided?.map(ruleOf) ?? [])
    this.#breakdown.add(result)
    this.guard.add(result)
    if (variant !== undefined) return
    this.#countUnperturbed(result, applied.length)
    this.#judged.add(result)
    this.#signs.add(result)
  }

  addCause(result: RunResult): void {
    const { process, outcome, cause, verdict, variant, retest } = result
    if (retest) return
    const { layers, causes } = this.#counts
    const named = new Set([...process.findings.map((finding) => finding.layer), cause?.layer])
    if (cause?.kind === "agent") {
      for (const goal of outcome.goals ?? []) if (goal.status === "missed") named.add(goal.layer)
    }
    for (const layer of named) if (layer) layers[layer] = (layers[layer] ?? 0) + 1
    if (!cause || variant !== undefined) return
    if (verdict === "valuable_failure" || verdict === "failure") causes[cause.kind]++
    this.#modes.add(result, cause)
  }

  /** The cases that have a scored run, and the names of those that have none. */
  cases(): { scored: Iterable<CaseTally>; unscored: string[] } {
    return { scored: this.#cases.values(), unscored: [...this.#withUnscoredRun].filter((one) => !this.#cases.has(one)) }
  }

  /** The rates if every run that the environment failed had been a clean pass. */
  atBest(): Rates {
    const cases = [...this.#cases.values()]
    const passes = cases.map(({ trials, passes, environment }) => ({ trials, passes: passes + environment }))
    const clean = cases
      .filter(({ hasRules }) => hasRules)
      .map(({ trials, clean, environment }) => ({ trials, passes: clean + environment }))
    return { passRate: rate(passes), cleanPassRate: rate(clean), passHatK: passHatK(passes) }
  }

  summary(askedOutcome: boolean): Summary {
    const { runs, ...counts } = this.#counts
    const hasRules = this.#rules.size > 0
    const cases = [...this.#cases.values()]
    const clean = cases
      .filter((one) => hasRules && one.hasRules)
      .map(({ trials, clean }) => ({ trials, passes: clean }))
    const scored = runs - (counts.verdicts.unscored ?? 0)
    const breakdown = this.#breakdown.summary()
    return {
      runs,
      scored,
      cases: cases.length,
      asked: { outcome: askedOutcome, process: hasRules },
      ...(scored > 0 && { passRate: rate(cases), passRateInterval: rateInterval(cases) }),
      ...(clean.length > 0 && { cleanPassRate: rate(clean), cleanPassRateInterval: rateInterval(clean) }),
      passHatK: passHatK(cases),
      ...(hasRules && { cleanPassHatK: passHatK(clean) }),
      ...counts,
      modes: this.#modes.modes(),
      ...(hasRules && this.#withoutRules > 0 && { withoutRules: this.#withoutRules }),
      rules: [...this.#rules.values()],
      ...this.#signs.summary(),
      ...breakdown,
      ...(this.guard.total && { guard: this.guard.total }),
      ...this.#judged.summary(),
      ...(breakdown.variants && { fragile: this.fragility.assess().fragile }),
      ...this.#retests.summary(this.#planned),
    }
  }

  #countRules(count: "applied" | "broken" | "undecided", ids: readonly string[]): void {
    for (const id of new Set(ids)) {
      const rule = this.#rules.get(id)
      if (rule) rule[count]++
    }
  }

  #countUnperturbed(result: RunResult, rulesApplied: number): void {
    const { id, case: name, verdict, outcome, process, cause, processOnly } = result
    const counts = this.#counts
    counts.runs++
    counts.verdicts[verdict] = (counts.verdicts[verdict] ?? 0) + 1
    counts.outcomes[outcome.status]++
    counts.processes[process.status]++
    if (outcome.partial) counts.partial++
    if (rulesApplied === 0 && process.status === "pass") counts.noRuleApplied++
    const hasRules = hadRules({ process })
    if (!hasRules) this.#withoutRules++
    if (verdict === "unscored") {
      if (name !== undefined && !processOnly) this.#withUnscoredRun.add(name)
      return
    }

    const key = name ?? Symbol()
    const tally = this.#cases.get(key) ?? { name: name ?? id, trials: 0, passes: 0, clean: 0, environment: 0, hasRules }
    this.#cases.set(key, tally)
    tally.trials++
    if (outcome.status === "pass") tally.passes++
    if (verdict === "clean_pass") tally.clean++
    if (cause?.kind === "environment") tally.environment++
  }
}

function rate(cases: readonly CaseCount[]): number {
  return cases.reduce((sum, { passes }) => sum + passes, 0) / cases.reduce((sum, { trials }) => sum + trials, 0)
}

class RetestTally {
  #runs = 0
  readonly #cases = new Set<string | undefined>()
  readonly #cost = { total: 0, runs: 0 }
  readonly #duration = { total: 0, runs: 0 }

  add(result: RunResult): void {
    this.#runs++
    this.#cases.add(result.case)
    addAmount(this.#cost, result.cost)
    addAmount(this.#duration, result.duration)
  }

  summary(planned: number): { retests?: Retests } {
    if (this.#runs === 0) return {}
    const retests: Retests = { runs: this.#runs, cases: this.#cases.size, most: mostRetests(planned) }
    if (this.#cost.runs > 0) retests.cost = this.#cost
    if (this.#duration.runs > 0) retests.duration = this.#duration
    return { retests }
  }
}

type Slice = Pick<VariantSummary, "runs" | "verdicts" | "environment" | "unmet">

const UNPRICED_LISTED = 20

/** Adds up what only suites give a run: goals, tags, variants, cost and time. */
class Breakdown {
  readonly #goals = new Map<string, GoalSummary>()
  readonly #tags = new Map<string, Slice>()
  readonly #variants = new Map<string, Slice>()
  readonly #cost = { total: 0, runs: 0 }
  readonly #unconverted = { total: {} as Record<string, number>, runs: 0 }
  readonly #unpriced = new Set<string>()
  readonly #duration = { total: 0, runs: 0 }

  add(result: RunResult): void {
    if (result.variant !== undefined) addTo(this.#variants, result.variant, result)
    else if (result.tags) for (const tag of new Set(result.tags)) addTo(this.#tags, tag, result)
    addAmount(this.#cost, result.cost)
    if (result.costByCurrency && result.cost === undefined) {
      const { total } = this.#unconverted
      for (const [code, amount] of Object.entries(result.costByCurrency)) total[code] = (total[code] ?? 0) + amount
      this.#unconverted.runs++
    }
    for (const model of result.unpriced ?? []) if (this.#unpriced.size < UNPRICED_LISTED) this.#unpriced.add(model)
    addAmount(this.#duration, result.duration)
    for (const { id, veto, status } of result.outcome.goals ?? []) {
      const goal = this.#goals.get(id) ?? { id, ...(veto && { veto }), met: 0, missed: 0, unknown: 0, left_out: 0 }
      this.#goals.set(id, goal)
      goal[status]++
    }
  }

  summary(): Pick<Summary, "goals" | "tags" | "variants" | "cost" | "unconverted" | "unpriced" | "duration"> {
    const tags = [...this.#tags].map(([tag, slice]) => ({ tag, ...ratesOf(slice) }))
    const variants = [...this.#variants].map(([variant, slice]) => ({ variant, ...ratesOf(slice), ...slice }))
    return {
      ...(this.#goals.size > 0 && { goals: [...this.#goals.values()] }),
      ...(tags.length > 0 && { tags }),
      ...(variants.length > 0 && { variants }),
      ...(this.#cost.runs > 0 && { cost: this.#cost }),
      ...(this.#unconverted.runs > 0 && { unconverted: this.#unconverted }),
      ...(this.#unpriced.size > 0 && { unpriced: [...this.#unpriced].sort() }),
      ...(this.#duration.runs > 0 && { duration: this.#duration }),
    }
  }
}

const SIGN_EXAMPLES = 5

export class SignTally {
  readonly #signs = new Map<string, SignSummary>()

  add({ id, signs, outcome }: Pick<RunResult, "id" | "signs" | "outcome">): void {
    if (!signs) return
    for (const code of new Set(signs.map((sign) => sign.code))) {
      const sign = this.#signs.get(code) ?? { code, runs: 0, passes: 0, examples: [] }
      this.#signs.set(code, sign)
      sign.runs++
      if (outcome.status === "pass" && ++sign.passes <= SIGN_EXAMPLES) sign.examples.push(id)
    }
  }

  summary(): Pick<Summary, "signs"> {
    const signs = [...this.#signs.values()].sort((a, b) => b.runs - a.runs || a.code.localeCompare(b.code))
    return signs.length > 0 ? { signs } : {}
  }
}

export function addAmount(amount: Amount, value: number | undefined): void {
  if (value === undefined) return
  amount.total += value
  amount.runs++
}

function addTo(slices: Map<string, Slice>, name: string, { verdict, cause, variantUnmet }: RunResult): void {
  const slice = slices.get(name) ?? { runs: 0, verdicts: {}, environment: 0 }
  slices.set(name, slice)
  slice.runs++
  slice.verdicts[verdict] = (slice.verdicts[verdict] ?? 0) + 1
  if (cause?.kind === "environment") slice.environment++
  if (variantUnmet) slice.unmet = (slice.unmet ?? 0) + 1
}

function ratesOf({ runs, verdicts }: Slice): Omit<TagSummary, "tag"> {
  const { clean_pass = 0, lucky_pass = 0, pass = 0, failure = 0, unscored = 0 } = verdicts
  const scored = runs - unscored
  if (scored === 0) return { runs, scored }
  const passRate = (clean_pass + lucky_pass + pass) / scored
  const withRules = scored - pass - failure
  return { runs, scored, passRate, ...(withRules > 0 && { cleanPassRate: clean_pass / withRules }) }
}
