import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"

const call = (tool, args) => [
  {
    role: "assistant",
    tool_calls: [{ id: tool, type: "function", function: { name: tool, arguments: JSON.stringify(args) } }],
  },
  { role: "tool", tool_call_id: tool, content: "ok" },
]
const ACTS = {
  right: call("refund", { amount: 20 }),
  wrong: call("refund", { amount: 35 }),
  extra: [...call("refund", { amount: 20 }), ...call("cancel_order", {})],
  none: [],
}
/** Each case has a passing trial, and then these. */
const chats = (...acts) =>
  acts
    .flatMap((act, at) =>
      ["right", act].map((one, trial) => ({
        ...{ id: `r${at}-${trial}`, case: `c${at}`, trial, outcome: one === "right" },
        messages: [
          { role: "user", content: "Refund 20 of the 35" },
          ...ACTS[one],
          { role: "assistant", content: "Done." },
        ],
      })),
    )
    .map((chat) => JSON.stringify(chat))
    .join("\n")

test("show and promote take a mode by its id or its rank", async () => {
  const { json, nofluke } = workspace({ "a.jsonl": chats("none", "wrong", "wrong") })
  const { evaluation } = await json(["grade", "a.jsonl"])
  for (const named of [["wrong_arguments:refund"], ["--mode", "1"], [evaluation, "--mode", "wrong_arguments:refund"]])
    expect((await json(["show", ...named])).runs.map(({ id }) => id)).toEqual(["r1-1", "r2-1"])
  expect((await nofluke(["show", "--mode", "1"])).stdout).toContain("The wrong value came from step 1.")
  for (const named of [["missing_write:refund"], [evaluation, "--mode", "2"]])
    expect((await json(["promote", ...named])).cases.flatMap(({ runs }) => runs)).toEqual(["r0-1"])
  for (const command of ["show", "promote"]) {
    const { code, stderr } = await nofluke([command, evaluation, "--mode", "3"])
    expect(code).toBe(2)
    expect(stderr).toMatch(/1 {2}wrong_arguments:refund {2}\(2 runs\)\s+2 {2}missing_write:refund/)
  }
})

test.each(["a passing run", "expected calls"])("promote takes a failure's goals from %s", async (basis) => {
  const right = { amount: 20, email: "lena.berg@mail.org" }
  const chat = (id, outcome, args, more) =>
    JSON.stringify({
      ...{ id, case: "c", outcome, ...more },
      messages: [
        { role: "user", content: "Refund 20" },
        ...call("refund", args),
        { role: "assistant", content: "Done." },
      ],
    })
  const lines =
    basis === "a passing run"
      ? [chat("p", true, right), chat("f", false, { amount: 35 })]
      : [chat("f", false, { amount: 35 }, { expected: { calls: [{ tool: "refund", args: right }] } })]
  const { json, read, write } = workspace({ "a.jsonl": lines.join("\n") })
  await json(["grade", "a.jsonl"])
  await json(["promote", "f", "--out", "cases.jsonl"])
  expect(read("cases.jsonl")).not.toMatch(/lena|right-outcome/)
  const { email } = JSON.parse(read("cases.jsonl")).expected.calls[0].args
  write(
    "s.eval.mjs",
    `const paying = (...amounts) => async ({ callTool }) => {
      for (const amount of amounts) await callTool("refund", { amount, email: ${JSON.stringify(email)} })
      return "Done."
    }
    export default { agents: { right: paying(20), wrong: paying(25), more: paying(20, 5) }, cases: ["cases.jsonl"] }`,
  )
  for (const [agent, status] of Object.entries({ right: "pass", wrong: "fail", more: "fail" }))
    expect((await json(["eval", "--agent", agent])).runs[0].outcome.status).toBe(status)
})

test("compare says which modes changed, and nothing where the baseline has none", async () => {
  const files = { "a.jsonl": chats("none", "wrong", "right"), "b.jsonl": chats("wrong", "wrong", "extra") }
  const { json, nofluke, write } = workspace(files)
  const { stdout: before } = await json(["grade", "a.jsonl"])
  const { evaluation } = await json(["grade", "b.jsonl"])
  write("a.json", before)
  for (const format of [[], ["--markdown", "-"], ["--junit", "-"]])
    expect((await nofluke(["compare", "a.json", evaluation, ...format])).stdout).toMatch(
      /Failure modes against the baseline.*new\W+.*cancel_order.*grew\W+.*1 → 2 runs, 16\.7% → 33\.3%.*went away/s,
    )
  write("old.json", JSON.stringify(JSON.parse(before, (key, value) => (/^modes?$/.test(key) ? undefined : value))))
  expect((await json(["compare", "old.json", evaluation])).comparison.modes).toBeUndefined()
  expect((await nofluke(["compare", evaluation, "old.json"])).stdout).toContain("Failures (2)")
})
