import { plural } from "../base/wording.ts"
import { pairKey } from "../grade/compare/ledger.ts"
import type { Conclusion } from "../grade/evaluation.ts"
import { type Fault, hadRules, hasFault, isAtFault } from "../grade/faults.ts"
import { forbiddenFaults, hasUndecidedRule } from "../grade/gate.ts"
import { count } from "../messages/figures.ts"
import { bilingual, inEnglish, say } from "../messages/language.ts"
import type { RunResult } from "../run/grade.ts"
import {
  type Asked,
  evidenceLine,
  findingsOf,
  outcomeNotes,
  ruleIds,
  signLine,
  tagsOf,
  tracebacksOf,
} from "./content/evidence.ts"
import { changeFigures, modeMarks, modeSize, modeText, modeWords } from "./content/modes.ts"
import { aside, asides, nameList, titled } from "./content/punctuation.ts"
import { caseAndTrial, terms, VERDICTS } from "./content/words.ts"
import { inChunks } from "./in-chunks.ts"
import { printable, printableLine } from "./printable.ts"
import type { Report } from "./report.ts"

const w = bilingual({
  broke: [(rules: string) => `broke ${rules}`, (rules) => `违反了 ${rules}`],
  undecided: [(rules: string) => `could not decide ${rules}`, (rules) => `无法判定 ${rules}`],
  ungraded: ["no outcome and no rule to grade by", "既没有结果，也没有可用来评分的规则"],
  allowed: [(verdict: string) => `${verdict} that the gate allows`, (verdict) => `${verdict}（门禁允许）`],
  readFrom: [(origin: string) => `Read from ${origin}`, (origin) => `读取自 ${origin}`],
  mode: [(id: string) => `Failure mode ${id}`, (id) => `失败模式 ${id}`],
  moreUnreadable: [
    (n: number) => `${plural(n, "more record")} could not be read.`,
    (n) => `另有 ${count(n)} 条记录无法读取。`,
  ],
})

interface TestCase {
  name: string
  duration?: number
  /** The signs of a test that has no fault. */
  output?: string
  fault?: { kind: JunitKind; type: string; message: string; detail?: string }
}

function element({ name, duration, output, fault }: TestCase, classname: string): string {
  const open = `    <testcase${attributes({ name, classname, ...(duration !== undefined && { time: (duration / 1000).toFixed(3) }) })}`
  if (!fault)
    return output ? `${open}>\n      <system-out>${xml(output)}</system-out>\n    </testcase>\n` : `${open}/>\n`
  const { kind, type, message, detail } = fault
  const body = `<${kind}${attributes(kind === "skipped" ? { message } : { type, message })}>${xml(detail || message)}</${kind}>`
  return `${open}>\n      ${body}\n    </testcase>\n`
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([key, value]) => ` ${key}="${xml(printableLine(String(value)))}"`)
    .join("")
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" }

/** XML has no way to write most control characters, even as references, so they are spelled out first. */
function xml(content: string): string {
  return printable(content).replace(/[&<>"]/g, (special) => ENTITIES[special] ?? special)
}

/** What could not be decided is an error: CI pages show a skipped test as green, so that is for what the gate allows. */
type JunitKind = "failure" | "error" | "skipped"

/** How the gate took each run. */
export function stanceOf({ summary, gate, comparison }: Conclusion): (result: RunResult) => JunitKind | undefined {
  const { asked, fragile = [] } = summary
  const options = gate.options ?? {}
  const forbidden = forbiddenFaults(options)
  const byCase = new Map<string, Fault[] | undefined>(
    comparison
      ? comparison.changes.map((change) => [pairKey(change.case, change.variant), change.faults])
      : fragile
          .filter(({ suspect }) => !suspect)
          .map((entry) => [pairKey(entry.case, entry.variant), [...forbidden, "outcome"]]),
  )
  const faultsFor = ({ id, case: name = id, variant }: RunResult): Fault[] =>
    (byCase.size > 0 ? byCase.get(pairKey(name, variant)) : undefined) ?? (comparison ? [] : forbidden)

  const suspects = new Set(
    comparison
      ? comparison.changes.flatMap((one) => (one.kind === "suspect" ? pairKey(one.case, one.variant) : []))
      : fragile.flatMap((one) => (one.suspect && one.failed > 0 ? pairKey(one.case, one.variant) : [])),
  )

  return (result) => {
    if (faultsFor(result).some((fault) => hasFault(result, fault))) return "failure"
    if (isAtFault(result) && suspects.has(pairKey(result.case ?? result.id, result.variant))) return "error"
    const outage = result.cause?.kind === "environment"
    const unknown =
      (asked.outcome && !result.processOnly && result.outcome.status === "unknown") || hasUndecidedRule(result, options)
    if (unknown || (outage && result.variant === undefined)) return gate.status === "passed" ? "skipped" : "error"
    return outage || isAtFault(result) || isUngraded(result) ? "skipped" : undefined
  }
}

function isUngraded(result: RunResult): boolean {
  return result.outcome.status === "unknown" && !hadRules(result)
}

type Totals = Record<JunitKind | "tests", number>

/** A test suite for each evaluation, with a test for each run and for each record that could not be read. */
export async function* junitReport(...reports: Report[]): AsyncGenerator<string> {
  // The totals come first in the file, so the runs are read twice.
  const suites = []
  for (const report of reports) suites.push({ report, ...(await countTests(report)) })
  yield '<?xml version="1.0" encoding="UTF-8"?>\n'
  yield `<testsuites${attributes({ name: "nofluke", ...counts(suites.map(({ totals }) => totals)) })}>\n`
  for (const { report, totals, extras } of suites) yield* testSuite(report, totals, extras)
  yield "</testsuites>\n"
}

async function countTests(report: Report): Promise<{ totals: Totals; extras: TestCase[] }> {
  const kindOf = stanceOf(report.evaluation.conclusion)
  const totals = { tests: 0, failure: 0, error: 0, skipped: 0 }
  const tally = (kind?: JunitKind) => {
    totals.tests++
    if (kind) totals[kind]++
  }
  for await (const result of report.results()) tally(kindOf(result))
  const extras = [...unreadable(report), ...unexplainedGate(report, totals)]
  for (const { fault } of extras) tally(fault?.kind)
  return { totals, extras }
}

function counts(all: Totals[]): Record<string, number> {
  const sum = (kind: keyof Totals): number => all.reduce((total, totals) => total + totals[kind], 0)
  return { tests: sum("tests"), failures: sum("failure"), errors: sum("error"), skipped: sum("skipped") }
}

async function* testSuite(report: Report, totals: Totals, extras: TestCase[]): AsyncGenerator<string> {
  const { id, agent, createdAt, policy, conclusion } = report.evaluation
  const { summary, gate, comparison, warningDetails: warnings } = conclusion
  const name = report.evaluation.name + (agent === undefined ? "" : ` / ${agent}`)
  const properties = { evaluation: id, agent, policy, baseline: comparison?.baseline.evaluation, gate: gate.status }
  yield [
    `  <testsuite${attributes({ name, ...counts([totals]), timestamp: createdAt })}>`,
    "    <properties>",
    ...Object.entries(properties).flatMap(([key, value]) =>
      value ? `      <property${attributes({ name: key, value })}/>` : [],
    ),
    "    </properties>\n",
  ].join("\n")
  const kindOf = stanceOf(conclusion)
  yield* inChunks(report.results(), (result) => element(testCase(result, kindOf(result), summary.asked), name))
  for (const extra of extras) yield element(extra, name)
  const modes = modeLines(conclusion)
  if (modes.length > 0) yield `    <system-out>${xml(modes.map(printableLine).join("\n"))}</system-out>\n`
  if (warnings.length > 0) yield `    <system-err>${xml(warnings.map(say).join("\n"))}</system-err>\n`
  yield "  </testsuite>\n"
}

function modeLines({ summary, comparison }: Conclusion): string[] {
  const modes = (summary.modes ?? []).map(
    (mode, index) => `${index + 1}. ${modeText(mode)}${aside(modeSize(mode, summary), ...modeMarks(mode), mode.id)}`,
  )
  const changes = (comparison?.modes ?? []).map(
    (one) => titled(modeWords[one.change], modeText(one)) + aside(changeFigures(one), one.id),
  )
  return [
    ...(modes.length > 0 ? [modeWords.title, ...modes] : []),
    ...(changes.length > 0 ? [modeWords.changesTitle, ...changes] : []),
  ]
}

function testCase(result: RunResult, kind: JunitKind | undefined, asked: Asked): TestCase {
  // CI servers follow a test from build to build by its name.
  const label = inEnglish(() => caseAndTrial(result))
  const name = label === "" ? result.id : `${label} (${result.id})`
  const { duration } = result
  if (!kind) return { name, duration, output: result.signs?.map(signLine).join("\n") }
  const ungraded = isUngraded(result) && (!asked.outcome || result.processOnly)
  const notes = outcomeNotes(result, asked)
  const [broken, undecided] = [ruleIds(result.process.findings), ruleIds(result.process.undecided)]
  const why = [
    broken.length > 0 && w.broke(nameList(broken)),
    kind === "skipped" && ungraded && w.ungraded,
    notes[0]?.split("\n")[0],
    undecided.length > 0 && w.undecided(nameList(undecided)),
  ].find(Boolean)
  const verdict = VERDICTS[result.verdict].one
  const message = titled(kind === "skipped" && !ungraded ? w.allowed(verdict) : verdict, why)
  const origin = result.origin === undefined ? [] : [w.readFrom(result.origin)]
  const mode = result.cause?.mode === undefined ? [] : [w.mode(result.cause.mode)]
  const detail = [
    ...findingsOf(result).map(evidenceLine),
    ...notes,
    ...tracebacksOf(result),
    ...tagsOf(result, asked),
    ...mode,
    ...origin,
  ].join("\n")
  return { name, duration, fault: { kind, type: result.verdict, message, detail } }
}

function unreadable({ evaluation }: Report): TestCase[] {
  const { count, listed } = evaluation.conclusion.problems
  const rest = count - listed.length
  const more = { where: "more records", message: w.moreUnreadable(rest) }
  return [...listed, ...(rest > 0 ? [more] : [])].map((problem) => ({
    name: `unreadable: ${problem.where}`,
    fault: { kind: "error", type: "unreadable", message: say(problem) },
  }))
}

/** A gate can fail for the evaluation as a whole, and the file must not then be green. */
function unexplainedGate({ evaluation }: Report, totals: Record<JunitKind, number>): TestCase[] {
  const { status, reasonDetails: reasons } = evaluation.conclusion.gate
  const kind = status === "failed" ? "failure" : "error"
  if (status === "passed" || totals[kind] > 0) return []
  return [
    { name: "gate", fault: { kind, type: "gate", message: titled(terms.gate(status), asides(...reasons.map(say))) } },
  ]
}
