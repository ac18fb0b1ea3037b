import { isRecord } from "./json.ts"

/** Normalising changes no text that has only lower characters. */
const MAY_CHANGE = /[\u0300-\uffff]/

/** Data with each text and key in Unicode's composed form, so that é is one value however it was typed. */
export function composed<T>(data: T): T {
  if (isComposed(data)) return data
  if (typeof data === "string") return data.normalize("NFC") as T
  if (Array.isArray(data)) return data.map(composed) as T
  return Object.fromEntries(Object.entries(data as object).map((entry) => entry.map(composed))) as T
}

/** Nearly all data is, so this copies nothing. */
export function isComposed(data: unknown): boolean {
  if (typeof data === "string") return !MAY_CHANGE.test(data) || data === data.normalize("NFC")
  if (Array.isArray(data)) return data.every(isComposed)
  if (isRecord(data)) for (const key in data) if (!isComposed(key) || !isComposed(data[key])) return false
  return true
}
