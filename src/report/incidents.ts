import { plural } from "../base/wording.ts"
import { amounts, count } from "../messages/figures.ts"
import { incidentDetail, incidentHeadline } from "../messages/incident.ts"
import { bilingual, say, sayOf } from "../messages/language.ts"
import type { Incident } from "../store/alerts/incidents.ts"
import type { Backlog } from "../store/alerts/outbox.ts"
import type { Setbacks } from "../store/judge/jobs.ts"
import type { Account, Spent } from "../store/judge/spending.ts"
import { minuteOf } from "./content/words.ts"
import type { TerminalOptions } from "./report.ts"
import { createPage, type Page } from "./terminal/page.ts"

const w = bilingual({
  moreEnded: ["--all lists more of those that have ended.", "加上 --all 可列出更多已结束的事件。"],
  undelivered: [
    (destination: string, waiting: number, givenUp: number, why: string | undefined) =>
      `Not delivered to ${destination}: ${waiting} waiting, ${givenUp} given up.${why ? ` ${why}` : ""}`,
    (destination, waiting, givenUp, why) =>
      `未能送达 ${destination}：${waiting} 条等待中，${givenUp} 条已放弃。${why ?? ""}`,
  ],
  spent: [
    (money: string, calls: number, day: string) => `The judge spent ${money} on ${plural(calls, "call")} on ${day}.`,
    (money, calls, day) => `评审模型在 ${day} 调用 ${count(calls)} 次，花费 ${money}。`,
  ],
  unpriced: [
    (calls: number, day: string) =>
      `The cost of ${plural(calls, "call")} on ${day} is unknown, as the judge's model has no price. Give one in monitor.prices.`,
    (calls, day) => `评审模型没有价格，因此 ${day} 的 ${count(calls)} 次调用费用未知。请在 monitor.prices 中提供价格。`,
  ],
  failing: [
    (runs: number, why: string | undefined) =>
      `The judge is failing: ${plural(runs, "run")} got no verdict.${why ? ` ${why}` : ""}`,
    (runs, why) => `评审模型出错：${count(runs)} 次运行没有得到判定。${why ?? ""}`,
  ],
  overBudget: [
    (runs: number) =>
      `The judge skipped ${plural(runs, "run")} today for lack of budget. The sample and the budget are under monitor.judging.`,
    (runs) => `今日有 ${count(runs)} 次运行因预算不足未被评审。抽样比例和预算可在 monitor.judging 中调整。`,
  ],
  queued: [
    (runs: number) => `The judge has ${plural(runs, "run")} to try.`,
    (runs) => `还有 ${count(runs)} 次运行等待评审。`,
  ],
  noneOpen: ["No open incident.", "没有未结束的事件。"],
  open: [(n: number) => plural(n, "open incident"), (n) => `${count(n)} 起事件尚未结束`],
  since: [(from: string) => `Since ${from}`, (from) => `自 ${from} 起`],
  between: [(from: string, to: string) => `From ${from} to ${to}`, (from, to) => `${from} 至 ${to}`],
})

export interface Overview {
  open: Incident[]
  ended: Incident[]
  undelivered: Backlog[]
  /** Both lists are by day, newest first. `unpriced` has the calls to a model with no price, which are not in `spending`. */
  judge: Setbacks & { queued: number; spending: (Account & Spent)[]; unpriced?: { day: string; calls: number }[] }
}

const ENDED_SHOWN = 5

export function overviewText({ open, ended, undelivered, judge }: Overview, options: TerminalOptions): string {
  const page = createPage(options)
  const shown = page.all ? ended : ended.slice(0, ENDED_SHOWN)
  const { failing, overBudget } = judge
  const [latest] = judge.spending
  const [unpriced] = judge.unpriced ?? []
  const notes = [
    shown.length < ended.length && w.moreEnded,
    ...undelivered.map(({ destination, waiting, givenUp, error, errorDetails }) =>
      w.undelivered(destination, waiting, givenUp, error && sayOf(errorDetails, error)),
    ),
    latest && w.spent(amounts({ [latest.currency]: latest.amount }), latest.calls, latest.day),
    unpriced && unpriced.day >= (latest?.day ?? "") && w.unpriced(unpriced.calls, unpriced.day),
    failing && w.failing(failing.runs, failing.reason && say(failing.reason)),
    overBudget && w.overBudget(overBudget.runs),
    judge.queued > 0 && w.queued(judge.queued),
  ].filter((note) => typeof note === "string")
  return [
    page.lines(page.paint.bold(open.length === 0 ? w.noneOpen : w.open(open.length))),
    ...[...open, ...shown].map((incident) => incidentText(page, incident)),
    notes.map((note) => page.lines(page.text(note))).join(""),
  ]
    .filter(Boolean)
    .join("\n")
}

function incidentText(page: Page, incident: Incident): string {
  const { status, examples, openedAt, endedAt } = incident
  const { dim, bold, red, green } = page.paint
  const when = endedAt === undefined ? w.since(minuteOf(openedAt)) : w.between(minuteOf(openedAt), minuteOf(endedAt))
  return [
    page.lines(bold(page.name(say(incidentHeadline(incident)))), status === "open" ? red("! ") : green("- "), "  "),
    page.lines(dim(when), "  "),
    page.lines(page.text(say(incidentDetail(incident))), "  "),
    ...(status === "open" ? examples : []).map((id) => page.lines(`nofluke show ${id}`, "    ")),
  ].join("")
}
