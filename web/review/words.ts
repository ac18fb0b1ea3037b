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
  nothing: ["No judge has answered here yet", "这里还没有裁判模型的回答"],
  nothingHelp: [
    "Review sets your answers against a judge’s. Choose other runs above, or add a goal with a judge.",
    "复核是将你的回答与裁判模型的回答对照。请在上方选择其他运行，或添加一个使用裁判模型的目标。",
  ],
  done: ["The queue is empty", "队列已清空"],
  doneHelp: ["This prints the judge’s agreement in full.", "运行以下命令可查看完整的一致性报告。"],
  onlySkipped: ["Only those that you skipped are left", "只剩下你跳过的问题"],
  again: ["Go back to them", "回到这些问题"],
  note: ["Note (optional)", "备注（可选）"],
  hidden: ["The judge’s answer is hidden until you give yours.", "在你回答之前，裁判模型的回答不会显示。"],
  agrees: [(answer: string) => `The judge agrees: ${answer}`, (answer) => `裁判模型与你一致：${answer}`],
  differs: [(answer: string) => `The judge differs: ${answer}`, (answer) => `裁判模型与你不一致：${answer}`],
  silent: ["The judge gave no answer", "裁判模型未给出回答"],
  skip: ["Skip", "跳过"],
  next: ["Next", "下一个"],

  agreement: ["Agreement with the judge", "与裁判模型的一致性"],
  noAgreement: ["It appears with the first answer.", "给出第一个回答后即会显示。"],
  kappaNote: [
    "κ is the agreement beyond chance: 0 is a coin, and 1 is perfect.",
    "κ 是扣除随机因素后的一致性：0 相当于抛硬币，1 为完全一致。",
  ],
})
