import type { Translation } from "../../base/message.ts"
import type * as en from "../en/signs.ts"
import { quoted, zh } from "./phrases.ts"

export const SIGNS: Translation<typeof en.SIGNS> = {
  repeated_call: ({ call, step, nearly }) =>
    zh`${call}与第${step}步的调用${nearly ? "几乎相同" : "完全相同"}，得到的结果也一样。`,
  invented_id: ({ tool, field, id }) =>
    zh`传给${tool}的${field}是${quoted(id)}，但此前的消息和结果里都没有出现过这个 ID。`,
  call_as_text: ({ tool }) =>
    zh`智能体把${tool ? zh`对${tool}的调用` : "工具调用"}写进了回复，所以这次调用并没有执行。`,
  cut_off: ({ tool }) => zh`运行停在了${tool}的返回结果上，之后没有回复。`,
  refused_write: ({ call, error }) => zh`服务拒绝了${call}${error ? zh`，报错${quoted(error)}` : ""}。`,
  sign_call_unread: ({ step }) => `第 ${step} 步的调用可能与之前的某次重复，但它们的参数、结果或顺序记录不全`,
  sign_result_unread: ({ step }) => `记录没有完整显示第 ${step} 步返回了什么`,
  sign_no_prompt: () => "系统提示词和用户消息都没有记录，而这个 ID 可能就在其中",
  sign_no_model: () => "这次运行没有记录模型的任何回答，看不出智能体是否回复过",
  sign_picture: () => "智能体收到过图片或文件，这个 ID 可能就在其中",
}
