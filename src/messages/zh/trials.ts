import type { Translation } from "../../base/message.ts"
import type * as en from "../en/trials.ts"
import { count as figure } from "../figures.ts"
import { duration, listed, meantOrListed, several, unstopped, zh } from "./phrases.ts"

const timedOut = (timeoutMs: number): string => `达到了 ${duration(timeoutMs)}的时限`
const REGRADE = "如果想给同一批运行重新评分，请使用 --regrade"

export const TRIALS: Translation<typeof en.TRIALS> = {
  agent_threw: ({ error }, text) => `智能体抛出了错误：${text(error)}`,
  agent_model_failed: ({ error }, text) => `智能体的模型调用失败：${text(error)}`,
  agent_timed_out: ({ timeoutMs }) => `智能体没有在 ${duration(timeoutMs)}内完成。`,
  agent_past_step_limit: ({ limit }) => `智能体超过了 ${limit} 步的上限。`,
  timeout_in_user_turn: ({ timeoutMs }) => `轮到模拟用户发言时${timedOut(timeoutMs)}。`,
  timeout_in_plan_check: ({ timeoutMs }) => `评审计划时${timedOut(timeoutMs)}。`,
  timeout_while_model_failed: ({ timeoutMs, error }) => `模型调用持续失败期间${timedOut(timeoutMs)}：${error}`,
  timeout_in_shared_code: ({ timeoutMs }) =>
    `多个试次共用的代码阻塞了事件循环，其间这个试次${timedOut(timeoutMs)}。要分清是谁占用了时间，请用 --concurrency 1 运行。`,
  python_ended: ({ signal, exitCode }) =>
    `测试集的 Python 进程${signal ? `被 ${signal} 终止` : `以退出码 ${exitCode} 结束`}，可能是调用了 os._exit()，或原生代码崩溃。`,
  plan_not_checked: ({ error }, text) => `无法检查计划：${text(error)}`,
  perturbation_not_applied: ({ error }, text) => zh`扰动${text(error)}`,
  world_not_recordable: ({ error }, text) => `无法记录环境状态：${unstopped(text(error))}。`,
  world_not_changed_by_row: ({ error }, text) => `预设的结果未能改变环境状态：${unstopped(text(error))}。`,
  result_not_recordable: ({ tool, error }, text) => `无法记录工具“${tool}”的结果：${unstopped(text(error))}。`,
  path_not_list: ({ path }) => zh`${path}不是列表`,

  perturbation_threw: ({ error }, text) => `执行失败：${text(error)}`,
  perturbation_bad_confirm: ({ value }) =>
    `把 confirm 设成了 ${JSON.stringify(value)}。请写 true、false 或 { agree, say, when, times }。`,
  perturbation_lacks_turn: ({ turn }) => `要让用户在脚本的第 ${turn} 轮之后改变主意，但没有这一轮。`,
  perturbation_bad_root: ({ path, roots }) => zh`设置的${path}不存在。路径必须以下列之一开头：${listed(roots)}。`,
  perturbation_bad_path: (values) => zh`设置的${values.path}不存在。${meantOrListed(values).slice(0, 300)}`,
  perturbation_empty_id: () => "要改名的 ID 是空的。",
  perturbation_id_twice: ({ id }) => `两次用到了“${id}”。新旧 ID 会互换，因此每个只需写一次。`,
  perturbation_odd_id: ({ id }) => `无法仿照“${id}”生成新的 ID。请写成映射：{ ${id}: NEW }。`,
  placeholder_without_var: (values) => zh`没有与${values.placeholder}对应的变量。${meantOrListed(values)}`,

  simulated_user_failed: ({ error }, text) => `模拟用户无法作答。${text(error)}`,
  simulated_user_cut_off: () => "模拟用户的消息因达到 token 上限而被截断。请调高 maxTokens。",
  simulated_user_silent: () => "模拟用户的模型没有输出任何内容。",
  simulated_user_retried: ({ model, error }) => `模拟用户的模型“${model}”调用失败：${error}`,

  injected_fault: ({ when }) => `被注入故障，在生效${when === "before" ? "之前" : "之后"}失败`,
  injected_nesting: ({ under }) => `的结果被嵌套到了“${under}”之下`,

  unreached_own_tool: ({ tool }) =>
    `智能体调用的是自带的工具“${tool}”，它改变不了测试集的环境状态（请让它调用测试集的工具，或用 \`called\` 给调用评分；只读的工具请在策略中标上 \`effect: read\`）`,
  unreached_no_writing_tool: () => "测试集没有能改变环境状态的工具（请添加一个，或让目标读取 `before`）",
  unreached_tools_unused: () => "智能体从未使用测试集的工具（请让它调用这些工具；没有调用时，请让 `messages` 返回 []）",
  unreached_write_played_back: () => "智能体的写操作是由录制内容或桩数据应答的（请用 `called` 给调用评分）",

  call_diverged: ({ tool, stub }) =>
    zh`偏离了录制内容：这次${tool}调用没有对应的应答。请补全以下内容，添加到 \`stubs\` 下：- ${stub}`,
  run_diverged: () => "这次运行偏离了录制内容。",
  case_diverged: ({ name, error }, text) => `用例“${name}”：${text(error)}`,
  more_divergences: ({ count }) => `另有 ${figure(count)} 处偏离。\`nofluke show RUN\` 会给出每一处所需的桩数据。`,
  runs_with_assumed_calls: (runs) =>
    `${several(runs, "次运行发起了记录中没有的调用，已假定其结果与类似的调用相同，或假定成功")}。`,
  runs_with_own_tools: (runs) =>
    `${several(runs, "次运行调用了智能体自带的工具，录制内容不会应答，这些调用真的执行了")}。`,

  trial_worker_died: () => "执行它的工作进程意外退出。测试集没有在 `noOutsideEffects` 中列出它的智能体，因此没有重跑。",
  trial_killed_workers: ({ count }) => `有 ${count} 个工作进程在执行它时意外退出。`,
  trial_run_again: ({ run }) => zh`试次${run}的工作进程意外退出，因此已重跑。`,
  trial_failed_on_worker: ({ worker, error }, text) => zh`工作进程${worker}无法执行它：${text(error)}`,
  worker_code_unchecked: ({ agent }) => `“${agent}”的命令没有指明脚本，因此无法核对各工作进程的代码是否一致。`,

  resume_file_changed: ({ file }) => zh`${file}有改动`,
  resume_file_new: ({ file }) => zh`新增了${file}`,
  resume_file_removed: ({ file }) => zh`${file}已被删除`,
  resume_folder_changed: ({ folder }) => zh`文件夹${folder}有改动`,
  resume_too_many_files: ({ limit }) => `项目的文件超过 ${figure(limit)} 个，多到无法核对`,
  resume_files_unrecorded: () => "它没有记录项目的文件",
  resume_service_unseen: () => `nofluke 无法判断该地址上的服务是否有变化。${REGRADE}`,
  resume_program_unseen: ({ program }) => zh`nofluke 无法判断${program}执行的内容是否有变化。${REGRADE}`,
}
