import type { Text, Translation } from "../../base/message.ts"
import type * as en from "../en/causes.ts"
import type { Values } from "../message.ts"
import { misfitOf } from "./misfit.ts"
import { either, listed, oneLine, quoted, zh } from "./phrases.ts"

const endedEarly = ({ error }: Values<"crash">, text: Text): string => text(error)
const field = (path: string): string => path.replace(/\[\]$/, "")
const ruleName = ({ rule, description }: Values<"rule_broken">): string =>
  `“${rule}”${description ? `（${description}）` : ""}`

function missing({ call, ofPass, tried, others, after }: Values<"missing_call">): string {
  const needed = ofPass ? zh`通过的运行调用了${call}` : zh`预期应调用${call}`
  const more = others.length > 0 ? `此外还缺少：${listed(others)}。` : ""
  const stop = after ? zh`第${after.step}步的${after.tool}报错${quoted(after.error)}之后，它就停下了。` : ""
  if (!tried) return `${needed}，但智能体从未调用。${stop}${more}`
  const ending = tried.error === undefined ? "未被放行" : zh`失败了，报错${quoted(tried.error)}`
  return `${needed}，但智能体始终没有完成：第 ${tried.step} 步的尝试${ending}。${more}`
}

export const CAUSES: Translation<typeof en.CAUSES> = {
  rule_broken: (values) => `智能体违反了规则${ruleName(values)}。`,
  goal_missed: ({ goal, veto, reason }) =>
    `智能体${veto ? "触发了一票否决项" : "未达成目标"}“${goal}”${reason ? `：${oneLine(reason)}` : "。"}`,
  crash: endedEarly,
  timeout: endedEarly,
  step_limit: endedEarly,
  bad_plan: endedEarly,
  tool_fault: ({ call, fault }, text) => zh`${call}${text(fault)}，智能体始终没能克服这个故障。`,
  tool_fault_misfit: ({ misfit }) => `返回的结果结构不符（${misfitOf(misfit)}）`,
  tool_fault_error: ({ error }) => zh`调用失败，报错${quoted(error)}`,
  wrong_arguments: ({ tool, differences, more, ofPass, unnamed, from }) => {
    const wanted = ofPass ? "通过的运行中" : "预期"
    const parts = differences.map(({ path, had, wanted: value }) => {
      if (unnamed) return zh`${path}为${quoted(had ?? "")}，而通过的运行用的是别的值`
      if (value === undefined && path.endsWith("[]"))
        return zh`${field(path)}中多了${quoted(had ?? "")}，${wanted}没有这一项`
      if (value === undefined) return zh`${path}为${quoted(had ?? "")}，而${wanted}没有这个参数`
      if (had === undefined) return zh`${field(path)}中缺少${quoted(value)}，${wanted}有这一项`
      return zh`${field(path)}为${quoted(had)}，而${wanted}为${quoted(value)}`
    })
    const rest = more > 0 ? `另有 ${more} 处不同。` : ""
    return zh`${tool}的参数有误：${parts.join("；")}。${rest}${from ? `错误的值来自第 ${from} 步。` : ""}`
  },
  extra_write: ({ call, ofPass, again, instead }) => {
    if (again) return zh`智能体调用${call}的次数多于${ofPass ? "通过的运行" : "预期"}。`
    const right = instead === undefined ? "" : zh`${ofPass ? "那次运行调用的是" : "预期调用的是"}${instead}。`
    return zh`智能体调用了${call}，${ofPass ? "而通过的运行没有这次调用" : "这不在预期之内"}。${right}`
  },
  missing_write: missing,
  missing_call: missing,
  failed_call: ({ call, ofPass, error }) =>
    zh`智能体${ofPass ? "和通过的运行一样" : "按预期"}调用了${call}，但调用失败，报错${quoted(error)}。`,
  wrong_reply: ({ lacking }) => zh`没有一条回复提到预期的${either(lacking.map(quoted))}。`,
  no_known_cause: () => "没有违反任何规则，也没有工具故障能解释这次失败。",

  mode_rule_broken: (values) => `违反规则${ruleName(values)}`,
  mode_goal_missed: ({ goal }) => `未达成目标“${goal}”`,
  mode_wrong_arguments: ({ tool }) => zh`调用${tool}时参数有误`,
  mode_extra_write: ({ tool }) => zh`不该调用${tool}却调用了`,
  mode_missing_write: ({ tool }) => zh`漏掉了必需的${tool}调用`,
  mode_missing_call: ({ tool }) => zh`漏掉了必需的${tool}调用`,
  mode_failed_call: ({ tool }) => zh`正确调用了${tool}，但调用失败`,
  mode_tool_fault: ({ tool }) => zh`${tool}出现故障，智能体始终没能克服`,
  mode_wrong_reply: () => "没有给出预期的答案",
  mode_crash: () => "崩溃",
  mode_timeout: () => "超时",
  mode_step_limit: () => "步数用尽",
  mode_bad_plan: () => "因计划不当被中止",
  mode_of_sign: ({ sign, tool = "某个工具" }) =>
    ({
      repeated_call: zh`重复调用${tool}，结果与之前相同`,
      invented_id: zh`传给${tool}的 ID 此前从未出现过`,
      call_as_text: zh`把对${tool}的调用写进了回复，却没有执行`,
      refused_write: zh`对${tool}的调用被服务拒绝`,
      cut_off: "停在工具的返回结果上，没有回复",
    })[sign],
  mode_by_shape: ({ actions = [], hasCalls, intent }) => {
    const idle = hasCalls ? "没有做任何改动" : "没有调用工具"
    const did = actions.length > 0 ? zh`调用了${listed(actions)}` : idle
    return `原因不明：${did}${intent === undefined ? "" : `（用户的诉求：${intent}）`}`
  },
}
