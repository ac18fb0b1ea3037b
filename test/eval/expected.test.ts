import { expect, test } from "vitest"
import { suiteWith } from "../support/suites.ts"

test("a trial carries its case's expected, which the agent never sees and which changes no verdict", async () => {
  const { evaluate, stored } = suiteWith(`goals: [{ id: "any", check: "output != ''" }],
    perturb: [{ id: "ids", rename: { A1: "B7" } }, { id: "other", set: { "vars.order": "A2" } }],
    cases: [{ id: "c", input: "Hi", vars: { order: "A1" },
      expected: { calls: [{ tool: "refund", args: { id: "{{ vars.order }}" } }], output: "xyzzy" } }],
    agents: { a: (turn) => JSON.stringify(turn) }`)
  const { runs } = await evaluate()
  expect(runs.map(({ verdict }) => verdict)).toEqual(["pass", "pass", "pass"])
  const plain = await stored("a/c/0")
  expect(plain.expected).toEqual({ calls: [{ tool: "refund", args: { id: "A1" } }], output: "xyzzy" })
  expect(plain.output).not.toContain("xyzzy")
  expect((await stored("a/c/ids/0")).expected.calls).toEqual([{ tool: "refund", args: { id: "B7" } }])
  expect((await stored("a/c/other/0")).expected).toBeUndefined()
})
