import type { Translation } from "../../base/message.ts"
import type * as en from "../en/api.ts"
import { duration, either, sentences, zh } from "./phrases.ts"

const SEND_LATER = "请稍后重新发送。"
const SMALLER = "请减小每批的数据量。"

export const API: Translation<typeof en.API> = {
  token_needed: () => "请用 `Authorization: Bearer TOKEN` 发送服务器的令牌。",
  token_only_ingests: () => "上报令牌只能发送遥测数据和评分。",
  token_only_reads: () => "这个令牌只能读取。请用权限为 write 的令牌登录。",
  forbidden: ({ reason }, text) => `禁止访问：${text(reason)}`,
  foreign_host: () => "Host 请求头不是这台服务器的名称之一。请用 --allow-host 添加。",
  foreign_origin: () => "不接受来自其他源的页面的请求。",

  no_such_route: ({ method }) =>
    `没有这个接口。${method === "POST" ? "遥测数据应发往 /v1/traces 和 /v1/logs。" : ""}全部接口见 /api/openapi.json。`,
  invalid_query: ({ detail }) => `查询参数有误：${detail}`,
  invalid_body: ({ detail }) => `请求体有误：${detail}`,
  repeated_parameter: ({ name }) => `查询参数“${name}”出现了不止一次。`,
  body_not_json: () => "请求体不是 UTF-8 编码的 JSON。",
  body_too_large: ({ mib }) => `请求体超过了 ${mib} MiB 的上限。`,
  tool_body_too_large: ({ mib }) => `请求体超过了 ${mib} MiB。`,
  invalid_cursor: ({ of }) => `\`cursor\` 不是之前某一${of === "page" ? "页" : "段"}返回的 \`next\`。`,
  request_withdrawn: () => "请求已被撤回。",
  server_unavailable: () => "服务器暂时无法处理，原因见服务器日志。请重试。",

  no_such_run: () => "没有这次运行。运行要等数据到齐之后才会列出。",
  no_such_evaluation: ({ evaluation }) =>
    `服务器的存储中没有评测“${evaluation}”。启动服务器时，请用 --store 指定包含它的存储。`,
  no_such_run_in_evaluation: ({ evaluation, run }) => zh`评测${evaluation}中没有运行“${run}”。`,
  evaluation_unfinished: ({ evaluation, action }) =>
    zh`评测${evaluation}仍在进行或已被中断，因此不能${action === "compare" ? "用于比较" : "用来试用别的策略"}。`,
  deletion_needs_one_filter: () => "请在“conversation”和“user”中指定且只指定一个。",
  no_such_conversation: () => "还没有收到这个对话的任何 trace。请稍后再提交评分，或用 `run` 指定一条 trace。",
  no_such_groups: ({ reason }, text) => text(reason),
  invalid_period: ({ leastMs, mostMs }) =>
    `时间段的长度须在 ${duration(leastMs)}到 ${duration(mostMs)}之间。请修改“span”，或“from”和“to”。`,
  invalid_label: ({ reason }, text) => text(reason),
  case_file_unusable: ({ detail }) => `用例文件无法使用：${detail}`,
  run_not_promotable: ({ reason }, text) => `这次运行无法转为回归用例：${text(reason)}`,
  previews_busy: () => `正在试用其他策略。${SEND_LATER}`,
  preview_too_slow: ({ limitMs }) =>
    `策略处理一次运行就用了超过 ${duration(limitMs)}，已被中止。请简化其中的嵌套循环。`,
  preview_out_of_memory: ({ gib }) => `策略处理一次运行就占用了超过 ${gib} GiB 内存，已被中止。请简化其中的嵌套循环。`,

  no_policy_to_enforce: () => "这台服务器没有可执行的策略。启动时请指定 --policy。",
  guard_body_too_large: ({ mib }) => `请求体超过了护栏 ${mib} MiB 的上限。`,
  guard_busy: () => `等待护栏处理的请求太多。${SEND_LATER}`,
  no_such_session: () => "没有这个会话。它从未开始，或已被删除。",
  session_differs: ({ field }) => `这个会话开始时用的是另一个“${field}”。要继续该会话，请去掉这个字段。`,
  session_dropped: () => "这个对话闲置最久，已被丢弃以释放内存。请恢复保存的副本，或调用 `guard.forget` 重新开始。",
  session_in_use: () => "这个对话还有调用正在执行，不能用保存的副本替换。",
  session_contended: () => `其他服务器正在不断修改这个会话。${SEND_LATER}`,
  session_full: ({ steps, mib }) => `会话已达到 ${steps} 步或 ${mib} MiB 的上限。请开始新的会话。`,
  request_id_reused: () => "这个 `requestId` 已被另一个请求用过。",
  call_no_longer_allowed: ({ call }) => zh`不要执行调用${call}：它曾被放行，但之后已继续执行、结束或超时。`,
  call_not_running: () => "这次调用并没有在等待结果：它未被放行、已经结束，或已有定论。",
  answer_not_awaited: ({ detail }) => `现在不需要这个答复：${detail}`,
  session_policy_stopped: ({ ranOutOf, seconds }) =>
    `策略${ranOutOf === "time" ? `执行 ${seconds} 秒后被中止` : "耗尽了内存"}。会话保持原样。`,

  export_wrong_type: ({ types }) => `Content-Type 必须是 ${either(types)}。`,
  export_wrong_compression: () => "Content-Encoding（或 gRPC 的压缩方式）只能是 gzip，或者不设置。",
  export_unknown_method: ({ method }) => `没有 gRPC 方法 ${method}。只支持 OTLP 对 trace、日志和指标的 Export。`,
  export_not_one_message: () => "一次 gRPC 导出必须恰好包含一条完整的消息。",
  export_over_tls: () =>
    "有客户端发起了 TLS 连接，而这个端口不支持 TLS。请让它的地址以 http:// 开头，或设置 OTEL_EXPORTER_OTLP_INSECURE=true。",
  export_not_gzip: ({ error }) => `请求体不是 gzip 格式：${error}。`,
  export_too_large: ({ mib }) => `请求体解压后超过了 ${mib} MiB 的上限。${SMALLER}`,
  export_too_large_for_trial: ({ mib }) => `请求体解压后超过了 ${mib} MiB。${SMALLER}`,
  export_too_complex: () => `请求体中的值太多，内存放不下。${SMALLER}`,
  export_must_wait: () => `等待写入的遥测数据已超出服务器的容量。${SEND_LATER}`,
  export_from_web_page: () => "不允许从网页发送试次的遥测数据。",

  not_ready: ({ faults }, text) => sentences(...faults.flatMap((fault) => [text(fault), fault.detail])),
  store_unreadable: () => "无法读取存储。",
  store_unwritable: () => "存储无法写入，因此拒收遥测数据。",
  storing_slow: ({ seconds }) => `遥测数据等待写入已超过 ${seconds} 秒。`,
  intake_full: () => "等待写入的数据已超出服务器的容量，因此拒收遥测数据。",
  grading_stopped: () => "评分已停止。",
  grading_stuck: ({ seconds }) => `评分已停止：排在最前面的 trace 已等待超过 ${seconds} 秒。`,
  worker_takes_no_jobs: () => "它不再接收任务。",
}
