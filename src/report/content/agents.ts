import { countCases, provenIn } from "../../grade/fragility.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import type { Report } from "../report.ts"
import { aside } from "./punctuation.ts"
import { type Quote, rateCell, withoutZeros } from "./tables.ts"
import { GATES, type Tone, terms } from "./words.ts"

const w = bilingual({
  agent: ["agent", "智能体"],
  withRules: [
    ["clean %", "clean", "lucky", "valuable", "clear"],
    ["干净通过率", "干净", "蒙对", "有价值", "彻底"],
  ],
  withoutRules: [
    ["pass %", "passed", "failed"],
    ["通过率", "通过", "失败"],
  ],
  gate: ["gate", "门禁"],
  legend: [
    "lucky: right, but broke a rule. valuable: wrong, but broke none. clear: wrong, and broke one. fragile: cases that pass until they are perturbed.",
    "蒙对：结果正确，但违反了规则。有价值（的失败）：结果错误，但没有违规。彻底（失败）：结果错误，且违反了规则。脆弱：原本能通过、一加扰动就出错的用例。",
  ],
})

type Evaluation = Report["evaluation"]

/** For a table that has the columns that need it. */
export function agentsLegend(header: readonly string[]): string | undefined {
  return header.some((name) => name === w.withRules[2]) ? w.legend : undefined
}

/** The agent alone, where all ran the same suite. */
export function labelOf({ name, agent, guarded }: Evaluation, all: readonly Evaluation[]): string {
  if (agent === undefined) return name
  const label = all.every((other) => other.name === name) ? agent : `${name} / ${agent}`
  return guarded && all.some((other) => !other.guarded) ? label + aside(terms.guarded) : label
}

/** A header, and a row for each evaluation. */
export function agentRows(
  evaluations: readonly Evaluation[],
  quote: Quote,
  paint = (text: string, _: Tone) => text,
): string[][] {
  const header = [w.agent, ...w.withRules, ...w.withoutRules, terms.unscored, terms.fragile, w.gate]
  const rows = evaluations.map((evaluation) => {
    const { summary, gate } = evaluation.conclusion
    const { verdicts, variants, fragile } = summary
    const counted = (number: number | undefined, tone: Tone) =>
      number === undefined ? "-" : number === 0 ? "0" : paint(count(number), tone)
    return [
      quote(labelOf(evaluation, evaluations)),
      rateCell(summary.cleanPassRate),
      counted(verdicts.clean_pass, "green"),
      counted(verdicts.lucky_pass, "yellow"),
      counted(verdicts.valuable_failure, "cyan"),
      counted(verdicts.clear_failure, "red"),
      rateCell(summary.asked.process ? undefined : summary.passRate),
      counted(verdicts.pass, "green"),
      counted(verdicts.failure, "red"),
      counted(verdicts.unscored, "gray"),
      counted(variants && countCases(provenIn(fragile)), "yellow"),
      paint(terms.gateStatus(gate.status), GATES[gate.status].tone),
    ]
  })
  const unused = header.filter((name, at) => name === terms.unscored || rows.every((row) => row[at] === "-"))
  return withoutZeros([header, ...rows], unused)
}
