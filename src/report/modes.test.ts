import { expect, test } from "vitest"
import { SummaryCounter } from "../grade/tally.ts"
import { csvReport } from "./csv.ts"
import { jsonReport } from "./json.ts"
import { junitReport } from "./junit.ts"
import { markdownReport } from "./markdown.ts"
import { maskedReports } from "./masked.ts"
import { runTree } from "./run-tree.ts"
import { terminalReport } from "./terminal.ts"
import { HOSTILE, report, result, textOf } from "./testing/samples.ts"

const OPTIONS = { color: false, width: 200 }
const terminal = (given, all) => terminalReport(given, { ...OPTIONS, all })
const failing = (id, mode, fields, kind = "crashed") =>
  result(kind, { id, case: `case-${id}`, cause: { kind: "agent", message: `About ${mode}.`, mode, ...fields } })
const sign = (code, stepNumber = 2) => ({
  code,
  values: { call: "get()", step: 1, error: "no" },
  step: `s${stepNumber}`,
  stepNumber,
  message: `It shows ${code}.`,
})

function reportOf(results) {
  const counter = new SummaryCounter([])
  for (const one of results) counter.add(one)
  const { modes, signs } = counter.summary(true)
  return report(results, { modes, signs })
}

const compared = {
  basis: "passing_run",
  passingRun: { id: "good" },
  stepNumber: 3,
  source: { step: "s1", stepNumber: 1 },
}
const RESULTS = [
  failing("a", "outage", { kind: "environment", basis: "record" }),
  failing("b", "wrong", compared),
  failing("c", "wrong", compared),
  failing("d", "viewed", { basis: "judge" }),
  result("clean", { id: "odd", signs: [sign("repeated_call")] }),
  result("clean", { id: "refused", signs: [sign("refused_write")] }),
]

test.each([terminal, markdownReport])("modes come before the lists, with what they rest on (%#)", async (format) => {
  const text = await textOf(format(reportOf([result("lucky"), ...RESULTS])))
  expect(text).toMatch(/Pass rate.*What to fix first.*2 runs, 50\.0% of the failures.*Lucky passes/s)
  for (const said of ["(compared with a passing run)", "(caused by the environment)", "(a judge's view)"])
    expect(text).toContain(said)
  expect(text).toContain("step 3; compared with the passing run good")
  expect(text).toContain("nofluke show ev1 --mode wrong")
  expect(text).not.toContain("Valuable failures")
  expect(text).toMatch(/Passes worth a look \(1\).*odd.*Sign at step 2: get\(\) repeats the call at step 1/s)
  expect(text).not.toContain("refused")
})

test("JUnit and CSV have the modes and the signs", async () => {
  expect(await textOf(junitReport(reportOf(RESULTS)))).toMatch(
    /Failure mode wrong.*Sign at step 2.*What to fix first\n1\. /s,
  )
  expect(await textOf(csvReport(reportOf(RESULTS)))).toMatch(/^b,.*,wrong,.*,passing_run,1,\r$/m)
})

test("modes past the eighth are counted, but a broken rule among them is still shown", async () => {
  const results = [..."abcdefghij"].map((id) => failing(id, id))
  const given = reportOf([...results, failing("z", "z", { basis: "rule" }, "clear")])
  expect(await textOf(terminal(given))).toMatch(/3 more modes with 3 runs.*Clear failures \(1\).*no customer/s)
  expect(await textOf(terminal(given, true))).toContain("--mode z")
})

test("a mode's text cannot drive the terminal", async () => {
  const text = await textOf(terminal(reportOf([failing(HOSTILE, HOSTILE)])))
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\u202e\u2028]/u)
})

test("a run shows its cause, where the value came from, and its signs, each at its step", () => {
  const steps = ["one", "two", "three"].map((text, at) => ({ id: `s${at + 1}`, kind: "user", text }))
  const graded = { run: { id: "b", steps }, result: { ...RESULTS[1], signs: [sign("refused_write")] } }
  expect(runTree(graded, OPTIONS)).toMatch(
    /passing run good.*Mode +wrong.*one\n.*step 3 came from here\n.*two\n.*Note at step 2.*three\n.*Cause of the failure/s,
  )
})

test("no secret of a mode's runs, or of the passing run, is in any report", async () => {
  // Past the first 200 runs, a secret is known only from the run that holds it.
  const results = [
    ...Array.from({ length: 200 }, (_, at) => result("clean", { id: `clean-${at}` })),
    ...[1, 2, 3, 4, 5, 6].map((at) => ({
      ...failing(`r${at}-hunter${at}pw`, "wrong", { ...compared, passingRun: { id: "hunter7pw" } }),
      case: `of-hunter${at}pw`,
    })),
    result("clean", { id: "hunter7pw" }),
    result("clean", { id: "hunter8pw", signs: [sign("repeated_call")] }),
  ]
  for (const { cause } of results) if (cause) cause.message = "Expected hunter7pw."
  const runs = async function* (ids) {
    for (const id of ids) yield { id, steps: [], secrets: id.match(/hunter\dpw/g) ?? [] }
  }
  const [masked] = await maskedReports([{ ...reportOf(results), runs }])
  for (const format of [terminal, markdownReport, junitReport, csvReport, jsonReport]) {
    const text = await textOf(format(masked))
    expect(text).toContain("Expected [secret].")
    expect(text).not.toContain("hunter")
  }
})
