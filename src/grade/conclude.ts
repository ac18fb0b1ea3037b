import { type Message, Sample, type Worded } from "../base/message.ts"
import { counted, message, worded } from "../messages/message.ts"
import type { Rule } from "../policy/policy.ts"
import type { RunResult } from "../run/grade.ts"
import { type Compared, compareCases, comparisonWarnings } from "./compare/compare-cases.ts"
import { type BaselineCounts, changedJudge, Ledger, pairKey } from "./compare/ledger.ts"
import { GroupTests } from "./compare/worse-groups.ts"
import { type Evaluated, omissions, thinEvidence } from "./doubts.ts"
import type { Conclusion, Fragile, Gate, GateOptions, Summary } from "./evaluation.ts"
import { Gatekeeper } from "./gate.ts"
import type { Retest } from "./retest.ts"
import { SummaryCounter } from "./tally.ts"

interface ConclusionTerms {
  rules: readonly Pick<Rule, "id" | "description" | "requires">[]
  /** The user gave a policy, and so expects the process to be graded. */
  hasPolicy?: boolean
  gate?: GateOptions
  baseline?: BaselineCounts
  evaluated?: Evaluated
  /** The goals that have applied. The agents of one suite share it, as a goal that only one never meets is no typo. */
  appliedGoals?: Set<string>
}

/** What is known only once every run is in. */
export interface LastInputs {
  askedOutcome: boolean
  /** Records that could not be read, and so cannot have passed. */
  unreadable?: number
  /** Adds what the runs alone do not say, such as how often their judge errs. The gate reads the result. */
  complete?(summary: Summary): Summary
  /** Further reasons for which the gate cannot pass. */
  doubts?: readonly Message[]
  /** They come before those that the figures give. */
  warnings?: readonly Message[]
}

/** Turns results into figures and a decision, keeping only counts. */
export class Concluder {
  readonly #terms: ConclusionTerms
  readonly #appliedGoals: Set<string>
  readonly #tally: SummaryCounter
  readonly #gatekeeper: Gatekeeper
  readonly #ledger = new Ledger()
  readonly #groupTests = new GroupTests()
  readonly #onlyVetoes = new Sample()

  constructor(terms: ConclusionTerms) {
    this.#terms = terms
    this.#appliedGoals = terms.appliedGoals ?? new Set()
    this.#tally = new SummaryCounter(terms.rules)
    this.#gatekeeper = new Gatekeeper(terms.gate ?? {})
  }

  /** With `causeComesLater`, the caller gives the result to `addCause` once its cause is final. */
  add(result: RunResult, causeComesLater = false): void {
    this.#tally.add(result, causeComesLater)
    this.#gatekeeper.add(result)
    if (this.#terms.baseline) this.#ledger.add(result)
    if (result.retest) return
    const { status, goals } = result.outcome
    for (const goal of goals ?? []) if (goal.status !== "left_out") this.#appliedGoals.add(goal.id)
    if (status === "pass" && goals?.length && goals.every((goal) => goal.veto || goal.status === "left_out")) {
      this.#onlyVetoes.add(result.id)
    }
  }

  addCause(result: RunResult): void {
    this.#tally.addCause(result)
  }

  /** The further trials that would tell what looks worse from chance, given all the results so far. */
  wantedRetests(): Retest[] {
    const { fragile, wanted } = this.#tally.fragility.assess()
    const all = [...(this.#compare(fragile).compared?.wanted ?? []), ...wanted]
    // The retests of a group count for its cases too, and of two other wishes for one case the larger serves both.
    const rank = ({ of, trials }: Retest): number => (of === "group" ? Number.MAX_SAFE_INTEGER : trials)
    all.sort((one, other) => rank(one) - rank(other))
    return [...new Map(all.map((one) => [pairKey(one.case, one.variant), one])).values()]
  }

  finish(last: LastInputs): Omit<Conclusion, "problems"> {
    const { askedOutcome, unreadable = 0, doubts = [], warnings = [], complete = (summary) => summary } = last
    const { rules, hasPolicy, gate: options = {}, evaluated = {} } = this.#terms
    const tally = this.#tally
    const summary = complete(tally.summary(askedOutcome))
    if (hasPolicy && rules.length === 0) summary.emptyPolicy = true
    const { baseline, changed, compared } = this.#compare(summary.fragile)
    const comparison = compared?.comparison
    const { failed, undecided } = this.#gatekeeper.reasons({ summary, comparison, unreadable, tally })
    const wanted = (): Retest[] => this.wantedRetests()
    const reasons = [
      ...failed,
      ...undecided,
      ...doubts,
      ...(changed ? [message("baseline_had_other_judge")] : []),
      ...(baseline && comparison ? omissions(comparison, baseline, evaluated) : []),
      ...(failed.length > 0 ? [] : thinEvidence({ summary, options, evaluated, baseline, compared, wanted })),
    ]
    const reasonDetails = reasons.map(worded)
    const gate: Gate = {
      status: failed.length > 0 ? "failed" : reasons.length > 0 ? "undecided" : "passed",
      reasons: reasonDetails.map((one) => one.message),
      reasonDetails,
      ...(Object.values(options).some((value) => value !== undefined) && { options }),
    }
    const idle = (summary.goals ?? []).filter(({ id }) => !this.#appliedGoals.has(id))
    const isUngated = options.risk === "standard" && summary.asked.process && !baseline
    const all = [
      ...warnings,
      ...idle.map(({ id }) => message("goal_never_applied", { goal: id })),
      ...counted("only_vetoes_applied", this.#onlyVetoes),
      ...(isUngated ? [message("standard_risk_without_baseline")] : []),
      ...this.#tally.guard.warnings(),
      ...(changed ? [changed] : []),
      ...(baseline && comparison ? comparisonWarnings(comparison, baseline, summary) : []),
    ]
    return { summary, gate, ...(comparison && { comparison }), ...warningFields(all.map(worded)) }
  }

  #compare(fragile?: Fragile[]): { baseline?: BaselineCounts; changed?: Message; compared?: Compared } {
    const { baseline: given, gate = {} } = this.#terms
    if (!given) return {}
    const baseline = { ...given, ledger: given.ledger.namedAs(this.#ledger) }
    // Such scores measure different things, so a change in them says nothing of the agent.
    const changed = changedJudge(baseline.ledger, this.#ledger)
    if (changed) return { baseline, changed }
    return { baseline, compared: compareCases(baseline, this.#ledger, gate, this.#groupTests, fragile) }
  }
}

/** Programs have had the English alone since release 0.1.0, so it stands beside the messages. */
export function warningFields(warningDetails: Worded[]): Pick<Conclusion, "warnings" | "warningDetails"> {
  return { warnings: warningDetails.map((one) => one.message), warningDetails }
}

/** For a conclusion that was stored. Release 0.1.0 wrote no details, so there each has its text alone. */
export function withDetails(stored: Conclusion): Conclusion {
  const { gate, warnings, warningDetails } = stored
  const textsAlone = (texts: string[] = []): Worded[] => texts.map((text) => ({ message: text }))
  return {
    ...stored,
    gate: gate && { ...gate, reasonDetails: gate.reasonDetails ?? textsAlone(gate.reasons) },
    warningDetails: warningDetails ?? textsAlone(warnings),
  }
}
