export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value)
}

const STARTS_LIKE_JSON = /^\s*(?:[{["]|-?\d|true|false|null)/

/** The value that the text holds when it is JSON, and otherwise the text. */
export function parseIfJson(text: string): unknown {
  if (!STARTS_LIKE_JSON.test(text)) return text
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Text as it is, and anything else as JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "")
}

/** JSON that is the same for equal data, whatever the order of its keys. A function counts by its source text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, inner) => {
    if (typeof inner === "function") return String(inner)
    return isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner
  })
}
