import { isRecord } from "./json.ts"

/** Normalising changes no text that has only lower characters. */
const MAY_CHANGE = /[^\0-\u02ff]/

/** Data with each text and key in Unicode's composed form, so that é is one value however it was typed. */
export function composed<T>(data: T): T {
  if (typeof data === "string") return (MAY_CHANGE.test(data) ? data.normalize("NFC") : data) as T
  if (Array.isArray(data)) {
    const items = data.map(composed)
    return (items.some((item, at) => item !== data[at]) ? items : data) as T
  }
  if (!isRecord(data)) return data
  const keys = Object.keys(data)
  const values = keys.map((key) => composed(data[key]))
  const isSame = keys.every((key, at) => composed(key) === key && Object.is(values[at], data[key]))
  return isSame ? data : (Object.fromEntries(keys.map((key, at) => [composed(key), values[at]])) as T)
}
