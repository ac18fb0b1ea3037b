import { valueAt } from "../../base/data-path.ts"
import { isRecord } from "../../base/json.ts"
import type { Finished } from "./check.ts"
import { listed } from "./results.ts"

/** A side that has nothing at the path is `undefined`. */
export interface Difference {
  path: string[]
  expected: unknown
  actual: unknown
}

export interface DiffOptions {
  /** `actual` may have keys that `expected` lacks. Lists must still be equally long. */
  subset?: boolean
  /** Paths that are not compared. */
  skip?(path: readonly string[]): boolean
  /** Whether a map or a list that only one side has is compared key by key, as `skip` may cover all that it holds. */
  opens?(path: readonly string[]): boolean
}

/** Where two pieces of JSON data differ, at the deepest place that both have. */
export function diff(expected: unknown, actual: unknown, options: DiffOptions = {}, root: string[] = []): Difference[] {
  const found: Difference[] = []
  const visit = (left: unknown, right: unknown, path: string[]): void => {
    if (left === right || options.skip?.(path)) return
    const [one, other] = [plain(left), plain(right)]
    const alike = (Array.isArray(one) && Array.isArray(other)) || (isRecord(one) && isRecord(other))
    const lone = one === undefined ? other : other === undefined ? one : undefined
    if (!alike && !(typeof lone === "object" && lone !== null && options.opens?.(path))) {
      if (one !== other) found.push({ path, expected: one, actual: other })
      return
    }
    const extra = options.subset && isRecord(one) ? [] : Object.keys(other ?? {})
    for (const key of new Set([...Object.keys(one ?? {}), ...extra]))
      visit(valueAt(one, [key]), valueAt(other, [key]), [...path, key])
  }
  visit(expected, actual, root)
  return found
}

/** A stored run holds a date as its text. */
function plain(value: unknown): unknown {
  return value instanceof Date ? value.toJSON() : value
}

/** As `parsePath` reads it. */
export function pathText(path: readonly string[]): string {
  return path.map((key, at) => (/[.[\]]|^$/.test(key) ? `["${key}"]` : at === 0 ? key : `.${key}`)).join("")
}

/** Such as "`city` is `Paris`, not `Lyon`". `whole` names the empty path. */
export function describeDifferences(differences: readonly Difference[], whole: string, finished: Finished): string {
  return listed(
    differences,
    ({ path, expected, actual }) => {
      const place = path.length === 0 ? whole : finished.quote(pathText(path))
      if (actual === undefined) return `${place} is missing, and should be ${finished.quote(expected)}`
      if (expected === undefined) return `${place} is ${finished.quote(actual)}, and should not be there`
      const [is, should] = contrast(actual, expected, finished)
      return `${place} is ${is}, not ${should}`
    },
    "; ",
  )
}

/** Two values that differ, told apart even where they are quoted alike, as 3 and "3" are. */
export function contrast(one: unknown, other: unknown, finished: Finished): [string, string] {
  const [first, second] = [finished.quote(one), finished.quote(other)]
  if (first !== second) return [first, second]
  if (typeof one === typeof other) return [first, `${second} (they differ in spacing, or in a part that is not shown)`]
  const kind = (value: unknown): string =>
    typeof value === "string" ? "text" : typeof value === "number" ? "number" : "value"
  return [`the ${kind(one)} ${first}`, `the ${kind(other)} ${second}`]
}
