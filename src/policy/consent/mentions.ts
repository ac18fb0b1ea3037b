import { fold } from "../functions/states.ts"

/** A number or an id in a message. */
export interface Mention {
  at: number
  end: number
  /** The same for each way of writing it. */
  key: string
  /** What its rivals share: `MONEY`, or an id's letters, such as "w0" for W12. Absent for a small bare number. */
  kind?: string
  /** It numbers a list, or says how soon, and so states no value. */
  isAside?: boolean
}

export const MONEY = "$"

export const DATE = "0-0-0"

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ")
const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`
const WRITTEN_DATE = new RegExp(
  String.raw`\b(?:(${MONTH})\.? ${DAY}|(?<![$¥€£#.,-])${DAY} (?:of )?(${MONTH}(?! (?:be|take|not)\b)))\b(?:,? (\d{4})\b)?|(?<!\d)(?:(\d{4}) ?年 ?)?(\d\d?) ?月 ?(\d\d?) ?[日号號]|\b(\d{4})/(\d\d?)/(\d\d?)\b`,
  "g",
)

/** A date with no year gets 0000, and so equals no date that has one. */
function isoDate(_: string, ...parts: (string | undefined)[]): string {
  const name = parts[0] ?? parts[3]
  const year = parts[4] ?? parts[5] ?? parts[8] ?? "0000"
  const month = name ? MONTHS.indexOf(name.slice(0, 3)) + 1 : (parts[6] ?? parts[9])
  const day = parts[1] ?? parts[2] ?? parts[7] ?? parts[10]
  return [year, month, day].map((part) => String(part).padStart(2, "0")).join("-")
}

/** Text without its letter case, width, emphasis, invisible marks and redaction tokens, and with dates as 2027-03-05. */
export function plain(text: string): string {
  return fold(text)
    .replace(/\[redacted:[^\]]*\]|[*`\p{Cf}]|\ufe0f/gu, "")
    .replace(/[‘’]/g, "'")
    .replace(WRITTEN_DATE, isoDate)
}

const DIGITS = "零一二三四五六七八九"
const FORMAL = "〇壹贰叁肆伍陆柒捌玖"
const PLACES: Record<string, number> = { 十: 10, 拾: 10, 百: 100, 佰: 100, 千: 1e3, 仟: 1e3, 万: 1e4, 萬: 1e4, 亿: 1e8 }
const HAN = `[${DIGITS}${FORMAL}两兩${Object.keys(PLACES).join("")}]`
const CODES = "usd|rmb|cny|eur|gbp"
const TOKEN = new RegExp(
  [
    String.raw`\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?`,
    String.raw`(?<=€ ?)[\d.]+,\d\d(?!\d)|\d[\d.]{0,15},\d\d(?= ?(?:€|eur))`,
    String.raw`(?<![a-z\d])[a-z\d]+(?:(?:[-_.@+]|(?<=\d)[:/](?=\d))[a-z\d]+)*`,
    `${HAN}+(?:点[${DIGITS}]+)?`,
  ].join("|"),
  "g",
)
const HAS_MENTION = new RegExp(`[\\d@]|${HAN}`)
const NUMBER = new RegExp(String.raw`^(${CODES})?((?:0|[1-9][\d,]{0,14})(?:\.\d+)?)(${CODES}|yuan|k|[gmt]b?|kg)?$`)
const MONEY_BEFORE = new RegExp(`(?:[$¥€£]|\\b(?:${CODES})|人民币) ?$`)
const MONEY_AFTER = new RegExp(`^ ?(?:[元块圆塊€]|[美欧港日]元|(?:${CODES}|dollars?|bucks|euros?|pounds?|yuan)\\b)`)
const SMALL_CHANGE = new RegExp(
  `^ ?[元块塊]([1-9${DIGITS}两])(?:[毛角](?:([1-9${DIGITS}])分?)?|(?![\\d个次笔起并共张件]))`,
)
const ASIDE_AFTER = /^ ?(?:%|(?:to \d+ )?(?:business|working) days?|个?工作日|(?:天|日|小时|分钟)[之以]?[内后]|折)/
const ASIDE_BEFORE = /(?:\bwithin|\btakes?(?: \d+ to)?|百分之|第) ?$/

export function mentionsIn(text: string): Mention[] {
  const found: Mention[] = []
  if (!HAS_MENTION.test(text)) return found
  TOKEN.lastIndex = 0
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const { 0: token, index: at } = match
    const isHan = token.charCodeAt(0) > 127
    if ((!isHan && !/[\d@]/.test(token)) || at < (found.at(-1)?.end ?? 0)) continue
    const mention = mentionOf(text, token, at, isHan)
    if (mention) found.push(mention)
  }
  return found
}

function mentionOf(text: string, token: string, at: number, isHan: boolean): Mention | undefined {
  let end = at + token.length
  const written = /,\d\d$/.test(token) ? token.replaceAll(".", "").replace(",", ".") : token
  const [, code, digits, unit] = NUMBER.exec(written) ?? []
  if (!isHan && digits === undefined) return { at, end, key: token, kind: kindOfId(token) }
  let number = isHan ? hanNumber(token) : Number(digits?.replaceAll(",", "")) * (unit === "k" ? 1000 : 1)
  const place = isHan ? undefined : /^ ?[百千万萬亿]/.exec(text.slice(end, end + 2))?.[0]
  if (place) [number, end] = [number * (PLACES[place.trim()] as number), end + place.length]
  const before = text.slice(Math.max(0, at - 16), at)
  const after = text.slice(end, end + 24)
  const isMoney = Boolean(code) || (unit?.length ?? 0) > 2 || MONEY_BEFORE.test(before) || MONEY_AFTER.test(after)
  // 一下, 千万 and 十分 are words.
  if (isHan && !isMoney && !/^.+[十百千万]|^十./.test(token) && !/^ ?[张件份台位晚g]/.test(after)) return undefined
  if (token === "千万" || (token === "一" && /^块[儿退办]/.test(after))) return undefined
  const [change, tenths = "0", cents = "0"] = SMALL_CHANGE.exec(after) ?? []
  if (change) [number, end] = [number + digitOf(tenths) / 10 + digitOf(cents) / 100, end + change.length]
  const key = String(Number.isInteger(number) ? number : Number(number.toFixed(8)))
  if (isMoney || (!unit && /\.\d\d$/.test(token) && !/^ ?%/.test(after))) return { at, end, key, kind: MONEY }
  const numbersList = /(?:^|\n)\s*$/.test(before) && /^[.)、]/.test(after)
  const isAside = numbersList || ASIDE_AFTER.test(after) || ASIDE_BEFORE.test(before)
  return { at, end, key, isAside, kind: /^\d{4,}$/.test(token) ? kindOfId(token) : undefined }
}

export function kindOfId(id: string): string {
  if (id.includes("@")) return "@"
  return /^\d+$/.test(id) ? `${id.length} digits` : id.replace(/\d+/g, "0")
}

function digitOf(sign: string): number {
  if (/\d/.test(sign)) return Number(sign)
  return "两兩".includes(sign) ? 2 : Math.max(DIGITS.indexOf(sign), FORMAL.indexOf(sign))
}

function hanNumber(written: string): number {
  const [whole = "", fraction = ""] = written.split("点")
  let [total, group, digit, last] = [0, 0, 0, 1]
  for (const sign of whole) {
    const place = PLACES[sign]
    if (place === undefined) {
      digit = digit * 10 + digitOf(sign)
      if (digit === 0) last = 1
      continue
    }
    if (place >= 1e4) [total, group] = [total + (group + digit) * place, 0]
    else group += (digit || 1) * place
    ;[digit, last] = [0, place]
  }
  // 一千二 is 1200, and 一千零二 is 1002.
  return total + group + digit * Math.max(1, last / 10) + Number(`0.${[...fraction].map(digitOf).join("")}0`)
}

/** A value of a call, as it is looked for. */
export interface Sought {
  shown: string
  key: string
  /** The kinds of mention that could stand in its place. */
  kinds: string[]
  isNumber: boolean
}

const PLAIN_ID = /^#?([a-z]+[-_]?\d+)$/i

export function sought(value: unknown): Sought {
  const shown = String(value)
  if (typeof value === "number") {
    const kinds = Number.isInteger(value) && value > 999 ? [MONEY, kindOfId(shown)] : [MONEY]
    return { shown, key: shown, kinds, isNumber: true }
  }
  const id = PLAIN_ID.exec(shown)?.[1]?.toLowerCase()
  if (id && !NUMBER.test(id)) return { shown, key: id, kinds: [kindOfId(id)], isNumber: false }
  const text = plain(shown).trim().replace(/^#/, "")
  const [only, other] = mentionsIn(text)
  const rest = only && !other ? text.slice(0, only.at) + text.slice(only.end) : undefined
  if (!only || rest === undefined || !/^[$¥€£]? ?(?:元|usd|rmb|cny|eur)?$/.test(rest))
    return { shown, key: text.replace(/\s+/g, " "), kinds: [], isNumber: false }
  const isNumber = String(Number(only.key)) === only.key
  const kinds = new Set([only.kind, isNumber && only.key.length < 6 ? MONEY : undefined])
  return { shown, key: only.key, kinds: [...kinds].filter((kind) => kind !== undefined), isNumber }
}
