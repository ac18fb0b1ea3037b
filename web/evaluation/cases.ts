import { sayOf } from "../../src/messages/language.ts"
import type { Fragile, RunRow } from "../../src/server/contract.ts"
import { type RunState, stateOf } from "../ui/verdict.tsx"

export interface Case {
  name: string
  /** Its runs under each perturbation, and under "" those without one. */
  cells: Map<string, RunRow[]>
  /** For each perturbation that broke it, how. */
  fragile: Map<string, string>
  concern: number
}

export interface Cases {
  /** Those that most need a look come first. */
  cases: Case[]
  /** The runs that name no case. */
  loose: RunRow[]
  variants: string[]
  /** The most runs in a cell, and the width of the longest name in letters. */
  trials: number
  nameLength: number
}

/** A lucky pass leads, since nothing else would show it. */
const CONCERN: Record<RunState, number> = {
  lucky_pass: 4,
  broke: 3,
  clear_failure: 3,
  failure: 3,
  valuable_failure: 2,
  unscored: 1,
  held: 0.5,
  clean_pass: 0,
  pass: 0,
}

const WIDE = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]/gu

const concernOf = (row: RunRow): number => CONCERN[stateOf(row, false)]

export function byConcern(one: RunRow, other: RunRow): number {
  return concernOf(other) - concernOf(one)
}

export function casesOf(rows: readonly RunRow[], fragile: readonly Fragile[] = []): Cases {
  const byName = new Map<string, Case>()
  const variants = new Set([""])
  const loose: RunRow[] = []
  let [trials, nameLength] = [1, 1]
  for (const row of rows) {
    const { case: name, variant = "" } = row
    if (name === undefined) {
      loose.push(row)
      continue
    }
    const one: Case = byName.get(name) ?? { name, cells: new Map(), fragile: new Map(), concern: 0 }
    const cell = one.cells.get(variant) ?? []
    byName.set(name, one)
    one.cells.set(variant, cell)
    one.concern = Math.max(one.concern, concernOf(row))
    variants.add(variant)
    trials = Math.max(trials, cell.push(row))
    nameLength = Math.max(nameLength, name.length + (name.match(WIDE)?.length ?? 0))
  }
  for (const { case: name, variant, why, whyDetails, suspect } of fragile)
    if (!suspect) byName.get(name)?.fragile.set(variant, sayOf(whyDetails, why))
  const cases = [...byName.values()].sort(
    (one, other) => other.fragile.size - one.fragile.size || other.concern - one.concern,
  )
  // Columns past the edge need scrolling, so those that broke a case stand next to the unperturbed runs.
  const breaking = new Set(fragile.map(({ variant }) => variant))
  const weight = (variant: string): number => (variant === "" ? 2 : Number(breaking.has(variant)))
  return {
    cases,
    loose: loose.sort(byConcern),
    variants: [...variants].sort((one, other) => weight(other) - weight(one)),
    trials,
    nameLength,
  }
}
