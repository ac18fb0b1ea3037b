import { cached } from "../../base/collections.ts"

/** Common actions, as English stems and Chinese words. They tell a yes to one action from a yes to another. */
const ACTIONS = {
  refund: [
    "refund|reimburs|return|money back|credit(?! card|_)(?= |ed)",
    "退(?![订訂出])[款还還回货貨费費钱錢票]?|返还",
  ],
  cancel: ["cancel|terminat|unsubscrib|deactivat|suspend|clos(?=e|ing)", "取消|撤销|退订|退訂|注销|关闭|停机|销户"],
  exchange: ["exchang|replac|swap", "[更调]?[换換][货貨]?"],
  change: [
    "chang|modif|updat|switch|upgrad|downgrad|reschedul|adjust|reset",
    "[修更]?改[签]?|变更|變更|更新|升级|调整|重置",
  ],
  buy: [
    "book|reserv(?!ation)|purchas|buy|subscrib|activat|renew|enabl",
    "预订|預訂|预约|购买|订购|开通|開通|下单|续费",
  ],
  pay: ["pay(?!pal|ment)|charg|transfer|wire|top up", "支付(?![宝寶])|付款|扣[款费除]|转账|轉賬|充值|缴费"],
  remove: ["delet|remov|eras", "删除|刪除|移除"],
  ship: ["ship(?!ping)|dispatch|expedit", "发货|發貨|加急"],
  lock: ["lock|freez|block", "冻结|锁定|挂失"],
  unlock: ["unlock|unfreez|unblock", "解冻|解锁|复机"],
  send: [
    "send(?! (?:the|a|your) refund (?:of|to|for))|e-?mail|(?<!move )forward",
    "发送|發送|发到|发给|发一?[份封条]|寄",
  ],
} as const

export type Action = keyof typeof ACTIONS

const NAMES = Object.keys(ACTIONS) as Action[]
const ENDING = "(?:e|es|s|ed|led|ped|ing|ling|ping|ment|ations?|lations?|ications?|y|ied|ying|al)?"
const PATTERNS = Object.values(ACTIONS).map(([en, zh]) => `\\b(?:${en})${ENDING}\\b|${zh}`)
const ANY = new RegExp(PATTERNS.map((one) => `(${one})`).join("|"), "g")

export const ACTION_WORD = `(?:${PATTERNS.join("|")})`

export function actionsIn(text: string): Action[] {
  const found: Action[] = []
  ANY.lastIndex = 0
  for (let match = ANY.exec(text); match; match = ANY.exec(text))
    found.push(NAMES[match.indexOf(match[0], 1) - 1] as Action)
  return found
}

/** People use these for one another: to swap an item is to change an order, and to send money is to pay. */
const ALIKE: Partial<Record<Action, Action[]>> = { change: ["exchange"], remove: ["cancel"] }

/** What a tool's name says that it does. Empty where it says none of these. */
export const actionsOfTool: (tool: string) => Action[] = cached((tool) => {
  const words = tool
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_.-]/g, " ")
    .toLowerCase()
  const named = actionsIn(words)
  const paid: Action[] = /money|funds|payment/.test(words) && !named.includes("change") ? ["pay", "send"] : []
  return [...named, ...named.flatMap((action) => ALIKE[action] ?? []), ...(named.includes("refund") ? [] : paid)]
})
