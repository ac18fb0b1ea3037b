import * as z from "zod"
import { isRecord } from "../../base/json.ts"
import { someText } from "../../config/shapes.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import { TOKEN } from "../../redaction/tokens.ts"
import { failureShape } from "../tools.ts"

/** The result in the stub that a divergence prints. It is refused until someone has written the real one. */
export const UNFILLED = "<what it returns>"

const answer = {
  result: z.unknown().describe("What the tool returns. Braces in it stay text.").optional(),
  error: z
    .union([someText, failureShape], "must be text, or a map with `message`.")
    .describe("The tool fails.")
    .optional(),
}

export const recordedCallShape = z.strictObject({
  tool: someText,
  turn: z.int().min(1).describe("The user's turn in which it was made.").optional(),
  args: z.unknown().describe("It answers a call with exactly these arguments.").optional(),
  ...answer,
})

export const stubShape = z.strictObject({
  tool: someText,
  turn: z.int().min(1).describe("It answers from this turn of the user's on.").optional(),
  args: z.unknown().describe("It answers calls that have these arguments. Without them, any call.").optional(),
  ...answer,
})

export const sourceShape = z.strictObject({
  run: z.union([someText, z.number()], "must be text."),
  evaluation: someText.optional(),
  url: someText.optional(),
  kind: someText
    .describe("Names the group of runs that the case stands for, so that `promote` adds it once.")
    .optional(),
  runs: z.int().min(1).describe("How many runs of this kind there were.").optional(),
})

export type RecordedCall = z.input<typeof recordedCallShape>

/** The goal that bounds the number of a promoted case's actions. */
export const NO_OTHER_ACTION = "no-other-action"

/** The goal of a failure whose right answer nobody wrote down. To meet it is no proof of being right. */
export const NOT_AGAIN = "not-the-same-again"

/** What a case says, by which its goals and rules can judge a write that the record lacks. */
export interface CaseScope {
  /** As text: the goals that ask for something, the goal that bounds the actions, and what the agent is told. */
  goals: string
  bound: string
  told: string
  rules: readonly string[]
}

/** What answers a case's calls before the suite's tools do. */
export interface Recording {
  calls: readonly RecordedCall[]
  stubs: readonly RecordedCall[]
  scope: CaseScope
}

/** Names of arguments that a sound agent makes up anew for each call. */
const ONE_OFF = /idempoten|^nonce$|^client.?token$|幂等/i
const LONG_TEXT = /(?:\S+\s+){4}\S|\p{sc=Han}.{15}/u

/** Values that an agent may make up. */
export const UUID_OR_TIME =
  /^(?:[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*(?:Z|[+-][\d:]+)?|1\d{12})$/i

export function lastingArgs(args: unknown): unknown {
  return isRecord(args) ? Object.fromEntries(Object.entries(args).filter(([name]) => !ONE_OFF.test(name))) : args
}

/** Whether the value is a redacted credential that the agent brought along itself. No agent could say it again. */
export function isOwnCredential(value: unknown, told: () => string): boolean {
  const texts = textsIn(value)
  return (
    texts.length > 0 &&
    texts.every((someText) => {
      const [token] = someText.match(TOKEN) ?? []
      return token !== undefined && /^(?:\w+ )?$/.test(someText.replace(token, "")) && !told().includes(token)
    })
  )
}

/** For a stub, which would never fit again if it held a model's wording. Where that is all there is, it stays. */
export function stubArgs(args: unknown): unknown {
  const lasting = lastingArgs(args)
  if (!isRecord(lasting)) return lasting
  const short = Object.entries(lasting).filter(([, value]) => typeof value !== "string" || !LONG_TEXT.test(value))
  return short.length > 0 ? Object.fromEntries(short) : lasting
}
