import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { count } from "../../messages/figures.ts"
import type { GuardCounts } from "../../run/grade.ts"
import { type Quote, type TitledTable, withoutZeros } from "./tables.ts"

export const STOPPED_NOTHING = "The guard was on, and stopped nothing."

/** Such as "The guard denied 2 calls and held 1 call." Gives nothing where it did none of that. */
export function guardActs({ denied, held, confirmed, withheld, retried, shadow }: GuardCounts): string | undefined {
  const acts = [
    denied > 0 && `denied ${plural(denied, "call")}`,
    held > 0 && `held ${plural(held, "call")} (${count(confirmed)} ran once confirmed)`,
    withheld > 0 && `withheld ${plural(withheld, "reply", "replies")}`,
    retried > 0 && `retried ${plural(retried, "call")}`,
  ].filter((act) => act !== false)
  const would = [
    shadow?.denied && `denied ${plural(shadow.denied, "call")}`,
    shadow?.held && `held ${plural(shadow.held, "call")}`,
    shadow?.withheld && `withheld ${plural(shadow.withheld, "reply", "replies")}`,
  ].filter((act) => typeof act === "string")
  const list = (all: string[]): string => new Intl.ListFormat("en").format(all)
  const sentences = [
    acts.length > 0 && `The guard ${list(acts)}.`,
    would.length > 0 && `In shadow mode, the guard would have ${list(would)}.`,
  ]
  return sentences.filter(Boolean).join(" ") || undefined
}

/** What the guard did over all runs, and what became of the tasks in which it stopped something. */
export function guardNote({ guard, asked }: Summary): string | undefined {
  if (!guard) return undefined
  const { pass, fail, unknown } = guard.stopped
  const stopped = pass + fail + unknown
  const doubt = unknown > 0 ? `, and is unknown in ${count(unknown)}` : ""
  return [
    guardActs(guard) ?? STOPPED_NOTHING,
    asked.outcome &&
      stopped > 0 &&
      `The task still succeeded in ${count(pass)} of the ${plural(stopped, "run")} in which it stopped something${doubt}.`,
    guard.unsettled > 0 && `${plural(guard.unsettled, "write")} failed with an effect that has to be checked.`,
    guard.unguarded > 0 && `${plural(guard.unguarded, "call")} to the agent's own tools did not pass through it.`,
  ]
    .filter(Boolean)
    .join(" ")
}

export function guardTable({ guard, variants }: Summary, quote: Quote): TitledTable {
  const header = ["rule", "denied", "held", "confirmed", "withheld"]
  const rowsOf = (rules: GuardCounts["rules"] = [], mode = ""): string[][] =>
    rules.map(({ id, denied, held, confirmed, withheld }) => [
      quote(id) + mode,
      ...[denied, held, confirmed, withheld].map(count),
    ])
  const rows = [...rowsOf(guard?.rules), ...rowsOf(guard?.shadow?.rules, " (shadow)")]
  return {
    title: "Guard",
    note: `counts of calls and replies${variants ? ", in perturbed runs too" : ""}`,
    rows: withoutZeros([header, ...rows], header.slice(1)),
  }
}
