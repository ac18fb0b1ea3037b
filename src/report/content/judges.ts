import { plural } from "../../base/wording.ts"
import type { JudgeAccuracy, JudgeWork, QuestionSummary, Summary } from "../../grade/evaluation.ts"
import { LEAST_LABELS, questionsBehind } from "../../judge/calibration.ts"
import { amounts, count, percent } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import { aside, clauses, nameList, sentences, stopped } from "./punctuation.ts"
import { unpricedNote } from "./spending.ts"
import { type Quote, type TitledTable, withoutZeros } from "./tables.ts"
import { terms } from "./words.ts"

const w = bilingual({
  yes: ["yes", "是"],
  no: ["no", "否"],
  tooFewLabels: [
    (met: number, missed: number) =>
      `Not calibrated: it takes ${LEAST_LABELS} runs that people passed and ${LEAST_LABELS} that they failed, and there are ${count(met)} and ${count(missed)}.`,
    (met, missed) =>
      `尚未校准：需要人工判为通过和不通过的运行各 ${LEAST_LABELS} 次，目前分别有 ${count(met)} 次和 ${count(missed)} 次。`,
  ],
  accuracy: [
    (passes: string, fails: string) =>
      `The judge passes ${passes} of the runs that people pass, and fails ${fails} of those that they fail.`,
    (passes, fails) =>
      `人工判为通过的运行，评审模型有 ${passes} 也判为通过；人工判为不通过的，它有 ${fails} 也判为不通过。`,
  ],
  doNotRely: [
    "On these labels it is no better than chance, so do not rely on it.",
    "从这些标注看，它不比随机猜测更准，请不要依赖它。",
  ],
  question: ["question", "问题"],
  version: ["version", "版本"],
  partly: ["of them partly", "其中部分达成"],
  corrected: ["met, corrected", "校正后的达成率"],
  calibration: [
    { calibrated: "-", uncalibrated: "not calibrated", chance: "no better than chance" },
    { calibrated: "-", uncalibrated: "未校准", chance: "不比随机猜测准" },
  ],
  intents: ["Intents", "意图"],
  asNamed: ["as the judge named them", "由评审模型命名"],
  intentColumns: [
    ["intent", "runs"],
    ["意图", "运行次数"],
  ],
  questions: [(n: number) => plural(n, "question"), (n) => `其中 ${count(n)} 个问题`],
  quoted: [(name: string) => `"${name}"`, (name) => `“${name}”`],
  correctedMeaning: [
    "A corrected rate allows for the errors that the judge made on people's labels. The gate reads the uncorrected ones.",
    "校正后的比率考虑了评审模型在人工标注上的误判。门禁看的是未校正的比率。",
  ],
  chanceAt: [
    (what: string) =>
      `On people's labels the judge is no better than chance at ${what}, so do not rely on what rests on it.`,
    (what) => `从人工标注看，评审模型回答${what}时不比随机猜测更准，请不要依赖由此得出的结论。`,
  ],
  uncalibratedFor: [
    (what: string) =>
      `The judge is not calibrated for ${what}, so its errors are in these figures. See \`nofluke label\`.`,
    (what) => `评审模型尚未针对${what}校准，因此这些数字包含它的误判。参见 \`nofluke label\`。`,
  ],
  severalQuestions: [
    "A rate that rests on several questions is not corrected. Each question's own rate is.",
    "取决于多个问题的比率不做校正，只校正每个问题各自的比率。",
  ],
  tokens: [(n: number) => `${count(n)} tokens`, (n) => `${count(n)} 个 token`],
  work: [
    (model: string, questions: number, calls: number) =>
      `Judge ${model}: ${plural(questions, "question")} took ${plural(calls, "call")}`,
    (model, questions, calls) => `评审模型 ${model}：${count(questions)} 个问题共调用 ${count(calls)} 次`,
  ],
  escalated: [
    (n: number, calls: number) => `${count(n)} went on to the agent judge, which made ${count(calls)} of the calls.`,
    (n, calls) => `其中 ${count(n)} 个转交给评审智能体，占 ${count(calls)} 次调用。`,
  ],
  saved: [
    (spared: number, cached: number, calls: number, money?: string) =>
      `Code had settled ${count(spared)} and the cache answered ${count(cached)}, which saved ${plural(calls, "call")}${money ? ` and about ${money}` : ""}.`,
    (spared, cached, calls, money) =>
      `${count(spared)} 个已由代码判定，${count(cached)} 个命中缓存，省下 ${count(calls)} 次调用${money ? `，约合 ${money}` : ""}。`,
  ],
  failed: [
    (n: number) => `${plural(n, "other request")} failed or ${n === 1 ? "was" : "were"} refused.`,
    (n) => `另有 ${count(n)} 次请求失败或被拒绝。`,
  ],
})

export function answerWord(score: number, hasLevels: boolean): string {
  return hasLevels ? String(score) : score === 1 ? w.yes : w.no
}

export function accuracyText({ status, met, missed }: JudgeAccuracy): string {
  if (status === "uncalibrated") return w.tooFewLabels(met.trials, missed.trials)
  return sentences(
    w.accuracy(percent(met.passes / met.trials), percent(missed.passes / missed.trials)),
    status === "chance" && w.doNotRely,
  )
}

export function questionTable({ questions = [] }: Summary, quote: Quote): TitledTable {
  const rows = questions.map((one) => [
    quote(one.question),
    one.version,
    ...[one.met, one.missed, one.partial, one.unknown, one.skipped].map(count),
    correctedCell(one),
  ])
  const { met, missed, unknown, skipped } = terms.goalStatus
  const header = [w.question, w.version, met, missed, w.partly, unknown, skipped, w.corrected]
  return {
    title: terms.judgedQuestions,
    note: terms.unperturbed,
    rows: withoutZeros([header, ...rows], [w.partly, skipped]),
  }
}

function correctedCell({ calibration, correctedRate, correctedRateInterval = [0, 1] }: QuestionSummary): string {
  if (correctedRate !== undefined)
    return percent(correctedRate) + aside(terms.range(correctedRateInterval.map(percent)))
  return w.calibration[calibration?.status ?? "uncalibrated"]
}

export function intentTable({ questions = [] }: Summary, quote: Quote): TitledTable {
  const counts = questions
    .flatMap(({ intents = {} }) => Object.entries(intents))
    .sort((one, other) => other[1] - one[1])
  return {
    title: w.intents,
    note: w.asNamed,
    rows: [w.intentColumns, ...counts.map(([intent, runs]) => [quote(intent), count(runs)])],
  }
}

/** How far the rates can be trusted, and what the judge cost. */
export function judgeNotes(summary: Summary, quote: Quote): string[] {
  const { judge } = summary
  return [trustNote(summary, quote), judge && workNote(judge, quote), unpricedNote(judge?.unpriced, quote)].filter(
    (note) => note !== undefined,
  )
}

function trustNote(
  { questions = [], correctedPassRate, correctedCleanPassRate, asked }: Summary,
  quote: Quote,
): string | undefined {
  const answered = questions.filter(({ met, missed }) => met + missed > 0)
  const named = (status: JudgeAccuracy["status"]): string => {
    const alike = answered.filter(({ calibration }) => (calibration?.status ?? "uncalibrated") === status)
    const names = [...new Set(alike.map(({ question }) => question))]
    return names.length > 3 ? w.questions(names.length) : nameList(names.map((name) => w.quoted(quote(name))))
  }
  const [chance, uncalibrated] = [named("chance"), named("uncalibrated")]
  const isCorrected = (correctedPassRate ?? correctedCleanPassRate) !== undefined
  const notes = [
    isCorrected && w.correctedMeaning,
    chance && w.chanceAt(chance),
    uncalibrated && w.uncalibratedFor(uncalibrated),
    asked.outcome && !chance && !uncalibrated && questionsBehind("clean", questions).length > 1 && w.severalQuestions,
  ]
  return sentences(...notes) || undefined
}

function workNote(work: JudgeWork, quote: Quote): string | undefined {
  const { model, questions, spared, cached, escalated, calls, agentCalls, callsSaved, failedAttempts, saved } = work
  if (questions === 0) return undefined
  const money = (sums: Record<string, number> | undefined): string | undefined => sums && (amounts(sums) || "$0.00")
  const tokens = work.usage && w.tokens(work.usage.input + work.usage.output)
  return sentences(
    stopped(w.work(quote(model), questions, calls) + aside(clauses(tokens, money(work.cost)))),
    escalated > 0 && w.escalated(escalated, agentCalls),
    w.saved(spared, cached, callsSaved, callsSaved > 0 ? money(saved) : undefined),
    failedAttempts > 0 && w.failed(failedAttempts),
  )
}
