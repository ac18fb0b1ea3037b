import type { Translation } from "../../base/message.ts"
import type * as en from "../en/otlp.ts"
import { count } from "../figures.ts"
import type { Values } from "../message.ts"

const mustBe =
  (wanted: string) =>
  ({ field }: Values<"otlp_not_list">): string =>
    `字段“${field}”必须是${wanted}。`

export const OTLP: Translation<typeof en.OTLP> = {
  otlp_undecodable: ({ signal, encoding, reason }) =>
    `请求体不是 ${encoding} 编码的 OTLP ${signal}${reason === undefined ? "" : `（${reason}）`}。`,
  otlp_body_too_complex: () => "请求体中的对象和列表超过了 500 万个。请减小每批的数据量。",
  otlp_request_not_object: ({ field }) => `OTLP 请求应是含有“${field}”的对象。`,
  otlp_request_misnamed: ({ signal, field, wanted }) => `请求中写的是“${field}”，而 OTLP ${signal} 应使用“${wanted}”。`,
  otlp_bad_id: ({ field, bytes }) => `span 的 ${field} 必须是不全为零的 ${bytes} 个字节，在 JSON 中写成十六进制。`,
  otlp_not_list: mustBe("对象列表"),
  otlp_not_object: mustBe("对象"),
  otlp_not_text: mustBe("文本"),
  otlp_not_number: mustBe("数字"),
  otlp_not_integer: mustBe("整数"),
  otlp_not_count: mustBe("整数，OTLP 的计数和枚举都用整数表示"),
  otlp_attribute_too_deep: ({ levels }) => `有一个属性嵌套超过了 ${levels} 层。`,
  otlp_attribute_too_complex: () => "有一个属性中的对象和列表超过了 100 万个。",
  otlp_trace_too_large: ({ trace, records, mib }) =>
    `${trace === undefined ? "有一条 trace" : `trace ${trace}`} 超过了上限：${count(records)} 条 span 和日志记录，或 ${mib} MiB。`,
}
