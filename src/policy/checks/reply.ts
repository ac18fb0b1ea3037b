import type * as z from "zod"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import { compiledPattern } from "../functions/regex.ts"
import { fold } from "../functions/states.ts"
import { clear } from "../hidden.ts"
import { atLeastOneOf, compiledSchema, oneOrMore, patternShape, schemaOrTemplateShape, textShape } from "../shapes.ts"
import {
  type CheckKind,
  type CheckResult,
  type Finished,
  firstFew,
  MET,
  missed,
  repliesOf,
  unless,
  withoutReply,
} from "./check.ts"

const texts = oneOrMore(textShape, message("must_be_texts"))

const shape = atLeastOneOf({
  contains: texts.describe("Texts that the reply must all hold, in any letter case or width.").optional(),
  excludes: texts.describe("Texts that the reply must not hold, in any letter case or width.").optional(),
  matches: oneOrMore(patternShape, message("must_be_patterns"))
    .describe("RE2 patterns that must all match somewhere.")
    .optional(),
  equals: texts.describe("The whole reply, or a list of replies that are allowed.").optional(),
  schema: schemaOrTemplateShape
    .describe("A JSON Schema that the reply, or the JSON in its code fence, must fit.")
    .optional(),
}).describe("Checks the last reply.")

type Options = z.input<typeof shape>

export const REPLY: CheckKind<Options> = {
  shape,
  order: 80,
  apply: (options, finished) => unless(finished.missing.replies, checkLast(options, finished)),
}

type ListedFault = `reply_${"lacks" | "holds" | "does_not_match" | "is_not" | "misfit"}`

function checkLast(options: Options, finished: Finished): CheckResult {
  const last = repliesOf(finished.run).at(-1)
  if (last?.text === undefined) return withoutReply(finished.run, last, "reply")
  const text = clear(last.text, finished.hidden)
  const { contains = [], excludes = [], matches = [], equals = [], schema } = options
  const loose = loosen(text)
  const allowed = [equals].flat()
  const lacked = [contains].flat().filter((part) => !holdsWhole(loose, loosen(part)))
  const held = [excludes].flat().filter((part) => loose.includes(loosen(part)))
  const unmatched = [matches].flat().filter((pattern) => !compiledPattern(pattern).test(text))

  const faults: Message[] = []
  const note = (fault: ListedFault, values: readonly unknown[]): void => {
    if (values.length > 0) faults.push(message(fault, firstFew(values, finished.brief)))
  }
  note("reply_lacks", lacked)
  note("reply_holds", held)
  note("reply_does_not_match", unmatched)
  if (!allowed.some((one) => String(one).trim() === text.trim())) note("reply_is_not", allowed)
  if (schema !== undefined) {
    const misfits = jsonIn(text).map((value) => compiledSchema(schema)(value))
    if (misfits.length === 0) faults.push(message("reply_not_json"))
    else if (!misfits.includes(undefined)) note("reply_misfit", misfits.slice(-1))
  }
  return faults.length === 0
    ? MET
    : missed(message("reply_faults", { reply: finished.brief(text), faults }), "reply", last.step)
}

/** The reply as JSON, or else the last code fence that holds JSON: an earlier one is a draft or an example. */
function jsonIn(text: string): unknown[] {
  const fenced = text.split("```").filter((_, at) => at % 2 === 1)
  for (const candidate of [text, ...fenced.reverse().map((block) => block.replace(/^json\w*/i, ""))]) {
    try {
      return [JSON.parse(candidate)]
    } catch {
      // The next candidate may be JSON.
    }
  }
  return []
}

const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu
const SPACE_BY_CHINESE = / (?=\p{scx=Han})|(?<=\p{scx=Han}) /gu

/** By how a part starts, the two characters before it that make its number another. "3-5" and "A-5" hold no minus. */
const LONGER_NUMBER: [start: RegExp, before: RegExp][] = [
  [/^\d{3}(?!\d)/, /(?:\d[.,]?|(?<![\da-z-])[-−]|[负負]|零下)$/],
  [/^\d/, /(?:\d\.?|(?<![\da-z-])[-−]|[负負]|零下)$/],
  [/^[一二三四五六七八九]/, /[十百千]$/],
  [/^[十百千]/, /(?<![周期拜])[二两兩三四五六七八九]$/],
]

/** Without what a reader would not notice. Models write both 7天 and 7 天. */
function loosen(text: string | number): string {
  return fold(String(text))
    .replace(INVISIBLE, "")
    .replace(/[‘’]/g, "'")
    .replace(/\s+/g, " ")
    .replace(SPACE_BY_CHINESE, "")
}

/** Whether the text holds the part, with no number cut in two: 7天 is not in 17天, nor 25 in 25.5, though in 25.00. */
function holdsWhole(text: string, part: string): boolean {
  const before = LONGER_NUMBER.find(([start]) => start.test(part))?.[1]
  const after = /\.\d+$/.test(part)
    ? /^(?:0*[1-9]|\.\d)/
    : /\d$/.test(part)
      ? /^(?:\d|\.0*[1-9]|,\d{3}(?!\d))/
      : undefined
  for (let at = text.indexOf(part); at >= 0 && at < text.length; at = text.indexOf(part, at + 1)) {
    const end = at + part.length
    if (!before?.test(text.slice(Math.max(0, at - 2), at)) && !after?.test(text.slice(end, end + 20))) return true
  }
  return false
}
