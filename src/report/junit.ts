import { plural } from "../base/plural.ts"
import type { RunResult } from "../grade/grade.ts"
import { type Asked, evidenceLine, evidenceOf, outcomeNotes, ruleIds, tagsOf } from "./content/evidence.ts"
import { caseAndTrial, VERDICTS } from "./content/words.ts"
import { inChunks } from "./in-chunks.ts"
import { printable, printableLine } from "./printable.ts"
import type { Report } from "./report.ts"

/** What could not be decided is an error: CI pages show a skipped test as green. */
type Kind = "failure" | "error" | "skipped"

interface TestCase {
  name: string
  fault?: { kind: Kind; type: string; message: string; detail?: string }
}

/** A test for each run, and for each record that could not be read. */
export async function* junitReport(report: Report): AsyncGenerator<string> {
  const { id, name, createdAt, policy, conclusion } = report.evaluation
  const { asked } = conclusion.summary
  // The totals come first in the file, so the runs are read twice.
  const totals = { tests: 0, failure: 0, error: 0, skipped: 0 }
  const tally = (kind?: Kind) => {
    totals.tests++
    if (kind) totals[kind]++
  }
  for await (const result of report.results()) tally(kindOf(result, asked))
  const extras = [...unreadable(report), ...unexplainedGate(report, totals)]
  for (const { fault } of extras) tally(fault?.kind)

  const counts = { tests: totals.tests, failures: totals.failure, errors: totals.error, skipped: totals.skipped }
  const properties = Object.entries({ evaluation: id, policy, gate: conclusion.gate.status })
  yield [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: "nofluke", ...counts })}>`,
    `  <testsuite${attributes({ name, ...counts, timestamp: createdAt })}>`,
    "    <properties>",
    ...properties.flatMap(([key, value]) => (value ? `      <property${attributes({ name: key, value })}/>` : [])),
    "    </properties>\n",
  ].join("\n")
  yield* inChunks(report.results(), (result) => element(testCase(result, asked), name))
  for (const extra of extras) yield element(extra, name)
  if (conclusion.warnings.length > 0) yield `    <system-err>${xml(conclusion.warnings.join("\n"))}</system-err>\n`
  yield "  </testsuite>\n</testsuites>\n"
}

/** The default gate, for one run. A half that was not asked for is not held against it. */
function kindOf({ outcome, process, cause }: RunResult, asked: Asked): Kind | undefined {
  if (process.status === "fail") return "failure"
  if (outcome.status === "fail") return cause?.kind === "environment" ? "error" : "failure"
  if (!asked.outcome && !asked.process) return "skipped"
  const undecided = (asked.outcome && outcome.status === "unknown") || (asked.process && process.status === "unknown")
  return undecided ? "error" : undefined
}

function testCase(result: RunResult, asked: Asked): TestCase {
  const label = caseAndTrial(result)
  const name = label === "" ? result.id : `${label} (${result.id})`
  const kind = kindOf(result, asked)
  if (!kind) return { name }
  const notes = outcomeNotes(result, asked)
  const [broken, undecided] = [ruleIds(result.process.findings), ruleIds(result.process.undecided)]
  const why = [
    broken.length > 0 && `broke ${broken.join(", ")}`,
    kind === "skipped" && "no outcome and no rule to grade by",
    notes[0],
    undecided.length > 0 && `could not decide ${undecided.join(", ")}`,
  ].find(Boolean)
  const message = VERDICTS[result.verdict].one + (why ? `: ${why}` : "")
  const origin = result.origin === undefined ? [] : [`Read from ${result.origin}`]
  const detail = [...evidenceOf(result).map(evidenceLine), ...notes, ...tagsOf(result, asked), ...origin].join("\n")
  return { name, fault: { kind, type: result.verdict, message, detail } }
}

function unreadable({ evaluation }: Report): TestCase[] {
  const { count, listed } = evaluation.conclusion.problems
  const rest = count - listed.length
  const more = { where: "more records", message: `${plural(rest, "more record")} could not be read.` }
  return [...listed, ...(rest > 0 ? [more] : [])].map(({ where, message }) => ({
    name: `unreadable: ${where}`,
    fault: { kind: "error", type: "unreadable", message },
  }))
}

/** A gate can fail for the evaluation as a whole, and the file must not then be green. */
function unexplainedGate({ evaluation }: Report, totals: Record<Kind, number>): TestCase[] {
  const { status, reasons } = evaluation.conclusion.gate
  const kind = status === "failed" ? "failure" : "error"
  if (status === "passed" || totals[kind] > 0) return []
  return [{ name: "gate", fault: { kind, type: "gate", message: `Gate ${status}: ${reasons.join("; ")}` } }]
}

function element({ name, fault }: TestCase, classname: string): string {
  const open = `    <testcase${attributes({ name, classname })}`
  if (!fault) return `${open}/>\n`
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
function xml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (special) => ENTITIES[special] ?? special)
}
