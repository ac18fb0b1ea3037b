import { formatDuration } from "../../base/duration.ts"
import type { Sampled } from "../../base/message.ts"
import type { Offered } from "../en/phrases.ts"
import { count } from "../figures.ts"

const NEEDS_SPACE = /^(?:\p{sc=Han}[!-~\p{sc=Latin}]|[!-~\p{sc=Latin}]\p{sc=Han})$/u

function adjoin(before: string, after: string): string {
  return NEEDS_SPACE.test(before.slice(-1) + after.charAt(0)) ? `${before} ${after}` : before + after
}

/** A template that puts a space where Chinese meets Latin letters or digits, since a value may be in either script. */
export function zh(parts: TemplateStringsArray, ...values: (string | number | null | undefined)[]): string {
  return parts.reduce((said, part, at) => adjoin(adjoin(said, String(values[at - 1])), part))
}

/** For a text that may be a whole sentence, and is to stand within another. */
export const unstopped = (said: string): string => said.replace(/[.。]$/, "")

/** For a text that may lack its full stop, as a clause or another program's error does. */
export const stopped = (said: string): string => (said === "" || /[.?!。？！]$/.test(said) ? said : `${said}。`)

/** Sentences in a row. Only one that ends in a Western stop needs a space after it. */
export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.reduce<string>((said, next) => (next ? stopped(said).replace(/[.?!]$/, "$& ") + next : said), "")
}

export const clauses = (parts: readonly string[]): string =>
  parts.map((one, at) => (at < parts.length - 1 ? one.replace(/。$/, "") : one)).join("；")

export const listed = (names: readonly (string | number)[]): string => names.join("、")

const joinedBy =
  (word: string) =>
  (names: readonly string[]): string =>
    names.length < 2 ? listed(names) : zh`${listed(names.slice(0, -1))}${word}${names.at(-1)}`

export const all = joinedBy("和")
export const either = joinedBy("或")

/** Follows a list that names only the first few. */
export const andMore = (more: number): string => (more > 0 ? `，另有 ${count(more)} 项` : "")

/** A value from a run, as a sentence shows it. */
export const quoted = (value: string): string => (value === "" ? "空值" : `\`${value}\``)

export const code = (source: string): string => `\`${source}\``

export const oneLine = (said: string): string => said.replace(/\s*\n\s*/g, " ")

const UNITS: Record<string, string> = { d: "天", h: "小时", m: "分钟", s: "秒", ms: "毫秒" }

export const duration = (milliseconds: number): string =>
  formatDuration(milliseconds).replace(/[a-z]+$/, (unit) => ` ${UNITS[unit]}`)

/** Such as `4 次运行没有回复（“a”、“b”、“c”等）`, with no full stop. */
export function several(some: Sampled, what: string): string {
  const names = listed(some.names.map((name) => `“${JSON.stringify(name).slice(1, -1)}”`))
  return zh`${count(some.count)}${what}（${names}${some.count > some.names.length ? "等" : ""}）`
}

/** A sentence to append, or "" when nothing is near. */
export const maybeMeant = (nearest: string | undefined): string =>
  nearest === undefined ? "" : `是不是想写“${nearest}”？`

/** Like `maybeMeant`, but lists the choices when none is near. */
export const meantOrListed = ({ nearest, choices }: Offered): string =>
  maybeMeant(nearest) || (choices.length === 0 ? "" : `可选值：${listed(choices)}。`)

export const PARTS = { goal: "目标", rule: "规则" }

/** By the names that JavaScript and zod give them. */
export const TYPES: Record<string, string> = {
  string: "文本",
  number: "数字",
  int: "整数",
  boolean: "布尔值",
  array: "列表",
  list: "列表",
  object: "键值映射",
  record: "键值映射",
  map: "键值映射",
  function: "函数",
}
