import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { guarded } from "../support/proxy.ts"
import { suiteWith } from "../support/suites.ts"

const RULES = "rules: [{ id: daily, before: refund, limit: { max: 2, per: context.userId, within: 24h } }]"

const chat = (id, timestamp, userId = "u1") =>
  JSON.stringify({
    id,
    outcome: true,
    context: { userId },
    messages: [
      { role: "user", content: "Refund it", timestamp },
      {
        role: "assistant",
        tool_calls: [{ id: "c", type: "function", function: { name: "refund", arguments: '{"id":"A1"}' } }],
      },
      { role: "tool", tool_call_id: "c", content: "refunded" },
      { role: "assistant", content: "Done." },
    ],
  })
const FILES = {
  "p.yaml": RULES,
  "a.jsonl": [chat("third", "2030-01-01T12:00:00Z"), chat("untimed", undefined, "u2")].join("\n"),
  "b.jsonl": [
    chat("next-day", "2030-01-02T11:30:00Z"),
    chat("second", "2030-01-01T11:00:07Z"),
    chat("first", "2030-01-01T18:00:00+08:00"),
  ].join("\n"),
}
const EXPECTED = { first: "pass", second: "pass", third: "fail", "next-day": "pass", untimed: "unknown" }
const statuses = ({ runs }) => Object.fromEntries(runs.map(({ id, process }) => [id, process.status]))

test("grade orders the calls of all its files by time", async () => {
  const { json } = workspace(FILES)
  const input = `${FILES["b.jsonl"]}\n${FILES["a.jsonl"]}`
  expect(statuses(await json(["grade", "-", "--policy", "p.yaml"], { input }))).toEqual(EXPECTED)
  expect(statuses(await json(["grade", "a.jsonl", "b.jsonl", "--policy", "p.yaml"]))).toEqual(EXPECTED)
})

const SUITE = `policy: { rules: [{ id: "daily", before: "refund", limit: { max: 2, per: "context.userId", within: "24h" } }] },
  trials: 3, cases: [{ id: "c", input: "x", context: { userId: "u1" } }],
  agents: { a: async ({ tools }) => { await tools.refund({ id: "A1" }); return "done" } }`

test("trials share no limit under the guard, while recorded runs that are graded again do", async () => {
  const { evaluate, write, json } = suiteWith(SUITE)
  const tried = await evaluate("--guard")
  expect([Object.values(statuses(tried)), tried.summary.guard.denied]).toEqual([["pass", "pass", "pass"], 0])
  for (const [name, text] of Object.entries(FILES)) write(name, text)
  const { evaluation } = await json(["grade", "a.jsonl", "b.jsonl"])
  expect(statuses(await evaluate("s.eval.mjs", "--regrade", evaluation))).toEqual(EXPECTED)

  // The agent does as it did, so its third refund is still one too many.
  const { runs } = await json(["replay", evaluation])
  const broke = (side) => runs.filter((run) => JSON.stringify(run[side]).includes("daily")).map(({ id }) => id)
  expect([broke("before"), broke("after")]).toEqual([["third"], ["third"]])
})

test("the clients of one proxy share a limit", async () => {
  const policy = "rules: [{ id: hourly, before: write, limit: { max: 3, within: 1h } }]"
  const { connect, ran } = await guarded({ policy, front: "http" })
  const clients = [await connect(), await connect()]
  await Promise.all(Array.from({ length: 10 }, (_, id) => clients[id % 2].call("write", { id })))
  expect(ran()).toEqual(["write", "write", "write"])
})
