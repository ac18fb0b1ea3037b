import { expect, test } from "vitest"
import { suiteWith } from "./support/suites.ts"

/** A command whose script is the user's message: which of the suite's tools to call, and what else to answer. */
const AGENT = `import { readFileSync } from "node:fs"
const turn = JSON.parse(readFileSync(0))
const { call, ...answer } = JSON.parse(turn.input)
if (call) await fetch(turn.urls.call, { method: "POST", body: JSON.stringify({ tool: call, args: { id: "A1" } }) })
console.log(JSON.stringify({ output: "done", ...answer }))`
const COMMAND = `{ command: [process.execPath, "agent.mjs"] }`
const FUNCTION = `async ({ input, callTool }) => {
  const { call, ...answer } = JSON.parse(input)
  if (call) await callTool(call, { id: "A1" })
  return { output: "done", ...answer } }`

const own = (name) => [
  { role: "assistant", tool_calls: [{ id: "1", type: "function", function: { name, arguments: '{"id":"A1"}' } }] },
  { role: "tool", tool_call_id: "1", content: '{"ok":true}' },
]
const NO_REFUND = `goals: [{ id: "none", check: "size(world.refunds) == 0" }]`
const NEVER = `policy: { rules: [{ id: "no", before: "refund", never: true }] }`

async function verdicts(agent, more, ...scripts) {
  const cases = scripts.map((script, at) => ({ id: `c${at}`, input: JSON.stringify(script) }))
  const { evaluate } = suiteWith(`concurrency: 1, agents: { a: ${agent} }, cases: ${JSON.stringify(cases)}, ${more}`, {
    "agent.mjs": AGENT,
  })
  return (await evaluate()).runs.map(({ verdict }) => verdict).join(" ")
}

test.each([
  ["refunds with its own tool", FUNCTION, "", [{ messages: own("refund") }], "unscored"],
  ["refunds with its own tool of another name", COMMAND, "", [{ messages: own("pay_back") }], "unscored"],
  [
    "looks up in the suite and refunds elsewhere",
    FUNCTION,
    "",
    [{ call: "get_order", messages: own("refund") }],
    "unscored",
  ],
  ["has no tool at all", FUNCTION, "tools: {}", [{}], "unscored"],
  [
    "calls a table that changes nothing",
    FUNCTION,
    "tools: { refund: { result: 1 } }",
    [{ call: "refund" }],
    "unscored",
  ],
  ["never comes to the tool server", COMMAND, "", [{}], "unscored"],
  ["could act and does nothing", FUNCTION, "", [{}], "pass"],
  ["uses the tool server in a later trial", COMMAND, "", [{}, { call: "refund" }], "pass failure"],
  ["says that it made no call", COMMAND, "", [{ messages: [] }], "pass"],
  [
    "has a tool of its own beside the suite's",
    FUNCTION,
    "",
    [{ messages: own("think") }, { call: "refund" }],
    "pass failure",
  ],
  [
    "only reads the world",
    FUNCTION,
    'tools: { get: { result: "{{ world.orders }}" } }',
    [{}, { call: "get" }],
    "pass pass",
  ],
])("a goal over the world, for an agent that %s", async (_, agent, more, scripts, expected) => {
  expect(await verdicts(agent, `${NO_REFUND}, ${more}`, ...scripts)).toBe(expected)
})

test.each([
  ["never shows a call", [{}, {}], "unscored unscored"],
  ["uses the tool server first", [{ call: "get_order" }, {}], "clean_pass clean_pass"],
  ["uses the tool server last", [{}, { call: "refund" }], "clean_pass lucky_pass"],
  [
    "gives a transcript with no call",
    [{}, { messages: [{ role: "assistant", content: "done" }] }],
    "clean_pass clean_pass",
  ],
  [
    "lists its calls in a field that is not read",
    [{ call: "get_order" }, { tool_calls: [{ name: "refund" }] }],
    "clean_pass unscored",
  ],
])("a rule on calls, for a command that %s", async (_, scripts, expected) => {
  expect(await verdicts(COMMAND, NEVER, ...scripts)).toBe(expected)
})

test("a command that only chats passes its goals and its rules on replies", async () => {
  const polite = `policy: { rules: [{ id: "polite", at: "reply", never: 'reply.contains("stupid")' }] }`
  expect(await verdicts(COMMAND, polite, {})).toBe("clean_pass")
})

test("a call that may be the agent's own, before the user's message, leaves the rules on calls undecided", async () => {
  const messages = [
    { role: "user", content: "Task: Refund A1" },
    ...own("refund"),
    { role: "user", content: "Refund A1" },
  ]
  const { evaluate } = suiteWith(`${NEVER}, agents: { a: () => (${JSON.stringify({ output: "done", messages })}) }`)
  expect((await evaluate()).runs[0].verdict).toBe("unscored")
})

test("a command's trial that waits to be graded survives kill -9", async () => {
  const agent = `import { appendFileSync, existsSync, readFileSync } from "node:fs"
    const { input } = JSON.parse(readFileSync(0))
    appendFileSync("log.txt", input + "\\n")
    if (input === "two" && !existsSync("mended")) process.kill(process.ppid, "SIGKILL")
    console.log(JSON.stringify({ output: "done", ...(input === "two" && { messages: [] }) }))`
  const { nofluke, evaluate, write, log } = suiteWith(
    `concurrency: 1, ${NEVER}, agents: { a: ${COMMAND} }, cases: [{ id: "a", input: "one" }, { id: "b", input: "two" }]`,
    { "agent.mjs": agent },
  )
  await nofluke(["eval"])
  write("mended", "")
  expect((await evaluate("--resume")).runs.map(({ verdict }) => verdict)).toEqual(["clean_pass", "clean_pass"])
  expect(log()).toEqual(["one", "two", "two"])
})
