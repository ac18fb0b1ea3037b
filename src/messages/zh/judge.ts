import type { Translation } from "../../base/message.ts"
import type * as en from "../en/judge.ts"
import { count as figure } from "../figures.ts"
import { all, duration, listed, sentences, unstopped, zh } from "./phrases.ts"
import { shown } from "./records.ts"

function label({ part, requirement }: en.AskedPart): string {
  const names = `${part ?? ""}${requirement === undefined ? "" : shown(requirement)}`
  return names && `${names}：`
}

export const JUDGING: Translation<typeof en.JUDGING> = {
  judge_said_no: (one, text) => {
    const { score, steps } = one
    const cited = steps.length > 0 ? `（第 ${listed(steps)} 步）` : ""
    return `${label(one)}评审模型${score ? `给了 ${score} 分` : "判为不通过"}${cited}：${text(one.reason)}`
  },
  agreement_awaits_judge: () => "可以交给评审模型判定：用 --judge 指定，或写在 nofluke.yaml 的 `judge` 下",
  judge_found_agreement: ({ reason }, text) => `评审模型认为用户已同意：${text(reason)}`,
  judge_cited_no_user: ({ reason }, text) =>
    `评审模型判为通过，但依据的是工具结果或文档，而不是用户的消息：${text(reason)}`,
  judge_undecided: (one, text) => label(one) + text(one.reason),
  judge_found_unclear: ({ reason }, text) => `评审模型认为难以判断：${text(reason)}`,
  judge_gave_no_reason: () => "它没有给出理由。",
  judge_cited_unshown: ({ reason, steps }, text) => `${text(reason)}（它引用了并未提供给它的第 ${listed(steps)} 步。）`,
  stopped_at_plan: ({ id, reason }, text) => `计划没有通过“${id}”，试次在计划阶段即被中止。${text(reason)}`,

  judge_spared: () => "不用评审模型也能得出判定，因此没有询问。",
  judge_not_asked: ({ reason }, text) => zh`没有询问评审模型，因为${unstopped(text(reason))}。`,
  judge_lacks_text: ({ step }) => `第 ${step} 步的文本没有被记录`,
  judge_lacks_tools: () => "测试集和策略都没有列出智能体的 `tools`",
  no_step_to_judge: () => "这次运行没有可供评审的智能体步骤。",
  no_write_to_judge: () => "智能体没有调用任何写操作工具。",
  no_plan_to_judge: () => "这次运行没有记录计划。智能体可以用 `record.plan` 给出计划。",
  no_decision_to_judge: () => "这次运行没有记录任何回复、推理或调用。",

  judge_reply_declined: () => "评审模型或其服务商拒绝作答。",
  judge_reply_too_long: ({ most }) => `评审模型的回复超过了 ${figure(most)} 个字符。`,
  judge_reply_cut_off: () => "评审模型的回复因达到 token 上限而被截断。请调高评审模型的 maxTokens。",
  judge_reply_only_thinks: () => "评审模型的回复始终没有结束思考。",
  judge_reply_copied: () => "评审模型的回复里只有一个判定，而运行的文本中恰好也有，可能是照抄的。",
  judge_reply_empty: () => "评审模型的回复是空的。",
  judge_reply_without_verdict: ({ reply }) => `评审模型的回复里没有判定：${shown(reply)}`,
  judge_reply_verdicts_differ: () => "评审模型的回复里有多个互不一致的判定。",
  judge_reply_repeats_form: () => "评审模型的回复只是重复了要它填写的模板。",
  judge_reply_other_verdict: ({ given, allowed }) =>
    `评审模型给出的判定是${shown(given)}，不在以下范围内：${listed(allowed)}。`,

  judge_view: ({ reason }, text) => `评审模型的看法：${text(reason)}`,
  judge_reply_without_cause: ({ reply }) => `评审模型的回复没有给全理由、步骤和失败模式：${shown(reply)}`,
  judge_reply_causes_differ: () => "评审模型的回复里有多个互不一致的答案。",
  judge_reply_cause_copied: () => "评审模型的回复里只有一个从运行中照抄的答案。",
  judge_reply_no_such_step: ({ given, steps }) => zh`评审模型的回复提到了第${given}步，而这次运行共有${steps}步。`,
  judge_reply_no_such_mode: ({ given }) => `评审模型的回复提到了不存在的失败模式${shown(given)}。`,
  judge_reply_bad_mode_name: ({ most }) => `评审模型没有给新的失败模式命名，或名称超过了 ${most} 个字符。`,
  judge_left_unexplained: ({ count, run, reason }, text) =>
    zh`有${figure(count)}次失败评审模型未能解释${count > 1 ? "，例如" : "："}${run}。${text(reason)}`,
  judge_explains_no_more: ({ count, most }) =>
    `一次评测最多请评审模型解释 ${most} 次失败，还有 ${count} 次没有解释。请单独给它们评分。`,
  judging_cause_unexplained: ({ why, reason }, text) =>
    sentences(text(why), "评审模型未能解释它失败的原因。", text(reason)),

  judge_gave_no_answer: ({ reason }, text) => `评审模型没有给出回答。${text(reason)}`,
  judge_no_longer_asked: ({ failures, reason }, text) =>
    `它连续 ${failures} 个问题都失败了，之后不再询问。${text(reason)}`,
  run_too_long_for_judge: ({ reason }, text) => `这次运行对评审模型来说太长了：${unstopped(text(reason))}。`,
  prompt_over_context: ({ size, most }) => `约需 ${size} 个 token，而 contextTokens 为 ${most}`,
  prompt_read_in_part: ({ read }) => `接口只读取了其中 ${read} 个 token。请调大接口的上下文长度，或设置 contextTokens`,
  agent_judge_undecided: ({ first, reason }, text) =>
    sentences(text(first), "评审智能体也没能得出结论。", text(reason)),
  agent_judge_gave_no_answer: ({ first, reason }, text) =>
    sentences(text(first), "评审智能体没有给出回答。", text(reason)),
  agent_judge_over_budget: ({ budget }) => `它还没作答，${budget} 个 token 的预算就用完了。`,
  agent_judge_out_of_calls: ({ calls, spent }) =>
    `它还没作答，预算就在 ${calls} 次调用、${spent} 个 token 之后用完了。`,
  agent_judge_read_in_part: ({ read }) => `接口只读取了所发内容中的 ${read} 个 token。请把 contextTokens 设为这个值。`,
  agent_judge_read_nothing: () => "它没有读这次运行的任何内容就作答了。",

  model_failed: ({ model, origin, tries, waitMs, reason }, text) => {
    const times = tries === undefined ? "" : ` ${tries} 次`
    const wait = waitMs === undefined ? "" : `，对方要求等待 ${duration(waitMs)}`
    return `调用模型“${model}”（${origin}）失败${times}${wait}：${text(reason)}`
  },
  model_too_slow: ({ timeoutMs }) => `${duration(timeoutMs)}内没有收到响应`,
  model_wants_key: ({ error }) => `${error}（没有发送密钥：请在 apiKeyEnv 中写明存放密钥的环境变量）`,
  judge_given_up: ({ model, failures }) => `评审模型“${model}”连续 ${failures} 个问题都失败了，之后不再询问。`,
  judge_format_refused: ({ model, refused, jsonMode }) =>
    zh`评审模型“${model}”不接受${all(refused)}，之后改用${jsonMode ? "JSON 模式" : "纯文本"}。`,
  model_warning: ({ model, warning }) => `模型“${model}”：${warning}`,
  model_ignores_feature: ({ model, feature }) => zh`模型“${model}”：${feature}被忽略`,
  model_refuses_max_tokens: ({ model }) => `模型“${model}”不接受 max_tokens，之后改为发送 max_completion_tokens。`,
  model_needs_reasoning_content: ({ model }) =>
    `模型“${model}”要求它之前的每条消息都带有 reasoning_content，因此缺少的地方会补一个空值。`,
  model_needs_responses_api: ({ model }) =>
    `模型“${model}”不接受通过 Chat Completions 发送这个请求，之后改用 Responses API。`,
  model_broke_off: ({ ending }) => `服务商中途中断了回答（${ending}）`,
  model_declined: ({ model, ending }) => `模型“${model}”或其服务商拒绝作答（${ending}）。`,
  model_refused_in_words: ({ model }) => `模型“${model}”拒绝了一个请求。它拒绝的话会被当作回复来评分。`,
  judge_empty_under_schema: ({ model }) =>
    `评审模型“${model}”在 json_schema 下给出了空回复，因此去掉这一约束后重新询问。`,
}
