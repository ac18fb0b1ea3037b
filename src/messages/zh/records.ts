import type { Translation } from "../../base/message.ts"
import type * as en from "../en/records.ts"
import { count as figure, mapWord } from "../figures.ts"
import type { Values } from "../message.ts"
import { all, andMore, listed, maybeMeant, meantOrListed, sentences, TYPES, zh } from "./phrases.ts"

export function shown(found: en.Excerpt): string {
  if (typeof found === "string") return `“${JSON.stringify(found).slice(1, -1)}”`
  if ("literal" in found) return found.literal
  if (!("keys" in found)) return "list" in found ? "一个列表" : "空缺的"
  return found.keys.length === 0 ? "一个空对象" : zh`一个含有${listed(found.keys)}${found.more ? "等" : ""}字段的对象`
}

function kindOf(found: en.Excerpt): string {
  if (typeof found !== "string" && "keys" in found) return "键值映射"
  return shown(found) === "null" ? "空值" : shown(found)
}

function advise({ formats, map }: Values<"file_empty">): string {
  if (map !== undefined) return `如果这些字段的含义与名称相符，可以用 --map ${mapWord(map)} 读取。`
  return formats
    ? `支持的格式有 ${listed(formats)}。请用 --format 选择一种，或用 --map OURS=THEIRS 指定你自己的字段。`
    : ""
}

const encodingSetting = (inSuite = false): string => (inSuite ? "测试集中的 `encoding`" : "--encoding")
const mustBe = (what: string, wanted: string, found: en.Excerpt): string =>
  zh`${what}必须是${wanted}，实际却是${shown(found)}。`

const ANSWERS = "请填写 yes、no、unclear，或 0 到 1 之间的等级。"
const MORE_MEMORY = "这个上限取决于 Node 的内存，可用 NODE_OPTIONS=--max-old-space-size=8192 调高。"
const CHOOSE_SCORE = "请用 --map outcome=scores.NAME 选择一个。"

export const RECORDS: Translation<typeof en.RECORDS> = {
  read_warning: ({ where, why }, text) => `${where}：${text(why)}`,

  file_missing: () => "没有这个文件或文件夹。",
  file_is_folder: () => "这是文件夹，不是文件。",
  file_forbidden: () => "没有读取它的权限。",
  file_unreadable: ({ reason }) => `无法读取：${reason}。`,
  file_empty: (advice) => `文件是空的。${advise(advice)}`,
  file_without_runs: (advice) => `文件中没有任何运行。${advise(advice)}`,
  file_of_no_format: ({ found, ...advice }) =>
    zh`文件既不是 JSON，也不是带有 role 和 content 列（或 question 和 answer 列）的表格：它的开头是${shown(found)}。${advise(advice)}`,
  file_needs_map: (advice) => `其中的记录不属于任何已知格式。${advise(advice)}`,
  file_unread: ({ count, where, why, ...advice }, text) =>
    sentences(zh`其中的${count}条记录全都无法读取。第一条在${where}：${text(why)}`, advise(advice)),
  workbook_of_other_kind: () => "工作簿只支持 .xlsx。请另存为 .xlsx，或把工作表另存为 CSV（UTF-8）。",
  workbook_locked: () => "工作簿设有密码，或是旧的 .xls 文件。请另存为不带密码的 .xlsx。",
  workbook_broken: ({ reason }) => `这不是完整的 .xlsx 工作簿（${reason}）。请打开后重新保存。`,
  sheet_skipped: () => "已跳过这张工作表：它没有 role 和 content 列，也没有 question 和 answer 列。",
  sheet_lacks_columns: ({ needed }) => `已跳过这张工作表：没有哪一行写有${all(needed.map((name) => `“${name}”`))}。`,
  workbook_skipped: ({ why }, text) => `已跳过。${text(why)}`,
  workbook_saved_as_text: ({ file }) =>
    zh`它似乎还另存成了${file}，其中的运行会被重复计算。如需读取，请直接指定这个文件。`,
  file_is_compressed: () => "这是压缩文件。请先解压。",
  file_has_nul: ({ inSuite } = {}) =>
    zh`其中含有 NUL 字符。如果它是文本，请用${encodingSetting(inSuite)}指定编码（如 utf-16le）。`,
  file_in_other_encoding: ({ line, orLater, encoding, inSuite }) =>
    zh`第${line}行${orLater ? "或其后某一行" : ""}含有不属于${encoding}编码的字节，因此文件没有读完。请另存为 UTF-8，或用${encodingSetting(inSuite)}指定编码（如 gbk、utf-16le 或 windows-1252）。`,
  gzip_broken: ({ reason }) => `这不是完整的 gzip 文件：${reason}。`,
  zip_entry_broken: ({ reason }) => `这个条目无法解压：${reason}。`,
  zip_entry_not_json: ({ entry, reason }) => zh`${entry}不是合法的 JSON：${reason}。`,
  folder_without_runs: ({ extensions }) => `文件夹中没有以 ${listed(extensions)} 结尾的文件。`,
  files_skipped: ({ count, names, extensions }) =>
    `已跳过 ${figure(count)} 个不以 ${listed(extensions)} 结尾的文件：${listed(names)}${andMore(count - names.length)}。`,
  file_skipped_beside_telemetry: ({ file }) => zh`已跳过${file}：它既不是遥测数据，也不是运行记录。`,

  text_too_large: ({ megabytes, byMemory }) =>
    `单个文档、单行或单张表格最大为 ${megabytes} MB。请拆分，或另存为每行一次运行的 JSONL。${byMemory ? MORE_MEMORY : ""}`,
  too_many_cells: ({ most }) => `单张表格最多可有 ${most} 个单元格。${MORE_MEMORY}`,
  too_many_objects: ({ most }) => `单个文档或单行最多可有 ${most} 个 { 和 [。${MORE_MEMORY}`,
  record_too_deep: ({ levels }) => `这条记录嵌套超过了 ${levels} 层。`,

  line_not_json: ({ reason }) => `这一行不是合法的 JSON：${reason}。`,
  document_not_json: ({ reason }) => `这个文档不是合法的 JSON：${reason}。`,
  not_a_run: ({ found, format, ...advice }) =>
    zh`这不是${format ?? "已知"}格式的运行记录：它是${shown(found)}。${advise(advice)}`,
  record_not_object: ({ found }) => mustBe("记录", "对象", found),
  mapped_field_unused: ({ field, nearest }) => `没有任何记录带有“${field}”。${maybeMeant(nearest)}`,

  field_not_list: ({ field, found }) => mustBe(`“${field}”`, "列表", found),
  field_item_not_object: ({ field, item, found }) => mustBe(`“${field}”的第 ${item} 项`, "对象", found),
  field_not_object: ({ field, found }) =>
    `${mustBe(`“${field}”`, "对象", found)}如果它另有含义，请用 --map ${field}=FIELD 指定别的字段。`,
  id_too_long: ({ field }) => `“${field}”的数字太长，会丢失精度。请给它加上引号。`,
  id_not_text: ({ field, found }) => mustBe(`“${field}”`, "文本或数字", found),
  time_unreadable: ({ found }) => zh`无法读取时间${shown(found)}。请写成 2025-03-31T14:05:00Z 这样的格式。`,
  time_ambiguous: ({ found }) => zh`时间${shown(found)}分不清是日在前还是月在前。请写成 2025-03-31 14:05 这样的格式。`,
  trial_number_unreadable: ({ found }) => mustBe("试次", "整数（如 0 或 3）", found),
  outcome_unreadable: ({ found }) =>
    zh`结果是${shown(found)}。请填写 true 或 false、pass 或 fail，或 0 到 1 之间的分数。`,
  outcome_out_of_range: ({ found }) => zh`结果${shown(found)}不是 0 到 1 之间的分数。请换算，或写成 70% 这样的百分数。`,
  outcome_without_id: () => "这里有结果，却没有 ID。",
  outcome_given_twice: ({ id, score, first, where }) =>
    zh`“${id}”在这里的结果是${score}，在${where}却是${first}。两者都不采用。`,
  outcomes_blank: () => "文件中的结果全都是空的。",
  outcome_score_unclear: ({ names }) => `无法确定哪个分数（${listed(names)}）代表结果，因此都没有采用。${CHOOSE_SCORE}`,

  bad_message: ({ number, why }, text) => `第 ${number} 条消息：${text(why)}`,
  message_not_object: ({ found }) => mustBe("它", "对象", found),
  message_in_other_format: ({ format, chosen }) => `它是 ${format} 格式，不是 ${chosen}。请修改或去掉 --format。`,
  role_missing: () => "它没有角色。如果角色在别的字段里，请用 --map role=FIELD 指定。",
  role_unknown: ({ found }) => zh`它的角色是${shown(found)}。请使用 user、assistant、system 或 tool。`,
  role_cannot_call: ({ found, role }) => zh`它写了工具${shown(found)}，角色却是${role}。`,
  part_without_type: ({ found }) => zh`它的内容里有一个片段没有“type”：该片段是${shown(found)}。`,
  call_name_unreadable: ({ found }) => zh`有一次工具调用的名称是${shown(found)}。`,
  call_status_unreadable: ({ found, statuses }) => zh`它的调用状态是${shown(found)}。请使用${listed(statuses)}。`,

  table_without_rows: () => "表格只有表头，没有数据行。",
  table_without_times: ({ why }, text) => sentences(text(why), "读取这个文件时忽略了时间。"),
  row_quote_unclosed: () => "这一行有一个引号没有闭合，文件的其余部分因此无法读取。",
  row_too_long: ({ cells, headers }) =>
    `这一行有 ${cells} 个单元格，而表头只有 ${headers} 个。请给含有分隔符的单元格加上引号。`,
  row_cell_full: ({ most }) =>
    `有一个单元格达到了工作簿的上限 ${most} 个字符，文本很可能已被截断。请导出为 CSV 或 JSONL。`,
  row_cell_error: ({ column, found }) => zh`“${column}”列的单元格是错误值${shown(found)}。请修正公式，或清空它。`,
  row_formula_unsaved: ({ column, found }) =>
    zh`“${column}”列的单元格只有公式${shown(found)}，没有计算结果。请打开工作簿重新保存。如果它本是文本，请让生成它的程序按文本保存。`,
  row_says_nothing: () => "这一行没有消息、问题或回答。如果是合计或备注，请删除。",
  row_costs_conversation: ({ why, conversation }, text) => sentences(text(why), `对话“${conversation}”不予评分。`),
  rows_continue: () => "像这样没有注明对话的行，算作上方对话的延续。",
  rows_sorted: () => "像这样顺序错乱的行，已按时间重新排序。",
  rows_differ_in_outcome: () => "像这样同一对话的各行结果不一致时，按最低的计。",

  run_field_missing: ({ field }) => `缺少“${field}”。`,
  run_field_empty: ({ field }) => `“${field}”不能为空。`,
  run_field_of_other_type: ({ field, type, found }) =>
    zh`“${field}”必须是${TYPES[type] ?? type}，实际却是${kindOf(found)}。`,
  run_field_not_allowed: ({ field, found, ...offered }) =>
    zh`“${field}”不能是${kindOf(found)}。${meantOrListed(offered)}`,
  run_field_too_low: ({ field, least }) => `“${field}”不能小于 ${least}。`,
  run_field_too_high: ({ field, most }) => `“${field}”不能大于 ${most}。`,
  run_steps_share_id: () => "“steps”中有两个步骤的 ID 相同。",

  label_unreadable: ({ found }) => zh`标注是${shown(found)}。${ANSWERS}`,
  label_of_human_unreadable: ({ found }) => zh`人工标注是${shown(found)}。${ANSWERS}`,
  label_of_judge_unreadable: ({ found }) => zh`评审模型的判定是${shown(found)}。${ANSWERS}`,
  label_kind_unknown: ({ found }) => zh`标注者的“kind”是${shown(found)}。请填写 person 或 model，或给这一列改名。`,
  label_without_id: () => "这里有标注，却没有 ID。",
  label_or_verdict_without_id: () => "这里有标注或判定，却没有 ID。",
  label_without_author: () => "没有注明这条标注是谁做的。请填写“by”列，或指定 --by NAME 或 --by-model NAME。",
  label_given_twice: ({ id }) => `“${id}”在前面的行里有另一条标注。如果出自两个人，请在“by”列分别注明。`,
  label_given_twice_by: ({ id, by, where }) => zh`${by}在${where}给了“${id}”另一条标注。`,
  label_verdict_given_twice: ({ id }) =>
    `“${id}”在前面的行里有另一个判定。请用“repeat”“judge_model”或“rubric_version”列加以区分。`,
  label_of_unknown_run: ({ id, evaluation }) =>
    zh`${evaluation === undefined ? "存储" : zh`评测${evaluation}`}中没有运行“${id}”。请先给运行评分，再导入标注。`,
  label_not_a_level: ({ score, question, levels }) =>
    `标注是 ${score}，但“${question}”只接受 ${levels ? listed(levels) : "yes 或 no"}。`,
  label_without_question: ({ id, choices }) =>
    `没有注明这回答的是关于“${id}”的哪个问题。请添加“question”列，或指定 --question。${choices.length > 0 ? `它的问题有：${listed(choices)}。` : ""}`,
  label_of_unknown_question: ({ id, question, ...offered }) =>
    `没有就“${id}”向评审模型问过“${question}”。${meantOrListed(offered)}`,

  atif_source_unreadable: ({ found }) => zh`它的来源是${shown(found)}。请使用 system、user 或 agent。`,
  langchain_not_message: ({ found }) => zh`这是 LangChain 的${shown(found)}，不是消息。`,
  langfuse_only_ids: () => "这条 trace 只列出了各观测项的 ID。请按 ID 逐条获取 trace，或从它的页面下载。",

  inspect_zip_broken: ({ reason }) => `Inspect 的 .eval 日志应是 zip 文件，而这不是完整的 zip 文件：${reason}`,
  inspect_without_header: () => "这个 zip 不是 Inspect 日志：其中没有 header.json。",
  inspect_without_samples: () => "Inspect 日志中没有样本。评测没有开始，或运行时带了 --no-log-samples。",
  inspect_unfinished: ({ status }) => `评测没有跑完（${status}），样本可能不全。请用 inspect eval-retry 跑完。`,
  inspect_sample_not_object: ({ found }) => mustBe("样本", "对象", found),
  inspect_scores_disagree: ({ names }) => `各分数（${listed(names)}）不一致的样本没有结果。${CHOOSE_SCORE}`,
  inspect_sample_raised: () => "样本抛出了错误。",
  inspect_sample_stopped: () => "操作者中止了这个样本。",
  inspect_sample_at_limit: ({ type = "", limit }) => zh`样本达到了${type}上限${limit ? `（${limit}）` : ""}。`,

  tau2_simulation_not_object: ({ found }) => mustBe("模拟记录", "对象", found),
  tau2_max_steps: () => "智能体达到了步数上限。",
  tau2_timeout: () => "模拟超时。",
  tau2_too_many_errors: () => "智能体的工具调用失败次数过多。",
  tau2_agent_error: () => "智能体抛出了错误，或违反了协议。",
  tau2_context_window_exceeded: () => "对话超出了模型的上下文窗口。",
  tau2_user_error: () => "模拟用户抛出了错误，或违反了协议。",
  tau2_infrastructure_error: () => "基准测试的基础设施出了故障。",
  tau2_unexpected_error: () => "基准测试遇到了意外错误。",

  span_without_id: () => "这个 span 没有 ID。",
  span_record_lost: () => "文件中有一行无法读取，它可能是这条 trace 的一个 span。请修正或删除那一行。",
  gap_child_runs_missing: ({ name }) =>
    zh`导出的数据缺少${shown(name)}之下的运行，因此调用可能不全，比如子智能体的调用。请导出这条 trace 的全部运行。`,
  trace_without_spans: () => "这条 trace 不含任何 span。请连同 span 一起导出。",
  content_of_langsmith: () =>
    "请连同输入和输出一起导出运行（langsmith 命令加 --full），并取消 LANGSMITH_HIDE_INPUTS 和 LANGSMITH_HIDE_OUTPUTS。",

  otlp_file_of_other_kind: () => "它既不是 protobuf 编码的 OTLP trace，也不是 OTLP 日志。",
  otlp_file_cut: ({ request }) => `文件在第 ${request} 个请求的中途就结束了。`,
  otlp_metrics_skipped: () => "不读取指标数据。",
  otlp_logs_skipped: ({ count }) => `已跳过 ${figure(count)} 条不属于任何 trace 或会话的日志记录。`,
  otlp_traces_without_run: ({ count, names }) =>
    `${figure(count)} 条 trace 没有智能体的 span 或事件，因此没有产生运行（${listed(names.map(shown))}${count > names.length ? "等" : ""}）。`,
  otlp_without_runs: () => "遥测数据中没有 span，也没有智能体的日志事件。",
  otlp_records_left_out: ({ count, reasons }, text) =>
    sentences(`已略去 ${figure(count)} 条记录。`, ...reasons.map((why) => text(why))),
}
