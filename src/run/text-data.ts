import { parseYaml } from "../base/parse-yaml.ts"
import { parsePythonRepr } from "../base/python-repr.ts"

const LONGEST = 100_000
/** A key as a program names it. "Dear Ann: …" and "Total: 5" are prose, though YAML would take them. */
const KEY = String.raw`[a-z_\p{sc=Han}][\w\p{sc=Han}]*:\s`
const OPENS_AS_YAML = new RegExp(String.raw`^\s*(?:---\r?\n)?(?:- +${KEY}|${KEY}[^]*?^ *(?:- |${KEY}))`, "muy")
/** An alias can make a value that holds itself. */
const ANCHOR = /(?:^|[\s[{,])&\S/
const ALIAS = /(?:^|[\s[{,])\*[^\s*]/

/** The record or the list that a tool printed as YAML, or as Python prints it. Nothing for any other text. */
export function textData(text: unknown): object | undefined {
  if (typeof text !== "string" || text.length > LONGEST) return undefined
  const data = /^\s*\[?\s*\{'/.test(text) ? parsePythonRepr(text.trim()) : fromYaml(text)
  return typeof data === "object" && data !== null ? data : undefined
}

function fromYaml(text: string): unknown {
  OPENS_AS_YAML.lastIndex = 0
  if (!OPENS_AS_YAML.test(text) || (ANCHOR.test(text) && ALIAS.test(text))) return undefined
  try {
    return parseYaml(text, "result").value
  } catch {
    return undefined
  }
}
