import { DAY } from "../base/duration.ts"
import { plural } from "../base/wording.ts"
import { amounts, count, percent } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import type { Money } from "../run/run.ts"
import { terms } from "./content/words.ts"
import type { TerminalOptions } from "./report.ts"
import { createPage } from "./terminal/page.ts"
import { table } from "./terminal/table.ts"

const w = bilingual({
  titles: [
    { replies: "Replies only", steps: "Every step" },
    { replies: "只评审回复", steps: "评审每一步" },
  ],
  columns: [
    ["sample", "runs", "calls", "tokens", "a day", "30 days"],
    ["抽样比例", "运行次数", "调用次数", "token 数", "每天", "30 天"],
  ],
  title: [
    (runsPerDay: number, model: string) =>
      `Judging ${plural(runsPerDay, "run")} a day with ${model}. No model was called.`,
    (runsPerDay, model) => `每天用 ${model} 评审 ${count(runsPerDay)} 次运行的估算。本次没有调用模型。`,
  ],
  configured: [
    "* As configured, or by default. Runs, calls and tokens are for one day.",
    "* 当前配置或默认值。运行次数、调用次数和 token 数均按一天计。",
  ],
  stored: [
    (runsRead: number, time: string) =>
      `The prompts are those of ${plural(runsRead, "stored run")}, from ${time} of traffic.`,
    (runsRead, time) => `提示词取自已存储的 ${count(runsRead)} 次运行，涵盖 ${time}的流量。`,
  ],
  typical: [
    "No traffic is stored, so each run is taken to have 3 turns, 6 tool calls and 2,300 words. Yours may differ a lot.",
    "还没有存储任何流量，因此假定每次运行有 3 轮对话、6 次工具调用和 2,300 个词。实际情况可能相差很大。",
  ],
  withoutContent: [
    (withoutContent: number) =>
      `${count(withoutContent)} of them cost nothing, as the text of their messages was not recorded. Switch it on, and estimate again.`,
    (withoutContent) => `其中 ${count(withoutContent)} 次没有记录消息正文，因此不产生费用。请开启正文记录后重新估算。`,
  ],
  flagged: [
    (flaggedShare: number) => `${percent(flaggedShare)} of the runs are always judged, whatever the sample.`,
    (flaggedShare) => `不论抽样比例是多少，都有 ${percent(flaggedShare)} 的运行一定会被评审。`,
  ],
  answer: [
    (answerTokens: number) =>
      `An answer is taken as ${plural(answerTokens, "token")}. A model that thinks first, and the agent judge, cost more.`,
    (answerTokens) => `每个回答按 ${count(answerTokens)} 个 token 计。先思考再回答的模型和评审智能体花费更多。`,
  ],
  noPrice: ["The model has no price. Give one with --prices.", "该模型没有价格。请用 --prices 提供。"],
  budget: [
    (budget: string, covered: number) =>
      `The budget of ${budget} covers ${percent(covered)} of a day, and the later runs would be skipped. Lower the sample.`,
    (budget, covered) => `${budget} 的预算只够一天用量的 ${percent(covered)}，之后的运行会被跳过。请降低抽样比例。`,
  ],
})

/** The counts are for one day. */
interface EstimateRow {
  scope: "replies" | "steps"
  sample: number
  runs: number
  calls: number
  inputTokens: number
  outputTokens: number
  perDay?: number
  perMonth?: number
  isConfigured: boolean
}

export interface JudgeEstimate {
  model: string
  runsPerDay: number
  /** 0 where nothing is stored, and a typical run stands in. */
  runsRead: number
  days?: number
  /** Of those, how many a judge could not read. */
  withoutContent: number
  /** Of the runs, those that are always judged. */
  flaggedShare: number
  answerTokens: number
  /** Absent for a model with no price. */
  currency?: string
  budget?: Money
  rows: EstimateRow[]
}

export function estimateText(estimate: JudgeEstimate, options: TerminalOptions): string {
  const { model, runsPerDay, currency, rows } = estimate
  const page = createPage(options)
  const money = (amount?: number): string => (currency && amount !== undefined ? amounts({ [currency]: amount }) : "?")
  const tables = Object.entries(w.titles).map(([scope, title]) => {
    const cells = rows
      .filter((row) => row.scope === scope)
      .map(({ sample, runs, calls, inputTokens, outputTokens, perDay, perMonth, isConfigured }) => [
        `${Number((100 * sample).toPrecision(6))}%${isConfigured ? " *" : ""}`,
        ...[runs, calls, inputTokens + outputTokens].map(count),
        money(perDay),
        money(perMonth),
      ])
    return (
      page.lines(page.paint.bold(title)) + table(page, [w.columns, ...cells], { header: true, right: [1, 2, 3, 4, 5] })
    )
  })
  const title = page.lines(w.title(runsPerDay, page.name(model)))
  const notes = notesOf(estimate).map((note) => page.lines(page.text(note)))
  return [title, ...tables, notes.join("")].join("\n")
}

function notesOf(estimate: JudgeEstimate): string[] {
  const { withoutContent, runsRead, days = 0, flaggedShare, answerTokens, currency, budget, rows } = estimate
  const { perDay = 0 } = rows.find(({ isConfigured }) => isConfigured) ?? {}
  const covered = budget && budget.currency === currency ? budget.amount / perDay : Infinity
  return [
    w.configured,
    runsRead > 0 ? w.stored(runsRead, terms.duration(days * DAY)) : w.typical,
    withoutContent > 0 && w.withoutContent(withoutContent),
    flaggedShare > 0 && w.flagged(flaggedShare),
    w.answer(answerTokens),
    currency === undefined && w.noPrice,
    budget && covered < 1 && w.budget(amounts({ [budget.currency]: budget.amount }), covered),
  ].filter((note) => typeof note === "string")
}
