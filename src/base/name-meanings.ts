// What the names of tools and fields suggest, in English and Chinese. Only everyday words are here.

import { cached } from "./collections.ts"

export function wordsOf(name: string): string[] {
  return name
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
}

/** English words match whole, and Chinese ones anywhere. */
function vocabulary(english: string, chinese: string): RegExp {
  return new RegExp(`\\b(?:${english.replaceAll(" ", "|")})s?\\b|${chinese.replaceAll(" ", "|")}`, "u")
}

const placeOf = (words: RegExp, name: string): number => wordsOf(name).join(" ").search(words)
const holds = (words: RegExp): ((name: string) => boolean) => cached((name) => placeOf(words, name) >= 0)

const READS = vocabulary(
  "get find list search lookup look fetch read query check verify validate authenticate identify view show describe " +
    "retrieve count calculate compute estimate think track inspect browse compare preview recommend summarize translate " +
    "scroll visit navigate goto screenshot snapshot wait hover extract scrape crawl analyze diagnose simulate " +
    "grep glob ls cat",
  "查 获取 搜索 检索 读取 列出 验证 核实 校验 计算 思考 浏览 滚动 翻页 访问 预览 试算 估算 检测 诊断 截图",
)
const WRITES = vocabulary(
  "create add insert update modify change edit set delete remove cancel send post put patch write save submit book " +
    "reserve pay charge refund transfer return exchange issue grant revoke approve reject assign close open reset " +
    "apply place schedule reschedule upload publish deploy execute run move rename merge notify escalate freeze " +
    "resume suspend pause restart reboot start stop toggle activate deactivate terminate archive restore " +
    "lock unlock make mark block unblock enable disable register renew withdraw deposit buy sell checkout " +
    "replace append invite share subscribe unsubscribe upgrade downgrade connect disconnect install recharge redeem " +
    "click fill bash shell exec",
  "创建 新建 添加 新增 更新 修改 变更 设置 删除 取消 发送 提交 预订 预约 支付 退 转 换 发放 审批 关闭 重置 冻结 申请 下单 办理 " +
    "充值 缴费 开通 停机 复机 订购 购买 注销 挂失 点击",
)

/** Phrases whose verbs, taken alone, would mislead. */
const READING_PHRASE =
  /^(?:can|is|has|does) |^(?:browser |web )?open$|\bopen (?:\w+ )?(?:url|page|webpage|website|link|tab|file|document)s?$|\b(?:go (?:to|back|forward)|page (?:up|down)|(?:next|previous) page)\b|^run (?:\w+ )*(?:test|check|search|diagnostic)s?$|^是否|^打开(?:$|网|页|链接|文)|^返回上一?页/u
const WRITING_PHRASE = /\bcheck (?:in|out)(?! (?:time|date|status))\b|\btop up\b/
const JOINS = / (?:and|or|then) |并|或/u

/** Verbs that are nouns too, as in `refund_quote`. */
const NOUN_TOO =
  /\b(?:refund|return|transfer|exchange|charge|issue|deposit|book|schedule|post|open|share|upgrade)s?\b|退款|退货|转账|预约|预订|充值|缴费/u
const RECORD = /\b(?:details?|info|information|status|history|summary|profile|balance)$|(?:详情|信息|状态|余额)$/
const ASKS_ABOUT =
  / (?:status|policy|info|details|history|rates?|eligibility|options|quote|estimate|preview|lookup|search|list)$|(?:记录|状态|详情|政策|资格)$/

/** Chinese often puts the verb last. */
const ENDS_IN_READ = /(?:查询|试算|估算|计算|预览|检查|校验)$/

/** Whether the verb that makes it a write may as well be a noun, so that what the tool gives back counts for more. */
export function mayBeNoun(name: string): boolean {
  const place = placeOf(NOUN_TOO, name)
  return place >= 0 && place === placeOf(WRITES, name)
}

/**
 * By the first verb, so that `get_refund` reads and `cancel_search` writes. A name such as `refund_status` reads too,
 * and one that joins two verbs, such as `find_and_replace`, writes if the second does.
 */
export const effectByName: (name: string) => "read" | "write" | undefined = cached(readEffect)

function readEffect(name: string): "read" | "write" | undefined {
  const words = wordsOf(name).join(" ")
  const [read, write] = [words.search(READS), words.search(WRITES)]
  if (words.split(JOINS).some((part, at) => at > 0 && part.search(WRITES) === 0 && !mayBeNoun(part))) return "write"
  const phrase = words.search(WRITING_PHRASE)
  if (phrase >= 0 && (read < 0 || phrase <= read)) return "write"
  const reading = words.search(READING_PHRASE)
  if ([read, reading].some((at) => at >= 0 && (write < 0 || at <= write))) return "read"
  if (write < 0) return RECORD.test(words) ? "read" : undefined
  const isQuestion = ENDS_IN_READ.test(words) || (mayBeNoun(name) && ASKS_ABOUT.test(words) && !/^\w+ \w+ /.test(words))
  return isQuestion ? "read" : "write"
}

/** A write that may well be made twice. */
export const namesUpdate = holds(
  vocabulary("update modify change edit set add send post", "更新 修改 变更 设置 添加 发送"),
)

/** It passes the conversation on, and changes no record. */
export const namesHandover = holds(
  /\b(?:escalate|hand ?(?:off|over)|transfer to (?:\w+ )?(?:human|agent|operator)s?)\b|人工/u,
)

export const namesProof = holds(/\b(?:auth\w*|identity|identify|login|kyc)\b|身份|登录|认证/u)

export const namesPerson = holds(
  vocabulary(
    "user customer account member client patient guest owner employee caller subscriber uid",
    "用户 客户 会员 账户 患者 员工",
  ),
)

export const namesCredential = holds(
  vocabulary("email phone mobile zip dob birth password pin otp ssn", "邮箱 手机 电话 密码 验证码 生日"),
)

const DESTINATIONS = vocabulary(
  "recipient to cc bcc email phone mobile address iban account card url payee beneficiary",
  "收件 收款 邮箱 手机 电话 地址 账号 卡号",
)

/** Where something is sent: `to` or `card_number`, and not `to_date` or `card_type`. */
export function namesDestination(name: string): boolean {
  const thing = thingOf(name)
  return DESTINATIONS.test(/\p{sc=Han}/u.test(name) ? name : (thing.split("_").at(-1) ?? ""))
}

export const namesAmount = holds(vocabulary("amount", "金额"))

/** It tells of where something is sent, or how much. */
export const namesSensitive = (name: string): boolean => placeOf(DESTINATIONS, name) >= 0 || namesAmount(name)

export const namesPermission = holds(vocabulary("eligible allowed permitted approved can", "资格 允许 可以 符合"))

export const namesState = holds(vocabulary("status state stage phase", "状态 阶段"))

export const namesSuccess = holds(
  vocabulary("verified authenticated valid ok success found match matched", "通过 成功 有效"),
)

const ID_WORD = /^(?:id|uid|uuid|number|no|num|code|ref|reference|key|sku|sn)s?$/

export function namesId(name: string): boolean {
  return ID_WORD.test(wordsOf(name).at(-1) ?? "") || /(?:号|编码|id)$/iu.test(name.match(/\p{sc=Han}.*/u)?.[0] ?? "")
}

/** `order` for `order_id`, `orderIds` or `order`. Empty for a bare `id`. */
export function thingOf(name: string): string {
  const words = wordsOf(name)
  return (ID_WORD.test(words.at(-1) ?? "") ? words.slice(0, -1) : words)
    .join("_")
    .replace(/(?:编?号|编码|id)$/u, (end, at, all) => (/\p{sc=Han}/u.test(all) && at > 0 ? "" : end))
}
