import { plural } from "../base/wording.ts"
import { amounts, count } from "../messages/figures.ts"
import { incidentDetail, incidentHeadline } from "../messages/incident.ts"
import { bilingual, say, sayOf } from "../messages/language.ts"
import type { Incident } from "../store/alerts/incidents.ts"
import type { Backlog } from "../store/alerts/outbox.ts"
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
  /** Its spending is by day, newest first. */
  judge: { queued: number; spending: (Account & Spent)[] }
}

const ENDED_SHOWN = 5

export function overviewText({ open, ended, undelivered, judge }: Overview, options: TerminalOptions): string {
  const page = createPage(options)
  const shown = page.all ? ended : ended.slice(0, ENDED_SHOWN)
  const [latest] = judge.spending
  const notes = [
    shown.length < ended.length && w.moreEnded,
    ...undelivered.map(({ destination, waiting, givenUp, error, errorDetails }) =>
      w.undelivered(destination, waiting, givenUp, error && sayOf(errorDetails, error)),
    ),
    latest && w.spent(amounts({ [latest.currency]: latest.amount }), latest.calls, latest.day),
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
