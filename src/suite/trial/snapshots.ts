import { setAt, valueAt } from "../../base/data-path.ts"
import { canonicalJson, copyJson, isRecord } from "../../base/json.ts"
import { errorWith } from "../../messages/errors.ts"
import { message } from "../../messages/message.ts"

/** A snapshot as JSON data, with the values that database drivers give. */
export function asSnapshot(taken: unknown): object {
  if (typeof taken !== "object" || taken === null) throw errorWith(TypeError, message("snapshot_not_data"))
  return JSON.parse(JSON.stringify(taken, plainValue))
}

function plainValue(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // By now `value` has been through its `toJSON`, which a Buffer has.
  const given = this[key]
  if (given instanceof Uint8Array) return Buffer.from(given).toString("base64")
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value)
  if (value instanceof Map) return Object.fromEntries(value)
  if (value instanceof Set) return [...value]
  if (value instanceof Promise || typeof value === "function" || typeof value === "symbol") copyJson({ [key]: value })
  return value
}

/** Gives `target` with what changed from `was` to `now`, and with no other difference between it and them. */
export function withChange(target: unknown, was: unknown, now: unknown): unknown {
  if (isSame(was, now)) return target
  if (isRecord(target) && isRecord(was) && isRecord(now)) {
    const changed = {}
    for (const key of new Set([...Object.keys(target), ...Object.keys(now)])) {
      const value = withChange(valueAt(target, [key]), valueAt(was, [key]), valueAt(now, [key]))
      if (value !== undefined) setAt(changed, [key], value)
    }
    return changed
  }
  if (Array.isArray(target) && Array.isArray(was) && Array.isArray(now)) return withChangedRows(target, was, now)
  // What the agent itself made was not there before, whatever has become of it.
  return target === undefined && was !== undefined ? undefined : now
}

/** The agent may have added or removed rows, so a row is found by its content and not by its place. */
function withChangedRows(target: unknown[], was: unknown[], now: unknown[]): unknown[] {
  const [gone, come, own] = [without(was, now), without(now, was), without(was, target)]
  const rows = [...target]
  for (const row of gone) {
    const next = come.splice(mostAlike(come, row), 1)[0]
    const candidates = own.includes(row) ? without(target, was) : target.filter((one) => isSame(one, row))
    const at = rows.indexOf(candidates[mostAlike(candidates, row)])
    if (at >= 0) rows.splice(at, 1, ...(next === undefined ? [] : [withChange(rows[at], row, next)]))
  }
  return [...rows, ...come]
}

function without(rows: readonly unknown[], others: readonly unknown[]): unknown[] {
  const known = new Set(others.map((row) => canonicalJson(row)))
  return rows.filter((row) => !known.has(canonicalJson(row)))
}

function mostAlike(rows: readonly unknown[], row: unknown): number {
  const fields = Object.entries(row ?? {})
  const shared = rows.map((one) => fields.filter(([key, value]) => isSame(valueAt(one, [key]), value)).length)
  return shared.reduce((best, count, at) => (count > (shared[best] ?? 0) ? at : best), 0)
}

function isSame(one: unknown, other: unknown): boolean {
  return canonicalJson(one) === canonicalJson(other)
}
