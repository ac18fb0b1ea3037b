import { isRecord, parseIfJson } from "../../base/json.ts"

const DEEPEST = 3
const MOST_FIELDS = 100
const ITEMS_READ = 3
/** Any other key is taken for data, as in a map by id. */
const NAME = /^[\p{L}_$@][\p{L}_ -]{0,60}\d?$/u

/** Adds the fields of a result to `fields`, each as its path and type: "result.items[].price:number". */
export function addFields(result: unknown, fields: Set<string>): void {
  const waiting: [string, unknown, number][] = [
    ["result", typeof result === "string" ? parseIfJson(result) : result, 0],
  ]
  // Breadth first, so that the limit leaves out the deepest.
  for (const [path, value, depth] of waiting) {
    if (fields.size >= MOST_FIELDS) return
    fields.add(`${path}:${Array.isArray(value) ? "list" : value === null ? "null" : typeof value}`)
    if (depth >= DEEPEST) continue
    if (Array.isArray(value))
      for (const item of value.slice(0, ITEMS_READ)) waiting.push([`${path}[]`, item, depth + 1])
    else if (isRecord(value))
      for (const key of Object.keys(value).slice(0, MOST_FIELDS))
        waiting.push([`${path}.${NAME.test(key) ? key : "*"}`, value[key], depth + 1])
  }
}

/** The field that holds this one. A result itself has none, and nor has an item, as a list may be empty. */
export function holderOf(field: string): string | undefined {
  const path = /^(.*)\.[^.:*[]+:\w+$/.exec(field)?.[1]
  return path && `${path}:object`
}
