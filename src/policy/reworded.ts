import { cached } from "../base/collections.ts"
import { isRecord, parseIfJson } from "../base/json.ts"
import { wordsOf } from "../base/name-meanings.ts"
import { fold } from "./functions/states.ts"

/** By the end of their names: arguments that only describe an operation, or that an agent makes anew for each try. */
const DESCRIBING =
  /(?:^|_)(?:(?:note|reason|memo|comment|remark|message|detail|instruction|thought|cause|tag)s?|feedback|msg|desc|description|text|body|content|subject|title|summary|explanation|justification|rationale|reasoning|purpose|why|narrative|nonce|timestamp|retry|attempt|idempotency_(?:key|token)|reason_code)(?:_?\d|_(?:en|zh|cn|internal|(?:to|for|from|of|on|about)_\w+))?$|(?:备注|原因|事由|用途|理由|说明|描述|内容|留言|附言|标题|摘要)$/
/** Arguments that say whom or what a call concerns, however many words they hold. */
const IDENTIFYING =
  /(?:^|_)(?:(?:id|name|recipient|path|file|url|command|item|product)s?|to|payee|address\d?|street|city|account|cmd|sql|query|code|script|date|time|customer|user|company|merchant|vendor|device|hotel|destination|origin|location)$|(?:名|名称|人|地址|号|商品|时间|客户|用户|公司|商户|设备|酒店|地|地点|城市)$/
/** Several words that are not all capitalised, as those of a name are, or several Chinese words. */
const PROSE = /(?:^|\s)\p{Ll}+\s+\S|\S\s+\p{Ll}+(?![\p{L}\p{N}])|\p{sc=Han}{4}/u

const snakeCase = cached((field) => wordsOf(field).join("_"))
const isSentence = (text: string): boolean => text.trim().split(/\s+/, 6).length > 5 || /\p{sc=Han}.{15}/u.test(text)

/** Whether an argument is one that no two runs need word alike: a note by its name, or a whole sentence. */
export function isFreeText(field: string, value: unknown): boolean {
  const name = snakeCase(field)
  if (DESCRIBING.test(name)) return !listOf(value).some(isRecord)
  return typeof value === "string" && isSentence(value) && !IDENTIFYING.test(name)
}

/** Whether two calls' arguments differ in nothing but free text, and the spelling of a value: "20.00" for 20, a1 for A1. */
export function isReworded(earlier: unknown, later: unknown, field = ""): boolean {
  const [one, other] = [earlier, later].map((value) => parseIfJson(value) ?? "")
  const name = snakeCase(field)
  // A record under such a name, as `body` may be, has fields of its own.
  if (DESCRIBING.test(name) && ![one, other].every((value) => listOf(value).some(isRecord))) return true
  if (Array.isArray(one) || Array.isArray(other)) return haveSameItems(listOf(one), listOf(other), field)
  if (isRecord(one) || isRecord(other)) {
    const [first, second] = [one || {}, other || {}]
    if (!isRecord(first) || !isRecord(second)) return false
    return Object.keys({ ...first, ...second }).every((key) => isReworded(first[key], second[key], key))
  }
  const [first, second] = [spelling(one), spelling(other)]
  if (first === second) return true
  if (IDENTIFYING.test(name) || nameOtherThings(first, second)) return false
  return [one, other].some((value) => PROSE.test(String(value)))
}

/** Each has an id that the other lacks: "refund order A1" is not "refund order B2" in other words. */
function nameOtherThings(one: string, other: string): boolean {
  const idsIn = (text: string): Set<string> =>
    new Set(text.split(/[^a-z\d]+/).filter((word) => /^[a-z]+\d|^\d{5}/.test(word)))
  const [first, second] = [idsIn(one), idsIn(other)]
  return [...first].some((id) => !second.has(id)) && [...second].some((id) => !first.has(id))
}

function listOf(value: unknown): unknown[] {
  return value === "" ? [] : [value].flat()
}

/** In the order given, or in any order where the items are plain values. */
function haveSameItems(one: unknown[], other: unknown[], field: string): boolean {
  if (one.length === other.length && one.every((item, at) => isReworded(item, other[at], field))) return true
  const sorted = (items: unknown[]): string => items.map(spelling).sort().join("\0")
  return sorted(one) === sorted(other)
}

function spelling(value: unknown): string {
  return fold(typeof value === "string" ? value : JSON.stringify(value))
    .replace(/\s+/g, " ")
    .trim()
}
