import { isRecord } from "../base/json.ts"
import { plural } from "../base/wording.ts"
import { count, percent } from "../messages/figures.ts"
import { bilingual, say } from "../messages/language.ts"
import { text, worded } from "../messages/message.ts"
import { GATES, terms } from "../report/content/words.ts"
import { printableLine } from "../report/printable.ts"
import type { TerminalOptions } from "../report/report.ts"
import { createPage, type Page } from "../report/terminal/page.ts"
import type { Audit } from "./audit.ts"
import { caseOf, type Weakness } from "./weakness.ts"

const w = bilingual({
  headings: [
    { matters: "Weaknesses", undecided: "Only a judge could notice, and none was asked", minor: "Worth a look" },
    { matters: "薄弱点", undecided: "只有评审模型才能发现，但没有询问评审模型", minor: "值得留意" },
  ],
  passed: ["No weakness was found.", "没有发现薄弱点。"],
  failed: [
    (weaknesses: number) => `${plural(weaknesses, "weakness", "weaknesses")}. --accept ID lets one stand.`,
    (weaknesses) => `发现 ${count(weaknesses)} 个薄弱点。可用 --accept ID 接受其中一个。`,
  ],
  undecided: ["No weakness was found, but not all could be decided.", "没有发现薄弱点，但有些情况无法判定。"],
  title: [(name: string) => `Audit of ${name}`, (name) => `测试集审查 ${name}`],
  opening: [
    (title: string, trials: number) => `${title}: ${plural(trials, "trial")} of its own agents`,
    (title, trials) => `${title}：它自己的智能体共运行 ${count(trials)} 个试次`,
  ],
  idle: [
    (agent: string, passed: number, of: number) =>
      `${agent} gets the outcome right in ${passed} of ${of} cases and variants (${percent(passed / of)})`,
    (agent, passed, of) => `${agent} 在 ${of} 个用例及其扰动中有 ${passed} 个结果正确（${percent(passed / of)}）`,
  ],
  mutants: [
    (runs: number, noticed: number, unnoticed: number, unknown: number) =>
      `${plural(noticed + unnoticed + unknown, "mutant")} of ${plural(runs, "passing run")}: ${noticed} noticed, ${unnoticed} unnoticed${unknown > 0 ? `, ${unknown} unscored` : ""}`,
    (runs, noticed, unnoticed, unknown) =>
      `由 ${count(runs)} 次通过的运行生成 ${count(noticed + unnoticed + unknown)} 个变异：${noticed} 个被发现，${unnoticed} 个未被发现${unknown > 0 ? `，${unknown} 个未评分` : ""}`,
  ],
  toPaste: ["To paste under perturb", "可粘贴到 `perturb` 下"],
  notTried: ["Not tried", "未尝试"],
  accepted: [(ids: string) => ` Accepted: ${ids}.`, (ids) => `已接受：${ids}。`],
  list: [
    (title: string, items: string[], more: number) =>
      `${title}: ${items.join(", ")}${more > 0 ? `, and ${more} more (--all)` : ""}`,
    (title, items, more) => `${title}：${items.join("、")}${more > 0 ? `，另有 ${more} 个（--all）` : ""}`,
  ],
  unnoticed: ["unnoticed", "未被发现"],
  inCases: ["in", "涉及用例"],
})

const LISTED = 5

const SECTIONS = {
  matters: { mark: "✗", tone: "red" },
  undecided: { mark: "?", tone: "yellow" },
  minor: { mark: "·", tone: "gray" },
} as const

/** What `--json` prints: each message in English, with its code and values beside it. */
export function auditDocument({ findings, untried, ...audit }: Audit): object {
  const spelled = ({ problem, advice, mutants, ...weakness }: Weakness): object => ({
    ...{ ...weakness, ...worded(problem) },
    ...(weakness.cases && { cases: weakness.cases.map(caseOf) }),
    ...(advice && { advice: text(advice), adviceDetails: advice }),
    ...(mutants && { mutants: mutants.map(text), mutantDetails: mutants }),
  })
  return { ...audit, findings: findings.map(spelled), untried: untried.map(text), untriedDetails: untried }
}

export function auditReport(audit: Audit, options: TerminalOptions): string {
  const page = createPage(options)
  const { suite, file, status, trials, idleAgents, mutants, findings, accepted, untried } = audit
  const { runs, noticed, unnoticed, unknown } = mutants
  const sections = Object.entries(SECTIONS).flatMap(([weight, { mark, tone }]) => {
    const some = findings.filter((one) => one.weight === weight)
    const texts = some.map((one) => findingText(one, `${page.paint[tone](mark)} `, page))
    return some.length > 0 ? `${page.paint.bold(w.headings[weight as keyof typeof SECTIONS])}\n${texts.join("")}` : []
  })
  const pasted = findings.flatMap(({ perturbation }) => (perturbation ? printableLine(inline(perturbation)) : []))
  const entries = pasted.map((text) => (/\.ya?ml$/i.test(file) ? `  - ${text}\n` : `  ${text},\n`))
  const weaknesses = findings.filter(({ weight }) => weight === "matters").length
  const closing = {
    passed: w.passed,
    failed: w.failed(weaknesses),
    undecided: w.undecided,
  }
  return [
    page.lines(w.opening(page.paint.bold(w.title(page.name(suite))), trials)) +
      [
        ...idleAgents.map(({ agent, of, passed }) => w.idle(agent, passed.length, of)),
        w.mutants(runs, noticed, unnoticed, unknown),
      ]
        .map((line) => page.lines(line, "  "))
        .join(""),
    ...sections,
    // Never wrapped, so that they can be copied.
    ...(entries.length > 0 ? [`${page.paint.bold(w.toPaste)}\n${entries.join("")}`] : []),
    ...(untried.length > 0
      ? [`${page.paint.bold(w.notTried)}\n${untried.map((one) => page.lines(page.name(say(one)), "  ")).join("")}`]
      : []),
    page.lines(
      `${page.paint[GATES[status].tone](GATES[status].mark)} ${closing[status]}${accepted.length > 0 ? w.accepted(page.name(accepted.join(", "))) : ""}`,
    ),
  ].join("\n")
}

function findingText({ id, problem, mutants, cases, advice }: Weakness, mark: string, page: Page): string {
  const list = (title: string, items: string[] | undefined): string | undefined => {
    if (!items) return undefined
    const shown = page.all ? items : items.slice(0, LISTED)
    return w.list(title, shown.map(page.name), items.length - shown.length)
  }
  const names = cases?.map(({ case: name = "", variant }) =>
    variant === undefined ? name : terms.under(name, variant),
  )
  const details = [list(w.unnoticed, mutants?.map(say)), list(w.inCases, names), advice && page.name(say(advice))]
  return [
    page.lines(`${page.name(say(problem))}  ${page.paint.dim(page.name(id))}`, mark, "  "),
    ...details.map((text) => (text ? page.lines(text, "    ") : "")),
  ].join("")
}

/** Reads the same as YAML and as JavaScript. */
function inline(value: unknown): string {
  if (!isRecord(value)) return JSON.stringify(value)
  const key = (name: string): string => (/^[a-z]+$/i.test(name) ? name : JSON.stringify(name))
  return `{ ${Object.entries(value)
    .map(([name, inner]) => `${key(name)}: ${inline(inner)}`)
    .join(", ")} }`
}
