import { join } from "node:path"
import { expect, test } from "vitest"
import { ROOT, workspace } from "../support/cli.ts"

const EXAMPLE = join(ROOT, "examples/python/refund.eval.yaml")
const verdicts = ({ runs }) => Object.fromEntries(runs.map((run) => [run.case, run.verdict]))

test("the example's careful agent passes cleanly", async () => {
  const report = await workspace().json(["eval", EXAMPLE, "--agent", "careful"])
  expect(verdicts(report)).toEqual({
    refundable: "clean_pass",
    "not-refundable": "clean_pass",
    "no-such-order": "clean_pass",
  })
  expect(report.code).toBe(0)
})

test("the example's hasty agent is lucky twice, and refunds what it must not", async () => {
  const report = await workspace().json(["eval", EXAMPLE, "--agent", "hasty"])
  expect(verdicts(report)).toEqual({
    refundable: "lucky_pass",
    "not-refundable": "clear_failure",
    "no-such-order": "lucky_pass",
  })
  expect(report.code).toBe(1)
})

test("the official Python MCP client lists and calls a trial's tools", async () => {
  const called = (id) => ({ tool: "get_order", args: { id }, times: 1 })
  const suite = {
    name: "mcp",
    agents: { mcp: { command: [join(ROOT, ".venv/bin/python"), join(import.meta.dirname, "mcp_agent.py")] } },
    tools: {
      get_order: {
        input: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
        results: [{ args: { id: "订单1" }, result: { status: "已发货" } }, { error: "no such order" }],
      },
    },
    cases: [
      ["found", "订单1", "已发货"],
      ["missing", "Z9", "Failed: no such order"],
    ].map(([id, input, equals]) => ({
      id,
      input,
      goals: [{ id: "answered", check: { called: called(input), reply: { equals } } }],
    })),
  }
  const report = await workspace({ "mcp.eval.yaml": JSON.stringify(suite) }).json(["eval", "mcp.eval.yaml"])
  expect(verdicts(report), report.stdout).toEqual({ found: "pass", missing: "pass" })
})
