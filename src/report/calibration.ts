import { plural } from "../base/wording.ts"
import type { Calibration, JudgeComparison, JudgeName, QuestionCalibration } from "../judge/calibration.ts"
import { count, percent } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import type { Agreement } from "../stats/agreement.ts"
import { accuracyText, answerWord } from "./content/judges.ts"
import type { TerminalOptions } from "./report.ts"
import { createPage, type Page } from "./terminal/page.ts"
import { table } from "./terminal/table.ts"

const w = bilingual({
  leftOut: [
    {
      modelLabelsOnly: (runs: number) => `${plural(runs, "run")} that only a model labelled`,
      peopleTied: (runs: number) => `${plural(runs, "run")} on which people had no majority`,
      notJudged: (runs: number) => `${plural(runs, "run")} that this judge was not asked about`,
      noVerdict: (runs: number) => `${plural(runs, "run")} to which the judge gave no verdict`,
    },
    {
      modelLabelsOnly: (runs) => `${count(runs)} 次运行只有模型标注`,
      peopleTied: (runs) => `${count(runs)} 次运行的人工标注没有多数意见`,
      notJudged: (runs) => `${count(runs)} 次运行没有交给这个评审模型`,
      noVerdict: (runs) => `${count(runs)} 次运行没有得到评审模型的判定`,
    },
  ],
  questions: [(n: number) => plural(n, "question"), (n) => `${count(n)} 个问题`],
  worstFirst: [(questions: string) => `${questions}, the worst first`, (questions) => `${questions}，最差的在前`],
  together: ["All together", "合计"],
  earlier: ["earlier", "较早的版本"],
  judgeSays: [(said: string) => `judge: ${said}`, (said) => `评审模型：${said}`],
  peopleSay: [(said: string) => `people: ${said}`, (said) => `人工：${said}`],
  noPair: ["No run has both a person's label and the judge's verdict.", "没有哪次运行同时有人工标注和评审模型的判定。"],
  onePerson: [
    "No run has two people's labels, so how well people agree is not known.",
    "没有哪次运行经两人标注，因此人与人之间的一致率未知。",
  ],
  oneAnswer: [
    "The judge answered each run once, so how well it agrees with itself is not known.",
    "评审模型对每次运行只回答了一次，因此它自身的一致率未知。",
  ],
  omitted: [(omitted: string[]) => `Left out: ${omitted.join("; ")}.`, (omitted) => `未计入：${omitted.join("；")}。`],
  title: ["The judge against people", "评审模型与人工标注的对比"],
  whose: [(judge: string) => ` (${judge})`, (judge) => `（${judge}）`],
  withPeople: ["Judge with people", "评审模型与人工"],
  withTies: ["Ties counted against it", "人工分歧计为不一致"],
  amongPeople: ["People with each other", "人与人之间"],
  withItself: ["Judge with itself", "评审模型与自身"],
  to: [" to ", " 至 "],
  columns: [
    ["", "n", "agreement", "95% interval", "kappa", "95% interval"],
    ["", "样本数", "一致率", "95% 区间", "κ 系数", "95% 区间"],
  ],
  comparisonColumns: [
    ["", "agreement", "kappa", "right alone"],
    ["", "一致率", "κ 系数", "仅它判对"],
  ],
  disagreement: [
    (id: string, human: string, judge: string) => `${id}: people ${human}, judge ${judge}`,
    (id, human, judge) => `${id}：人工判为“${human}”，评审模型判为“${judge}”`,
  ],
  more: [
    (more: number) => `… and ${count(more)} more. --all lists them.`,
    (more) => `……另有 ${count(more)} 处。加上 --all 可全部列出。`,
  ],
  disagreements: [(n: number) => `Disagreements (${count(n)})`, (n) => `分歧（${count(n)}）`],
  twoJudges: [
    (question: string | undefined, n: number) =>
      `Two judges${question === undefined ? "" : ` of ${question}`} on the same ${plural(n, "run")}`,
    (question, n) =>
      `两个评审模型在相同的 ${count(n)} 次运行上的表现${question === undefined ? "" : `（${question}）`}`,
  ],
  better: [
    (better: string, test: string) => `${better} agrees with people more often (${test}).`,
    (better, test) => `${better} 与人工标注更一致（${test}）。`,
  ],
  chance: [(test: string) => `The difference may be chance (${test}).`, (test) => `差异可能出于偶然（${test}）。`],
  version: [(version: string) => `version ${version}`, (version) => `版本 ${version}`],
  noKappa: ["none", "无"],
  comma: [", ", "，"],
})

const DISAGREEMENTS_SHOWN = 5

export function calibrationReport(calibration: Calibration, options: TerminalOptions): string {
  const page = createPage(options)
  const { questions, comparisons } = calibration
  const latest = questions.filter((one) => one.latest)
  const overall =
    latest.length > 1 &&
    page.lines(w.worstFirst(page.paint.bold(w.questions(latest.length)))) + figures(page, [[w.together, calibration]])
  return [
    overall,
    ...questions.map((one) => questionBlock(page, one)),
    ...comparisons.map((one) => comparisonBlock(page, one)),
  ]
    .filter(Boolean)
    .join("\n")
}

function questionBlock(page: Page, one: QuestionCalibration): string {
  const { question, latest, confusion, leftOut, withTies } = one
  const { bold, dim } = page.paint
  const judge = [nameOf(page, one), !latest && w.earlier].filter(Boolean).join(w.comma)
  const word = (score: number): string => answerWord(score, confusion.levels.length > 2)
  const matrix = [
    ["", ...confusion.levels.map((level) => w.judgeSays(word(level)))],
    ...confusion.levels.map((level, at) => [w.peopleSay(word(level)), ...(confusion.counts[at] ?? []).map(count)]),
  ]
  const omitted = Object.entries(w.leftOut).flatMap(([key, why]) => {
    const runs = leftOut[key as keyof typeof w.leftOut]
    return runs > 0 ? why(runs) : []
  })
  const notes = [
    one.n > 0 ? accuracyText(one.accuracy) : w.noPair,
    one.people.n === 0 && w.onePerson,
    one.n > 0 && one.repeats.n === 0 && w.oneAnswer,
    omitted.length > 0 && w.omitted(omitted),
  ]
  return [
    page.lines(bold(page.name(question ?? w.title)) + (judge && dim(w.whose(judge)))) +
      figures(page, [
        [w.withPeople, one],
        [w.withTies, withTies],
        [w.amongPeople, one.people],
        [w.withItself, one.repeats],
      ]),
    one.n > 0 && table(page, matrix, { header: true, right: confusion.levels.map((_, at) => at + 1) }),
    notes.map((note) => (note ? page.lines(note, "  ") : "")).join(""),
    (latest || page.all) && disagreements(page, one, word),
  ]
    .filter(Boolean)
    .join("\n")
}

type Figures = Pick<Agreement, "n" | "agreement" | "agreementInterval"> & Partial<Agreement>

function figures(page: Page, rows: [string, Figures | undefined][]): string {
  const cells = rows.flatMap(([name, row]) => {
    if (!row || row.agreement === null) return []
    const { n, agreement, agreementInterval, kappa, kappaInterval } = row
    const agreed = [percent(agreement), agreementInterval?.map(percent).join(w.to) ?? ""]
    const kappas = kappa === undefined ? ["", ""] : [kappaText(kappa), kappaInterval?.map(kappaText).join(w.to) ?? ""]
    return [[name, count(n), ...agreed, ...kappas]]
  })
  const header = w.columns
  return cells.length === 0 ? "" : table(page, [header, ...cells], { header: true, right: [1, 2, 4] })
}

function disagreements(
  page: Page,
  { disagreements: all }: QuestionCalibration,
  word: (score: number) => string,
): string {
  if (all.length === 0) return ""
  const shown = page.all ? all : all.slice(0, DISAGREEMENTS_SHOWN)
  const lines = shown.flatMap(({ id, human, judge, reason, note }) => [
    page.lines(w.disagreement(page.name(id), word(human), word(judge)), "    ", "      "),
    ...[note && w.peopleSay(note), reason && w.judgeSays(reason)].map((why) =>
      why ? page.lines(page.paint.dim(page.name(why)), "      ") : "",
    ),
  ])
  const more = all.length > shown.length ? page.lines(w.more(all.length - shown.length), "    ") : ""
  return page.lines(page.paint.bold(w.disagreements(all.length)), "  ") + lines.join("") + more
}

function comparisonBlock(page: Page, { question, n, before, after, p }: JudgeComparison): string {
  const row = (side: JudgeComparison["before"]): string[] => [
    nameOf(page, side),
    percent(side.agreement ?? 0),
    kappaText(side.kappa),
    count(side.alone),
  ]
  const better = nameOf(page, after.alone > before.alone ? after : before)
  const test = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`
  const title = w.twoJudges(question && page.name(question), n)
  const rows = [w.comparisonColumns, row(before), row(after)]
  const finding = p < 0.05 ? w.better(better, test) : w.chance(test)
  return (
    page.lines(page.paint.bold(title)) +
    table(page, rows, { header: true, right: [1, 2, 3] }) +
    page.lines(finding, "  ")
  )
}

function nameOf(page: Page, { model, version }: JudgeName): string {
  return page.name([model, version && w.version(version)].filter(Boolean).join(w.comma))
}

function kappaText(kappa: number | null): string {
  return kappa === null ? w.noKappa : kappa.toFixed(3)
}
