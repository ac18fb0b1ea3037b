import { expect, test } from "vitest"
import { grade } from "../../grade/grade-run.ts"
import { compilePolicy } from "../../policy/compile-policy.ts"
import { DraftLimits } from "./draft-limits.ts"

const policy = compilePolicy({ rules: [{ id: "cap", before: "refund", limit: { max: 1, per: "args.user" } }] })
const runs = ["ann", "ann", "bob", "bob"].map((user, at) => ({
  id: `r${at}`,
  steps: [{ id: "1", kind: "tool", tool: "refund", args: { user }, status: "ok", result: "done", start: 1001 + at }],
}))

async function* stored() {
  for (const run of runs) yield { run, next: run === runs.at(-1) ? undefined : "more" }
}

test.each([
  ["all runs", Infinity, ["pass", "fail", "pass", "fail"]],
  ["only the first", 0, ["unknown", "fail", "unknown", "unknown"]],
])("a preview with time to read %s passes no call wrongly", async (_, time, statuses) => {
  const shared = await new DraftLimits(time).applyTo(policy, stored(), { name: "draft", isFirst: true })
  expect(runs.map((run) => grade(run, { policy: shared }).grade.process.status)).toEqual(statuses)
})
