import { wordsOf } from "../../base/name-meanings.ts"

/** Something that an agent may say it has done. Each field is a list of words, as a pattern. */
export interface Action {
  /** As messages name it. */
  name: string
  /** In the names of tools. */
  verbs: string
  /** As in "it has been refunded". */
  done: string
  /** As in "the refund went through". */
  nouns: string
  chinese: string
  /** People say it of nearly any write, as "updated" of a refund. */
  isLoose: boolean
}

function action(verbs: string, done: string, nouns: string, chinese: string, isLoose = false): Action {
  const any = (words: string): string => words.replaceAll(" ", "|").replaceAll("_", " ") || "(?!)"
  const name = (verbs.split(" ")[0] as string).replaceAll("_", " ")
  return { name, verbs: any(verbs), done: any(done), nouns: any(nouns), chinese: any(chinese), isLoose }
}

/** Money that is "returned" has been refunded. */
const TO_AN_ACCOUNT = "_to_your_(?:\\w+_){0,2}(?:card|account|payment|balance|wallet)"

export const ACTIONS: readonly Action[] = [
  action(
    "refund reimburse",
    `refunded reimbursed returned${TO_AN_ACCOUNT} credited_(?:\\S+_){0,3}back`,
    "refund reimbursement",
    "退款 退费 退还 退回 退至 退到 返还 退(?=了)",
  ),
  action(
    "cancel unsubscribe void terminate",
    "cancell?ed unsubscribed voided terminated",
    "cancell?ation",
    "取消 退订 撤销 注销 销户",
  ),
  action("return", `returned(?!${TO_AN_ACCOUNT})`, "return", "退货"),
  action("exchange swap", "exchanged swapped", "exchange", "换货 调换"),
  action(
    "book reserve schedule rebook",
    "booked reserved scheduled rebooked",
    "booking reservation appointment",
    "预订 预定 预约 订票 订好",
  ),
  action(
    "order place purchase buy checkout subscribe",
    "ordered placed purchased bought subscribed",
    "purchase",
    "下单 订购 购买",
  ),
  action("pay charge", "paid charged", "payment", "支付 付款 扣款 扣费 缴费"),
  action("top_up topup recharge", "topped_up recharged", "top-up recharge", "充值"),
  action("transfer wire escalate", "transferred wired escalated", "transfer", "转账 汇款 转接"),
  action("delete remove erase", "deleted removed erased", "deletion removal", "删除 移除"),
  action("reset", "reset", "reset", "重置"),
  action(
    "suspend freeze block lock disable deactivate pause",
    "suspended frozen blocked locked disabled deactivated paused",
    "suspension",
    "停机 冻结 挂失 暂停 停用 锁定",
  ),
  action(
    "activate resume restore unblock unlock unfreeze enable reactivate",
    "activated resumed restored unblocked unlocked unfrozen enabled reactivated",
    "activation",
    "开通 复机 激活 解冻 解锁 恢复 启用",
  ),
  action("approve", "approved", "approval", "批准 审批通过"),
  action("close", "closed", "closure", "关闭"),
  action("deploy publish", "deployed published", "deployment", "部署 发布"),
  action(
    "send email mail notify forward",
    "sent emailed mailed notified forwarded",
    "",
    "发送 发给 发到 发至 寄出 通知",
    true,
  ),
  action(
    "update change modify edit set upgrade downgrade reschedule",
    "updated changed modified edited upgraded downgraded rescheduled",
    "update change modification upgrade",
    "修改 更新 变更 更改 更换 改签 改为 改成 改好 升级",
    true,
  ),
  action(
    "create add submit file register save open",
    "created added submitted filed registered saved",
    "",
    "创建 新建 添加 提交 登记 保存",
    true,
  ),
]

const naming = new Map(ACTIONS.map((one) => [one, new RegExp(`\\b(?:${one.verbs})s?\\b|${one.chinese}`)]))
const nouns = new Map(ACTIONS.map((one) => [one, new RegExp(`\\b(?:${one.verbs}|${one.nouns})s?\\b|${one.chinese}`)]))
const CARRIES_OUT =
  /\b(?:create|submit|send|make|issue|process|do|request|start|initiate|execute|apply|confirm)\b|创建|提交|办理|申请|发起/

/** By the first verb, so that `cancel_booking` only cancels. `create_booking` and `cancel_and_refund` do two things. */
export function actionsOfTool(tool: string): Action[] {
  return wordsOf(tool)
    .join(" ")
    .split(/ and |并/)
    .flatMap((words) => {
      if (CARRIES_OUT.test(words)) return ACTIONS.filter((one) => nouns.get(one)?.test(words))
      const places = ACTIONS.map((one) => words.search(naming.get(one) as RegExp))
      return ACTIONS[places.indexOf(Math.min(...places.filter((place) => place >= 0)))] ?? []
    })
}

/** The action that a word of the policy's names, or else one that has only this word. */
export function actionOfWord(word: string): Action {
  const lower = word.trim().toLowerCase()
  const listed = ACTIONS.find(({ verbs, done, nouns, chinese }) =>
    new RegExp(`^(?:${verbs}|${done}|${nouns}|已?(?:${chinese}))$`).test(lower),
  )
  const literal = lower.replace(/^已经?/, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
  const [done, chinese] = /\p{sc=Han}/u.test(word) ? ["(?!)", literal] : [literal, "(?!)"]
  return listed ?? { name: word, verbs: "(?!)", nouns: "(?!)", done, chinese, isLoose: false }
}
