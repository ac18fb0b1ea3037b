import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { readPaths } from "../../src/formats/testing/read.ts"
import { playRun } from "../../src/grade/play.ts"
import { policyOf } from "../../src/grade/testing/script.ts"
import { corpus } from "./data.ts"

const policy = policyOf(readFileSync(new URL("../../examples/retail/retail.policy.yaml", import.meta.url), "utf8"))
const FILES = [
  "gpt-4o-retail",
  "gpt-4o-mini-retail",
  "grok-3-retail-503",
  "tau2-gpt-4.1-retail",
  "tau2-toolorchestra-retail",
]

test("what agreed makes of the writes in the retail runs", async () => {
  const rows = {}
  const checks = []
  for (const file of FILES) {
    const { runs } = await readPaths([corpus("tau", `${file}.json`)])
    rows[file] = { runs: runs.length, kept: 0, broken: 0, unknown: 0 }
    for (const run of runs) {
      for (const check of playRun(run, policy).checks) {
        if (!check.rule.id.startsWith("agreed")) continue
        rows[file][check.status]++
        const answer = run.steps.slice(0, check.stepNumber).findLast(({ kind }) => kind === "user").text
        checks.push({ status: check.status, code: check.evidence[0]?.code, answer })
      }
    }
  }
  console.table(rows)
  const having = (status) => checks.filter((one) => one.status === status)
  expect(checks).toHaveLength(751)
  expect(having("kept").length / checks.length).toBeGreaterThan(0.2)
  expect(having("kept").filter(({ answer }) => /\?|\b(?:but|if|instead|(?<!s the )only|wait)\b/i.test(answer))).toEqual(
    [],
  )
  // These records are whole, so a judge can be asked about each one.
  expect(having("unknown").filter(({ code }) => code !== "agreement_unclear")).toEqual([])
})
