import type { Message } from "../../base/message.ts"
import { excerpt, shorten } from "../../base/wording.ts"
import type { Conclusion, Evaluation, Gate, Summary } from "../../grade/evaluation.ts"
import { isAtFault, whyAtFault } from "../../grade/faults.ts"
import { countCases, provenIn } from "../../grade/fragility.ts"
import { messageIn, text } from "../../messages/message.ts"
import { mapValues } from "../../messages/values.ts"
import type { Cause, RunResult, Sign, Status } from "../../run/grade.ts"
import { actsIn } from "../../run/guard-acts.ts"
import { ruleIds } from "../content/evidence.ts"
import { allRuns } from "../content/tables.ts"
import { type Missing, missingIn, unansweredIn } from "./missing.ts"

/** What a list or a matrix shows of a run of an evaluation. */
export interface RunRow
  extends Pick<RunResult, "id" | "case" | "variant" | "variantUnmet" | "trial" | "verdict" | "cost" | "duration"> {
  outcome: Status
  score?: number
  process: Status
  /** The ids of the broken rules. */
  broken: string[]
  cause?: Cause["kind"]
  mode?: string
  /** Only where the guard stopped or confirmed something. */
  guard?: RunResult["guard"]
  /** The codes of its signs, each once. */
  signs?: Sign["code"][]
  /** What went wrong, or why that is not known, on one line. */
  why?: string
  whyDetails?: Message
  /** For an unscored run. */
  missing?: Missing[]
  /** Why the judge left a question open. */
  unanswered?: Message
}

export interface RowPage {
  runs: RunRow[]
  /** The `offset` of the next page. */
  next?: number
}

const ROWS_IN_A_PAGE = 2000
const LONGEST_WHY = 200
const MOST_MISSING = 10

/** `results` start at `offset`. The last page has no `next`, and may be empty. */
export async function* rowPages(
  results: AsyncIterable<RunResult>,
  offset = 0,
  size = ROWS_IN_A_PAGE,
): AsyncGenerator<RowPage> {
  let runs: RunRow[] = []
  let next = offset
  for await (const result of results) {
    if (runs.push(rowOf(result)) < size) continue
    next += size
    yield { runs, next }
    runs = []
  }
  yield { runs }
}

function shortened(one: Message): Message {
  return mapValues(one, (leaf) => (typeof leaf === "string" ? excerpt(leaf, LONGEST_WHY) : leaf))
}

function rowOf(result: RunResult): RunRow {
  const { id, case: name, variant, trial, verdict, cost, duration, outcome, process, cause } = result
  const doubt = cause ?? process.undecided?.[0]
  const why = isAtFault(result) ? whyAtFault(result) : doubt && messageIn(doubt, doubt.message)
  const unanswered = unansweredIn(result)
  return {
    id,
    case: name,
    variant,
    variantUnmet: result.variantUnmet,
    trial,
    verdict,
    cost,
    duration,
    outcome: outcome.status,
    score: outcome.score,
    process: process.status,
    broken: ruleIds(process.findings),
    cause: cause?.kind,
    mode: cause?.mode,
    guard: result.guard && actsIn(result.guard).length > 0 ? result.guard : undefined,
    signs: result.signs && [...new Set(result.signs.map(({ code }) => code))],
    why: why && shorten(text(why), LONGEST_WHY),
    whyDetails: why && shortened(why),
    missing: missingIn(result)
      ?.slice(0, MOST_MISSING)
      .map((one) => ({ ...one, reason: shortened(one.reason) })),
    unanswered: unanswered && shortened(unanswered),
  }
}

/** One row of the list of evaluations. The figures are absent until it has finished. */
export interface EvaluationHeading extends Omit<Evaluation, "conclusion"> {
  /** Perturbed ones too. */
  runs?: number
  gate?: Gate["status"]
  summary?: Pick<Summary, "runs" | "asked" | "verdicts" | "processes" | "withoutRules" | "passRate" | "cleanPassRate">
  /** How many different questions a judge was asked. */
  questions?: number
  /** How many cases a perturbation broke. */
  fragile?: number
  /** How many records could not be read. */
  unreadable?: number
}

/** An evaluation among those of its suite and agent. */
export interface HistoryEntry extends EvaluationHeading {
  /** What was right when it was last tried, and here is not: cases with no right trial, and rules that broke. */
  firstWrong?: { cases: string[]; rules: string[] }
}

export interface EvaluationList {
  evaluations: EvaluationHeading[]
  /** There are older ones. */
  more: boolean
}

/** `comparison` is absent where the two cannot be compared, and the gate's reasons say why. */
export type ComparisonDocument = Pick<Conclusion, "gate" | "comparison" | "warnings" | "warningDetails">

export function comparisonOf({ gate, comparison, warnings, warningDetails }: Conclusion): ComparisonDocument {
  return { gate, comparison, warnings, warningDetails }
}

export function headingOf({ conclusion, ...heading }: Evaluation): EvaluationHeading {
  if (!conclusion) return heading
  const { runs, asked, verdicts, processes, withoutRules, passRate, cleanPassRate, questions, fragile } =
    conclusion.summary
  return {
    ...heading,
    runs: allRuns(conclusion.summary),
    gate: conclusion.gate.status,
    summary: { runs, asked, verdicts, processes, withoutRules, passRate, cleanPassRate },
    questions: questions?.length,
    fragile: fragile && countCases(provenIn(fragile)),
    unreadable: conclusion.problems.count || undefined,
  }
}
