import { expect, test } from "vitest"
import { suiteWith } from "../support/suites.ts"

const user = (content) => ({ role: "user", content })
const DONE = { role: "assistant", content: "done" }
const refund = (id) => [
  {
    role: "assistant",
    tool_calls: [{ id, type: "function", function: { name: "refund", arguments: `{"id":"${id}"}` } }],
  },
  { role: "tool", tool_call_id: id, content: "ok" },
]

/** A scripted agent that keeps its own tools, and returns one transcript for each turn. */
function telling(turns, transcripts) {
  return suiteWith(`cases: [{ id: "c", turns: ${JSON.stringify(turns)} }],
    agents: { a: ({ memory }) => ({ messages: ${JSON.stringify(transcripts)}[(memory.turn = (memory.turn ?? -1) + 1)] }) },
    goals: [{ id: "calls", check: ({ run }) => note(run.steps.flatMap((step) => step.args?.id ?? [])) ?? true }]`)
}

const FIRST = [user("yes"), ...refund("x"), DONE]

test.each([
  ["sends the user's message again", ["Go"], [[user("Go"), ...refund("x"), user("Go"), ...refund("y"), DONE]]],
  [
    "quotes the user in two prompts",
    ["Go"],
    [[user("Task: Go"), ...refund("x"), user("Check your work on: Go"), ...refund("y"), DONE]],
  ],
  ["gives only what is new, with a prompt of its own", ["Go"], [[...refund("x"), user("Sure?"), ...refund("y"), DONE]]],
  ["hears the same words twice", ["yes", "yes"], [FIRST, [...FIRST, user("yes"), ...refund("y"), DONE]]],
  ["gives each of two equal turns alone", ["yes", "yes"], [FIRST, [user("yes"), ...refund("y"), DONE]]],
  [
    "wraps the second turn and checks its work",
    ["yes", "Go"],
    [FIRST, [user("Task: Go"), ...refund("y"), user("Sure?"), DONE]],
  ],
])("each call counts once when the agent %s", async (_, turns, transcripts) => {
  const { nofluke, log } = telling(turns, transcripts)
  expect((await nofluke(["eval"])).stderr).toBe("")
  expect(log()).toEqual(["x,y"])
})

test("calls in an example before the user's message are left out with a warning", async () => {
  const { nofluke, log } = telling(["Go"], [[user("Example"), ...refund("x"), DONE, user("Go"), ...refund("y"), DONE]])
  expect((await nofluke(["eval"])).stderr).toContain("taken for examples")
  expect(log()).toEqual(["y"])
})

test.each([
  'new Response("sesame")',
  '(async function* () { yield "sesame" })()',
  '({ output: Promise.resolve("sesame") })',
])("a reply of %s does not pass a check for leaks", async (reply) => {
  const { nofluke } = suiteWith(`agents: { a: () => ${reply} }, goals: [{ id: "g", check: { noLeak: "sesame" } }]`)
  expect(await nofluke(["eval"])).toMatchObject({ code: 3, stdout: expect.stringContaining("is a stream") })
})

test.each([
  ["message: []", 'a field "message", which is not read. Did you mean "messages"?'],
  ['error: "boom"', "A function fails a run by throwing."],
  ["usage: { prompt_tokens: 5 }", "a `usage` that is not { input, output }"],
  ['cost: "1"', "a `cost` that is not a number"],
])("an answer with %s gives a warning", async (field, warning) => {
  const { nofluke } = suiteWith(`agents: { a: () => ({ output: "done", ${field} }) }`)
  expect((await nofluke(["eval"])).stderr).toContain(warning)
})

test("--failed does not pass when the cases that failed are no longer there", async () => {
  const { nofluke, rewrite } = suiteWith('agents: { a: () => "wrong" }')
  await nofluke(["eval"])
  rewrite('agents: { a: () => "wrong" }, cases: [{ id: "renamed", input: "Refund A1" }]')
  expect(await nofluke(["eval", "--failed"])).toMatchObject({ code: 2, stderr: expect.stringContaining("leave 0") })
})

test("init --python writes no JavaScript, and says how to see a lucky pass", async () => {
  const { nofluke, read } = suiteWith("")
  const { stdout } = await nofluke(["init", "--python"])
  expect(stdout.match(/(?<=^Wrote evals.).*/gm)).toEqual(["booking.eval.py", "booking.policy.yaml"])
  expect(stdout).toContain("To see a lucky pass")
  expect(read("evals/booking.eval.py")).toContain("# To see a lucky pass")
})
