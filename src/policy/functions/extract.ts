import { composed } from "../../base/composed.ts"
import { asText } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import { spendStep } from "../budget.ts"
import { ExpressionError } from "../doubt.ts"
import { clear } from "../hidden.ts"
import type { PolicyFunction } from "./function.ts"
import { compiledPattern, REGEX } from "./regex.ts"

const FULL_WIDTH = /[０-９Ａ-Ｚａ-ｚ]/g

/** Each match of the RE2 pattern in order, or what its one group holds. Data that is not text is searched as JSON. */
export function extract(value: unknown, pattern: string): string[] {
  const compiled = compiledPattern(pattern)
  const group = compiled.groupCount()
  if (group > 1) throw new ExpressionError(message("extract_many_groups"))
  const written = composed(asText(value ?? ""))
  // `\d` is ASCII, and Ｏ１００１ must not slip past a rule about order numbers.
  const text = pattern.search(FULL_WIDTH) < 0 ? written.replace(FULL_WIDTH, (one) => one.normalize("NFKC")) : written
  const found: string[] = []
  for (const matcher = compiled.matcher(text); matcher.find(); ) {
    spendStep()
    const one = matcher.group(group)
    if (one) found.push(one)
  }
  return found
}

const ESCAPES_AND_CLASSES = /\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]/g
/** `(ORD|INV)-\d+` and `\d+(\.\d+)?` mean the whole match, and would give only "ORD" or ".50". */
const ONLY_GROUPS = /\((?!\?)(?:[^()]*\)[?*+{]|[^()|\0]*(?:\|[^()|\0]*)+\)(?=.*\0))/
const EDGE_OF_UNSPACED = /\\b\(*(?:\?:)?[^\0-\x7f]|[^\0-\x7f]\)*\\b/

export const EXTRACT: PolicyFunction<typeof extract> = {
  signature: "(dyn, string): list<string>",
  readsRedacted: true,
  call: extract,
  forRun: ({ hidden }) =>
    hidden
      ? (value, pattern) =>
          typeof value === "string" ? hidden.extract(value, pattern) : extract(clear(value, hidden), pattern)
      : extract,
  lint(parts) {
    const pattern = parts[1]?.op === "value" ? parts[1].args : undefined
    const mistake = REGEX.lint?.(parts)
    if (mistake || typeof pattern !== "string") return mistake
    if (compiledPattern(pattern).groupCount() > 1) return message("mistake_extract_groups")
    if (ONLY_GROUPS.test(pattern.replace(ESCAPES_AND_CLASSES, "\0"))) return message("mistake_extract_group")
    if (EDGE_OF_UNSPACED.test(pattern)) return message("mistake_word_edge")
    return undefined
  },
}
