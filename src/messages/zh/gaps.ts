import type { Text, Translation } from "../../base/message.ts"
import type * as en from "../en/gaps.ts"
import type { Values } from "../message.ts"
import { all, listed, zh } from "./phrases.ts"
import { shown } from "./records.ts"

const elsewhere = (more: number): string => (more > 0 ? `（另有 ${more} 处）` : "")

const afterPlaces =
  (rest: string) =>
  ({ place, more }: Values<"gap_unread_call">, text: Text): string =>
    zh`${text(place)}${elsewhere(more)}${rest}`

const afterPlace =
  (rest: string) =>
  ({ place }: Values<"gap_unread_request">, text: Text): string =>
    zh`${text(place)}${rest}`

const RECORD_WHOLE = "请记录完整的值：调高日志工具的长度上限，或关闭它的脱敏功能。"
const EXPORT_ALL = "缺失，因此步骤也可能不全。请导出这条 trace 的全部 span，并在进程退出前让导出器发送完缓冲的数据。"
const GIVE_SPANS = "或为每个工具生成 execute_tool span。"

export const GAPS: Translation<typeof en.GAPS> = {
  gap_unread_call: afterPlaces(
    "可能是一次未被读取的工具调用。请把每次调用连同名称和参数放进 assistant 消息的“tool_calls”，把结果放进角色为“tool”的消息。如果并没有发生调用，请把它从记录中去掉。",
  ),
  gap_unread_call_column: afterPlaces(
    "可能含有未被读取的工具调用。请用 --map tool=COLUMN,args=COLUMN,result=COLUMN 指定调用所在的列，或用 --map tool_calls=COLUMN 指定存放 JSON 列表的列。如果并没有发生调用，请删除该列。",
  ),
  gap_unread_reply: afterPlaces(
    "可能含有未被读取的回复。请把每条回复写成对话中的一条 assistant 消息。如果这不是智能体说的，请把它从记录中去掉。",
  ),
  gap_unread_reply_column: afterPlaces(
    "可能含有未被读取的回复。请让每条回复单独占一行，或用 --map output=COLUMN 指定回复所在的列。如果这不是智能体说的，请删除该列。",
  ),
  gap_unread_text: afterPlaces("可能含有未被读取的文本。请把文本放进“content”，写成字符串或类型为“text”的片段。"),
  gap_unread_text_column: afterPlaces(
    "可能含有未被读取的文本。请用 --map content=COLUMN 指定消息所在的列。如果这不是对话的内容，请删除该列。",
  ),
  gap_result_without_call: afterPlaces(
    "含有某次调用的结果，但这次调用没有被记录。请在它之前记录该调用，并使用相同的调用 ID。",
  ),
  gap_lost_line: afterPlaces("可能少了一条消息，因为文件中有一行无法读取。请修正或删除那一行。"),
  gap_row_without_conversation: afterPlaces("没有注明所属的对话，未必属于上一行的对话。请在每一行都注明对话。"),
  gap_rows_tied: afterPlaces("与另一行的时间相同，而各行又没有按顺序排列。请先排序，或记录更精确的时间。"),
  gap_rows_newest_first: afterPlaces(
    "的时间无法读取，而各行似乎是按从新到旧排列的。请把时间写成 2025-03-14T09:05:00Z 这样的格式。",
  ),
  gap_items_at_provider: afterPlaces("引用了保存在模型服务商那里的条目。请记录条目本身。"),
  gap_run_without_steps: afterPlaces(
    "来自一次没有记录步骤的运行，而调用只体现在步骤里。请列出每次运行的步骤，与消息一起保存在“steps”下。",
  ),
  gap_calls_in_code: afterPlaces(
    "执行了可能调用工具的代码，却没有记录实际调用了哪些。请发送智能体的 trace（每次调用都有一个 span），或改用直接调用工具的智能体。",
  ),
  gap_message_removed: afterPlaces(
    "删除了之前的一条消息，记录中可能因此缺少它。请记录每一条消息，而不是裁剪后的历史。",
  ),
  gap_call_only_in_events: afterPlaces(
    "没有出现在样本的消息里，子智能体的调用和被截短的历史都会这样。请让 solver 把每次调用及其结果都保留在样本的消息中。",
  ),
  gap_observation_without_call: afterPlaces(
    "有一条观察结果对应不上任何已记录的调用。请把智能体的操作记录在该步骤的“tool_calls”中。",
  ),
  gap_subagent_elsewhere: afterPlaces(
    "提到了一个子智能体，它的步骤在另一个文件里。请把它的轨迹放进“subagent_trajectories”。",
  ),
  gap_starts_elsewhere: afterPlaces(
    "复制自更早的一条轨迹，而那条轨迹的步骤在另一个文件里。请把两者的步骤放进同一个文件，并去掉带有“is_copied_context”的步骤。",
  ),
  gap_continues_elsewhere: afterPlaces(
    "表明这次运行在另一个文件中继续。请把两者的步骤放进同一个文件，并删除这个字段。",
  ),
  gap_subagent_file_missing: afterPlaces(
    "启动了一个子智能体，但给出的文件里没有它的步骤。请对同时包含两者会话文件的文件夹评分。",
  ),
  gap_session_starts_earlier: afterPlaces("接续的是另一个文件里的消息。请对完整的会话文件或它所在的文件夹评分。"),
  gap_session_call_unread: afterPlaces(
    "可能代表一些工具调用，但文件没有以已知的形式记录它们。请改用智能体的遥测数据评分，那里有每一次调用。",
  ),
  gap_only_result: afterPlaces(
    "只有运行的最终结果，没有其中的调用。请用 --output-format stream-json --verbose 运行 Claude Code，或对它的会话文件评分。",
  ),
  gap_unknown_source: afterPlaces("的来源无法识别。请使用 system、user 或 agent。"),

  gap_call_as_text: ({ step, more }) =>
    zh`模型似乎在第${step}步的文本里调用了工具${elsewhere(more)}，但记录中没有这次调用。请把每次调用记录为工具调用，并带上名称、参数和结果。`,
  gap_value_cut: ({ place, more }, text) => zh`${text(place)}${elsewhere(more)}只记录了一部分。${RECORD_WHOLE}`,
  session_without_messages: () => "这个会话没有任何消息，因此没有产生运行。",
  gap_system_cut: () => `系统提示词只记录了一部分。${RECORD_WHOLE}`,
  gap_conversations_joined: ({ place, name }, text) =>
    zh`这些消息被当作同一个对话读取，但${text(place)}似乎区分了多个对话。如果确实如此，请加上 --map ${/^[\p{L}\d_.-]+$/u.test(name) ? `conversation=${name}` : JSON.stringify(`conversation=${name}`)}；否则请给它们设置相同的“conversation_id”。`,
  gap_turns_at_provider: () =>
    "字段“previous_response_id”表明之前的轮次保存在模型服务商那里。请把那些条目放进“input”，并删除这个字段。",
  gap_turn_in_other_record: () =>
    "这个对话较早的一轮在另一条记录里，其中有本记录缺少的调用。请把整个对话放进同一条记录，或改用它的 span 评分。",

  gap_no_known_span: () => "没有任何 span 是已知格式的模型调用或工具调用。请为智能体所用的框架添加埋点。",
  gap_only_decisions: () => "只记录了护栏的决定，没有记录对话。请同时发送智能体自己的遥测数据，并使用相同的对话 ID。",
  gap_no_model_span: () => "没有记录任何模型调用，因此有关回复的规则无法判定。请给模型的客户端也加上埋点。",
  gap_calls_unseen: () => `模型的回答和工具的 span 都没有记录，因此可能缺少工具调用。请记录消息内容，${GIVE_SPANS}`,
  gap_asked_calls_missing: ({ span }) =>
    zh`span ${shown(span)}中的回答以请求调用工具结束，但没有记录任何调用。请把调用记录在它的消息里，${GIVE_SPANS}`,
  gap_span_messages_unread: ({ span, isAnswer, holds }, text) =>
    zh`span ${shown(span)}中的${isAnswer ? "回答" : "提示词"}没有被完整读取：其中含有${text(holds)}。请按 gen_ai.input.messages 和 gen_ai.output.messages 的格式记录完整的消息。`,
  gap_span_result_without_call: ({ span }) =>
    zh`span ${shown(span)}含有工具的结果，但对应的调用没有被记录。请导出每一轮的 span，或在提示词中同时保留调用及其结果。`,
  gap_tool_span_nameless: () => "有一个工具 span 没有注明是哪个工具。请给它设置 gen_ai.tool.name。",
  gap_answer_may_be_reply: ({ span }) =>
    zh`span ${shown(span)}的提示词与同一轮的其他部分不同，看不出它的回答是否发给了用户。请在这一轮的根 span 上用 gen_ai.input.messages 或 gen_ai.output.messages 记录输入或输出。`,
  gap_root_span_missing: ({ span }) => zh`${shown(span)}所属的根 span ${EXPORT_ALL}`,
  gap_parent_span_missing: ({ span }) => zh`span ${shown(span)}的父 span ${EXPORT_ALL}`,
  gap_unread_tool_span: afterPlace(
    "看起来像工具调用，但不属于任何已知格式。请给它设置 gen_ai.operation.name=execute_tool 和 gen_ai.tool.name。",
  ),
  gap_unread_model_span: afterPlace(
    "看起来像模型调用，但不属于任何已知格式。请给它设置 gen_ai.operation.name=chat 和 gen_ai.output.messages。",
  ),
  gap_unread_request: afterPlace("可能含有工具调用，但没有被读取。请为每次调用生成 execute_tool span。"),
  gap_conversation_id_shared: () =>
    "多个用户共用这个对话 ID，而其中有些轮次没有注明用户，无法确定归属。请在每一轮都设置 user.id，或给每个对话单独的 ID。",
  gap_value_too_deep: ({ levels }) => `有一个值嵌套超过 ${levels} 层，已被略去。`,
  gap_records_refused: ({ why }, text) => `部分记录被拒收，因此步骤可能不全。${text(why)}`,
  gap_attributes_dropped: () =>
    "有一个 span 的属性过多，部分属性被丢弃。请调高 OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT（默认为 128）。",
  gap_events_dropped: () =>
    "模型调用的 span 中有事件被丢弃，其中可能含有消息。请调高 OTEL_SPAN_EVENT_COUNT_LIMIT（默认为 128）。",
  gap_attributes_cut: () =>
    "部分消息或值被截断。请调高或取消 OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT 和 OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT。",
  gap_content_unread: afterPlace(
    "可能含有未被读取的内容。请把它记录为 gen_ai.input.messages 和 gen_ai.output.messages；工具则记录为 gen_ai.tool.call.arguments 和 gen_ai.tool.call.result。",
  ),
  gap_content_off: ({ remedy }, text) => `部分内容没有被记录。${remedy ? text(remedy) : ""}`,

  place_message: ({ number }) => `第 ${number} 条消息`,
  place_row: ({ where }) => zh`${where}处的行`,
  place_line: ({ where }) => zh`${where}处的记录`,
  place_record: () => "这条记录",
  place_conversation: () => "这个对话",
  place_field: ({ name, isColumn, of }, text) =>
    zh`${of ? zh`${text(of)}的` : ""}${shown(name)}${isColumn ? "列" : "字段"}`,
  place_part: ({ type, of }, text) => zh`${text(of)}中类型为${shown(type)}的片段`,
  place_content: ({ of }, text) => zh`${text(of)}的内容`,
  place_arguments: ({ tool, step }) => zh`第${step}步${tool}的参数`,
  place_result: ({ tool, step }) => zh`第${step}步${tool}的结果`,
  place_step_text: ({ step }) => zh`第${step}步的消息`,
  place_trajectory_step: ({ number, isSubagent }) => `${isSubagent ? "子智能体" : ""}轨迹的第 ${number} 步`,
  place_sample_event: ({ tool }) => zh`样本事件中对${shown(tool)}的调用`,
  place_span: ({ span }) => `span ${shown(span)}`,
  place_attribute: ({ name, span }) => zh`span ${shown(span)}的属性${shown(name)}`,
  place_event: ({ name, span }) => zh`span ${shown(span)}的事件${shown(name)}`,

  holds_unknown_role: ({ role }) => zh`角色为${shown(role)}的消息`,
  holds_unknown_type: ({ type }) => zh`类型为${shown(type)}的消息`,
  holds_broken_messages: () => "被截断或格式不明的消息",
  holds_calls_and_replies: () => "可能是调用和回复的片段或字段",
  holds_call: () => "可能是调用的片段或字段",
  holds_reply: () => "可能是回复的片段或字段",
  holds_text: () => "可能是文本的片段或字段",

  content_set: ({ settings, product, keep, forResults }) =>
    zh`请${product ? zh`为${product}` : ""}设置${all(settings)}${keep ? zh`，并保持${keep}开启` : ""}。${forResults ? zh`要获得工具的结果，还需要用${forResults}导出它的 trace。` : ""}`,
  content_set_or_framework: ({ settings, frameworks }) =>
    zh`请设置${all(settings)}，并在 trace 之外同时导出日志；或者打开框架自己的开关（${frameworks.map((one) => zh`${one.product}的${all(one.settings)}`).join("；")}）。`,
  content_set_in_file: ({ settings, section, product, file }) =>
    zh`请在${product}的${file}中，于${section}下设置${all(settings)}。`,
  content_only_last_answer: () => "Codex 每一轮只发送最后一条回答，其余的在它的 rollout 文件里。",
  content_only_some_results: () => "Claude Code 只发送部分工具的结果，完整的结果在它的会话文件里。",
  content_unset: ({ settings, prefix, product, set }) =>
    zh`请取消${listed(settings)}以及其他${prefix}设置，并为${product}设置${set}。`,
  content_leave_on: ({ settings, product }) => zh`请在${product}的遥测设置中保持${all(settings)}开启。`,
  content_turn_off: ({ settings, product, options, spans }) =>
    zh`请在${product}的${options}中关闭${all(settings)}，并且不要过滤掉${spans} span。`,
  content_record_attributes: ({ product, attributes }) => zh`请让${product}的埋点记录${all(attributes)}。`,
  content_remove_from: ({ option, setting }) => zh`请把${option}从${setting}中去掉。`,
  content_record_in: ({ product, hook, attributes }) =>
    zh`${product}不会把消息写到 span 上。请在你自己的${hook}中记录${all(attributes)}。`,
  content_of_guard: () => "创建护栏时请设置 recordContent: true。",
}
