import type { Message } from "../../base/message.ts"
import type { Mode } from "../../grade/evaluation.ts"
import { text } from "../../messages/message.ts"
import { mapValues } from "../../messages/values.ts"
import type { RunResult } from "../../run/grade.ts"
import type { Report } from "../report.ts"
import { type Asked, findingsOf, outcomeNotes, retryOfCause, ruleIds } from "./evidence.ts"
import { MODES_SHOWN } from "./modes.ts"
import { type Section, sectionsFor } from "./sections.ts"

const GROUPS_SHOWN = 5
/** Bounds memory where every run fails in its own way. Runs beyond it are still counted in their section. */
const GROUPS_TRACKED = 200

/** Runs that went wrong in the same way. */
export interface Group {
  count: number
  examples: RunResult[]
  /** The rules that each of them broke. */
  broken: string[]
  /** Every run has the very same explanation, which so needs saying only once. */
  uniform: boolean
}

export interface ListedSection {
  section: Section
  count: number
  /** The largest few, largest first. Runs that the list of modes stands for are in none. */
  groups: Group[]
}

export interface ListedMode {
  mode: Mode
  /** The clearest run, for the modes that a short report has room for. */
  example?: RunResult
}

export interface Survey {
  modes: ListedMode[]
  listings: ListedSection[]
}

/** Counts every run and keeps a few, in one pass. A section with no run has no listing. */
export async function survey(report: Report): Promise<Survey> {
  const { summary } = report.evaluation.conclusion
  const { asked } = summary
  const sections = sectionsFor(summary).map((section) => ({ section, count: 0, groups: new Map() as Groups }))
  const shown = ((report.unmasked ?? summary).modes ?? []).slice(0, MODES_SHOWN)
  const examples: RunResult[] = []
  const masked = async (result: RunResult): Promise<RunResult> => report.unmasked?.mask(result) ?? result
  for await (const result of (report.unmasked ?? report).results()) {
    const counted = sections.find(({ section }) => section.holds(result))
    if (!counted) throw new Error(`No section of the report holds run "${result.id}" (${result.verdict}).`)
    counted.count++
    const mode = result.variant === undefined ? result.cause?.mode : undefined
    const rank = shown.findIndex(({ id }) => id === mode)
    if (shown[rank]?.examples[0] === result.id) examples[rank] = await masked(result)
    // A mode names one rule at most, and a broken rule must not be lost among the modes that are only counted.
    else if (mode === undefined || ruleIds(result.process.findings).length > (rank < 0 ? 0 : 1)) {
      if (counted.section.examples > 0) addToGroup(counted.groups, result, counted.section.examples, asked)
    }
  }
  const listings: ListedSection[] = []
  for (const { section, count, groups } of sections) {
    const largest = [...groups.values()].sort((one, other) => other.count - one.count).slice(0, GROUPS_SHOWN)
    for (const group of largest) group.examples = await Promise.all(group.examples.map(masked))
    // The explanation is of unmasked runs.
    if (count > 0) listings.push({ section, count, groups: largest.map(({ explanation, ...group }) => group) })
  }
  return { modes: (summary.modes ?? []).map((mode, rank) => ({ mode, example: examples[rank] })), listings }
}

/** A lucky pass is the run that a reader would least think of opening. */
export function firstToOpen({ modes, listings }: Survey): RunResult | undefined {
  const listed = listings.flatMap(({ groups }) => groups)[0]?.examples[0]
  return listed?.verdict === "lucky_pass" ? listed : (modes[0]?.example ?? listed)
}

type Groups = Map<string, Group & { explanation: string }>

function addToGroup(groups: Groups, result: RunResult, examples: number, asked: Asked): void {
  const notes = outcomeNotes(result, asked)
  const evidence = findingsOf(result).map((one) => [one.rule, one.stepNumber, one.call, text(one)])
  const explanation = JSON.stringify([notes, evidence])
  const broken = ruleIds(result.process.findings).sort()
  const missed = (result.outcome.goals ?? [])
    .filter(({ status }) => status === "missed")
    .map(({ id, layer }) => [id, layer])
  const key = JSON.stringify(
    broken.length + missed.length > 0
      ? [broken, broken.length > 0 ? [] : missed]
      : [ruleIds(result.process.undecided), notes.length > 0 && shapeOf(result)],
  )
  const group = groups.get(key)
  if (!group) {
    if (groups.size < GROUPS_TRACKED)
      groups.set(key, { count: 1, examples: [result], broken, uniform: true, explanation })
    return
  }
  group.count++
  group.uniform &&= group.explanation === explanation
  if (group.examples.length < examples) group.examples.push(result)
}

/**
 * What the notes on a run say, without the step numbers, ids and arguments in which runs that failed alike differ.
 * Release 0.1.0 stored no codes, so its runs go by the other fields alone.
 */
function shapeOf({ outcome, cause, retries, guard, signs = [] }: RunResult): unknown[] {
  const general = (value: string | number): string => String(value).replace(/\d+|\([^()]*\)/g, "")
  const shape = ({ code, values }: Partial<Message> = {}): unknown => mapValues({ code, values }, general)
  const retry = retryOfCause({ cause, retries })
  return [
    [outcome.status, outcome.reason !== undefined, shape(outcome)],
    [cause?.kind, cause?.layer, shape(cause)],
    [retry?.action, shape(retry)],
    outcome.goals?.flatMap((goal) => (goal.status === "unknown" ? [goal.id, shape(goal)] : [])) ?? [],
    [guard?.denied, guard?.held, guard?.withheld, guard?.retried].map(Boolean),
    [...new Set(signs.map(({ code }) => code))].sort(),
  ]
}
