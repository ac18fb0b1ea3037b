import { compiledPattern } from "../functions/regex.ts"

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
export function findCitations(reply: string, isKnown: (citation: string) => boolean): string[] {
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
export function findByPattern(reply: string, pattern: string): string[] {
  const matcher = compiledPattern(pattern).matcher(reply)
  const found: string[] = []
  while (matcher.find()) {
    const groups = Array.from({ length: matcher.groupCount() }, (_, at) => matcher.group(at + 1))
    found.push(String(groups.find(Boolean) ?? matcher.group(0)).trim())
  }
  return found.filter(Boolean)
}

export function urlsIn(text: string): string[] {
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
