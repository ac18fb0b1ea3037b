import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

export const w = bilingual({
  facts: [
    "Edits are tried on the stored runs as you type. No file is changed: copy the policy out when it is right.",
    "输入时即会在已保存的运行上试用。不会修改任何文件：满意后请将策略复制出去。",
  ],
  editor: ["The policy, in YAML", "策略（YAML）"],
  draft: ["A new policy", "新策略"],
  edited: ["edited", "已修改"],
  reset: ["Undo all edits", "撤销全部修改"],
  restore: ["Bring the edits back", "恢复修改"],
  behind: [
    "The file has changed since you began this edit, which lacks that change. Undo all edits to see the file.",
    "开始编辑后文件已有变动，当前内容不含该变动。撤销全部修改即可查看文件。",
  ],
  module: [
    "This policy is code, which cannot be edited here. You can still try rules in YAML.",
    "该策略是代码，无法在此编辑。你仍可以用 YAML 试写规则。",
  ],
  missing: [
    "The server cannot find the policy’s file. Paste it here, or start the server in the folder that has it.",
    "服务器找不到策略文件。请将其粘贴到此处，或在包含该文件的目录中启动服务器。",
  ],
  line: [(number: number) => `Line ${number}`, (number) => `第 ${number} 行`],
  mistakes: ["The policy cannot be tried yet", "策略有误，暂时无法试用"],
  noRuns: ["There is no run to try it on", "没有可供试用的运行"],
  noRunsHelp: ["Choose other runs above, or grade some.", "请在上方选择其他运行，或先为一些运行评分。"],
  rules: ["Rules", "规则"],
  noRules: [
    "Write a rule in the editor to see which runs it flags.",
    "在编辑器中写一条规则，即可看到它会标记哪些运行。",
  ],
  rulesNote: [
    "Runs that would break the rule, of those to which it applies.",
    "将违反该规则的运行数 / 适用该规则的运行数。",
  ],
  tried: [
    (tried: number, total: number) => `Tried on ${count(tried)} of ${count(total)} runs`,
    (tried, total) => `已在 ${count(tried)} / ${count(total)} 次运行上试用`,
  ],
  tryAll: ["Try on all", "全部试用"],
  needsJudge: ["no judge is asked here", "此处不会调用评审模型"],
  flagged: ["Flagged", "被标记"],
  newly: ["Newly flagged", "新增标记"],
  cleared: ["No longer flagged", "不再标记"],
  unsure: ["Was flagged, now undecided", "原被标记，现无法判定"],
  undecided: ["Undecided", "无法判定"],
  waits: [
    (number: number) => `waits for ${plural(number, "open conversation")} to end`,
    (number) => `${count(number)} 段对话尚未结束，结束后才会检查`,
  ],
  stillOpen: ["Was flagged; a rule now waits for the conversation to end", "原被标记，现有规则要等对话结束后才检查"],
  whyUndecided: [
    (rule: string, number: number) => `${rule} is undecided on ${plural(number, "run")}`,
    (rule, number) => `${rule} 在 ${count(number)} 次运行上无法判定`,
  ],
  seeThem: ["List them", "列出这些运行"],
  onlyRule: [(rule: string) => `Rule ${rule}`, (rule) => `规则 ${rule}`],
  masked: [
    "Your token can only read, so each secret is shown as __secret__. A rule that you leave as it is still uses the real one.",
    "你的令牌只有读取权限，因此机密内容均显示为 __secret__。未改动的规则仍会使用真实的值。",
  ],
  underDraft: [
    "Graded by the policy in the editor. Nothing is stored.",
    "以下是编辑器中的策略给出的判定，不会被保存。",
  ],
  backToEditor: ["Back to the editor", "返回编辑器"],
  storedGrade: ["See the stored grade", "查看已保存的判定"],
  noneFlagged: ["No run here", "没有这样的运行"],
})
