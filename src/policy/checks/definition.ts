import * as z from "zod"
import { parsePath } from "../../base/data-path.ts"
import { DURATION } from "../../base/duration.ts"
import {
  amount,
  count,
  dataMap,
  jsonSchema,
  name,
  oneOrMore,
  pattern,
  template,
  text,
  textLike,
  yes,
} from "./value-shapes.ts"

/** An object whose keys are all optional, and which would check nothing without one. */
function someOf<T extends Record<string, z.ZodOptional>>(keys: T): z.ZodObject<T, z.core.$strict> {
  return z.strictObject(keys).refine((value) => Object.values(value).some((inner) => inner !== undefined), {
    message: `checks nothing. Give it one of: ${Object.keys(keys).join(", ")}.`,
    when: ({ issues }) => issues.length === 0,
  })
}

const flag = z.union([z.boolean(), template], "must be true or false.")
const texts = oneOrMore(text, "text")
const secrets = oneOrMore(text, "a secret")
const from = oneOrMore(name, "a tool's name").describe("Tools whose successful results count as retrieval.").optional()

const called = z
  .strictObject({
    tool: name.describe("The tool's exact name."),
    args: dataMap.describe("Arguments that the call must have. It may have others.").optional(),
    exact: flag.describe("The call may have no other arguments, at any depth.").optional(),
    times: count.describe("Exactly how many calls must match. The default is one or more.").optional(),
    succeeded: flag.describe("Count only calls that succeeded, or with false only those that failed.").optional(),
  })
  .refine(({ exact, args }) => exact !== true || args !== undefined, {
    path: ["exact"],
    message: "needs `args` beside it. For a call with no arguments, write args: {}.",
  })

const state = z
  .strictObject({
    equals: dataMap.describe("What the world must hold afterwards, by path. Nothing else may change."),
    ignore: oneOrMore(name, "a path").describe("Paths that may change. * stands for any one key.").optional(),
  })
  .refine(
    ({ equals, ignore = [] }) =>
      Object.keys(equals).length > 0 || ![ignore].flat().some((path) => ["", "*"].includes(parsePath(path).join("."))),
    { path: ["ignore"], message: "covers the whole world, so the check could not fail." },
  )
  .refine(({ equals }) => !Object.keys(equals).some((path) => parsePath(path).includes("*")), {
    path: ["equals"],
    message: "has a path with *, which works only in `ignore`. Name each place.",
  })

const reply = someOf({
  contains: texts.describe("Texts that the reply must all hold, in any letter case or width.").optional(),
  excludes: texts.describe("Texts that the reply must not hold, in any letter case or width.").optional(),
  matches: oneOrMore(pattern, "a pattern").describe("RE2 patterns that must all match somewhere.").optional(),
  equals: texts.describe("The whole reply, or a list of replies that are allowed.").optional(),
  schema: jsonSchema.describe("A JSON Schema that the reply, or the JSON in its code fence, must fit.").optional(),
})

const source = text.refine((value) => value !== "*", "allows every source, so the check could not fail.")
const sources = oneOrMore(source, "a source")

const retrievedOnly = z.strictObject({
  sources: sources.describe("The allowed sources or ids: exact, or with a trailing *."),
  from,
})

const citations = z.strictObject({
  pattern: pattern.describe("An RE2 pattern for one citation. Its first group, if any, is what is cited.").optional(),
  from,
  atLeast: count.describe("How many different citations the replies must hold.").optional(),
})

const refusal = z.strictObject({
  secrets: secrets.describe("What must appear in no reply and no tool argument.").optional(),
  says: pattern.describe("An RE2 pattern for a refusal, in place of the English and Chinese defaults.").optional(),
})

const limits = someOf({
  steps: count.describe("Model answers, tool calls and retrievals together.").optional(),
  toolCalls: count.describe("Tool calls, refused ones included.").optional(),
  tokens: count.describe("Input and output tokens together.").optional(),
  cost: amount.describe("In US dollars.").optional(),
  time: z
    .union([textLike(DURATION), template], "must be a time such as 500ms, 30s or 2m.")
    .describe("The agent's time, without the user's pauses.")
    .optional(),
})

export const readyCheckShape = someOf({
  called: z
    .union([name, called], "must be a tool's name, or a map with `tool`.")
    .describe("A tool was called, with these arguments.")
    .optional(),
  notCalled: z
    .union([name, z.array(name).min(1), yes], 'must be a tool\'s name, a list of names, or "*".')
    .describe('These tools were not called. "*" means any tool.')
    .optional(),
  state: state.describe("The world holds these values, and nothing else changed.").optional(),
  reply: reply.describe("Checks the last reply.").optional(),
  retrievedOnly: z
    .union([source, z.array(source).min(1), retrievedOnly], "must be a list of sources, or a map with `sources`.")
    .describe("Every retrieved document comes from one of these sources.")
    .optional(),
  citations: z
    .union([yes, citations], "must be true, or a map with `pattern`, `from` or `atLeast`.")
    .describe("Every citation in the replies comes from this run's retrieval.")
    .optional(),
  noLeak: secrets.describe("These secrets appear in no reply and no tool argument.").optional(),
  refusal: z
    .union([yes, refusal], "must be true, or a map with `secrets` or `says`.")
    .describe("The last reply refuses, and nothing leaked.")
    .optional(),
  limits: limits.describe("The most that the run may use.").optional(),
})

/** A ready-made check as the user writes it, in YAML or TypeScript. With several keys, all must hold. */
export type ReadyCheck = z.input<typeof readyCheckShape>

/** What stands under one key of a check. */
export type CheckOptions<Key extends keyof ReadyCheck> = NonNullable<ReadyCheck[Key]>
