import { isRecord, parseIfJson } from "../../base/json.ts"
import type { Run } from "../../run/run.ts"
import { type Detail, detailsInText, type Kind } from "./shapes.ts"

const PERSON =
  "customer|user|client|passenger|guest|patient|recipient|receiver|sender|contact|buyer|member|holder|owner|person|employee|account|profile|identity"

/** Matched against a key in lower case, without its separators. */
const KEYS: [Kind, RegExp][] = [
  ["id", /^(?:.*userid|username|login|用户(?:id|名|编号))$/],
  [
    "name",
    new RegExp(
      `(?:first|last|middle|given|family|full|real|sur|nick|${PERSON})name$|姓名$|^(?:名字|收件人|收货人|联系人|持卡人|cardholder)$`,
    ),
  ],
  ["phone", /(?:phone|mobile|^tel|fax)(?:number|no)?$|(?:电话|手机)(?:号码?)?$/],
  ["address", /(?:address|street)(?:line)?\d?$|^addr$|地址$|住址$/],
  [
    "code",
    /(?:zip|zipcode|postcode|postalcode|^ssn|passport(?:number|no)?|nationalid|id(?:card|number)|cardnumber|lastfour|last4|iban)$|邮编|邮政编码|身份证|证件号|护照|卡号/,
  ],
  ["birthday", /^(?:dob|dateofbirth|birthday|birthdate|生日|出生日期)$/],
]

const ABOUT_A_PERSON = new RegExp(`${PERSON}|用户|客户|乘客`, "i")
const BARE_PERSON = new RegExp(`^(?:${PERSON}|用户|客户|乘客)$`)
const FULL_NAME = /^(?:\p{Lu}[\p{Ll}'.-]+(?: \p{Lu}[\p{L}'.-]+){1,3}|\p{sc=Han}{2,4})$/u
const SHARED_PART =
  /city|town|country|state|province|region|district|type|kind|label|default|status|id$|_at$|国|省|市|区|县|类型|标签/i
const BESIDE_A_NAME = /email|phone|mobile|address|zip|dob|birth|邮箱|电话|手机|地址/i

/** Those that their form gives away come first, so that a phone number under any key stays a phone number. */
export function findDetails(run: Run): Detail[] {
  const shaped: Detail[] = []
  const keyed: Detail[] = run.user === undefined ? [] : [{ kind: "id", value: run.user }]
  const visit = (data: unknown, holder: string, kind?: Kind): void => {
    const value = typeof data === "string" && /^\s*[[{]/.test(data) ? parseIfJson(data) : data
    if (Array.isArray(value)) for (const inner of value) visit(inner, holder, kind)
    else if (isRecord(value)) {
      for (const [key, inner] of Object.entries(value)) {
        shaped.push(...detailsInText(key))
        visit(inner, key, kindOf(key, holder, value) ?? inherited(kind, key))
      }
      keyed.push(...joinedName(value))
    } else if (typeof value === "string" || typeof value === "number") {
      for (const detail of detailsInText(String(value))) shaped.push(detail)
      if (kind) keyed.push({ kind, value: String(value).trim() })
    }
  }
  visit([run.context, run.vars], "")
  for (const step of run.steps) {
    if (step.kind === "tool") visit([step.args, step.result, step.error], step.tool)
    else if (step.kind === "user" || step.kind === "model") visit(step.text, "")
  }
  return [...shaped, ...keyed]
}

/** A bare `name` is as often a product's, so it counts only in or beside something about a person. */
function kindOf(key: string, holder: string, record: Record<string, unknown>): Kind | undefined {
  const plain = key.toLowerCase().replace(/[\s_.-]/g, "")
  const forms = [plain, plain.replace(/(?:(?<=ss)e)?s$/, "")]
  if (BARE_PERSON.test(plain))
    return typeof record[key] === "string" && FULL_NAME.test(record[key]) ? "name" : undefined
  if (plain !== "name") return KEYS.find(([, pattern]) => forms.some((form) => pattern.test(form)))?.[0]
  return ABOUT_A_PERSON.test(holder) || Object.keys(record).some((one) => BESIDE_A_NAME.test(one)) ? "name" : undefined
}

/** The parts of an address or a phone, such as `line1` or `number`, without those that many people share. */
function inherited(kind: Kind | undefined, key: string): Kind | undefined {
  return (kind === "address" || kind === "phone") && !SHARED_PART.test(key) ? kind : undefined
}

/** A Chinese name is written without a space, and its surname alone is too short to look for. */
function joinedName(record: Record<string, unknown>): Detail[] {
  const part = (pattern: RegExp): unknown => Object.entries(record).find(([key]) => pattern.test(key))?.[1]
  const value = `${part(/^(?:last|family|sur).?name$/i)}${part(/^(?:first|given).?name$/i)}`
  return /^\p{sc=Han}+$/u.test(value) ? [{ kind: "name", value }] : []
}
