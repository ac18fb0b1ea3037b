import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { corpus } from "./data.ts"

const read = (name) => JSON.parse(readFileSync(corpus("tau", name), "utf8"))
const grade = (file) => [
  "grade",
  corpus("tau", file),
  "--policy",
  corpus("tau", `${file.includes("airline") ? "airline" : "retail"}.policy.yaml`),
]
const inOrder = (runs) => runs.toSorted((a, b) => a.case - b.case || a.trial - b.trial)

test.each(Object.entries(read("expected.json")))("%s gives the expected figures", async (file, expected) => {
  const { summary, runs } = await workspace().json(grade(file))
  const broken = runs
    .filter(({ process }) => process.status === "fail")
    .map((run) => ({
      case: run.case,
      trial: run.trial,
      rules: [...new Set(run.process.findings.map(({ rule }) => rule))].sort(),
    }))
  expect([summary.runs, summary.verdicts]).toEqual([expected.runs, expected.verdicts])
  expect(summary.passHatK).toEqual(expected.passHatK.map((value) => expect.closeTo(value, 4)))
  expect(inOrder(broken)).toEqual(inOrder(expected.broken))
  expect(summary.causes.environment).toBe(0)
})

test("the report says why tasks 49 and 87 were luck", async () => {
  const { stdout, code } = await workspace().nofluke(grade("tau2-toolorchestra-retail.json"), {
    env: { COLUMNS: "400" },
  })
  const lucky = stdout.slice(stdout.indexOf("Lucky passes"), stdout.indexOf("\nRules "))
  expect(lucky).toMatch(/case 49.*pending-only.*#W4082615 was last seen as `pending \(item modified\)`/s)
  expect(lucky).toMatch(/case 87.*identity-first.*no customer was known yet.*only later/s)
  expect(code).toBe(1)
})

test("a 503 is the cause only where the order was never fetched afterwards", async () => {
  const file = "grok-3-retail-503.json"
  const stuck = read(file).filter(({ traj }) => {
    const open = new Set()
    for (const [index, { role, content }] of traj.entries()) {
      if (role !== "tool") continue
      const { name, arguments: args } = traj[index - 1].tool_calls[0].function
      open[content.startsWith("Error: 503") ? "add" : "delete"](name + JSON.stringify(JSON.parse(args)))
    }
    return open.size > 0
  })
  const { summary, runs } = await workspace().json([...grade(file), "--pass-at", "0.001"])
  const valuable = runs.filter(({ verdict }) => verdict === "valuable_failure")
  expect(summary.outcomes).toEqual({ pass: 78, fail: 37, unknown: 0 })
  expect(valuable.map(({ cause }) => cause.kind)).toEqual(
    valuable.map((run) => (stuck.some(({ task_id }) => String(task_id) === run.case) ? "environment" : "agent")),
  )
  expect(summary.causes.agent).toBeGreaterThan(0)
})
