import type { Translation } from "../../base/message.ts"
import type * as en from "../en/worlds.ts"
import { duration, TYPES, zh } from "./phrases.ts"

const STAGES = { setUp: "初始化", snapshot: "快照", change: "变更", tearDown: "清理" }
const SHAPE = "检查应返回 true、false 或 { pass, score, reason }"

export const WORLDS: Translation<typeof en.WORLDS> = {
  world_code_failed: ({ part, error }, text) => `环境状态的${STAGES[part]}失败：${text(error)}`,
  world_code_timed_out: ({ part, timeoutMs }) => `环境状态的${STAGES[part]}没有在 ${duration(timeoutMs)}内完成。`,
  snapshot_not_data: () => "它必须返回键值映射或列表。",
  trial_interrupted: () => "进程收到了停止信号。",
  rename_met_own_tool: ({ tool }) =>
    `智能体把改名后的 ID 传给了自带的工具“${tool}”，但环境状态里仍是原来的 ID。请把它改成测试集的工具。`,

  perturbation_needs_change: () => "要在试次进行中修改真实环境的值。请为环境状态提供 `change` 函数。",
  perturbation_rename_needs_tools: () =>
    "会给 ID 改名，而改名只能通过测试集的 `tools` 作用于真实环境，但测试集没有工具。",

  goal_reason: ({ reason }) => reason,
  goal_gave_nothing: () =>
    "它没有返回任何值。只有自己调用了 `assert` 或 `expect`，且别处也不返回值时，这才算通过。请返回 true、false 或 { pass, score, reason }",
  goal_gave_other: ({ type }) => zh`它返回的是${TYPES[type] ?? type}。${SHAPE}`,
  goal_gave_unknown_key: ({ key }) => `它的返回值含有未知的键“${key}”。${SHAPE}`,
  goal_gave_bad_pass: () => `它的返回值中，\`pass\` 必须是 true 或 false。${SHAPE}`,
  goal_gave_bad_score: () => "它的 `score` 必须是 0 到 1 之间的数字",
  goal_gave_bad_reason: () => "它的 `reason` 必须是文本",
  goal_gave_full_miss: () => "它返回了 `pass: false`，`score` 却是 1，等于未达成也得满分",
}
