import { plural } from "../../base/wording.ts"
import type { Comparison, Mode, ModeChange, Summary } from "../../grade/evaluation.ts"
import { count, percent, shellWord } from "../../messages/figures.ts"
import { bilingual, sayOf } from "../../messages/language.ts"
import type { Basis } from "../../run/grade.ts"
import { clauses, nameList, stopped, titled } from "./punctuation.ts"
import type { Quote } from "./tables.ts"
import type { Tone } from "./words.ts"
import { terms } from "./words.ts"

const w = bilingual({
  meaning: [
    (failures: number, modes: number) =>
      `${plural(failures, "failure")} in ${plural(modes, "mode")}, the largest first.`,
    (failures, modes) => `${count(failures)} 次失败可归为 ${count(modes)} 种失败模式，按次数从多到少排列。`,
  ],
  size: [
    (runs: number, share: string) => `${plural(runs, "run")}, ${share} of the failures`,
    (runs, share) => `${count(runs)} 次运行，占全部失败的 ${share}`,
  ],
  /** The bases that are less sure than a check of the user's own. */
  caveats: [
    { passing_run: "compared with a passing run", judge: "a judge's view" } as Partial<Record<Basis, string>>,
    { passing_run: "与通过的运行对比得出", judge: "出自评审模型的看法" },
  ],
  inPart: [(caveat: string) => `in part ${caveat}`, (caveat) => `部分${caveat}`],
  cases: [
    (names: string, all: number, more: number) =>
      `${all === 1 ? "Case" : "Cases"} ${names}${more > 0 ? ` and ${count(more)} more` : ""}`,
    (names, all, more) => `用例 ${names}${more > 0 ? ` 等 ${count(all)} 个` : ""}`,
  ],
  hidden: [
    (modes: number, runs: number) => `… and ${plural(modes, "more mode")} with ${plural(runs, "run")}`,
    (modes, runs) => `……另有 ${count(modes)} 种失败模式，共 ${count(runs)} 次运行`,
  ],
  changed: [(n: number, how: string) => `${count(n)} ${how}`, (n, how) => `${count(n)} 种${how}`],
  modes: ["Failure modes", "失败模式"],
})

export const modeWords = bilingual({
  title: ["What to fix first", "先修什么"],
  changesTitle: ["Failure modes against the baseline", "失败模式与基线对比"],
  changesMeaning: [
    "Shares are of the runs of the cases that both have. The gate does not read them.",
    "占比按两边共有用例的运行计算，不影响门禁。",
  ],
  new: ["new", "新出现"],
  grew: ["grew", "增多"],
  gone: ["went away", "已消失"],
})
export const MODES_SHOWN = 8
const CASES_NAMED = 8

export const modeText = ({ message, messageDetails }: Pick<Mode, "message" | "messageDetails">): string =>
  sayOf(messageDetails, message)

export const failuresIn = (modes: readonly Mode[]): number => modes.reduce((sum, { runs }) => sum + runs, 0)

export function modesMeaning({ modes = [] }: Summary): string {
  return w.meaning(failuresIn(modes), modes.length)
}

/** Such as "12 runs, 10.3% of the failures". */
export function modeSize({ runs }: Mode, { modes = [] }: Summary): string {
  return w.size(runs, percent(runs / failuresIn(modes)))
}

export function modeMarks({ kind, basis }: Pick<Mode, "kind" | "basis">): string[] {
  const caveats = basis.flatMap((one) => w.caveats[one] ?? [])
  return [
    ...(kind === "environment" ? [terms.byEnvironment] : []),
    ...caveats.map((caveat) => (basis.length > 1 ? w.inPart(caveat) : caveat)),
  ]
}

/** Nothing where its runs name no case. */
export function casesText({ cases, caseCount }: Mode, quote: Quote, most = CASES_NAMED): string | undefined {
  if (caseCount === 0) return undefined
  const named = cases.slice(0, most)
  return w.cases(nameList(named.map(quote)), caseCount, caseCount - named.length)
}

export function modeCommand(command: "show" | "promote", evaluation: string, mode: string): string {
  return `nofluke ${command} ${shellWord(evaluation)} --mode ${shellWord(mode)}`
}

export function hiddenModes(hidden: readonly Mode[]): string {
  return w.hidden(hidden.length, failuresIn(hidden))
}

export const MODE_CHANGES: Record<ModeChange["change"], { mark: string; tone: Tone }> = {
  new: { mark: "+", tone: "red" },
  grew: { mark: "↑", tone: "yellow" },
  gone: { mark: "✓", tone: "green" },
}

/** Such as "1 → 4 runs, 2.0% → 8.0%". */
export function changeFigures({ kind, before, after }: ModeChange): string {
  return clauses(
    `${count(before.runs)} → ${terms.runs(after.runs)}`,
    `${percent(before.share)} → ${percent(after.share)}`,
    kind === "environment" && terms.byEnvironment,
  )
}

/** A few of each kind of change, so that many new modes do not hide those that went away. */
export function shownChanges(changes: readonly ModeChange[]): ModeChange[] {
  return Object.keys(MODE_CHANGES).flatMap((kind) => changes.filter(({ change }) => change === kind).slice(0, 5))
}

export function modeChangeCounts({ modes = [] }: Comparison): string | undefined {
  const counts = Object.keys(MODE_CHANGES).flatMap((kind) => {
    const { length } = modes.filter(({ change }) => change === kind)
    return length > 0 ? w.changed(length, modeWords[kind as ModeChange["change"]]) : []
  })
  return counts.length > 0 ? stopped(titled(w.modes, clauses(...counts))) : undefined
}
