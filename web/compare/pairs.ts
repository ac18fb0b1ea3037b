import type { CaseChange, ChangeKind, RunRow } from "../../src/server/contract.ts"
import { type RunState, stateOf } from "../ui/verdict.tsx"

/** `moved` is a change of quadrant that the gate has no name for, such as from one kind of failure to the other. */
export type PairKind = ChangeKind | "moved" | "same"

/** Regressions first. */
export const KINDS: readonly PairKind[] = [
  "regressed",
  "became_lucky",
  "suspect",
  "undecided",
  "flaky",
  "fixed",
  "moved",
  "new",
  "removed",
  "same",
]

/** A case under one perturbation, with its runs on each side. */
export interface Pair {
  case: string
  variant?: string
  before: RunRow[]
  after: RunRow[]
  /** Of the worst runs. */
  from?: RunState
  to?: RunState
  kind: PairKind
  change?: CaseChange
}

const BADNESS: Record<RunState, number> = {
  clean_pass: 0,
  held: 0.5,
  broke: 2,
  pass: 0,
  unscored: 1,
  lucky_pass: 2,
  valuable_failure: 3,
  failure: 4,
  clear_failure: 4,
}

const badness = (row: RunRow): number => BADNESS[stateOf(row, false)]
const worst = (rows: RunRow[]): RunRow | undefined => rows.toSorted((one, other) => badness(other) - badness(one))[0]
const best = (rows: RunRow[]): RunRow | undefined => rows.toSorted((one, other) => badness(one) - badness(other))[0]

export function pairsOf(
  before: readonly RunRow[],
  after: readonly RunRow[],
  changes: readonly CaseChange[],
  asksOutcomes: boolean,
): Pair[] {
  const pairs = new Map<string, Pair>()
  const pairOf = (name: string, variant?: string): Pair => {
    const key = JSON.stringify([name, variant])
    const pair = pairs.get(key) ?? { case: name, variant, before: [], after: [], kind: "same" }
    pairs.set(key, pair)
    return pair
  }
  for (const change of changes) pairOf(change.case, change.variant).change = change
  for (const row of before) pairOf(row.case ?? row.id, row.variant).before.push(row)
  for (const row of after) pairOf(row.case ?? row.id, row.variant).after.push(row)
  for (const pair of pairs.values()) {
    const [from, to] = [worst(pair.before), worst(pair.after)]
    pair.from = from && stateOf(from, asksOutcomes)
    pair.to = to && stateOf(to, asksOutcomes)
    pair.kind = pair.change?.kind ?? (pair.from === pair.to ? "same" : "moved")
  }
  return [...pairs.values()].sort((one, other) => KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind))
}

/** The two runs that show the change best. */
export function contrast({ kind, before, after, change }: Pair): [before?: RunRow, after?: RunRow] {
  if (kind === "fixed") return [worst(before), best(after)]
  const shown = after.find(({ id }) => id === change?.run) ?? worst(after)
  return [change ? best(before) : worst(before), shown]
}
