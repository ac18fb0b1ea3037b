import { type Message, Sample } from "../../base/message.ts"
import { counted, message } from "../../messages/message.ts"
import { disagrees } from "../../stats/case-falls.ts"
import type { CaseCount } from "../../stats/interval.ts"
import type { Pair, PairedTest } from "../../stats/paired-test.ts"
import type {
  CaseChange,
  CaseFigures,
  ChangeKind,
  Comparison,
  Fragile,
  GateOptions,
  MeanSpending,
  Summary,
} from "../evaluation.ts"
import { type Fault, whyFields } from "../faults.ts"
import { forbiddenFaults } from "../gate.ts"
import { type Retest, suspectRetest } from "../retest.ts"
import { type BaselineCounts, type CaseRecord, keptIn, type Ledger, type Paired, pairKey } from "./ledger.ts"
import { modeChanges } from "./mode-changes.ts"
import { type CaseFall, worseCases } from "./worse-cases.ts"
import { byTag, type GroupTests, type TestedGroup } from "./worse-groups.ts"

export interface Compared {
  comparison: Comparison
  /** The trials that would tell what is still in doubt from chance. */
  wanted: Retest[]
  /** The most further trials that a suspect needs. */
  needs: number
}

/** Once the gate has failed, retests only keep cases that failed by chance off its list. */
const RETESTS_AFTER_FAILURE = 3

export function compareCases(
  baseline: BaselineCounts,
  ledger: Ledger,
  options: GateOptions,
  groupTests: GroupTests,
  fragile: Fragile[] = [],
): Compared {
  const old = baseline.ledger.entries
  const pairs = [...ledger.entries].flatMap(([key, after]): Paired[] => {
    const before = old.get(key)
    return before ? [[before, after]] : []
  })
  const risk = options.risk ?? "high"
  const { falls, rose } = worseCases(pairs, risk !== "explore")
  const [knownRules, brokenRules] = [rulesBrokenIn(baseline.ledger), rulesBrokenIn(ledger)]
  const rated = risk === "explore" ? [] : [...brokenRules].filter((rule) => risk === "standard" || knownRules.has(rule))
  const groups = groupTests.falls(pairs, rated, risk)

  const brokenMore = new Set(rated.filter((rule) => isBrokenMore(pairs, rule)))
  const terms = { risk, forbidden: forbiddenFaults(options), knownRules, brokenMore, rose }
  const strict = { ...terms, forbidden: [...terms.forbidden, "outcome" as const] }
  const fragileKeys = new Set(fragile.flatMap((entry) => (entry.suspect ? [] : pairKey(entry.case, entry.variant))))
  const changes: CaseChange[] = []
  const knownBad = new Set<string>()
  for (const [key, after] of ledger.entries) {
    const change = changeOf(old.get(key), after, falls.get(after) ?? [], fragileKeys.has(key) ? strict : terms)
    // A case needs no retest if it fails the gate on its own evidence.
    const alone = falls.get(after)?.filter(({ together }) => !together)
    if (alone && changeOf(old.get(key), after, alone, terms)?.faults) falls.delete(after)
    if (change) changes.push(change)
    else if (after.failure || after.rules) knownBad.add(after.case)
  }
  for (const [key, { case: name, variant, figures }] of old) {
    if (ledger.entries.has(key)) continue
    changes.push({ kind: "removed", case: name, ...(variant !== undefined && { variant }), before: figures })
  }
  for (const change of changes) if (change.faults) knownBad.delete(change.case)

  const { evaluation, name, agent } = baseline
  const test = (rate: keyof Comparison["tests"]): PairedTest | undefined => {
    const planned = groupTests.rate(pairs, rate)
    if (!planned || (risk === "explore" && (rate === "cleanPassRate" || rate === "heldRate"))) return planned
    // The figures are those of the planned trials, and the finding is the gate's.
    const group = groups.find((one) => one.rate === rate && (one.tag ?? one.rule) === undefined)
    if (group?.finding === "worse") return { ...planned, p: 2 * group.p, finding: "worse" }
    return planned.finding === "worse" ? { ...planned, finding: "too_few" } : planned
  }
  const isCaseWorse = changes.some(({ faults }) => faults)
  const worse = groups.filter(({ finding }) => finding === "worse")
  // No retest settles a suspect group once the gate has failed.
  const listed = isCaseWorse || worse.length > 0 ? worse : groups
  const comparison: Comparison = {
    baseline: { evaluation, name, ...(agent !== undefined && { agent }) },
    paired: pairs.length,
    knownBad: knownBad.size,
    changes,
    tests: {
      ...{ passRate: test("passRate"), cleanPassRate: test("cleanPassRate") },
      ...{ heldRate: test("heldRate"), perturbedPassRate: test("perturbedPassRate") },
    },
    ...(listed.length > 0 && { groups: listed.map(({ members, certain, ...group }) => group) }),
    modes: modeChanges(pairs),
    tags: [...byTag(pairs)].map(([tag, tagged]) => ({
      tag,
      passRate: groupTests.rate(tagged, "passRate"),
      cleanPassRate: groupTests.rate(tagged, "cleanPassRate"),
      ...spending(tagged),
    })),
    ...spending(pairs.filter(([, after]) => after.variant === undefined)),
  }
  const hasFailed = isCaseWorse || groups.some(({ certain }) => certain)
  const needs = [...falls.values()].flat().reduce((most, fall) => Math.max(most, fall.needs), 0)
  return { comparison, wanted: wantedRetests(falls, groups, hasFailed), needs }
}

/** Single cases come first, as they cost less. A group is retested whole: to choose among its cases would bias its test. */
function wantedRetests(falls: Map<CaseRecord, CaseFall[]>, groups: TestedGroup[], hasFailed: boolean): Retest[] {
  const ofCases = [...falls].flatMap(([record, own]) => {
    const all = (record.all ?? record).figures
    const done = all.runs - record.figures.runs
    const needs = Math.min(...own.map((fall) => fall.needs), hasFailed ? RETESTS_AFTER_FAILURE - done : Infinity)
    const half = own.some(({ rule }) => rule === undefined) ? "outcome" : "process"
    return suspectRetest(record, needs, done, all[half].trials - record.figures[half].trials)
  })
  if (ofCases.length > 0 || hasFailed) return ofCases
  const members = new Set(groups.flatMap((group) => group.members.map(([, now]) => now)))
  return [...members].flatMap(({ case: name, variant, figures, grouped }): Retest[] =>
    grouped ? [] : [{ case: name, variant, trials: figures.runs, of: "group" }],
  )
}

function rulesBrokenIn({ entries }: Ledger): Set<string> {
  return new Set([...entries.values()].flatMap(({ rules }) => [...(rules?.keys() ?? [])]))
}

function isBrokenMore(pairs: readonly Paired[], rule: string): boolean {
  const known = pairs.filter((pair) => pair.every(({ figures }) => figures.process.trials > 0))
  const kept = (side: 0 | 1): number =>
    known.map((pair) => keptIn(pair[side], rule)).reduce((sum, { passes, trials }) => sum + passes / trials, 0)
  return kept(1) + 1e-9 < kept(0)
}

function spending(pairs: readonly Paired[]): MeanSpending {
  const means = (what: keyof MeanSpending): MeanSpending[keyof MeanSpending] => {
    const known = pairs.filter((pair) => pair.every((entry) => entry[what].runs > 0))
    const mean = (side: 0 | 1) =>
      known.reduce((sum, pair) => sum + pair[side][what].total / pair[side][what].runs, 0) / known.length
    return known.length === 0 ? undefined : { before: mean(0), after: mean(1), cases: known.length }
  }
  return { cost: means("cost"), duration: means("duration") }
}

interface Terms {
  risk: NonNullable<GateOptions["risk"]>
  /** What fails the gate in a case for which the baseline has no evidence. */
  forbidden: Fault[]
  /** The rules that some run of the baseline broke, and those that are now broken more often. */
  knownRules: ReadonlySet<string>
  brokenMore: ReadonlySet<string>
  rose(pair: Pair): boolean
}

/** What became of one case, and what the gate holds against it. Gives nothing where it is as it was. */
function changeOf(
  before: CaseRecord | undefined,
  after: CaseRecord,
  falls: readonly CaseFall[],
  terms: Terms,
): CaseChange | undefined {
  const { risk, forbidden, knownRules, brokenMore } = terms
  const [was, now] = [before?.figures, after.figures]
  const knewOutcome = was !== undefined && was.outcome.trials > 0
  const knewProcess = was !== undefined && was.process.trials > 0
  const newVeto = [...(after.vetoes ?? [])].find(([id]) => !before?.vetoes?.has(id))?.[1]
  const broken = [...(after.rules?.keys() ?? [])]
  const newRules = broken.filter((rule) => !knewProcess || !knownRules.has(rule))
  const isInexcusable = (rule: string): boolean =>
    risk === "high" || (risk === "standard" && (!knewProcess || keptIn(after, rule).passes === 0))
  const worse = falls.filter(({ finding }) => finding === "worse")
  const faultyRule = newRules.find(isInexcusable) ?? worse.find(({ rule }) => rule !== undefined)?.rule
  const isWrong =
    worse.some(({ rule }) => rule === undefined) || (!knewOutcome && !!after.failure && forbidden.includes("outcome"))
  // A rule that only fell on another case than before is in no doubt.
  const suspect = falls.find(({ rule }) => rule === undefined || brokenMore.has(rule))

  const faults: Fault[] = []
  if (newVeto) faults.push("veto")
  if (faultyRule !== undefined) faults.push("rule")
  if (isWrong) faults.push("outcome")

  const { clean, outcome } = (after.all ?? after).figures
  const byRule = clean.passes < outcome.passes ? "became_lucky" : "regressed"
  let kind: ChangeKind | undefined
  if (!was) kind = "new"
  else if (newVeto || isWrong) kind = "regressed"
  else if (faultyRule !== undefined) kind = byRule
  else if (suspect) kind = "suspect"
  else kind = newRules.length > 0 ? byRule : otherChange(was, after, terms)
  if (!kind) return undefined

  const shownRule = isWrong ? undefined : (faultyRule ?? (suspect ? suspect.rule : newRules[0]))
  const ofRule = (rule?: string) => (rule === undefined ? undefined : after.rules?.get(rule))
  const example = newVeto ?? ofRule(shownRule) ?? after.failure ?? after.failedRetest ?? ofRule(broken[0])
  return {
    kind,
    case: after.case,
    ...(after.variant !== undefined && { variant: after.variant }),
    ...(was && { before: was }),
    after: now,
    ...(after.all && { withRetests: after.all.figures }),
    ...(faults.length > 0 && { faults }),
    ...(kind !== "fixed" && example && { run: example.run, ...whyFields(example.why) }),
  }
}

function otherChange(was: CaseFigures, after: CaseRecord, { rose }: Terms): ChangeKind | undefined {
  const now = (after.all ?? after).figures
  const halves = (["outcome", "process"] as const).map((half) => ({ before: was[half], after: now[half] }))
  const isFixed = (pair: Pair): boolean =>
    disagrees(pair) && ((pair.before.passes === 0 && pair.after.passes === pair.after.trials) || rose(pair))
  if (halves.some(isFixed)) return "fixed"
  if (halves.some((pair) => isMixed(pair.after))) return "flaky"
  if (halves.some((pair) => pair.before.trials > 0 && pair.after.trials === 0)) return "undecided"
  return halves.some(disagrees) ? "flaky" : undefined
}

function isMixed({ trials, passes }: CaseCount): boolean {
  return passes > 0 && passes < trials
}

export function removedCases({ changes }: Comparison): Sample {
  return new Sample(changes.flatMap((one) => (one.kind === "removed" && one.variant === undefined ? one.case : [])))
}

export function comparisonWarnings(comparison: Comparison, baseline: BaselineCounts, { asked }: Summary): Message[] {
  const hadRules = [...baseline.ledger.entries.values()].some(({ figures }) => figures.process.trials > 0)
  return [
    ...baseline.warnings,
    ...(comparison.paired === 0
      ? [message("baseline_shares_no_case")]
      : counted("baseline_cases_not_run", removedCases(comparison))),
    ...(hadRules && !asked.process ? [message("baseline_had_rules")] : []),
  ]
}
