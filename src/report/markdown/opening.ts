import { shellWord } from "../../messages/figures.ts"
import { changeLists, fragileLists } from "../content/case-lists.ts"
import { groupTable } from "../content/differences.ts"
import { clauses, stopped } from "../content/punctuation.ts"
import { firstToOpen, type Survey } from "../content/survey.ts"
import { GATES, gateReasons, terms } from "../content/words.ts"
import { printableLine } from "../printable.ts"
import type { Report } from "../report.ts"
import { caseList, code, codeSpan, paragraphs, phrase, titledTable } from "./blocks.ts"
import { modeChangeList } from "./modes.ts"
import { w } from "./words.ts"

type Evaluation = Report["evaluation"]

function titleOf({ name, agent, guarded }: Evaluation): string {
  return clauses(code(name), agent !== undefined && terms.agent(code(agent)), guarded && terms.guarded)
}

/** Two lines, since a comment is read from the top: what the gate decided, and why. It may stand for several. */
export function decision(evaluation: Evaluation, among: readonly Evaluation[] = [evaluation]): string {
  const { gate, comparison } = evaluation.conclusion
  const heading = `## nofluke: ${GATES[gate.status].mark} ${terms.gate(gate.status)}`
  const alike = among.filter(({ conclusion }) => conclusion.gate.status === gate.status)
  const isOne = among.length === 1
  const what = isOne ? titleOf(evaluation) : w.ofEvaluations(alike.length, among.length)
  const why =
    gate.status !== "passed"
      ? stopped((isOne ? w.why : w.whyFor(titleOf(evaluation))) + gateReasons(gate, phrase))
      : comparison
        ? w.nothingWorse
        : w.nothingWrong
  return `${w.heading(heading, what)}\n${why}\n\n`
}

/** What got worse, the most urgent first. */
export function worseBlocks({ conclusion: { summary, comparison } }: Evaluation): string[] {
  const compared = comparison && [
    ...changeLists(comparison)
      .filter(({ isWorse }) => isWorse)
      .map((list) => caseList(list, summary.rules)),
    modeChangeList(comparison),
    titledTable(groupTable(comparison, code)),
  ]
  return [...(compared ?? []), ...fragileLists(summary).map((list) => caseList(list, summary.rules))].filter(Boolean)
}

/** The commands for the case that most needs a look. */
export function reproduction({ id, suite, agent, guarded, conclusion }: Evaluation, surveyed: Survey): string {
  const { summary, comparison } = conclusion
  const lists = comparison ? changeLists(comparison).filter(({ isWorse }) => isWorse) : []
  const worse = [...lists, ...fragileLists(summary)].flatMap(({ items }) => items)[0]
  const example = firstToOpen(surveyed)
  const { case: name, run } = worse ?? { case: example?.case, run: example?.id }
  if (run === undefined || (!worse && conclusion.gate.status === "passed")) return ""
  const command = (...words: (string | false | undefined)[]): string =>
    codeSpan(printableLine(words.filter(Boolean).join(" ")))
  // pip puts the command on the PATH, and brings no npx.
  const program = suite?.endsWith(".py") ? "nofluke" : "npx nofluke"
  const trials = summary.passHatK.length
  const again = (file: string, one: string): string =>
    command(
      `${program} eval ${shellWord(file)}`,
      agent && `--agent ${shellWord(agent)}`,
      `--case ${shellWord(one)}`,
      trials > 1 && `--trials ${trials}`,
      guarded && "--guard",
    )
  const show = command(`${program} show --evaluation ${shellWord(id)}`, run.startsWith("-") && "--", shellWord(run))
  return paragraphs([
    `### ${w.reproduce}`,
    [suite !== undefined && name !== undefined && `- ${w.runAgain(again(suite, name))}`, `- ${w.seeSteps(show)}`]
      .filter(Boolean)
      .join("\n"),
  ])
}
