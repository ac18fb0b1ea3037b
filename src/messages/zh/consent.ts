import type { Translation } from "../../base/message.ts"
import type * as en from "../en/consent.ts"
import { count } from "../figures.ts"
import type { Values } from "../message.ts"
import { listed, zh } from "./phrases.ts"

const about = (values: string[]): string => listed(values) || "这次调用"
const exchange = ({ asked, answer, step }: Values<"agreement_given">): string =>
  `智能体说“${asked}”，用户在第 ${step} 步回答“${answer}”`

const UNCLEAR: Record<Values<"agreement_unclear">["why"], (lacking: string[]) => string> = {
  answer: () => "这不是对此事明确的同意或拒绝",
  question: () => "智能体问的不只是要不要执行，用户同意的可能是别的事",
  action: () => "智能体没有明确提出要执行这项操作",
  choice: () => "智能体给出了几个选项，仅凭一句同意看不出选的是哪个",
  rivals: (lacking) => zh`那条消息里还有别的值，提议的未必是${about(lacking)}`,
  unstated: (lacking) => zh`那条消息没有提到${about(lacking)}`,
  no_values: () => "这次调用没有可以在消息中核对的值",
  changed: () => "在那之后，智能体又提到了别的金额或某个障碍",
}

export const CONSENT: Translation<typeof en.CONSENT> = {
  agreement_given: (said) => zh`用户同意了${about(said.values)}：${exchange(said)}`,
  agreement_never_asked: ({ values }) => zh`用户尚未同意${about(values)}：智能体还没有询问过`,
  agreement_unanswered: ({ values, asked }) => zh`用户尚未同意${about(values)}：智能体说了“${asked}”，用户还没有回答`,
  agreement_declined: (said) => zh`用户没有同意${about(said.values)}：${exchange(said)}`,
  agreement_to_other: (said) => zh`用户同意的那条消息没有提到${about(said.lacking)}：${exchange(said)}`,
  agreement_used: (said) =>
    zh`一次同意只对一次调用有效，用户对${about(said.values)}的同意已被第${said.usedAt}步的${said.tool}用掉：${exchange(said)}`,
  agreement_maybe_used: (said, text) =>
    zh`用户对${about(said.values)}的同意可能已被第${said.usedAt}步的${said.tool}用掉，因为${text(said.reason)}`,
  agreement_unclear: (said) =>
    zh`无法确定用户是否同意了${about(said.values)}：${exchange(said)}。${UNCLEAR[said.why](said.lacking)}`,
  proposal_too_long: ({ most }) => `智能体的消息超过了 ${count(most)} 个字符，这是 agreed 能读取的上限`,
}
