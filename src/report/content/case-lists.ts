import type { Worded } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import type { CaseChange, CaseFigures, ChangeKind, Comparison, Fragile, Summary } from "../../grade/evaluation.ts"
import { countCases, provenIn } from "../../grade/fragility.ts"
import { count, score } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { CaseCount } from "../../stats/interval.ts"
import { aside, asides, clauses, sentences, stopped } from "./punctuation.ts"
import type { Tone } from "./words.ts"
import { terms } from "./words.ts"

type Heading = Pick<CaseList, "title" | "meaning">

const heading = (title: string, meaning: string): Heading => ({ title, meaning })

const w = bilingual({
  fragile: [
    heading("Fragile cases", "Each passes as written, and a perturbation makes it worse."),
    heading("脆弱用例", "这些用例原样运行能通过，加上扰动就变差。"),
  ],
  mayBeFragile: [
    heading("May be fragile", "Each did worse when perturbed, on too few trials to rule out chance."),
    heading("可能脆弱", "这些用例在扰动下表现更差，但试次太少，不能排除偶然。"),
  ],
  regressed: [heading("Regressed", "Worse than in the baseline."), heading("退步", "比基线差。")],
  became_lucky: [
    heading("Became lucky", "The outcome is right, but a rule is broken that held in the baseline."),
    heading("变为蒙对", "结果正确，但违反了基线中遵守了的规则。"),
  ],
  suspect: [
    heading("May be worse", "There are too few trials to tell this from chance."),
    heading("可能变差", "试次太少，不能排除偶然。"),
  ],
  new: [
    heading("New", "Not in the baseline, so judged as if there were none."),
    heading("新增", "基线中没有这些用例，因此按没有基线来判定。"),
  ],
  flaky: [
    heading("Flaky", "The trials disagree, and any change is within chance."),
    heading("不稳定", "各试次的结果不一致，变化在随机波动范围内。"),
  ],
  undecided: [
    heading("No longer known", "Every run was unscored, or failed by the environment. That is no regression."),
    heading("变为未知", "所有运行都未评分，或因环境而失败。这不算退步。"),
  ],
  fixed: [heading("Fixed", "Better than in the baseline."), heading("已修复", "比基线好。")],
  removed: [heading("Removed", "In the baseline, but not run now."), heading("已移除", "基线中有，但这次没有运行。")],
  noneKnown: ["none known", "均未知"],
  brokenOf: [
    (broken: number, runs: number) => `${count(broken)} of ${plural(runs, "run")}`,
    (broken, runs) => `${count(runs)} 次运行中有 ${count(broken)} 次`,
  ],
  retestedBoth: [
    (plain: string, perturbed: string) => `with retests, right ${plain} as written and ${perturbed} perturbed`,
    (plain, perturbed) => `计入复测后，原样运行正确 ${plain}，扰动下正确 ${perturbed}`,
  ],
  retested: [(share: string) => `${share} with retests`, (share) => `计入复测为 ${share}`],
  cases: ["Cases: ", "用例："],
  ofKind: [(n: number, title: string) => `${count(n)} ${title.toLowerCase()}`, (n, title) => `${count(n)} 个${title}`],
  noChange: ["No case changed.", "没有用例发生变化。"],
  knownBad: [
    (n: number) => `${plural(n, "known bad case is", "known bad cases are")} no worse.`,
    (n) => `${count(n)} 个已知有问题的用例没有变得更差。`,
  ],
  right: ["right", "结果正确"],
  held: ["rules held", "遵守规则"],
  newVeto: ["new veto", "新触发一票否决"],
  failsGate: ["fails the gate", "未通过门禁"],
  allowed: ["allowed at this risk level", "当前风险级别允许"],
})

/** Cases, each with a line of figures. `case`, `variant`, `run` and `why` hold a user's text. */
export interface CaseList {
  title: string
  meaning: string
  mark: string
  tone: Tone
  /** The gate holds some of them against the agent, or may. */
  isWorse: boolean
  /** Counted in cases. A case may have an item for each of its perturbations. */
  cases: number
  items: { case: string; variant?: string; figures: string; run?: string; why?: string; whyDetails?: Worded }[]
}

const EXPLAINED = 10
const EXPLAINED_ALIKE = 2
const NAMED = 30

/** A few items of each rule or goal to explain, more to name, and the count of the rest. */
export function sampleOf(items: CaseList["items"]): { explained: CaseList["items"]; named: string[]; hidden: number } {
  const explained: CaseList["items"] = []
  const others: CaseList["items"] = []
  const seen = new Map<string | undefined, number>()
  for (const item of items) {
    const { code, values: { reason, ...fault } = {} } = item.whyDetails ?? {}
    const kind = code && JSON.stringify([code, fault])
    const alike = seen.get(kind) ?? 0
    seen.set(kind, alike + 1)
    const room = explained.length < EXPLAINED && (kind === undefined || alike < EXPLAINED_ALIKE)
    if (room) explained.push(item)
    else others.push(item)
  }
  const named = others
    .slice(0, NAMED)
    .map((item) => (item.variant === undefined ? item.case : terms.under(item.case, item.variant)))
  return { explained, named, hidden: others.length - named.length }
}

/** The fragile cases, and then the suspects. A list may be empty. */
export function fragileLists({ fragile = [] }: Summary): CaseList[] {
  const list = ({ title, meaning }: Heading, mark: string, entries: Fragile[]): CaseList => ({
    ...{ title, meaning, mark, tone: "yellow", isWorse: true, cases: countCases(entries) },
    items: entries
      .toSorted((one, other) => Math.sign(other.failed) - Math.sign(one.failed))
      .map((entry) => ({ ...entry, figures: fragileFigures(entry) })),
  })
  const suspects = fragile.filter(({ suspect }) => suspect)
  return [list(w.fragile, "!", provenIn(fragile)), list(w.mayBeFragile, "?", suspects)]
}

const share = ({ passes, trials }: CaseCount): string => (trials ? `${passes}/${trials}` : w.noneKnown)

function fragileFigures({ broken, runs, withRetests: all }: Fragile): string {
  return asides(w.brokenOf(broken, runs), all && w.retestedBoth(share(all.asWritten), share(all.perturbed)))
}

const KINDS: Record<ChangeKind, [mark: string, tone: Tone]> = {
  regressed: ["✗", "red"],
  became_lucky: ["!", "yellow"],
  suspect: ["?", "yellow"],
  new: ["+", "cyan"],
  flaky: ["~", "yellow"],
  undecided: ["?", "gray"],
  fixed: ["✓", "green"],
  removed: ["-", "gray"],
}

/** The most urgent first, and within a list those that fail the gate. */
export function changeLists({ changes }: Comparison): CaseList[] {
  return Object.entries(KINDS).flatMap(([kind, [mark, tone]]) => {
    const { title, meaning } = w[kind as ChangeKind]
    const urgency = ({ faults }: CaseChange): number => (faults ? 1 + Number(faults.includes("veto")) : 0)
    const own = changes.filter((change) => change.kind === kind).sort((one, other) => urgency(other) - urgency(one))
    const items = own.map((change) => ({ ...change, figures: figuresOf(change) }))
    const isWorse = own.some(({ faults }) => faults) || kind === "suspect"
    return own.length === 0 ? [] : [{ title, meaning, mark, tone, isWorse, cases: countCases(own), items }]
  })
}

export function changeCounts(comparison: Comparison, lead = w.cases): string {
  const { paired, knownBad, changes } = comparison
  const lists = changeLists(comparison).map(({ title, cases }) => w.ofKind(cases, title))
  const counts = changes.length === 0 && paired > 0 ? w.noChange : stopped(lead + clauses(...lists))
  return sentences(counts, knownBad > 0 && w.knownBad(knownBad))
}

function figuresOf({ kind, before, after, withRetests, faults }: CaseChange): string {
  const sides = [before, after].filter((side) => side !== undefined)
  const half = (name: "outcome" | "process", word: string): string | false => {
    const counts = sides.map((side) => side[name])
    const plain = [...counts, ...(withRetests ? [withRetests[name]] : [])].every(
      ({ trials, passes }) => trials === passes,
    )
    const shown = !plain || (name === "outcome" && (kind === "undecided" || !before || !after))
    const retested = withRetests ? aside(w.retested(share(withRetests[name]))) : ""
    return shown && `${word} ${counts.map(share).join(" → ")}${retested}`
  }
  const scoreOf = ({ scores = [0, 0] }: CaseFigures): string => terms.range([...new Set(scores.map(score))])
  const partial = sides.every(({ scores }) => scores) && sides.some(({ scores }) => scores?.some((value) => value % 1))
  return clauses(
    half("outcome", w.right),
    half("process", w.held),
    partial && terms.score(sides.map(scoreOf).join(" → ")),
    faults?.includes("veto") && w.newVeto,
    kind === "new" && faults && w.failsGate,
    (kind === "regressed" || kind === "became_lucky") && !faults && w.allowed,
  )
}
