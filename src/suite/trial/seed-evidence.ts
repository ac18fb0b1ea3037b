import { valueAt } from "../../base/data-path.ts"
import { fingerprint } from "../../config/fingerprint.ts"
import type { Run } from "../../run/run.ts"

type Leaf = [path: string[], value: unknown]

const MOST_VALUES = 50
const RANDOM_ID = /[\da-f]{8}(?:-?[\da-f]{4}){2,}/i
/** Two set-ups of one evaluation that read the clock are taken to be this close. */
const SAME_TIME_MS = 12 * 3_600_000
const VARIES = Symbol("varies")

/**
 * Fingerprints of the values that a perturbation put into a seed, to look for in the snapshot. Gives nothing where the
 * snapshot has one at its own path, which settles that the set-up used it.
 */
export function unconfirmedValues(plain: object, perturbed: object, before: unknown): string[] | undefined {
  const changed = [...leavesOf(perturbed)].filter(([path, value]) => asStored(valueAt(plain, path)) !== asStored(value))
  if (changed.some(([path, value]) => asStored(valueAt(before, path)) === asStored(value))) return undefined
  return changed.slice(0, MOST_VALUES).map(([, value]) => fingerprint(asStored(value)))
}

/** How each case's real world begins with no perturbation, to tell whether a set-up made use of a changed seed. */
export class PlainStarts {
  readonly #cases = new Map<string | undefined, Map<string, unknown>>()

  add({ case: id, world }: Run): void {
    if (!world) return
    const [known, values] = [this.#cases.get(id), valuesOf(world.before)]
    if (!known) this.#cases.set(id, values)
    else
      for (const place of new Set([...known.keys(), ...values.keys()]))
        if (known.get(place) !== values.get(place)) known.set(place, VARIES)
  }

  /** Whether `before` differs from its case's plain start by more than any two set-ups would. */
  differs(id: string | undefined, before: unknown, seeded: readonly string[]): boolean {
    const [plain, values] = [this.#cases.get(id), valuesOf(before)]
    if (!plain) return false
    return [...new Set([...plain.keys(), ...values.keys()])].some((place) => {
      const [was, now] = [plain.get(place), values.get(place)]
      if (was === now || was === VARIES) return false
      return seeded.includes(fingerprint(asStored(now))) || !looksGenerated(was, now)
    })
  }
}

function valuesOf(snapshot: unknown): Map<string, unknown> {
  const ids = new Map<string, number>()
  const numbered = (key: string): unknown =>
    RANDOM_ID.test(key) ? ids.set(key, ids.get(key) ?? ids.size).get(key) : key
  return new Map([...leavesOf(snapshot)].map(([path, value]) => [JSON.stringify(path.map(numbered)), value]))
}

function* leavesOf(value: unknown, path: string[] = []): Generator<Leaf> {
  if (typeof value !== "object" || value === null) yield [path, value]
  else for (const [key, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, key])
}

/** SQLite has no booleans, and drivers give some numbers as text. */
function asStored(value: unknown): string {
  return String(typeof value === "boolean" ? Number(value) : value)
}

function looksGenerated(one: unknown, other: unknown): boolean {
  if ([one, other].every((value) => typeof value === "string" && RANDOM_ID.test(value))) return true
  return Math.abs(timeIn(one) - timeIn(other)) < SAME_TIME_MS
}

function timeIn(value: unknown): number {
  if (typeof value === "string") return /^\d{4}-\d\d-\d\d[T ]\d/.test(value) ? Date.parse(value) : Number.NaN
  if (typeof value !== "number" || value < 1e9) return Number.NaN
  return value < 1e11 ? value * 1000 : value
}
