// What the names of tools and fields suggest, in English and Chinese. Only everyday words are here.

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
const holds = (words: RegExp) => (name: string) => placeOf(words, name) >= 0

const READS = vocabulary(
  "get find list search lookup look fetch read query check verify validate authenticate identify view show describe " +
    "retrieve count calculate compute estimate think track inspect browse compare preview recommend summarize translate",
  "查 获取 搜索 检索 读取 列出 验证 核实 校验 计算 思考",
)
const WRITES = vocabulary(
  "create add insert update modify change edit set delete remove cancel send post put patch write save submit book " +
    "reserve pay charge refund transfer return exchange issue grant revoke approve reject assign close open reset " +
    "apply place schedule reschedule upload publish deploy execute run move rename merge notify escalate freeze " +
    "resume suspend pause restart reboot start stop toggle activate deactivate terminate archive restore " +
    "lock unlock make mark block unblock enable disable register renew withdraw deposit",
  "创建 新建 添加 新增 更新 修改 变更 设置 删除 取消 发送 提交 预订 预约 支付 退 转 换 发放 审批 关闭 重置 冻结 申请 下单 办理",
)

const RECORD = /\b(?:details?|info|information|status|history|summary|profile|balance)$|(?:详情|信息|状态|余额)$/
const ASKS_ABOUT =
  /(?<=^(?:refund|return|transfer|exchange|charge|issue|deposit) )(?:status|policy|info|details|history|rate)$|查询$/

/** By the first verb, so that `get_refund` reads and `cancel_search` writes. A name such as `refund_status` reads too. */
export function effectByName(name: string): "read" | "write" | undefined {
  const [read, write] = [placeOf(READS, name), placeOf(WRITES, name)]
  if (read >= 0 && (write < 0 || read < write)) return "read"
  if (write < 0) return placeOf(RECORD, name) >= 0 ? "read" : undefined
  return placeOf(ASKS_ABOUT, name) > write ? "read" : "write"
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

/** Where something is sent, or how much. */
export const namesSensitive = holds(
  vocabulary(
    "recipient to cc bcc email phone mobile address iban account card amount url payee",
    "收件 收款 邮箱 手机 电话 地址 账号 卡号 金额",
  ),
)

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
