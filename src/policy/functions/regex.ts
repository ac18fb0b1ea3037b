import { RE2JS } from "re2js"
import { cached } from "../../base/collections.ts"
import { composed } from "../../base/composed.ts"
import { messageOf } from "../../base/errors.ts"
import { message } from "../../messages/message.ts"
import { ExpressionError } from "../doubt.ts"
import type { PolicyFunction } from "./function.ts"

export const compiledPattern: (pattern: string) => RE2JS = cached((pattern) => RE2JS.compile(composed(pattern)))

/** Whether the RE2 pattern matches anywhere in the text, in time linear in the text. */
export function regex(text: string, pattern: string): boolean {
  if (typeof text !== "string") throw new ExpressionError(message("regex_needs_text"))
  return compiledPattern(pattern).test(composed(text))
}

export const REGEX: PolicyFunction<typeof regex> = {
  signature: "(string, string): bool",
  readsRedacted: true,
  searches: true,
  call: regex,
  forRun: ({ hidden }) => hidden?.regex ?? regex,
  lint([, pattern]) {
    if (pattern?.op !== "value" || typeof pattern.args !== "string") return undefined
    if (pattern.args.includes("\b")) {
      return message("mistake_backspace")
    }
    try {
      regex("", pattern.args)
      return undefined
    } catch (error) {
      return message("mistake_has_bad_pattern", { words: messageOf(error) })
    }
  },
}
