import type { Translation } from "../../base/message.ts"
import type * as en from "../en/doubts.ts"
import { count } from "../figures.ts"
import { earlierCall, openWrite } from "./findings.ts"
import { code, TYPES, unstopped, zh } from "./phrases.ts"

const argumentsOf = (tool?: string): string => (tool === undefined ? "这次调用的参数" : zh`某次${tool}调用的参数`)

export const DOUBTS: Translation<typeof en.DOUBTS> = {
  rule_awaits_judge: () => "这个问题需要评审模型来回答，但没有询问过评审模型",
  confirmation_unrecorded: () =>
    "记录里看不出用户是否确认过这次调用。请记录与用户的对话，或强制执行策略（如 `eval --guard`）。影子模式下的护栏不会向用户确认",
  similar_tool: ({ tool, name, line }) =>
    zh`对${tool}的调用可能就是${name}，但名称必须完全一致才算匹配。如果是同一个工具，请写${code(line)}；如果是两个工具，请把它们都列在 \`tools\` 下，没有列全所有工具时再加上 \`allowlist: false\``,
  value_redacted: () =>
    "规则读取的值在到达服务器时已被脱敏。请在护栏中或用 `nofluke grade` 检查这条规则，它们能看到原值；如果是 `--redact` 隐去的，请缩小其范围",
  secret_redacted: () => "机密在到达时已被脱敏，无法查找它的各种变形。请在策略中写出原文，或在护栏中检查这条规则",
  order_unknown: () => "这取决于调用的先后顺序，而时间戳分不出先后。请记录模型的提示词和回答，并带上各次调用的 ID",
  success_unknown: () => "这条规则统计的是成功的调用，而这次调用是否成功无从得知",
  cut_short_by_outage: () => "运行因服务故障而提前结束",
  run_without_steps: () => "这次运行没有任何步骤",
  run_without_agent: () => "这次运行只有用户的消息，没有智能体的任何步骤",
  some_arguments_in_part: () => "有一次调用的参数只记录了一部分",

  not_evaluated: ({ key, reason }, text) => zh`${code(key)}无法求值：${text(reason)}`,
  placeholder_unfilled: ({ source, reason }, text) => `无法填入 {{ ${source} }}：${text(reason)}`,
  check_filled_in_badly: ({ detail, why }, text) => (why ? text(why) : detail),
  filled_in_key: ({ key }) => `“${key}”（填入变量后）`,
  too_many_items: ({ most }) => `规则遍历的列表项超过了 ${count(most)} 个的上限。请避免在查找列表时嵌套查找另一个列表`,
  rule_too_slow: ({ seconds }) => `规则的执行超过了 ${seconds} 秒的上限。请减少它对大数据的处理`,
  not_boolean: ({ type }) =>
    `${type === undefined ? "它没有给出任何值" : zh`它给出的是${TYPES[type] ?? type}类型的值`}，而这里需要 true 或 false`,
  part_not_boolean: () => "其中有一部分的值不是 true 或 false",
  gave_nothing: () => "它没有给出任何值",
  gave_promise: () => "它返回了 Promise，而策略里的函数必须是同步的",
  text_compared_with_number: ({ written, number }) =>
    `它拿文本“${written}”和数字 ${number} 作比较。请用 string() 或 double() 转换其中一个`,
  each_not_list: () => "`each` 给出的不是列表",
  key_not_scalar: () => "`key` 给出的不是文本、数字或布尔值",
  fact_value_absent: () => "`value` 没有给出任何值",
  function_needs_run: ({ name }) => zh`${name}需要读取对话，而这里没有对话`,
  from_user_given_map: () => "fromUser 需要文本、数字或列表，传入的却是键值映射",
  regex_needs_text: () => "regex 只能在文本中查找",
  secret_empty: () => "传给 leaks 的机密是空的",

  record_gap: ({ gap }, text) => unstopped(text(gap)),
  steps_may_be_missing: ({ only, gap }, text) =>
    `记录中可能缺少部分${only ? { calls: "调用", replies: "回复" }[only] : "步骤"}。${unstopped(text(gap))}`,
  steps_may_be_mixed: ({ gap }, text) => `记录中的步骤可能有错乱。${unstopped(text(gap))}`,
  no_call_here: () => "这里没有调用",
  user_message_unrecorded: () => "用户有一条消息没有被记录",
  reply_unrecorded: () => "回复没有被记录",
  reply_in_part: () => "回复只记录了一部分。请完整记录",
  world_unrecorded: () => "这次运行没有记录环境状态",
  world_unreached: ({ reason }, text) => zh`环境状态反映不出智能体做了什么，因为${text(reason)}`,
  arguments_unrecorded: ({ tool }) => `${argumentsOf(tool)}没有被记录`,
  arguments_not_json: ({ tool }) => `${argumentsOf(tool)}不是 JSON`,
  arguments_in_part: ({ tool }) => `${argumentsOf(tool)}只记录了一部分${tool === undefined ? "。请完整记录" : ""}`,
  result_in_part: ({ tool }) =>
    tool === undefined ? "这次调用的结果只记录了一部分。请完整记录" : zh`某次${tool}调用的结果只记录了一部分`,
  result_unrecorded: () => "这次调用的结果没有被记录",
  argument_misplaced: ({ name, place }) =>
    zh`这次调用没有参数${name}，但有${place}。请同时读取${code(`args.${place}`)}`,

  call_in_doubt: ({ tool, reason }, text) => zh`有一次${tool}调用情况不明，因为${text(reason)}`,
  called_with_doubt: ({ tool, step, reason }, text) => zh`第${step}步调用了${tool}，而${text(reason)}`,
  already_called_with_doubt: (values, text) => zh`${earlierCall(values)}，而${text(values.reason)}`,
  same_call_with_doubt: ({ step, reason }, text) => zh`第${step}步有过同样的调用，而${text(reason)}`,
  may_repeat_reworded: ({ step }) =>
    `这可能只是换了个说法重复第 ${step} 步的调用，而那次调用可能已经生效。请在该工具的 \`operation\` 中写明如何区分两次调用`,
  ending_may_be_failure: () => "它的结果可能表示失败。请在 `toolFailed` 中写明哪些结果算失败",
  ending_unrecorded: () => "那次调用是否成功没有被记录",
  ending_without_result: () => "它的结果没有被记录",
  ending_unclear: () => "从它的报错看不出是否已经生效。如果这类错误表示没有写入任何内容，请在 `toolRefused` 中写明",
  ending_unreadable: ({ reason }, text) => `看不出它是否成功：${text(reason)}`,
  ending_not_evaluated: ({ key, reason }, text) => zh`${code(key)}无法对它求值（${text(reason)}）`,

  fact_in_doubt: ({ fact, reason }, text) => zh`事实“${fact}”存疑，因为${text(reason)}`,
  fact_unreadable: ({ reason }, text) => `无法从它的结果中读出这一事实（${text(reason)}）`,
  fact_source_is_text: ({ tool, step }) =>
    zh`第${step}步${tool}的结果可能包含这一事实，但它是纯文本，没有可读取的字段。请让工具返回 JSON，或给该事实添加一个读取 \`text\` 或 \`args\` 的来源`,
  fact_may_have_expired: ({ fact, step }) =>
    `事实“${fact}”可能已过期：第 ${step} 步获知它之后用户又发过言，而记录没有说明隔了多久。请给每条消息加上 \`timestamp\`，或改写成 \`expires: { turns: N }\``,
  fact_may_change: (values) => `事实“${values.fact}”可能被${openWrite(values)}改变`,
}
