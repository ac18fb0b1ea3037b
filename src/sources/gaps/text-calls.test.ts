import { describe, expect, test } from "vitest"
import { runFromMessages } from "../from-messages.ts"
import { noteGaps } from "./note-gaps.ts"

const user = (content) => ({ role: "user", content })
const agent = (content) => ({ role: "assistant", content })
const called = (name, content = null) => [
  { role: "assistant", content, tool_calls: [{ id: name, function: { name, arguments: "{}" } }] },
  { role: "tool", tool_call_id: name, content: "done" },
]
const gapsOf = (...messages) => runFromMessages([user("Refund A1"), ...messages], "r").gaps
const fence = (language, code) => `\`\`\`${language}\n${code}\n\`\`\``
const ARGS = '{"order_id": "A1"}'
const CALL = `{"name": "refund", "arguments": ${ARGS}}`

const SYNTAXES = {
  ReAct: `Thought: I should refund.\nAction: refund\nAction Input: ${ARGS}`,
  "ReAct in bold": `**Action:** refund\n**Action Input:** ${ARGS}`,
  "ReAct on one line": `I should refund. Action: refund Action Input: A1`,
  "ReAct with brackets": "Thought 1: Refund it.\nAction 1: refund[A1]",
  "ReAct with a JSON block": `Action:\n${fence("json", `{"action": "refund", "action_input": ${ARGS}}`)}`,
  "Chinese ReAct": `思考：需要退款。\n行动：refund\n行动输入：${ARGS}`,
  "Hermes with a Python dict": "<tool_call>\n{'arguments': {'order_id': 'A1'}, 'name': 'refund'}\n</tool_call>",
  "Qwen3-Coder": "<tool_call>\n<function=refund>\n<parameter=order_id>\nA1\n</parameter>\n</function>\n</tool_call>",
  "Qwen-Agent": `✿FUNCTION✿: refund\n✿ARGS✿: ${ARGS}`,
  "GLM 4.5": "<tool_call>refund\n<arg_key>order_id</arg_key>\n<arg_value>A1</arg_value>\n</tool_call>",
  "GLM 4": `refund\n${ARGS}`,
  "DeepSeek V3": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>refund\n${fence("json", ARGS)}<｜tool▁call▁end｜>`,
  "DeepSeek V3.1": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>refund<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜>`,
  "DeepSeek V3.2": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="refund">\n</｜DSML｜invoke>',
  "Llama's JSON": `<|python_tag|>{"name": "refund", "parameters": ${ARGS}}`,
  "Llama's tag": `<function=refund>${ARGS}</function>`,
  "Llama's Python": '[refund(order_id="A1")]',
  Mistral: `[TOOL_CALLS] [${CALL}]`,
  "Mistral's newer one": `[TOOL_CALLS]refund[ARGS]${ARGS}`,
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.refund:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|>`,
  MiniMax: '<minimax:tool_call>\n<invoke name="refund">\n<parameter name="order_id">A1</parameter>\n</invoke>',
  Harmony: `<|channel|>commentary to=functions.refund <|constrain|>json<|message|>${ARGS}<|call|>`,
  Gemini: `I will refund it.\n${fence("tool_code", 'print(default_api.refund(order_id="A1"))')}`,
  "Anthropic's XML": '<function_calls>\n<invoke name="refund">\n<parameter name="order_id">A1</parameter>\n</invoke>',
  Cline: "I will run it.\n\n<execute_command>\n<command>refund A1</command>\n</execute_command>",
  InternLM: `<|action_start|><|plugin|>${CALL}<|action_end|>`,
  "bare JSON": CALL,
  "JSON with no arguments apart": '{"tool": "refund", "order_id": "A1"}',
  YAML: "tool: refund\nargs:\n  order_id: A1",
  "tags for the name and the input": "<tool>refund</tool><tool_input>A1</tool_input>",
  "Python after thinking": '<think>It is due.</think>\n[refund(order_id="A1")]',
  "smolagents' code": 'Thought: It is due.\n<code>\nprint(refund("A1"))\n</code>',
  "JSON after words": `One moment. {"tool": "refund", "args": ${ARGS}}`,
  "JSON alone in a fence": fence("json", CALL),
  "smolagents' list": "Calling tools:\n[{'function': {'name': 'refund', 'arguments': {'order_id': 'A1'}}}]",
  "a log line": 'Calling tool: refund(order_id="A1")',
  "a log line in brackets": `[Tool call: refund ${ARGS}]`,
  "a log line in Chinese": `调用工具：refund，参数：${ARGS}`,
}

describe.each(Object.entries(SYNTAXES))("a call in the syntax of %s", (_, text) => {
  test.each([
    ["the record ends", []],
    ["the model goes on", [agent("Refunded.")]],
    ["a message follows", [user("ok"), agent("Refunded.")]],
  ])("leaves a gap when %s", (_, rest) => {
    expect(gapsOf(agent(text), ...rest)).toEqual([
      { message: expect.stringContaining("step 2"), steps: true, only: "calls", after: "1" },
    ])
  })

  test("leaves none when the call is recorded too", () => {
    expect(gapsOf(...called("refund", text), agent("Refunded."))).toBeUndefined()
  })
})

test.each([
  [`I will list them.\n${fence("bash", "ls")}`, "README.md\nsrc\npackage.json"],
  [`I will list them.\n${fence("", "ls -l")}`, "total 8\n-rw-r--r-- 1 a a 0 README.md"],
  [`Next.\n${fence("bash", "refund A1")}`, "<returncode>0</returncode>"],
  [`Next.\n${fence("bash", "refund A1")}`, "Exit code: 0\nRefunded"],
  [`Next.\n${fence("bash", "refund A1")}`, "Your command ran successfully and did not produce any output."],
  [`Next.\n${fence("python", 'refund("A1")')}`, "exitcode: 0 (execution succeeded)\nCode output: ok"],
  [`Next.\n${fence("python", 'refund("A1")')}`, '{"ok": true}'],
  ['Thought: refund.\n<code>\nprint(refund("A1"))\n</code>', "Observation:\nExecution logs:\nok"],
  ["<refund>\n<order_id>A1</order_id>\n</refund>", "[refund] Result:\nok"],
  ["<search>refund rules</search>", "<information>Within 30 days.</information>"],
  ["Action: refund A1", "Observation: Refunded."],
  ["REFUND A1", "Observation: Refunded."],
  ["@@refund A1@@", "<tool_result>ok</tool_result>"],
  ["好的，正在处理。", "工具返回：成功"],
])("%j answered by %j leaves a gap", (text, answer) => {
  expect(gapsOf(agent(text), user(answer), agent("Done."))).toMatchObject([{ steps: true, only: "calls" }])
})

test("any answer to code may be its output where the system prompt says that code is run", () => {
  const turns = [agent(`Next.\n${fence("bash", "refund A1")}`), user("refunded order A1")]
  const under = (content) => runFromMessages([{ role: "system", content }, ...turns], "r").gaps
  expect(under("Write one command. Your command will be executed.")).toHaveLength(1)
  expect(under("You help people write commands.")).toBeUndefined()
})

const SAMPLES = [
  `Run this:\n${fence("bash", "npm install")}`,
  `Like so:\n${fence("python", 'def refund(order_id):\n    print("ok")\n\nrefund(order_id="A1")')}`,
  `A call looks like this:\n${fence("json", CALL)}`,
  `Hermes writes:\n${fence("xml", `<tool_call>${CALL}</tool_call>`)}\nThe server parses it.`,
  `ReAct looks like this:\n${fence("", `Action: refund\nAction Input: ${ARGS}`)}`,
  "Qwen wraps calls in `<tool_call>` tags, and Llama writes `<function=name>`.",
  "Qwen wraps each call in <tool_call> tags for you.",
  "Problem: no signal.\nAction: restart the router (it takes a minute).",
  "操作：请重启路由器。",
  'Thought: I know it.\nAction: Final Answer\nAction Input: "Yes"',
  '{"name": "Ada", "age": 36}',
  fence("json", '{"command": "npx", "args": ["-y", "server"]}'),
  'print("hello")',
  "Function: parse(text) returns a list.",
  '{"name": "refund", "description": "Refunds", "parameters": {"type": "object", "properties": {}}}',
  "<summary>\n<status>done</status>\n</summary>",
  "See [the form](https://example.com/refund?to=me) for item(s) that you return.",
]
const ANSWERS = [
  "Thanks!",
  "ok",
  "谢谢",
  "And on Windows?",
  "that did not work",
  "I ran it and got:\nTraceback (most recent call last):",
  "Now do the same for src/app.ts",
  "great, works",
  "make it shorter",
  "👍",
]

test.each(SAMPLES)("the sample or prose %j leaves no gap, whatever the person says next", (text) => {
  expect(gapsOf(agent(text))).toBeUndefined()
  expect(ANSWERS.filter((answer) => gapsOf(agent(text), user(answer), agent("Sure.")))).toEqual([])
})

test.each([ARGS, "Result: it works now", "Observation: you did not answer me", "A1-20931"])(
  "the person's %j after plain words is no result",
  (answer) => {
    expect(gapsOf(agent("Which order (the id)?"), user(answer), agent("Thanks."))).toBeUndefined()
  },
)

test("a recorded call does not stand for a written call of another tool, or for a second one", () => {
  expect(gapsOf(...called("get_order", SYNTAXES.ReAct))).toHaveLength(1)
  expect(gapsOf(...called("refund", `${SYNTAXES.ReAct}\n${SYNTAXES.ReAct}`))).toHaveLength(1)
  expect(gapsOf(...called("refund"), agent(SYNTAXES.ReAct))).toMatchObject([{ after: "3" }])
})

test("where calls are recorded, text that the person answers was not run", () => {
  expect(gapsOf(...called("get_order"), agent(CALL), user("Sorry, I do not understand that."))).toBeUndefined()
  expect(gapsOf(...called("get_order"), agent(CALL), user("Error: I found no such order"))).toHaveLength(1)
})

test("a long run gets one gap, however often it is looked at", () => {
  const run = runFromMessages(
    Array.from({ length: 500 }, () => agent(SYNTAXES.ReAct)),
    "r",
  )
  noteGaps(run)
  expect(run.gaps).toEqual([{ message: expect.stringContaining("499 more"), steps: true, only: "calls" }])
})
