import { stringify } from "csv-stringify/sync"
import { shorten } from "../base/wording.ts"
import { modeName } from "../grade/causes/modes.ts"
import { inEnglish } from "../messages/language.ts"
import { text, textOf } from "../messages/message.ts"
import type { RunResult } from "../run/grade.ts"
import { findingAndCall, findingsOf, goalTitle, ruleIds, signLine } from "./content/evidence.ts"
import { titled } from "./content/punctuation.ts"
import { inChunks } from "./in-chunks.ts"
import { printable } from "./printable.ts"
import type { Report } from "./report.ts"

type Cell = string | number | undefined

/** Excel spills a cell of over 32,767 characters into the next row. */
const CELL_LIMIT = 32_000
/** Excel reads a file without it in the local code page. */
export const BOM = "\ufeff"

const COLUMNS: Record<string, (result: RunResult, evaluation: Report["evaluation"]) => Cell> = {
  id: ({ id }) => id,
  case: (result) => result.case,
  trial: ({ trial }) => trial,
  verdict: ({ verdict }) => verdict,
  outcome: ({ outcome }) => outcome.status,
  score: ({ outcome }) => outcome.score,
  outcome_reason: ({ outcome }) => outcome.reason && textOf(outcome, outcome.reason),
  process: ({ process }) => process.status,
  applied_rules: ({ process }) => Object.keys(process.applied).join(", "),
  broken_rules: ({ process }) => ruleIds(process.findings).join(", "),
  undecided_rules: ({ process }) => ruleIds(process.undecided).join(", "),
  findings: (result) =>
    findingsOf(result)
      .map((one) => `${findingAndCall(one)}: ${text(one)}`)
      .join("\n"),
  cause: ({ cause }) => cause?.kind,
  cause_layer: ({ cause }) => cause?.layer,
  cause_step: ({ cause }) => cause?.stepNumber,
  cause_message: ({ cause }) => cause && text(cause),
  origin: ({ origin }) => origin,
  evaluation: (_, { id }) => id,
  name: (_, { name }) => name,
  agent: ({ agent }, evaluation) => agent ?? evaluation.agent,
  variant: ({ variant }) => variant,
  tags: ({ tags }) => tags?.join(", "),
  goals: ({ outcome }) =>
    outcome.goals?.map((goal) => titled(goalTitle(goal), goal.message && textOf(goal, goal.message))).join("\n"),
  score_before_veto: ({ outcome }) => outcome.beforeVeto?.score,
  cost_usd: ({ cost }) => cost,
  duration_ms: ({ duration }) => duration,
  mode: ({ cause }) => cause?.mode,
  mode_name: ({ cause }) => cause?.mode && text(modeName(cause)),
  mode_change: ({ cause }, { conclusion }) =>
    conclusion.comparison?.modes?.find(({ id }) => id === cause?.mode)?.change,
  cause_basis: ({ cause }) => cause?.basis,
  cause_source_step: ({ cause }) => cause?.source?.stepNumber,
  signs: ({ signs }) => signs?.map(signLine).join("\n"),
}

/** A row for each run. Programs read it, so it is in English and has each finding whole. */
export async function* csvReport(...reports: Report[]): AsyncGenerator<string> {
  const readers = Object.values(COLUMNS)
  yield BOM + csvRow(Object.keys(COLUMNS))
  for (const { evaluation, results } of reports) {
    yield* inChunks(results(), (result) => csvRow(inEnglish(() => readers.map((read) => read(result, evaluation)))))
  }
}

export function csvRow(cells: Cell[]): string {
  const safe = cells.map((cell) =>
    // A spreadsheet may trim a cell before it looks for a formula, and csv-stringify sees only the first character.
    typeof cell === "string" ? shorten(printable(cell), CELL_LIMIT).replace(/^(?=\s+[=+@-])/, "'") : cell,
  )
  return stringify([safe], { record_delimiter: "windows", escape_formulas: true, quoted_match: /[\n;]/ })
}
