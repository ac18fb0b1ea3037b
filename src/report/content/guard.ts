import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { GuardCounts } from "../../run/grade.ts"
import { aside, clauses, sentences } from "./punctuation.ts"
import { type Quote, type TitledTable, withoutZeros } from "./tables.ts"

const w = bilingual({
  stoppedNothing: ["The guard was on, and stopped nothing.", "护栏已启用，没有拦截任何操作。"],
  denied: [(n: number) => `denied ${plural(n, "call")}`, (n) => `拒绝了 ${count(n)} 次调用`],
  held: [(n: number) => `held ${plural(n, "call")}`, (n) => `暂缓了 ${count(n)} 次调用`],
  confirmed: [(n: number) => `${count(n)} ran once confirmed`, (n) => `其中 ${count(n)} 次经确认后执行`],
  withheld: [(n: number) => `withheld ${plural(n, "reply", "replies")}`, (n) => `拦下了 ${count(n)} 条回复`],
  retried: [(n: number) => `retried ${plural(n, "call")}`, (n) => `重试了 ${count(n)} 次调用`],
  did: [
    (acts: string[]) => `The guard ${new Intl.ListFormat("en").format(acts)}.`,
    (acts) => `护栏${clauses(...acts)}。`,
  ],
  wouldHave: [
    (acts: string[]) => `In shadow mode, the guard would have ${new Intl.ListFormat("en").format(acts)}.`,
    (acts) => `若不是影子模式，护栏就已经${clauses(...acts)}。`,
  ],
  stillSucceeded: [
    (pass: number, runs: number, unknown: number) =>
      `The task still succeeded in ${count(pass)} of the ${plural(runs, "run")} in which it stopped something${unknown > 0 ? `, and is unknown in ${count(unknown)}` : ""}.`,
    (pass, runs, unknown) =>
      `在发生过拦截的 ${count(runs)} 次运行中，有 ${count(pass)} 次仍完成了任务${unknown > 0 ? `，${count(unknown)} 次结果未知` : ""}。`,
  ],
  unsettled: [
    (n: number) => `${plural(n, "write")} failed with an effect that has to be checked.`,
    (n) => `${count(n)} 次写操作失败，是否已生效需要核实。`,
  ],
  unguarded: [
    (n: number) => `${plural(n, "call")} to the agent's own tools did not pass through it.`,
    (n) => `智能体对自带工具的 ${count(n)} 次调用没有经过护栏。`,
  ],
  title: ["Guard", "护栏"],
  columns: [
    ["rule", "denied", "held", "confirmed", "withheld"],
    ["规则", "拒绝", "暂缓", "已确认", "拦下回复"],
  ],
  shadow: ["shadow", "影子模式"],
  counts: ["counts of calls and replies", "调用和回复的次数"],
  perturbedToo: ["in perturbed runs too", "含扰动运行"],
})

export const guardText = (counts: GuardCounts): string => guardActs(counts) ?? w.stoppedNothing

/** Such as "The guard denied 2 calls and held 1 call." Gives nothing where it did none of that. */
export function guardActs({ denied, held, confirmed, withheld, retried, shadow }: GuardCounts): string | undefined {
  const acts = [
    denied > 0 && w.denied(denied),
    held > 0 && w.held(held) + aside(w.confirmed(confirmed)),
    withheld > 0 && w.withheld(withheld),
    retried > 0 && w.retried(retried),
  ].filter((act) => act !== false)
  const would = [
    shadow?.denied && w.denied(shadow.denied),
    shadow?.held && w.held(shadow.held),
    shadow?.withheld && w.withheld(shadow.withheld),
  ].filter((act) => typeof act === "string")
  return sentences(acts.length > 0 && w.did(acts), would.length > 0 && w.wouldHave(would)) || undefined
}

/** What the guard did over all runs, and what became of the tasks in which it stopped something. */
export function guardNote({ guard, asked }: Summary): string | undefined {
  if (!guard) return undefined
  const { pass, fail, unknown } = guard.stopped
  const runs = pass + fail + unknown
  return sentences(
    guardText(guard),
    asked.outcome && runs > 0 && w.stillSucceeded(pass, runs, unknown),
    guard.unsettled > 0 && w.unsettled(guard.unsettled),
    guard.unguarded > 0 && w.unguarded(guard.unguarded),
  )
}

export function guardTable({ guard, variants }: Summary, quote: Quote): TitledTable {
  const header = w.columns
  const rowsOf = (rules: GuardCounts["rules"] = [], mode = ""): string[][] =>
    rules.map(({ id, denied, held, confirmed, withheld }) => [
      quote(id) + mode,
      ...[denied, held, confirmed, withheld].map(count),
    ])
  const rows = [...rowsOf(guard?.rules), ...rowsOf(guard?.shadow?.rules, aside(w.shadow))]
  return {
    title: w.title,
    note: clauses(w.counts, variants && w.perturbedToo),
    rows: withoutZeros([header, ...rows], header.slice(1)),
  }
}
