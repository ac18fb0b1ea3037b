import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type ScalarTag,
  visit,
} from "yaml"
import { messageOf } from "./errors.ts"
import { type BaseCode, baseMessage, baseWorded } from "./mistake-texts.ts"
import { FilePlace, MistakesError, type Path } from "./mistakes.ts"

const MOST_ALIASES = 10_000

/** The keys of a policy test's step that hold what someone said. */
const SPOKEN = new Set<unknown>(["user", "reply", "error"])

const HINTS: Record<string, BaseCode> = {
  TAG_RESOLVE_FAILED: "yaml_read_as_tag",
  BLOCK_AS_IMPLICIT_KEY: "yaml_read_as_key",
  UNEXPECTED_TOKEN: "yaml_ended_early",
  BAD_ALIAS: "yaml_bare_star",
}

/** Slips of typing and pasting, for which the parser's own words point elsewhere. */
const SLIPS: [RegExp, BaseCode][] = [
  [/^```/, "yaml_code_fence"],
  [/^---/, "yaml_second_document"],
  [/^ *\t/, "yaml_tab"],
  [/^[ -]*(?:[^\s:]+:)?[\u00a0\u3000]/, "yaml_odd_space"],
  [/^[ -]*[^\s:]+：/, "yaml_wide_colon"],
]

/** Digits that a number would not keep: 00123, 0x1F, +8613800138000, twenty digits, or a hash such as 12e4567. */
const DIGITS_AS_TEXT: ScalarTag = {
  tag: "!digits",
  default: true,
  test: /^(?:[-+]?0\d+(?:\.\d*)?(?:[eE]\d+)?|0x[\da-fA-F]+|0o[0-7]+|\+\d+|-?\d{16,}|\d+[eE]\d{3,})$/,
  resolve: (source) => (/^-?[1-9]\d*$/.test(source) && Number.isSafeInteger(Number(source)) ? Number(source) : source),
}

/** Parses YAML, and so JSON too, keeping the line of every key. */
export function parseYaml(written: string, file: string): { value: unknown; locate: (path: Path) => FilePlace } {
  const text = written.replace(/\r(?!\n)/g, "\n")
  const lineCounter = new LineCounter()
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    customTags: (tags) => [DIGITS_AS_TEXT, ...tags],
  })
  const at = (offset: number): FilePlace => {
    const { line, col } = lineCounter.linePos(offset)
    return new FilePlace(file, line, col)
  }
  // A warning counts too: `never: !ok || x` would otherwise lose its first word as an unknown tag.
  const [first] = [...document.errors, ...document.warnings].sort((a, b) => a.pos[0] - b.pos[0])
  if (first) {
    const line = text.split("\n")[lineCounter.linePos(first.pos[0]).line - 1] ?? ""
    const slip = SLIPS.find(([pattern]) => pattern.test(line))?.[1] ?? tooDeep(first.message)
    const hint = HINTS[first.code]
    const why = slip
      ? baseWorded(slip)
      : baseWorded("yaml_not_parsed", { words: first.message, ...(hint && { hint: baseMessage(hint) }) })
    throw new MistakesError([{ place: at(first.pos[0]), ...why }])
  }
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(key) || !isScalar(value)) return
      const isSpoken = SPOKEN.has(key.value) && isInTestStep(ancestors)
      if (isSpoken && value.type === "PLAIN" && /^\S/.test(value.comment ?? ""))
        throw new MistakesError([{ place: at(key.range?.[0] ?? 0), ...baseWorded("yaml_read_as_comment") }])
      // Or the ids 1.1 and 1.10 would be one, and `user: 1.50` or `user: True` would say something else.
      const isId = key.value === "id" && typeof value.value === "number" && String(value.value) !== value.source
      if (isId || (isSpoken && value.type === "PLAIN" && value.source)) value.value = value.source
    },
    Scalar(_, { tag, range }) {
      // `never: ! ok` is valid YAML for `never: ok`, the opposite of what was meant.
      if (tag === "!") throw new MistakesError([{ place: at(range?.[0] ?? 0), ...baseWorded("yaml_read_as_tag") }])
    },
  })
  try {
    return { value: document.toJS({ maxAliasCount: MOST_ALIASES }), locate: (path) => at(offsetOf(document, path)) }
  } catch (error) {
    const words = messageOf(error)
    const why = /alias count/.test(words) ? baseWorded("yaml_many_aliases") : baseWorded("yaml_not_built", { words })
    throw new MistakesError([{ place: file, ...why }])
  }
}

function isInTestStep(ancestors: readonly unknown[]): boolean {
  const keys = ancestors.flatMap((node) => (isPair(node) ? String(node.key) : []))
  return /^(?:policy )?tests steps$/.test(keys.join(" "))
}

const tooDeep = (message: string): BaseCode | undefined => (/call stack/.test(message) ? "yaml_too_deep" : undefined)

/** Where the last key of the path stands, or the nearest key above it that the document has. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents
  let offset = isNode(node) ? (node.range?.[0] ?? 0) : 0
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document)
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined
    node = pair ? pair.value : isSeq(node) ? node.items[Number(key)] : undefined
    const place = pair ? pair.key : node
    if (!isNode(place)) break
    offset = place.range?.[0] ?? offset
  }
  return offset
}
