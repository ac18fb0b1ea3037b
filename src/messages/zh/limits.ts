import type { Translation } from "../../base/message.ts"
import type * as en from "../en/limits.ts"
import type { Values } from "../message.ts"
import { code, zh } from "./phrases.ts"

function limitOf({ max, sum, per, within }: Values<"quota_exceeded">): string {
  const what = sum ? zh`${code(sum)}合计最多${max}` : `最多调用 ${max} 次`
  if (!per && !within) return zh`限额（单个对话内${what}）`
  return zh`限额（跨对话累计，${per ? zh`每个${code(per)} ` : ""}${within ? zh`在${within}内` : ""}${what}）`
}

export const LIMITS: Translation<typeof en.LIMITS> = {
  quota_exceeded: (values) => {
    const { total, orMore, elsewhere } = values
    const others = elsewhere ? `，其中 ${elsewhere} 来自其他运行` : ""
    return `这次调用超出了${limitOf(values)}。${total ? `算上这次${orMore ? "至少" : ""}已达 ${total}${others}。` : ""}`
  },
  quota_may_be_exceeded: (values, text) => `这次调用可能超出${limitOf(values)}：${text(values.reason)}`,
  quota_untimed: ({ within }) =>
    `记录没有给出这次调用的时间（例如消息或对话上的 \`timestamp\`），无法判断哪些调用发生在此前的 ${within} 内`,
  quota_key_missing: ({ per }) => zh`${code(per)}没有值`,
  quota_amount_unread: ({ sum }) => zh`${code(sum)}必须是不小于零的数字`,
  quota_call_unread: ({ step }) => `看不出第 ${step} 步的调用用掉了多少额度`,
  quota_call_untimed: ({ step }) => `第 ${step} 步的调用没有时间`,
  quota_call_in_doubt: ({ step, reason }, text) => zh`第${step}步的调用可能也要计入，因为${text(reason)}`,
  quota_other_run_unread: () => "另一次运行可能用掉了部分额度，而它的记录没有显示用了多少",
  quota_order_unknown: () => "从记录的时间看不出另一次运行中的调用是否发生在它之前",
}
