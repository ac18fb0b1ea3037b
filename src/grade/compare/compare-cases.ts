import { addToGroup } from "../../base/group-by.ts"
import { type Pair, type PairedTest, pairedTest } from "../../stats/paired-test.ts"
import type { Fragile } from "../evaluation.ts"
import { forbiddenFaults, type GateOptions } from "../gate.ts"
import { changeOf, isMixed } from "./change.ts"
import type { Change, Comparison, Spending } from "./comparison.ts"
import { type Baseline, type Entry, type Ledger, pairKey } from "./ledger.ts"

type Paired = [before: Entry, after: Entry]

/** The chance that noise alone marks some case as regressed, shared among the cases that are noisy. */
const FALSE_ALARMS = 0.01

export function compareCases(
  baseline: Baseline,
  ledger: Ledger,
  options: GateOptions,
  fragile: Fragile[] = [],
): Comparison {
  const old = baseline.ledger.entries
  const pairs = [...ledger.entries].flatMap(([key, after]): Paired[] => {
    const before = old.get(key)
    return before ? [[before, after]] : []
  })
  const noisy = pairs.filter((pair) =>
    pair.some(({ standing }) => isMixed(standing.outcome) || isMixed(standing.process)),
  )
  const terms = {
    risk: options.risk ?? "high",
    forbidden: forbiddenFaults(options),
    noise: FALSE_ALARMS / Math.max(1, noisy.length),
  }
  const strict = { ...terms, forbidden: [...terms.forbidden, "outcome" as const] }
  const fragileKeys = new Set(fragile.map((entry) => pairKey(entry.case, entry.variant)))

  const changes: Change[] = []
  const knownBad = new Set<string>()
  for (const [key, after] of ledger.entries) {
    const change = changeOf(old.get(key), after, fragileKeys.has(key) ? strict : terms)
    if (change) changes.push(change)
    else if (after.failure || after.rules) knownBad.add(after.case)
  }
  for (const [key, { case: name, variant, standing }] of old) {
    if (ledger.entries.has(key)) continue
    changes.push({ kind: "removed", case: name, ...(variant !== undefined && { variant }), before: standing })
  }

  for (const change of changes) if (change.faults) knownBad.delete(change.case)

  const own = pairs.filter(([, after]) => after.variant === undefined)
  const { evaluation, name, agent } = baseline
  return {
    baseline: { evaluation, name, ...(agent !== undefined && { agent }) },
    paired: pairs.length,
    knownBad: knownBad.size,
    changes,
    tests: { ...rates(own), heldRate: testOf(own, "process"), perturbedPassRate: perturbedTest(pairs) },
    tags: [...byTag(own)].map(([tag, tagged]) => ({ tag, ...rates(tagged), ...spending(tagged) })),
    ...spending(own),
  }
}

function rates(pairs: Paired[]): Pick<Comparison["tests"], "passRate" | "cleanPassRate"> {
  return { passRate: testOf(pairs, "outcome"), cleanPassRate: testOf(pairs, "clean") }
}

function testOf(pairs: Paired[], measure: "outcome" | "process" | "clean"): PairedTest | undefined {
  return pairedTest(
    pairs.map(([before, after]) => ({ before: before.standing[measure], after: after.standing[measure] })),
  )
}

/** The perturbations of a case go together, so they make one pair. */
function perturbedTest(pairs: Paired[]): PairedTest | undefined {
  const cases = new Map<string, Pair>()
  for (const [{ standing: was }, { standing: now, variant, case: name }] of pairs) {
    if (variant === undefined || was.outcome.trials === 0 || now.outcome.trials === 0) continue
    const pair = cases.get(name) ?? { before: { trials: 0, passes: 0 }, after: { trials: 0, passes: 0 } }
    cases.set(name, pair)
    for (const count of ["trials", "passes"] as const) {
      pair.before[count] += was.outcome[count]
      pair.after[count] += now.outcome[count]
    }
  }
  return pairedTest([...cases.values()])
}

function byTag(pairs: Paired[]): Map<string, Paired[]> {
  const tags = new Map<string, Paired[]>()
  for (const pair of pairs) for (const tag of new Set(pair[1].tags)) addToGroup(tags, tag, pair)
  return tags
}

function spending(pairs: Paired[]): Spending {
  const means = (what: keyof Spending): Spending[keyof Spending] => {
    const known = pairs.filter((pair) => pair.every((entry) => entry[what].runs > 0))
    const mean = (side: 0 | 1) =>
      known.reduce((sum, pair) => sum + pair[side][what].total / pair[side][what].runs, 0) / known.length
    return known.length === 0 ? undefined : { before: mean(0), after: mean(1), cases: known.length }
  }
  return { cost: means("cost"), duration: means("duration") }
}
