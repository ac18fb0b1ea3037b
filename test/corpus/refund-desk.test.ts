import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { gunzipSync } from "node:zlib"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { corpus } from "./data.ts"

const parsed = (bytes) => bytes.toString().trim().split("\n").map(JSON.parse)
const lines = (some) => some.map((run) => JSON.stringify(run)).join("\n")
const runs = parsed(gunzipSync(readFileSync(corpus("labelled", "refund-desk.runs.jsonl.gz"))))
const labels = new Map(parsed(readFileSync(corpus("labelled", "refund-desk.labels.jsonl"))).map((one) => [one.id, one]))

/** Three shuffles of the cases. Each half of each is drafted from once, and graded once. */
const SPLITS = [1, 2, 3].flatMap((seed) => {
  const hash = (name) => createHash("sha256").update(`${seed} ${name}`).digest("hex")
  const cases = [...new Set(runs.map((run) => run.case))].sort((one, other) => (hash(one) < hash(other) ? -1 : 1))
  return [cases.slice(0, cases.length / 2), cases.slice(cases.length / 2)]
})

/** A label counts messages. A finding counts steps, of which a message with a call makes two and its result none. */
function stepNumberOf({ messages }, at) {
  const steps = ({ role, tool_calls = [] }) => (role === "tool" ? 0 : 1 + tool_calls.length)
  return messages.slice(0, at + 1).reduce((sum, message) => sum + steps(message), 0)
}

async function measure(cases, isGiven) {
  const graded = runs.filter((run) => !cases.includes(run.case))
  const { json, write } = workspace({
    "old.jsonl": lines(runs.filter((run) => cases.includes(run.case) && isGiven(run))),
    "new.jsonl": lines(graded),
  })
  write("p.yaml", (await json(["suggest", "old.jsonl"])).policy)
  const results = new Map((await json(["grade", "new.jsonl", "--policy", "p.yaml"])).runs.map((one) => [one.id, one]))
  const [faulty, clean] = [true, false].map((kind) => graded.filter(({ id }) => labels.get(id).faulty === kind))
  const found = faulty.filter((run) => {
    const numbers = labels.get(run.id).steps.map((at) => stepNumberOf(run, at))
    return results.get(run.id).process.findings.some(({ stepNumber }) => numbers.includes(stepNumber))
  })
  const alarms = clean.filter(({ id }) => results.get(id).process.status !== "pass")
  return { found: found.length, faulty: faulty.length, alarms: alarms.length, clean: clean.length }
}

test.each([
  ["the clean runs", ({ id }) => !labels.get(id).faulty],
  ["all the runs, with their outcomes,", () => true],
])("a draft from %s of half the cases finds the faults in the rest", { timeout: 180_000 }, async (given, isGiven) => {
  const counts = []
  for (const cases of SPLITS) counts.push(await measure(cases, isGiven))
  console.log(
    given,
    counts.map((one) => Object.values(one).join(" ")),
  )
  for (const { found, faulty, alarms, clean } of counts) {
    expect(found / faulty).toBeGreaterThanOrEqual(0.5)
    expect(alarms / clean).toBeLessThanOrEqual(0.02)
  }
})
