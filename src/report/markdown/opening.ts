import { shellWord } from "../../messages/figures.ts"
import { changeLists, fragileLists } from "../content/case-lists.ts"
import { groupTable } from "../content/differences.ts"
import { firstToOpen, type Survey } from "../content/survey.ts"
import { GATES, gateReasons } from "../content/words.ts"
import { printableLine } from "../printable.ts"
import type { Report } from "../report.ts"
import { caseList, code, codeSpan, paragraphs, phrase, titledTable } from "./blocks.ts"
import { modeChangeList } from "./modes.ts"

type Evaluation = Report["evaluation"]

function titleOf({ name, agent, guarded }: Evaluation): string {
  return `${code(name)}${agent === undefined ? "" : `, agent ${code(agent)}`}${guarded ? ", guarded" : ""}`
}

/** Two lines, since a comment is read from the top: what the gate decided, and why. It may stand for several. */
export function decision(evaluation: Evaluation, among: readonly Evaluation[] = [evaluation]): string {
  const { gate, comparison } = evaluation.conclusion
  const heading = `## nofluke: ${GATES[gate.status].mark} Gate ${gate.status}`
  const alike = among.filter(({ conclusion }) => conclusion.gate.status === gate.status)
  const isOne = among.length === 1
  const what = isOne ? titleOf(evaluation) : `${alike.length} of ${among.length} evaluations`
  const why =
    gate.status !== "passed"
      ? `Why${isOne ? "" : `, for ${titleOf(evaluation)}`}${gateReasons(gate, phrase)}.`
      : comparison
        ? "Nothing that the gate checks got worse than in the baseline."
        : "No run went wrong in a way that the gate forbids."
  return `${heading} for ${what}\n${why}\n\n`
}

/** What got worse, the most urgent first. */
export function worseBlocks({ conclusion: { summary, comparison } }: Evaluation): string[] {
  const compared = comparison && [
    ...changeLists(comparison)
      .filter(({ isWorse }) => isWorse)
      .map(caseList),
    modeChangeList(comparison),
    titledTable(groupTable(comparison, code)),
  ]
  return [...(compared ?? []), ...fragileLists(summary).map(caseList)].filter(Boolean)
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
  return paragraphs([
    "### Reproduce one case",
    [
      suite !== undefined &&
        name !== undefined &&
        `- Run it again: ${command(
          `${program} eval ${shellWord(suite)}`,
          agent && `--agent ${shellWord(agent)}`,
          `--case ${shellWord(name)}`,
          trials > 1 && `--trials ${trials}`,
          guarded && "--guard",
        )}`,
      `- See its steps, where the evaluation is stored: ${command(
        `${program} show --evaluation ${shellWord(id)}`,
        run.startsWith("-") && "--",
        shellWord(run),
      )}`,
    ]
      .filter(Boolean)
      .join("\n"),
  ])
}
