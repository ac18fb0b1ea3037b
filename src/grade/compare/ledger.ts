import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { Cause, RunResult } from "../../run/grade.ts"
import { HIDDEN, unmaskedNames } from "../../run/masked-name.ts"
import type { CaseCount } from "../../stats/interval.ts"
import type { Amount, CaseFigures, Comparison } from "../evaluation.ts"
import { hasFault, isAtFault, vetoesOf, whyAtFault } from "../faults.ts"
import { addAmount } from "../tally.ts"

export interface BaselineCounts extends Readonly<Comparison["baseline"]> {
  /** Its file or id, as the user gave it. */
  readonly ref?: string
  readonly ledger: Ledger
  readonly warnings: readonly Message[]
}

export interface Trials {
  figures: CaseFigures
  /** By rule, the runs that broke it. */
  broken?: Map<string, number>
  /** By score, the runs that failed with it. */
  failedWith?: Map<number, number>
}

/** The runs of one case under one perturbation, or under none. Its own counts are of the planned trials. */
export interface CaseRecord extends Trials {
  case: string
  variant?: string
  tags?: string[]
  /** The counts with the retests of its whole group, and with every retest. Absent where there is none. */
  grouped?: Trials
  all?: Trials
  cost: Amount
  duration: Amount
  /** A run for each rule that broke, each veto, and the first wrong outcome. */
  rules?: Map<string, FaultyRun>
  vetoes?: Map<string, FaultyRun>
  failure?: FaultyRun
  failedRetest?: FaultyRun
  /** The planned runs that failed, by their mode. Those that release 0.1.0 graded have none. */
  modes?: Map<string | undefined, ModeCount>
  /** By question, the version and the model that judged it. */
  judges?: Map<string, { version: string; model: string }>
}

export interface ModeCount {
  runs: number
  /** The first of them. */
  run: string
  cause: Cause
}

export type Paired = [before: CaseRecord, after: CaseRecord]

interface FaultyRun {
  run: string
  why: Message
}

/** A run that names no case is paired by its id. */
export function pairKey(name: string, variant: string | undefined): string {
  return JSON.stringify([name, variant])
}

/** One side of a comparison, as counts by case. */
export class Ledger {
  readonly entries = new Map<string, CaseRecord>()

  /** Retests come after the planned trials of their case. */
  add(result: RunResult): void {
    const entry = this.#entryFor(result)
    const { outcome, process, cause, retest } = result
    const planned = (): Trials =>
      structuredClone({ figures: entry.figures, broken: entry.broken, failedWith: entry.failedWith })
    if (retest === "group") entry.grouped = withTrial(entry.grouped ?? planned(), result)
    if (retest) entry.all = withTrial(entry.all ?? planned(), result)
    else {
      withTrial(entry, result)
      addAmount(entry.cost, result.cost)
      addAmount(entry.duration, result.duration)
      if (cause) {
        const known = entry.modes?.get(cause.mode) ?? { runs: 0, run: result.id, cause }
        entry.modes = (entry.modes ?? new Map()).set(cause.mode, { ...known, runs: known.runs + 1 })
      }
    }
    for (const { question, version, model } of result.judgements ?? []) {
      entry.judges = (entry.judges ?? new Map()).set(question, { version, model })
    }
    if (!isAtFault(result)) return
    const example = { run: result.id, why: whyAtFault(result) }
    if (hasFault(result, "outcome")) entry[retest ? "failedRetest" : "failure"] ??= example
    for (const veto of vetoesOf(result)) entry.vetoes = noted(entry.vetoes, veto, example)
    for (const finding of process.findings) {
      const alone = { ...process, findings: [finding] }
      const why = whyAtFault({ ...result, outcome: { status: outcome.status }, process: alone })
      entry.rules = noted(entry.rules, finding.rule, { run: result.id, why })
    }
  }

  /** A copy in which each name that a report masked is the one that `other` has for it. */
  namedAs(other: Ledger): Ledger {
    const [cases, variants] = [this.#namesIn(other, "case"), this.#namesIn(other, "variant")]
    const copy = new Ledger()
    for (const entry of this.entries.values()) {
      const name = cases.get(entry.case) ?? entry.case
      const variant = entry.variant && (variants.get(entry.variant) ?? entry.variant)
      copy.entries.set(pairKey(name, variant), { ...entry, case: name, variant })
    }
    return copy
  }

  #namesIn(other: Ledger, kind: "case" | "variant"): Map<string, string> {
    const namesOf = ({ entries }: Ledger): Set<string> =>
      new Set([...entries.values()].flatMap((one) => one[kind] ?? []))
    const [own, theirs] = [namesOf(this), namesOf(other)]
    const [onlyOwn, onlyTheirs] = [
      [...own].filter((one) => !theirs.has(one)),
      [...theirs].filter((one) => !own.has(one)),
    ]
    const isMasked = (name: string): boolean => name.includes(HIDDEN)
    const restored = unmaskedNames(onlyOwn.filter(isMasked), onlyTheirs)
    const hidden = unmaskedNames(onlyTheirs.filter(isMasked), onlyOwn)
    return new Map([...restored, ...[...hidden].map(([masked, name]) => [name, masked] as const)])
  }

  #entryFor({ id, case: name = id, variant, tags }: RunResult): CaseRecord {
    const key = pairKey(name, variant)
    const known = this.entries.get(key)
    if (known) return known
    const none = (): CaseCount => ({ trials: 0, passes: 0 })
    const figures = { runs: 0, outcome: none(), process: none(), clean: none() }
    const entry = { case: name, variant, tags, figures, cost: { total: 0, runs: 0 }, duration: { total: 0, runs: 0 } }
    this.entries.set(key, entry)
    return entry
  }
}

/** Says which question was judged by another rubric or model than in the baseline, if any was. */
export function changedJudge(baseline: Ledger, candidate: Ledger): Message | undefined {
  for (const [key, { judges = [] }] of candidate.entries) {
    for (const [question, after] of judges) {
      const before = baseline.entries.get(key)?.judges?.get(question) ?? after
      if (before.version !== after.version || before.model !== after.model)
        return message("judge_changed", { question, before, after })
    }
  }
  return undefined
}

export function keptIn({ figures: { process }, broken }: Trials, rule: string): CaseCount {
  return { trials: process.trials, passes: process.trials - (broken?.get(rule) ?? 0) }
}

function withTrial(trials: Trials, { outcome, process, cause, verdict }: RunResult): Trials {
  const { figures } = trials
  figures.runs++
  if (process.status !== "unknown") count(figures.process, process.status === "pass")
  if (process.status === "fail") {
    trials.broken ??= new Map()
    for (const rule of new Set(process.findings.map((finding) => finding.rule)))
      trials.broken.set(rule, (trials.broken.get(rule) ?? 0) + 1)
  }
  if (outcome.status === "unknown" || cause?.kind === "environment") return trials
  count(figures.outcome, outcome.status === "pass")
  if (process.status !== "unknown") count(figures.clean, verdict === "clean_pass")
  const { score } = outcome
  if (score !== undefined) {
    const [low, high] = figures.scores ?? [score, score]
    figures.scores = [Math.min(low, score), Math.max(high, score)]
    if (outcome.status === "fail") {
      trials.failedWith ??= new Map()
      trials.failedWith.set(score, (trials.failedWith.get(score) ?? 0) + 1)
    }
  }
  return trials
}

function count(counts: CaseCount, passed: boolean): void {
  counts.trials++
  if (passed) counts.passes++
}

function noted(examples = new Map<string, FaultyRun>(), id: string, example: FaultyRun): Map<string, FaultyRun> {
  return examples.has(id) ? examples : examples.set(id, example)
}
