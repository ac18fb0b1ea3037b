import { parse } from "csv-parse/sync"
import { expect, test } from "vitest"
import { csvReport } from "./csv.ts"
import { finding, HOSTILE, report, reportFilledWith, result, textOf } from "./testing/samples.ts"

const rows = async (given) => parse(await textOf(csvReport(given)), { bom: true, columns: true })

test("a run is a row", async () => {
  const run = result("clear", { case: '退款, "急"', trial: 0, origin: "a.jsonl:3" })
  expect(await rows(report([run, result("unscoredHeld")]))).toMatchObject([
    {
      id: "id-clear",
      case: '退款, "急"',
      trial: "0",
      verdict: "clear_failure",
      outcome: "fail",
      score: "0",
      process: "fail",
      broken_rules: "identity-first",
      findings: 'identity-first broken at step 2, refund(order_id: "A1"): no customer had been learned.',
      cause: "agent",
      origin: "a.jsonl:3",
    },
    { verdict: "unscored", score: "", trial: "", outcome_reason: "no score" },
  ])
})

test("the file starts with a BOM and ends lines with CRLF, as Excel needs", async () => {
  expect(await textOf(csvReport(report([])))).toMatch(/^\ufeffid,case,trial,[a-z_,]+\r\n$/)
})

test.each(["=1+1", "+1", "-1+2", "@SUM(A1)", "＝1+1", " =1+1", "\n=1+1"])("%j is not a formula", async (id) => {
  expect((await rows(report([result("clean", { id })])))[0].id).toBe(`'${id}`)
})

test("hostile text stays in its cell", async () => {
  expect((await rows(reportFilledWith(HOSTILE))).map(({ verdict }) => verdict)).toEqual([
    "lucky_pass",
    "valuable_failure",
    "unscored",
  ])
})

test("a cell too long for Excel is shortened with a mark", async () => {
  const process = { status: "fail", applied: {}, findings: [finding({ message: "x".repeat(50_000) })] }
  const [{ findings }] = await rows(report([result("lucky", { process })]))
  expect(findings.length).toBeLessThan(32_767)
  expect(findings).toMatch(/… \[[\d,]+ more characters\]$/)
})
