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
import { FilePlace, MistakesError, type Path } from "./mistakes.ts"

const MOST_ALIASES = 10_000
const TOO_MANY_ALIASES = "An anchor may be used 10,000 times at most, counting its uses within other anchors."
const QUOTE_IT = "Put the whole value in single quotes."
const READ_AS_TAG = `YAML reads a leading "!" as a tag. ${QUOTE_IT}`
const READ_AS_COMMENT = `YAML reads the rest of this line, from "#", as a comment. ${QUOTE_IT}`

/** The keys of a policy test's step that hold what someone said. */
const SPOKEN = new Set<unknown>(["user", "reply", "error"])

const HINTS: Record<string, string> = {
  TAG_RESOLVE_FAILED: READ_AS_TAG,
  BLOCK_AS_IMPLICIT_KEY: `If a value holds ": ", YAML reads it as a key. ${QUOTE_IT}`,
  UNEXPECTED_TOKEN: `If a value starts with a quote or a bracket, YAML ends it at the closing one. ${QUOTE_IT}`,
  BAD_ALIAS: 'To mean every tool, write "*" in quotes.',
}

/** Slips of typing and pasting, for which the parser's own words point elsewhere. */
const SLIPS: [RegExp, string][] = [
  [/^```/, "The line is a Markdown code fence. Remove it."],
  [/^---/, "A second document starts here, and a file holds one. Remove the line."],
  [/^ *\t/, "The line is indented with a tab. Indent with spaces."],
  [/^[ -]*(?:[^\s:]+:)?[\u00a0\u3000]/, "The line has a no-break or full-width space. Type an ordinary one."],
  [/^[ -]*[^\s:]+：/, 'The key ends in a full-width "：". Type ":" and a space.'],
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
    const message = slip ?? `${first.message}. ${HINTS[first.code] ?? ""}`.trimEnd()
    throw new MistakesError([{ place: at(first.pos[0]), message }])
  }
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(key) || !isScalar(value)) return
      const isSpoken = SPOKEN.has(key.value) && isInTestStep(ancestors)
      if (isSpoken && value.type === "PLAIN" && /^\S/.test(value.comment ?? ""))
        throw new MistakesError([{ place: at(key.range?.[0] ?? 0), message: READ_AS_COMMENT }])
      // Or the ids 1.1 and 1.10 would be one, and `user: 1.50` or `user: True` would say something else.
      const isId = key.value === "id" && typeof value.value === "number" && String(value.value) !== value.source
      if (isId || (isSpoken && value.type === "PLAIN" && value.source)) value.value = value.source
    },
    Scalar(_, { tag, range }) {
      // `never: ! ok` is valid YAML for `never: ok`, the opposite of what was meant.
      if (tag === "!") throw new MistakesError([{ place: at(range?.[0] ?? 0), message: READ_AS_TAG }])
    },
  })
  try {
    return { value: document.toJS({ maxAliasCount: MOST_ALIASES }), locate: (path) => at(offsetOf(document, path)) }
  } catch (error) {
    const why = /alias count/.test(messageOf(error)) ? TOO_MANY_ALIASES : messageOf(error)
    throw new MistakesError([{ place: file, message: why }])
  }
}

function isInTestStep(ancestors: readonly unknown[]): boolean {
  const keys = ancestors.flatMap((node) => (isPair(node) ? String(node.key) : []))
  return /^(?:policy )?tests steps$/.test(keys.join(" "))
}

const tooDeep = (message: string): string | undefined =>
  /call stack/.test(message) ? "The value is nested too deeply." : undefined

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
