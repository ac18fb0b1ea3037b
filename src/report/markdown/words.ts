import { plural } from "../../base/wording.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"

export const w = bilingual({
  heading: [(gate: string, what: string) => `${gate} for ${what}`, (gate, what) => `${gate}：${what}`],
  ofEvaluations: [
    (some: number, all: number) => `${some} of ${all} evaluations`,
    (some, all) => `${all} 次评测中的 ${some} 次`,
  ],
  why: ["Why", "原因"],
  whyFor: [(what: string) => `Why, for ${what}`, (what) => `原因（${what}）`],
  nothingWorse: ["Nothing that the gate checks got worse than in the baseline.", "门禁检查的各项都没有比基线变差。"],
  nothingWrong: ["No run went wrong in a way that the gate forbids.", "没有运行出现门禁不允许的问题。"],
  reproduce: ["Reproduce one case", "复现一个用例"],
  runAgain: [(command: string) => `Run it again: ${command}`, (command) => `再运行一次：${command}`],
  seeSteps: [
    (command: string) => `See its steps, where the evaluation is stored: ${command}`,
    (command) => `在保存这次评测的地方查看各个步骤：${command}`,
  ],
  allRuns: ["All runs", "全部运行"],
  suchAs: [(run: string) => `Such as ${run}`, (run) => `例如：${run}`],
  layers: ["Runs that went wrong in each layer", "各环节出错的运行次数"],
  warnings: ["Warnings", "警告"],
  unreadable: ["Unreadable records", "无法读取的记录"],
  more: [(n: number) => `… and ${count(n)} more.`, (n) => `……另有 ${count(n)} 条。`],
  moreRules: [(n: number) => `… and ${plural(n, "more rule")}`, (n) => `……另有 ${count(n)} 条规则`],
  moreSections: [(n: number) => `… and ${plural(n, "more section")}`, (n) => `……另有 ${count(n)} 个小节`],
})
