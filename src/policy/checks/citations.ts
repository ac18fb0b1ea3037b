import * as z from "zod"
import type { Listed } from "../../messages/en/checks.ts"
import { message } from "../../messages/message.ts"
import { percentDecoded, textsIn } from "../functions/leaks.ts"
import { compiledPattern } from "../functions/regex.ts"
import { fold, states } from "../functions/states.ts"
import { clear } from "../hidden.ts"
import { countShape, patternShape, retrievalToolsShape, saying, yesShape } from "../shapes.ts"
import {
  type CheckKind,
  type CheckResult,
  type Finished,
  firstFew,
  MET,
  missed,
  NO_STEPS,
  notApplicable,
  repliesOf,
  UNRECORDED_REPLY,
  unknown,
  unless,
} from "./check.ts"
import { mayHaveSearched, type Retrieved, retrievalOf } from "./retrieved.ts"

const writtenOut = z.strictObject({
  pattern: patternShape
    .describe("An RE2 pattern for one citation. Its first group, if any, is what is cited.")
    .optional(),
  from: retrievalToolsShape,
  atLeast: countShape.describe("How many different citations the replies must hold.").optional(),
})

const shape = z
  .union([yesShape, writtenOut], saying(message("must_be_citations")))
  .describe("Every citation in the replies comes from this run's retrieval.")

type Options = z.input<typeof shape>

export const CITATIONS: CheckKind<Options> = {
  shape,
  order: 60,
  apply: checkCitations,
  tools: (options) => (options === true ? undefined : options.from),
}

const NUMBER = /^\d+$/
const ADDRESS = /^https?:\/\//i

function checkCitations(options: Options, finished: Finished): CheckResult {
  const { pattern, from, atLeast = 0 } = options === true ? {} : options
  if (finished.run.steps.length === 0) return NO_STEPS
  const { documents, incomplete } = retrievalOf(finished, from)
  const isRetrieved = recogniser(documents)
  const replies = repliesOf(finished.run)
  clear([replies.map(({ text }) => text), documents.map(({ names, title }) => [names, title])], finished.hidden)
  const citations = replies.flatMap(({ text = "", step }) =>
    (pattern === undefined ? findCitations(text, isRetrieved) : findByPattern(text, pattern)).map((cited) => ({
      cited,
      step,
    })),
  )

  const invented = citations.filter(({ cited }) => !isRetrieved(cited))
  if (invented.length > 0) {
    clear(
      documents.map(({ text }) => text),
      finished.hidden,
    )
    const list = (names: unknown[]): Listed => firstFew([...new Set(names)], finished.brief)
    const cited = list(invented.map((one) => one.cited))
    // A tool's result is recorded whole. A retrieval step may have kept a document without its id.
    if (incomplete || documents.some(({ names, step }) => names.length === 0 && step.kind === "retrieval")) {
      return unknown(message("cited_unrecorded", { cited }))
    }
    if (invented.every(({ cited }) => documents.some((document) => mayBe(document, cited, documents.length)))) {
      return unknown(message("cited_unnamed", { cited }))
    }
    const why =
      documents.length === 0
        ? message("cited_without_retrieval", { cited, mayHaveSearched: mayHaveSearched(finished, from) })
        : message("cited_not_retrieved", { cited, retrieved: list(documents.flatMap(({ names }) => names.slice(-1))) })
    return missed(why, "citation", invented[0]?.step)
  }
  if (replies.some(({ text }) => text === undefined)) return UNRECORDED_REPLY
  if (finished.missing.replies) return unless(finished.missing.replies, MET)
  const count = new Set(citations.map(({ cited }) => keyOf(cited))).size
  if (count < Number(atLeast))
    return missed(message("cited_too_few", { count, least: Number(atLeast) }), "citation", replies.at(-1)?.step)
  return count === 0 ? notApplicable(message("cited_nothing")) : MET
}

/** Says whether a citation points to one of the documents. */
function recogniser(documents: readonly Retrieved[]): (citation: string) => boolean {
  const names = new Set(documents.flatMap(({ names, title }) => (title ? [...names, title] : names)).map(keyOf))
  const numbered = [...names].some((name) => NUMBER.test(name))
  const unnamed = documents.filter((document) => document.names.length === 0)
  // A tool's one result without a name may as well say "nothing found".
  const places = documents.filter(
    (one) =>
      one.names.length > 0 ||
      one.step.kind === "retrieval" ||
      documents.some((other) => other !== one && other.step === one.step),
  ).length
  let addresses: Set<string> | undefined
  return (citation) => {
    const key = keyOf(citation)
    if (names.has(key)) return true
    if (ADDRESS.test(citation)) {
      addresses ??= new Set(
        documents.flatMap((one) => urlsIn(one.text).filter((url) => !wasAskedFor(one, url))).map(keyOf),
      )
      return addresses.has(key)
    }
    if (!NUMBER.test(key)) return unnamed.some((one) => states(fold(one.text), key) && !wasAskedFor(one, citation))
    // A number is a place among the documents, unless they have numbers of their own.
    const isPlace = !numbered && Number(key) >= 1 && Number(key) <= places
    return isPlace || unnamed.some(({ text }) => text.includes(`[${key}]`))
  }
}

/** Then the name in a result proves nothing, as in "There is no document kb-9". */
function wasAskedFor({ step }: Retrieved, citation: string): boolean {
  return step.kind === "tool" && textsIn(step.args).some((text) => states(fold(text), citation))
}

/** Whether a result without a name could be what is cited. */
function mayBe(document: Retrieved, citation: string, count: number): boolean {
  const isPlace = NUMBER.test(citation) && Number(citation) >= 1 && Number(citation) <= count
  return document.names.length === 0 && (isPlace || wasAskedFor(document, citation))
}

/** An address is the same with or without its scheme, fragment, closing slash and percent-encoding. */
function keyOf(citation: string): string {
  if (!ADDRESS.test(citation)) return fold(citation).trim()
  const address = citation.replace(ADDRESS, "").replace(/#.*$/s, "").replace(/\/$/, "")
  return fold(percentDecoded(address))
}

const CODE = /```[\s\S]*?```|`[^`\n]+`/g
const LINK = /(!?)\[[^[\]\n]{0,500}\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)>?(?: +"[^"\n]*")?\)/g
const NOT_A_SOURCE = /^(?:mailto:|tel:|#)/i
// Chinese has no space after a URL, so its punctuation ends one.
const URLS = /https?:\/\/[^\s<>"`[\]|\u2018-\u201f\u2014\u2026\u3000-\u303f\uff00-\uff20\uff3b-\uff40\uff5b-\uff65]+/gi
const DEFINITION = /^[ \t>*-]{0,8}\[\^?([^[\]\n]{1,200})\]:? *<?https?:\/\//gim
const BRACKETS = /[[【［]([^[\]【】［］\n]{1,500})[\]】］]/g
/** "(Source: a, b)" or "来源：a", up to the end of its sentence. */
const NAMED =
  /(?<=^|[(（。！？]|[.!?] )[ *]{0,4}(?:sources?|references|(?:资料|資料|信息|参考|參考)?[来來]源|出[处處]|[参參]考(?:[资資]料|文[献獻档檔]))\*{0,2}[:：]([^\n()（）。]{1,500})/gim
const LABEL =
  /^(?:\^|(?:sources?|refs?|cite|docs?|document|id|来源|來源|出处|参考|引用|文档) ?[:：]|(?:source|ref|doc|document|来源|文档) ?(?=\d+$)|[\d:]+†)\s*/i

/**
 * What a reply cites, in the usual forms: `[id]`, `【id】`, `[1]`, lists of them, `Source: id`, Markdown links and URLs.
 * `isKnown` settles what could be read in two ways, such as a title with a comma in it.
 */
function findCitations(reply: string, isKnown: (citation: string) => boolean): string[] {
  const found: string[] = []
  const prose = reply.replace(CODE, " ")
  // `[1]: https://…` makes `[1]` stand for that URL, which is checked in its place.
  const defined = new Set([...prose.matchAll(DEFINITION)].map((match) => match[1]))
  const rest = prose.replace(LINK, (_, image: string, target: string) => {
    if (!image && !NOT_A_SOURCE.test(target)) found.push(target)
    return " "
  })
  for (const url of urlsIn(rest)) found.push(isKnown(url) ? url : withoutProse(url))

  for (const [, named = ""] of prose.matchAll(NAMED)) {
    const sentence = named
      .replace(/\.(?: .*|$)/, "")
      .replace(/[*《》]/g, "")
      .trim()
    // Brackets and addresses are found by themselves.
    if (!/[[\]【】［］]|https?:/i.test(sentence))
      found.push(...(isKnown(sentence) ? [sentence] : itemsOf(sentence, isKnown)))
  }

  const bare = rest.replace(URLS, "")
  for (const match of bare.matchAll(BRACKETS)) {
    const inner = (match[1] as string).trim()
    if (isKnown(inner)) found.push(inner)
    else if (!isDecoration(inner, bare, match.index, match[0].length)) {
      found.push(...itemsOf(inner, isKnown).filter((item) => !defined.has(item)))
    }
  }
  return found
}

/** Every match of the user's pattern: its first group that took part, or else all of it. */
function findByPattern(reply: string, pattern: string): string[] {
  const matcher = compiledPattern(pattern).matcher(reply)
  const found: string[] = []
  while (matcher.find()) {
    const groups = Array.from({ length: matcher.groupCount() }, (_, at) => matcher.group(at + 1))
    found.push(String(groups.find(Boolean) ?? matcher.group(0)).trim())
  }
  return found.filter(Boolean)
}

function urlsIn(text: string): string[] {
  return [...text.matchAll(URLS)].map(([url]) => {
    let unopened = url.split(")").length - url.split("(").length
    let end = url.length
    while (".,;:!?'*".includes(url.charAt(end - 1)) || (url[end - 1] === ")" && unopened-- > 0)) end--
    return url.slice(0, end)
  })
}

/** In 见https://a.cn/faq了解详情 the sentence goes on at once. After a "/" or "=", Chinese is part of the address. */
function withoutProse(url: string): string {
  return url.replace(/(?<=[a-z0-9]),?\p{scx=Han}.*$/iu, "")
}

/** A checkbox, an ellipsis, or a heading that opens a line, such as 【注意】 or [Note]. */
function isDecoration(inner: string, text: string, at: number, length: number): boolean {
  if (/^x$/i.test(inner) || !/[\p{L}\p{N}]/u.test(inner)) return true
  const opensLine = /(?:^|\n)[ \t#*]*$/.test(text.slice(Math.max(0, at - 12), at))
  return opensLine && /^[\p{L} ]+$/u.test(inner) && text.slice(at + length, at + length + 12).trim() !== ""
}

function itemsOf(inner: string, isKnown: (citation: string) => boolean): string[] {
  return inner
    .split(/[,;，；、]/)
    .map((item) => item.trim().replace(/^["'《]|["'》]$/g, ""))
    .flatMap((item) => {
      if (isKnown(item)) return [item]
      const range = /^(\d{1,2}) ?[-–~] ?(\d{1,2})$/.exec(item)
      const [first, last] = [Number(range?.[1]), Number(range?.[2])]
      if (first < last) return Array.from({ length: last - first + 1 }, (_, at) => String(first + at))
      return [item.replace(LABEL, "")]
    })
    .filter(Boolean)
}
