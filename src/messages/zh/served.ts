import type { Translation } from "../../base/message.ts"
import type * as en from "../en/served.ts"
import { amounts, count } from "../figures.ts"
import { duration, sentences, zh } from "./phrases.ts"

const NOT_IN_RATES = "它不在抽样范围内，因此得分不计入任何比率。"

export const SERVED_RUNS: Translation<typeof en.SERVED_RUNS> = {
  run_damaged: () => "这次运行在存储中的记录已损坏。`nofluke serve --reread` 可以根据遥测数据重新生成。",
  gap_telemetry_unread: ({ why }, text) => `遥测数据已存储，但无法读取：${text(why)}`,
  gap_conversation_too_large: ({ records, bytes }) =>
    `对话超过了上限（${count(records)} 条 span 和日志记录，或 ${bytes / 2 ** 20} MiB）。之后的 trace 只存储，不评分。`,
  gap_tool_name_redacted: () => "有一个工具的名称被脱敏，规则因此认不出它的调用。请缩小 `--redact` 的范围。",
  served_run_not_graded: ({ run, why }, text) => zh`运行${run}已存储，但无法评分：${text(why)}`,
  unread_damaged_piece: ({ trace }) => `trace ${trace} 在存储中有一部分已损坏。`,
  unread_too_many_values: () => "其中的值太多，内存放不下。",
  unread_grading_too_slow: ({ seconds }) =>
    `评分进行 ${seconds} 秒后被中止。对这么大的运行来说，策略的计算量可能太大了。`,

  judging_off: () => "评审模型未启用。",
  judging_in_sample: () => "它在抽样范围内。",
  judging_broke_rule: () => `它违反了规则。${NOT_IN_RATES}`,
  judging_thumbs_down: () => `用户给它点了踩。${NOT_IN_RATES}`,
  judging_outside_sample: ({ percent }) => `它不在 ${percent}% 的抽样范围内。`,
  judging_too_large: () => "它超过了大小上限，评审模型只能看到一部分。",
  judging_waits: ({ why }, text) => sentences(text(why), "对话空闲之后就会评审。"),
  judging_questions_changed: () => "评审过程中，它的问题发生了变化。",
  judging_no_question: () => "没有适用于它的问题。",
  judging_partly_answered: ({ why, open, asked }, text) =>
    sentences(text(why), `${asked} 个问题中有 ${open} 个没有得到判定。`),
  judging_no_verdict: ({ why }, text) => `评审模型没有给出判定。${why ? text(why) : ""}`,
  judging_nothing_to_read: () => "它的模型调用或消息文本没有被记录，评审模型没有内容可读。",
  judging_text_unrecorded: () => "它的消息文本没有被记录。",
  judging_run_damaged: () => "这次运行在存储中的记录已损坏。",
  judging_answers_damaged: () => "评审模型的回答在存储中已损坏。`nofluke serve --reread` 会重新询问。",
  judging_endpoint_failed: () => "评审模型的接口调用失败。",
  judging_budget_spent: ({ amount, currency, day }) =>
    `${day}（UTC）的预算为 ${amounts({ [currency]: amount })}，余额已不够评审它。`,
  judging_attempt_failed: ({ why, tries, retryMs }, text) =>
    sentences(text(why), retryMs ? `将在 ${duration(retryMs)}后重试。` : `已尝试 ${tries} 次。`),
}
