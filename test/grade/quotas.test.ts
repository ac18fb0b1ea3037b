import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"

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
        tool_calls: [{ id: "c", type: "function", function: { name: "refund", arguments: "{}" } }],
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
  expect(statuses(await json(["grade", "a.jsonl", "b.jsonl", "--policy", "p.yaml"]))).toEqual(EXPECTED)
})
