import { isRecord, parseIfJson } from "../../base/json.ts"
import type { Run } from "../../run/run.ts"
import { findAddresses } from "./addresses.ts"
import { findChineseNames } from "./chinese-names.ts"
import { findBirthdays } from "./dates.ts"
import { findEnglishNames } from "./english-names.ts"
import { findNumbers } from "./numbers.ts"
import { type Detail, type DetailKind, narrow, Scan, TAKEN } from "./scan.ts"

export const EMAIL = /(?<![\w.%+-])[\w.%+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}/gi

const PERSON =
  "customer|user|client|passenger|guest|patient|recipient|receiver|sender|contact|buyer|member|holder|owner|person|employee|account|profile|identity"

/** Matched against a key in lower case, without its separators. */
const KEYS: [DetailKind, RegExp][] = [
  ["id", /^(?:.*userid|username|login|wechat(?:id)?|qq|微信号?|qq号|用户(?:id|名|编号))$/],
  [
    "name",
    new RegExp(
      `(?:first|last|middle|given|family|full|real|sur|nick|${PERSON})name$|姓名$|^(?:名字|收件人|收货人|联系人|持卡人|cardholder)$`,
    ),
  ],
  ["phone", /(?:(?<!head|ear|smart|micro|^i)phone|mobile|^tel|fax)(?:number|no)?$|(?:电话|手机)(?:号码?)?$/],
  ["address", /(?:address|street)(?:line)?\d?$|^addr$|地址$|住址$/],
  [
    "code",
    /(?:zip|zipcode|postcode|postalcode|^ssn|passport(?:number|no)?|nationalid|idcard|(?:id|card|account|acct|routing|licen[cs]e|security|insurance)(?:number|num|no)|(?:bank|to|from|source|target|destination|payee)account|member(?:ship)?(?:number|no)|licen[cs]eplate|sortcode|taxid|^nino|lastfour|last4|iban)$|邮编|邮政编码|身份证|证件号|护照|卡号|(?:银行|[收付]款|转[入出])账[号户]|车牌/,
  ],
  ["birthday", /^dob$|(?:dateofbirth|birthday|birthdate|生日|出生日期|出生年月)$/],
]

const ABOUT_A_PERSON = new RegExp(`${PERSON}|用户|客户|乘客`, "i")
const BARE_PERSON = new RegExp(`^(?:${PERSON}|用户|客户|乘客)$`)
const FULL_NAME = /^(?:\p{Lu}[\p{Ll}'.-]+(?: \p{Lu}[\p{L}'.-]+){1,3}|\p{sc=Han}{2,4})$/u
const SHARED_PART =
  /city|town|country|state|province|region|district|type|kind|label|default|status|id$|_at$|国|省|市|区|县|类型|标签/i
const BESIDE_A_NAME = /email|phone|mobile|address|zip|dob|birth|邮箱|电话|手机|地址/i

/** Keys whose values are about a thing, whatever they look like. */
const OF_A_THING =
  /(?:(?:order|item|product|tracking|invoice|ticket|booking|reservation|transaction|serial|flight)_?(?:id|number|no|name)?|sku|price|amount|total|balance|timestamp|_at|city|state|country|origin|destination|brand|model|colou?r)s?$|(?:订单号?|单号|商品名?称?|金额|城市|品牌)$/i
/** A third of all such ids are possible North American phone numbers. */
const BARE_ID = /^\d{10}$/
const MAY_BE_PHONE = new RegExp(`${PERSON}|call|sms|^(?:to|from|number|value)$`, "i")
const OF_A_PRODUCT = /^(?:price|sku|(?:product|item)_?id|价格|单价)$/i

/** Those that their form gives away come first, so that a phone number under any key stays a phone number. */
export function findDetails(run: Run): Detail[] {
  const inText: Detail[] = []
  const keyed: Detail[] = run.user === undefined ? [] : [{ kind: "id", value: run.user }]
  const things = new Set<string>()
  const seen = new Set<string>()
  const read = (text: string, typedAfter?: string): void => {
    if (typedAfter === undefined && seen.has(text)) return
    seen.add(text)
    for (const detail of detailsInText(text, typedAfter ?? "")) {
      // People type names in lower case. Programs and models do not, and code is full of words such as elif.
      const isCode = typedAfter === undefined && detail.kind === "name" && detail.guessed && /^[a-z]/.test(detail.value)
      if (!isCode) inText.push(detail)
    }
  }
  const visit = (data: unknown, holder: string, kind?: DetailKind): void => {
    const value = typeof data === "string" && /^\s*[[{]/.test(data) ? parseIfJson(data) : data
    if (Array.isArray(value)) for (const inner of value) visit(inner, holder, kind)
    else if (isRecord(value)) {
      const isProduct = Object.keys(value).some((key) => OF_A_PRODUCT.test(key))
      for (const [key, inner] of Object.entries(value)) {
        if (!/^[a-z_]+$/.test(key) && !BARE_ID.test(key)) read(key)
        visit(inner, isProduct && key === "name" ? "product" : key, kindOf(key, holder, value) ?? inherited(kind, key))
      }
      keyed.push(...joinedName(value))
    } else if (typeof value === "string" || typeof value === "number") {
      const text = narrow(String(value)).trim()
      if (BARE_ID.test(text) && !kind && !MAY_BE_PHONE.test(holder) && !inText.some((one) => one.value === text))
        things.add(text)
      read(text)
      if (kind === "address") keyed.push(...partsOfAddress(text))
      else if (kind) keyed.push({ kind, value: text })
      else if (OF_A_THING.test(holder)) things.add(text.toLowerCase().replace(/^#/, ""))
    }
  }
  visit([run.context, run.vars, run.expected?.calls?.map(({ args }) => args), run.expected?.output], "")
  let asked = ""
  for (const step of run.steps) {
    if (step.kind === "tool") visit([step.args, step.result, step.error], step.tool)
    else if (step.kind === "user" || step.kind === "model") {
      const { text = "" } = step
      if (/^\s*[[{]/.test(text)) visit(text, "")
      else read(text, step.kind === "user" ? asked : undefined)
      asked = step.kind === "model" ? text.slice(-QUESTION) : ""
    }
  }
  return [...inText.filter(({ guessed, value }) => !guessed || !things.has(value.toLowerCase())), ...keyed]
}

/** How much of the end of the agent's message is taken for its question. */
const QUESTION = 200

const HANDLE =
  /(?:\b(?:wechat|qq|skype|telegram|instagram|twitter|my handle|user ?name)(?: id| handle)?(?: is)?|(?:微信|qq|抖音|微博)号?码?[是为]?|用户名[是为]?)[ :]{0,2}@?[a-z\d][\w.-]{4,30}/gi
/** A Chinese number plate, after the character for its province. */
const PLATE =
  /(?<=[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼])(?<=车.{0,8})[A-Z] ?(?=[A-Z]{0,2}\d)[A-Z\d]{5,6}(?![A-Z\d])/g

function detailsInText(text: string, asked: string): Detail[] {
  const scan = new Scan(text, asked)
  scan.take(EMAIL, () => ({ kind: "email" }))
  scan.take(HANDLE, ({ value }) => {
    const handle = /[\w.-]+$/.exec(value)?.[0].replace(/\.$/, "") ?? ""
    return /[\d_]/.test(handle) && { kind: "id", value: handle }
  })
  scan.take(PLATE, () => ({ kind: "code" }))
  for (const find of [findBirthdays, findNumbers, findAddresses, findEnglishNames, findChineseNames]) find(scan)
  return scan.found
}

/** All of it where no street can be told from the city. Otherwise also a house's name before it, or what ends a Chinese one. */
function partsOfAddress(text: string): Detail[] {
  if (text.search(EMAIL) >= 0) return []
  const scan = new Scan(text)
  findAddresses(scan)
  if (!scan.found.some(({ kind }) => kind === "address")) return [{ kind: "address", value: text }]
  const pieces = scan.rest.split(TAKEN)
  const value = (/\p{sc=Han}/u.test(text) ? pieces.at(-1) : pieces[0])?.replace(/^[ ,]|,? $/g, "") ?? ""
  return value.length > 2 ? [...scan.found, { kind: "address", value }] : scan.found
}

/** A bare `name` is as often a product's, so it counts only in or beside something about a person. */
function kindOf(key: string, holder: string, record: Record<string, unknown>): DetailKind | undefined {
  const plain = key.toLowerCase().replace(/[\s_.-]/g, "")
  const forms = [plain, plain.replace(/(?:(?<=ss)e)?s$/, "")]
  if (BARE_PERSON.test(plain))
    return typeof record[key] === "string" && FULL_NAME.test(record[key]) ? "name" : undefined
  if (plain !== "name") return KEYS.find(([, pattern]) => forms.some((form) => pattern.test(form)))?.[0]
  return ABOUT_A_PERSON.test(holder) || Object.keys(record).some((one) => BESIDE_A_NAME.test(one)) ? "name" : undefined
}

/** The parts of an address or a phone, such as `line1` or `number`, without those that many people share. */
function inherited(kind: DetailKind | undefined, key: string): DetailKind | undefined {
  return (kind === "address" || kind === "phone") && !SHARED_PART.test(key) ? kind : undefined
}

/** A Chinese name is written without a space, and its surname alone is too short to look for. */
function joinedName(record: Record<string, unknown>): Detail[] {
  const part = (pattern: RegExp): unknown => Object.entries(record).find(([key]) => pattern.test(key))?.[1]
  const value = `${part(/^(?:last|family|sur).?name$/i)}${part(/^(?:first|given).?name$/i)}`
  return /^\p{sc=Han}+$/u.test(value) ? [{ kind: "name", value }] : []
}
