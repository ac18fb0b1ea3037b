import { plural } from "../../src/base/wording.ts"
import { bilingual } from "../../src/messages/language.ts"
import { count } from "../ui/format.ts"

export const w = bilingual({
  who: ["Who is reviewing?", "复核人"],
  whoHelp: [
    "Your answers are stored under this name, so that several people can answer the same question.",
    "你的回答将以此名字保存，这样多人可以回答同一个问题。",
  ],
  name: ["Your name", "你的名字"],
  start: ["Start", "开始"],
  rename: ["Review under another name", "换一个名字复核"],
  progress: [
    (answered: number, left: number) => `${count(answered)} answered · ${count(left)} to go`,
    (answered, left) => `已回答 ${count(answered)} 个 · 还剩 ${count(left)} 个`,
  ],
  nothing: ["No judge has answered here yet", "这里还没有评审模型的回答"],
  nothingHelp: [
    "Review sets your answers against a judge’s. Choose other runs above, or add a goal with a judge.",
    "复核是将你的回答与评审模型的回答对照。请在上方选择其他运行，或添加一个使用评审模型的目标。",
  ],
  done: ["The queue is empty", "队列已清空"],
  doneHelp: ["This prints the judge’s agreement in full.", "运行以下命令可查看完整的一致性报告。"],
  onlySkipped: ["Only those that you skipped are left", "只剩下你跳过的问题"],
  again: ["Go back to them", "回到这些问题"],
  note: ["Note (optional)", "备注（可选）"],
  hidden: ["The judge’s answer is hidden until you give yours.", "在你回答之前，评审模型的回答不会显示。"],
  agrees: [(answer: string) => `The judge agrees: ${answer}`, (answer) => `评审模型与你一致：${answer}`],
  differs: [(answer: string) => `The judge differs: ${answer}`, (answer) => `评审模型与你不一致：${answer}`],
  silent: ["The judge gave no answer", "评审模型未给出回答"],
  notSaved: ["That was not saved", "保存失败"],
  skip: ["Skip", "跳过"],
  next: ["Next", "下一个"],

  agreement: ["Agreement with the judge", "与评审模型的一致性"],
  noAgreement: ["It appears with the first answer.", "给出第一个回答后即会显示。"],
  kappaNote: [
    "κ is the agreement beyond chance: 0 is a coin, and 1 is perfect.",
    "κ 是扣除随机因素后的一致性：0 相当于抛硬币，1 为完全一致。",
  ],
  atLeast: [(share: string) => `at least ${share}`, (share) => `至少 ${share}`],
  ties: [
    (tied: number, all: number) =>
      `Reviewers disagree on ${count(tied)} of ${plural(all, "run")}, which this figure counts against the judge.`,
    (tied, all) => `${count(all)} 次运行中有 ${count(tied)} 次复核人意见不一，这个数字将其计为不一致。`,
  ],
  withoutTies: [(share: string) => `On the rest: ${share}`, (share) => `其余运行：${share}`],
  leftOut: [(parts: string[]) => `Left out of n: ${parts.join("; ")}.`, (parts) => `未计入 n：${parts.join("；")}。`],
  noPair: ["No run has both a person’s answer and the judge’s.", "还没有运行同时有人工回答和评审模型的回答。"],
  chance: [
    "On these answers the judge is no better than chance, so do not rely on it.",
    "从这些回答看，评审模型不比随机猜测更准，请勿依赖它。",
  ],
  more: ["Details", "详情"],
  version: [(version: string) => `version ${version}`, (version) => `版本 ${version}`],
  uncalibrated: [
    (met: number, missed: number) =>
      `Not calibrated yet: that takes more runs of both kinds, and people have passed ${count(met)} and failed ${count(missed)}.`,
    (met, missed) =>
      `尚未校准：人工判为通过和不通过的运行都要足够多，目前分别为 ${count(met)} 次和 ${count(missed)} 次。`,
  ],
  accuracy: [
    (met: string, missed: string) =>
      `The judge passes ${met} of the runs that people pass, and fails ${missed} of those that they fail.`,
    (met, missed) => `人工判为通过的运行，评审模型有 ${met} 也判为通过；人工判为不通过的，有 ${missed} 也判为不通过。`,
  ],
  notKnown: ["not known", "未知"],
  people: [(figures: string) => `People with each other: ${figures}`, (figures) => `复核人之间：${figures}`],
  repeats: [(figures: string) => `The judge with itself: ${figures}`, (figures) => `评审模型自身：${figures}`],
  earlier: [
    (judge: string, figures: string) => `An earlier judge (${judge}): ${figures}`,
    (judge, figures) => `此前的评审模型（${judge}）：${figures}`,
  ],
  mayBeChance: ["the difference may be chance", "差异可能出于偶然"],
  isWorse: ["it agreed with people less often", "与人工的一致性更低"],
  isBetter: ["it agreed with people more often", "与人工的一致性更高"],
  disagreements: [
    (number: number) => `${plural(number, "disagreement")} on runs that you answered`,
    (number) => `你回答过的运行中有 ${count(number)} 处分歧`,
  ],
  answers: [
    (people: string, judge: string) => `people: ${people}, judge: ${judge}`,
    (people, judge) => `人工：${people}，评审模型：${judge}`,
  ],
})

export const leftOutAs = bilingual({
  peopleTied: [
    (number: number) => `${plural(number, "run")} on which people had no majority`,
    (number) => `${count(number)} 次运行没有多数意见`,
  ],
  modelLabelsOnly: [
    (number: number) => `${plural(number, "run")} that only a model labelled`,
    (number) => `${count(number)} 次运行只有模型标注`,
  ],
  notJudged: [
    (number: number) => `${plural(number, "run")} that this judge was not asked about`,
    (number) => `${count(number)} 次运行未交给此评审模型`,
  ],
  noVerdict: [
    (number: number) => `${plural(number, "run")} to which the judge gave no verdict`,
    (number) => `${count(number)} 次运行评审模型未给出判定`,
  ],
})
