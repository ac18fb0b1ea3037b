import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { tracebackOf } from "../../base/traceback.ts"
import { message } from "../../messages/message.ts"
import { ExpressionError } from "../../policy/doubt.ts"

/** What a goal's function said of a run. */
export interface Answer {
  pass: boolean
  score?: number
  reason?: Message
  traceback?: string
}

/** `call` runs `check`. Throws where the function threw anything but a failed assertion, or gave no answer. */
export async function answerOf(check: object, call: () => unknown): Promise<Answer> {
  let value: unknown
  try {
    value = await call()
  } catch (error) {
    if (!isFailedAssertion(error)) throw error
    return { pass: false, reason: reasonIn(error.message), ...tracebackOf(error) }
  }
  if (typeof value === "boolean") return { pass: value }
  // Chai's matchers return their assertion, which an arrow function passes on.
  if (value === undefined || (isRecord(value) && "__flags" in value))
    return asserts(String(check)) ? { pass: true } : refuse(message("goal_gave_nothing"))
  if (isRecord(value)) return checked(value)
  const type = value === null ? "null" : Array.isArray(value) ? "list" : typeof value
  return refuse(message("goal_gave_other", { type }))
}

/** Node, Chai, Vitest and Python give the name. Jest and Playwright give `matcherResult`. */
function isFailedAssertion(error: unknown): error is { message: unknown } {
  return isRecord(error) && (error.name === "AssertionError" || "matcherResult" in error)
}

function checked({ pass, score, reason, ...rest }: Record<string, unknown>): Answer {
  const [key] = Object.keys(rest)
  if (typeof pass !== "boolean") refuse(message("goal_gave_bad_pass"))
  if (key !== undefined) refuse(message("goal_gave_unknown_key", { key }))
  if (typeof (reason ?? "") !== "string") refuse(message("goal_gave_bad_reason"))
  if (score === undefined || score === null) return { pass, reason: reasonIn(reason) }
  if (typeof score !== "number" || !(score >= 0 && score <= 1)) refuse(message("goal_gave_bad_score"))
  if (!pass && score === 1) refuse(message("goal_gave_full_miss"))
  return { pass, score, reason: reasonIn(reason) }
}

/** Jest and Node colour their diffs. */
const COLOUR = /\p{Cc}\[[\d;]*m/gu

function reasonIn(said: unknown): Message | undefined {
  const reason = String(said ?? "")
    .replace(COLOUR, "")
    .trim()
  return reason === "" ? undefined : message("goal_reason", { reason })
}

function refuse(why: Message): never {
  throw new ExpressionError(why)
}

const TEXT_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|\/\/.*|\/\*[\s\S]*?\*\//g

/** A loader may have rewritten `assert(` as `(0, _nodeAssert.default)(`, or `assert.ok(` as `_strict.default.ok(`. */
const ASSERTIONS = [
  /(?<!console\.)\b(?:assert(?:[A-Z_\d]\w*)?|_nodeAssert\d*|_assert\d*|_strict\d*)(?:\.\w+)*\)?\s*\(/,
  /\.default\.(?:ok|fail|match|equal|notEqual|deepEqual|notDeepEqual)\(/,
  /\b(?:strictEqual|notStrictEqual|deepStrictEqual|notDeepStrictEqual)\)?\(/,
  /\bexpect\d*\)?\s*\([\s\S]*\)\s*\.(?:to|not|resolves|rejects)/,
  /\.should\.\w/,
]

const RETURN_OF_VALUE = /\breturn\b[ \t]*[^\s;}][^;\n]*/g

/** Whether returning nothing means that all went well, or that a `return` was forgotten. */
function asserts(source: string): boolean {
  const code = source.replace(TEXT_OR_COMMENT, '""')
  const hasAssertion = (part: string): boolean => ASSERTIONS.some((pattern) => pattern.test(part))
  // A function that returns its answer on one path has forgotten to on this one.
  return hasAssertion(code) && (code.match(RETURN_OF_VALUE) ?? []).every(hasAssertion)
}
