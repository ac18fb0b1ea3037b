import { CST, Lexer } from "yaml"
import { parseYaml } from "../base/parse-yaml.ts"
import { parsePythonRepr } from "../base/python-repr.ts"

const LONGEST = 100_000
/** A key as a program names it. "Dear Ann: …" and "Total: 5" are prose, though YAML would take them. */
const KEY = String.raw`[a-z_\p{sc=Han}][\w\p{sc=Han}]*:\s`
const OPENS_AS_YAML = new RegExp(String.raw`^\s*(?:---\r?\n)?(?:- +${KEY}|${KEY}[^]*?^ *(?:- |${KEY}))`, "muy")
/** The parser compares each key of a record with all the others. */
const MOST_KEYS = 1000
/** Plain text that YAML would drop or turn into something else, as in `order: #W123` and `card: *1234`. */
const MISREAD = new Set<unknown>(["comment", "tag", "anchor", "alias"])

/** The record or the list that a tool printed as YAML, or as Python prints it. Nothing for any other text. */
export function textData(text: unknown): object | undefined {
  if (typeof text !== "string" || text.length > LONGEST) return undefined
  const data = /^\s*(?:\[\s*)?\{'/.test(text) ? parsePythonRepr(text.trim()) : fromYaml(text)
  return typeof data === "object" && data !== null ? data : undefined
}

function fromYaml(text: string): unknown {
  OPENS_AS_YAML.lastIndex = 0
  if (!OPENS_AS_YAML.test(text) || !isPlainData(text)) return undefined
  try {
    return parseYaml(text, "result").value
  } catch {
    return undefined
  }
}

function isPlainData(text: string): boolean {
  const keys = new Set<string>()
  let last = ""
  for (const token of new Lexer().lex(text)) {
    const type = last === CST.SCALAR ? undefined : CST.tokenType(token)
    if (MISREAD.has(type) || (type === "flow-map-start" && last === "{")) return false
    if (type === "map-value-ind" && keys.add(last).size > MOST_KEYS) return false
    if (type !== "space") last = token
  }
  return true
}
