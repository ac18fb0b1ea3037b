import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { corpus } from "./data.ts"

const read = (name) => JSON.parse(readFileSync(corpus("tau", name), "utf8"))
const failuresIn = ({ runs }) => runs.filter(({ cause }) => cause)

test("the failures in the tau files get a cause, and a few modes cover most of them", async () => {
  const sizes = { airline: new Map(), retail: new Map() }
  const failures = []
  for (const file of [...Object.keys(read("expected.json")), "grok-3-retail-503.json"]) {
    const report = await workspace().json([
      "grade",
      corpus("tau", file),
      ...(file.includes("grok") ? ["--pass-at", "0.01"] : []),
    ])
    failures.push(...failuresIn(report))
    const domain = sizes[file.includes("airline") ? "airline" : "retail"]
    for (const { id, runs } of report.summary.modes) domain.set(id, (domain.get(id) ?? 0) + runs)
  }
  const sum = (counts) => counts.reduce((total, count) => total + count, 0)
  const counts = Object.values(sizes).map((domain) => [...domain.values()].sort((a, b) => b - a))
  expect(sum(counts.flat())).toBe(failures.length)
  expect(failures.filter(({ cause }) => cause.basis).length / failures.length).toBeGreaterThanOrEqual(0.95)
  for (const domain of counts) expect(sum(domain.slice(0, 8)) / sum(domain)).toBeGreaterThanOrEqual(0.7)
})

test("without the expected actions, a passing trial mostly gives the same cause", async () => {
  const file = "gpt-4o-airline.json"
  const whole = await workspace().json(["grade", corpus("tau", file)])
  const bare = JSON.stringify(read(file).map((record) => ({ ...record, info: {} })))
  const without = await workspace({ [file]: bare }).json(["grade", file])
  const passing = new Set(whole.runs.filter(({ cause }) => !cause).map((run) => run.case))
  const failures = failuresIn(without).filter((run) => passing.has(run.case))
  const explained = failures.filter(({ cause }) => cause.basis === "passing_run")
  const agreed = explained.filter(({ id, cause }) => whole.runs.find((run) => run.id === id).cause.mode === cause.mode)
  expect(failures).toHaveLength(60)
  expect(explained.length / failures.length).toBeGreaterThanOrEqual(0.85)
  expect(agreed.length / explained.length).toBeGreaterThanOrEqual(0.9)
})
