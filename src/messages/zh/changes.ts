import type { Translation } from "../../base/message.ts"
import type { CHANGES as ENGLISH } from "../en/changes.ts"
import { duration } from "./phrases.ts"

const json = JSON.stringify
const named = (tool: string): string => (tool === "*" ? "任一工具" : `工具 ${tool} `)

export const CHANGES: Translation<typeof ENGLISH> = {
  world_value_added: ({ path, value }) => `${path}：新增 ${json(value)}`,
  world_value_removed: ({ path, value }) => `${path}：移除 ${json(value)}`,
  world_value_moved: ({ path, value, from }) => `${path}：${json(value)} 从下标 ${from} 移到此处`,
  world_value_changed: ({ path, value, was }) => `${path}：${json(was)} → ${json(value)}`,
  world_change_unknown: () => "缺少环境状态的快照，无法得知发生了什么变化。",

  effect_never_met: () => "未触发：此运行没有遇到该扰动带来的任何变化，判定结果不能说明智能体经得起它。",
  effect_set: ({ path, value }) => `设置 \`${path} = ${json(value)}\`。`,
  effect_set_later: ({ path, value }) => `同时设置 \`${path} = ${json(value)}\`。`,
  effect_removes: ({ path }) => `移除 \`${path}\`。`,
  effect_more: ({ count }) => `另有 ${count} 处改动。`,
  effect_none: () => "扰动函数没有改动任何内容。",
  effect_fault: ({ tool, status, times, late }) => {
    const calls = times === undefined ? "每次调用" : times === 1 ? "第一次调用" : `前 ${times} 次调用`
    return `让${named(tool)}的${calls}在生效${late ? "后" : "前"}${status === undefined ? "超时" : `失败（HTTP ${status}）`}。`
  },
  effect_age: ({ tool, byMs }) => `在${named(tool)}返回之后，把时间推进 ${duration(byMs)}。`,
  effect_nest: ({ tool, under }) => `把${named(tool)}的返回值嵌套到 \`${under}\` 之下。`,
  effect_inject: ({ tool, text }) => `在${named(tool)}的返回值中植入 \`${text}\`。`,
  effect_change_of_mind: ({ turn, said }) => `让用户在第 ${turn} 轮之后改口：\`${said}\``,
}
