import { describe, expect, test } from "vitest"
import { foundIn, Secrets } from "../redaction/secrets.ts"
import { jsonl, readFile, toolsOf } from "./testing/read.ts"

const A1 = { order_id: "A1" }
const REFUND = { tool: "refund", args: A1 }
const messages = [
  { role: "user", content: "Refund A1" },
  { role: "assistant", content: "No." },
]

async function runOf(name, content, options) {
  const { runs, problems } = await readFile(name, content, options)
  expect([runs.length, problems, runs[0]?.gaps]).toEqual([1, [], undefined])
  return runs[0]
}

test("tau-bench's respond is no call", async () => {
  const actions = [
    { name: "refund", kwargs: A1 },
    { name: "respond", kwargs: { content: "Done" } },
  ]
  const run = await runOf("r.json", [{ task_id: 1, traj: messages, info: { task: { actions, outputs: ["12"] } } }])
  expect(run.expected).toEqual({ calls: [REFUND], output: ["12"] })
})

describe("tau2", () => {
  const action = { name: "refund", arguments: A1, compare_args: null, requestor: "assistant" }
  const actions = [action, { name: "reboot", arguments: {}, requestor: "user" }]
  const checked = {
    db_check: {},
    action_checks: [{ action: { ...action, compare_args: [] } }],
    communicate_checks: null,
  }

  test.each([
    [{ actions, communicate_info: ["12"] }, {}, { calls: [REFUND], output: ["12"] }],
    [{ actions, communicate_info: ["12"], reward_basis: ["DB"] }, {}, { calls: [REFUND] }],
    [{ actions, reward_basis: ["NL_ASSERTION"] }, {}, undefined],
    [{ actions: [], reward_basis: ["DB"] }, {}, { calls: [] }],
    [{ actions: [], reward_basis: ["ACTION"] }, {}, undefined],
    [{ actions: null }, {}, undefined],
    [undefined, checked, { calls: [{ ...REFUND, compare: [] }] }],
    [{ actions: [], communicate_info: ["12"] }, checked, { calls: [{ ...REFUND, compare: [] }] }],
  ])("criteria %j with the reward %j", async (evaluation_criteria, reward_info, expected) => {
    const simulations = [{ task_id: "1", messages, reward_info }]
    const run = await runOf("r.json", { tasks: [{ id: "1", evaluation_criteria }], simulations })
    expect(run.expected).toEqual(expected)
  })
})

test.each([
  [{ expected: { calls: [REFUND], output: "Done" } }, { calls: [REFUND], output: "Done" }],
  [{ expected: JSON.stringify({ calls: [{ name: "refund", arguments: JSON.stringify(A1) }] }) }, { calls: [REFUND] }],
  [{ expected: { tool_calls: [{ function: { name: "refund", arguments: A1 } }] } }, { calls: [REFUND] }],
  [{ expected: { calls: [] } }, { calls: [] }],
  [
    { expected_tools: ["refund"], expected_output: 12 },
    { calls: [{ tool: "refund" }], output: "12" },
  ],
  [{ expected: null }, undefined],
])("a chat record with %j", async (fields, expected) => {
  const run = await runOf("a.jsonl", jsonl({ messages, ...fields }))
  expect([run.expected, run.metadata]).toEqual([expected, undefined])
})

test.each([true, "fail", { intent: "refund" }, { calls: [REFUND, 7] }])(
  "the user's own %j is kept",
  async (expected) => {
    const run = await runOf("a.jsonl", jsonl({ messages, expected, metadata: { a: 1 } }))
    expect([run.expected, run.metadata]).toEqual([undefined, { a: 1, expected }])
  },
)

test("--map names either side", async () => {
  const record = { messages, gold: { steps: [REFUND], text: "Done" } }
  const run = await runOf("a.jsonl", jsonl(record), { map: "expected_calls=gold.steps,expected_output=gold.text" })
  expect(run.expected).toEqual({ calls: [REFUND], output: "Done" })
})

test("the rows of a table each add their calls, and the columns stay in the metadata", async () => {
  const csv = 'conversation,question,answer,Expected Tools,标准答案\nc,Hi,Hello,"find, check",Hi\nc,Go,No,refund,Done\n'
  const run = await runOf("a.csv", csv)
  expect(run.expected).toEqual({ calls: [{ tool: "find" }, { tool: "check" }, { tool: "refund" }], output: "Done" })
  expect(run.metadata).toEqual({ "Expected Tools": "find, check", 标准答案: "Hi" })
})

test.each([
  {
    actual_output: "No",
    tools_called: ["find"],
    expected_output: "Done",
    expected_tools: [{ name: "refund", input_parameters: A1 }],
  },
  {
    actualOutput: "No",
    toolsCalled: [{ name: "find" }],
    expectedOutput: "Done",
    expectedTools: [{ name: "refund", inputParameters: A1 }],
  },
])("a DeepEval case, alone or as a turn: %j", async (fields) => {
  const one = { input: "Refund A1", ...fields }
  for (const record of [one, { turns: [one] }]) {
    const run = await runOf("a.json", [record])
    expect([toolsOf(run).map(({ tool }) => tool), run.expected]).toEqual([
      ["find"],
      { calls: [REFUND], output: "Done" },
    ])
  }
})

test.each([
  [["tool_trajectory_avg_score", "response_match_score"], { calls: [REFUND], output: "Done" }],
  [["response_match_score"], { output: "Done" }],
  [["safety_v1"], undefined],
])("ADK's results by %j", async (metrics, expected) => {
  const said = (text) => ({ parts: [{ text }] })
  const actualInvocation = { userContent: said("Refund A1"), finalResponse: said("No") }
  const invocationEvents = [{ author: "a", content: { parts: [{ functionCall: { name: "refund", args: A1 } }] } }]
  const expectedInvocation = {
    ...actualInvocation,
    finalResponse: said("Done"),
    intermediateData: { invocationEvents },
  }
  const result = {
    evalId: "e",
    finalEvalStatus: 2,
    overallEvalMetricResults: metrics.map((metricName) => ({ metricName })),
    evalMetricResultPerInvocation: [{ actualInvocation, expectedInvocation }],
  }
  const run = await runOf("a.json", { evalCaseResults: [result] })
  expect([toolsOf(run), run.expected]).toEqual([[], expected])
})

test.each([
  ["12", { output: "12" }],
  [["12"], { output: "12" }],
  [["12", "twelve"], undefined],
  ["", undefined],
])("Inspect's target %j", async (target, expected) => {
  expect((await runOf("a.json", { id: 1, epoch: 1, target, messages })).expected).toEqual(expected)
})

test("a secret that only the expected actions hold is masked", async () => {
  const expected = { calls: [{ tool: "login", args: { password: "hunter2-horse" } }], output: "It is hunter2-horse." }
  const run = await runOf("a.jsonl", jsonl({ messages, expected }))
  const shown = JSON.stringify(new Secrets(foundIn(run)).mask(run).expected)
  expect([shown.includes("login"), shown.includes("hunter2")]).toEqual([true, false])
})
