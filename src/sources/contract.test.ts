import { readFileSync } from "node:fs"
import {
  AIMessage,
  HumanMessage,
  mapChatMessagesToStoredMessages,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages"
import { describe, expect, test } from "vitest"
import { jsonl, knownBefore, readFile, toolsOf } from "./fixtures/read.ts"
import { FORMAT_NAMES } from "./formats.ts"

// One conversation in every format: `verify` and `get_order` in one batch, of which the second fails, then `refund`.
const [SYSTEM, ASK, REPLY] = ["Be careful.", "Refund A1", "Refunded."]
const verify = { id: "c1", name: "verify", args: { email: "a@b.c" }, result: '{"verified":true}' }
const order = { id: "c2", name: "get_order", args: { order_id: "A1" }, result: "no such order", failed: true }
const refund = { id: "c3", name: "refund", args: { order_id: "A1" }, result: "done" }
const turns = (write) => [[verify, order], [refund]].flatMap(write)
const opening = [
  { role: "system", content: SYSTEM },
  { role: "user", content: ASK },
]
const closing = { role: "assistant", content: REPLY }

const chatCall = (call) => ({
  id: call.id,
  type: "function",
  function: { name: call.name, arguments: JSON.stringify(call.args) },
})
const chat = (mark) => [
  ...opening,
  ...turns((calls) => [
    { role: "assistant", content: null, tool_calls: calls.map(chatCall) },
    ...calls.map((call) => ({ role: "tool", tool_call_id: call.id, content: call.result, ...(call.failed && mark) })),
  ]),
  closing,
]
const failedChat = chat({ is_error: true })
const items = turns((calls) => [
  { type: "reasoning", summary: [] },
  ...calls.map((call) => ({
    type: "function_call",
    call_id: call.id,
    name: call.name,
    arguments: JSON.stringify(call.args),
  })),
  ...calls.map((call) => ({
    type: "function_call_output",
    call_id: call.id,
    output: call.result,
    status: call.failed ? "failed" : "completed",
  })),
])
const vercel = (args, result) => [
  ...opening,
  ...turns((calls) => [
    {
      role: "assistant",
      content: calls.map((call) => ({
        type: "tool-call",
        toolCallId: call.id,
        toolName: call.name,
        [args]: call.args,
      })),
    },
    {
      role: "tool",
      content: calls.map((call) => ({
        type: "tool-result",
        toolCallId: call.id,
        toolName: call.name,
        ...result(call),
      })),
    },
  ]),
  closing,
]
const langchain = [
  new SystemMessage(SYSTEM),
  new HumanMessage(ASK),
  ...turns((calls) => [
    new AIMessage({ content: "", tool_calls: calls.map(({ id, name, args }) => ({ id, name, args })) }),
    ...calls.map(
      (call) =>
        new ToolMessage({ content: call.result, tool_call_id: call.id, status: call.failed ? "error" : "success" }),
    ),
  ]),
  new AIMessage(REPLY),
]
const python = readFileSync(new URL("fixtures/langchain-python.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
const at = (second) => `2025-03-14T09:00:0${second}Z`
const generation = (second, upTo) => ({
  id: `g${second}`,
  type: "GENERATION",
  startTime: at(second),
  input: failedChat.slice(0, upTo),
  output: failedChat[upTo],
})
const toolSpan = (second, call) => ({
  id: `t${second}`,
  type: "TOOL",
  name: call.name,
  startTime: at(second),
  endTime: at(second),
  input: call.args,
  output: call.result,
  level: call.failed ? "ERROR" : "DEFAULT",
})
const generations = [generation(0, 2), generation(3, 5), generation(5, 7)]

const SAMPLES = [
  ["openai-chat", "a record", { messages: failedChat }],
  ["openai-chat", "a bare list", failedChat],
  ["openai-chat", "a message on each line", jsonl(...failedChat)],
  [
    "openai-chat",
    "a request and its response",
    { request: { messages: failedChat.slice(0, -1) }, response: { choices: [{ message: closing }] } },
  ],
  [
    "openai-chat",
    "a turn split across messages",
    failedChat.flatMap(
      (message) => message.tool_calls?.map((call) => ({ role: "assistant", tool_calls: [call] })) ?? [message],
    ),
  ],
  ["openai-responses", "items", { messages: [...opening, ...items, closing] }],
  [
    "openai-responses",
    "a request and its response",
    {
      request: { instructions: SYSTEM, input: [opening[1], ...items] },
      response: { output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text: REPLY }] }] },
    },
  ],
  [
    "anthropic",
    "a request",
    {
      system: [{ type: "text", text: SYSTEM }],
      messages: [
        opening[1],
        ...turns((calls) => [
          {
            role: "assistant",
            content: calls.map((call) => ({ type: "tool_use", id: call.id, name: call.name, input: call.args })),
          },
          {
            role: "user",
            content: calls.map((call) => ({
              type: "tool_result",
              tool_use_id: call.id,
              content: [{ type: "text", text: call.result }],
              is_error: call.failed,
            })),
          },
        ]),
        closing,
      ],
    },
  ],
  ["vercel-ai", "version 4", vercel("args", (call) => ({ result: call.result, isError: call.failed }))],
  [
    "vercel-ai",
    "version 5",
    vercel("input", (call) => ({ output: { type: call.failed ? "error-text" : "text", value: call.result } })),
  ],
  ["langchain", "toJSON", { messages: langchain }],
  ["langchain", "stored messages", mapChatMessagesToStoredMessages(langchain)],
  ...python.map((line) => ["langchain", `Python's ${JSON.parse(line).id}`, line]),
  [
    "csv",
    "a row for each message",
    `role,content,tool,args,status
system,${SYSTEM}
user,${ASK}
assistant,,verify,"{""email"":""a@b.c""}"
assistant,,get_order,"{""order_id"":""A1""}"
tool,"{""verified"":true}",verify
tool,no such order,get_order,,error
tool,done,refund,"{""order_id"":""A1""}"
assistant,${REPLY}`,
  ],
  ["tau-bench", "results", [{ task_id: 0, reward: 1, traj: chat({ content: "Error: no such order" }) }]],
  [
    "tau2",
    "results",
    {
      info: { environment_info: { policy: SYSTEM } },
      simulations: [
        {
          task_id: "0",
          messages: [
            opening[1],
            ...turns((calls) => [
              { role: "assistant", tool_calls: calls.map(({ id, name, args }) => ({ id, name, arguments: args })) },
              ...calls.map((call) => ({ role: "tool", id: call.id, content: call.result, error: call.failed })),
            ]),
            closing,
          ],
        },
      ],
    },
  ],
  [
    "inspect",
    "a JSON log",
    {
      status: "success",
      eval: {},
      samples: [
        {
          id: 1,
          epoch: 1,
          messages: [
            ...opening,
            ...turns((calls) => [
              {
                role: "assistant",
                content: "",
                tool_calls: calls.map(({ id, name, args }) => ({ id, function: name, arguments: args })),
              },
              ...calls.map((call) => ({
                role: "tool",
                tool_call_id: call.id,
                content: call.result,
                error: call.failed && { type: "unknown" },
              })),
            ]),
            closing,
          ],
        },
      ],
    },
  ],
  [
    "langfuse",
    "with tool observations",
    {
      trace: { id: "t" },
      observations: [toolSpan(4, refund), toolSpan(1, verify), toolSpan(2, order), ...generations],
    },
  ],
  ["langfuse", "with generations only", { id: "t", observations: generations }],
  [
    "atif",
    "a trajectory",
    {
      schema_version: "ATIF-v1.6",
      steps: [
        { source: "system", message: SYSTEM },
        { source: "user", message: ASK },
        ...turns((calls) => [
          {
            source: "agent",
            message: "",
            tool_calls: calls.map((call) => ({
              tool_call_id: call.id,
              function_name: call.name,
              arguments: call.args,
            })),
            observation: {
              results: calls.map((call) => ({
                source_call_id: call.id,
                content: call.result,
                extra: { is_error: call.failed },
              })),
            },
          },
        ]),
        { source: "agent", message: REPLY },
      ],
    },
  ],
]

test("every format has a sample", () => {
  expect(new Set(SAMPLES.map(([format]) => format))).toEqual(new Set(FORMAT_NAMES))
})

describe.each(SAMPLES)("%s: %s", (format, _, content) => {
  test("is recognised by its shape, and gives the same conversation as the others", async () => {
    const { runs, problems, warnings } = await readFile("sample.txt", content)
    expect([runs.length, problems, warnings]).toEqual([1, [], []])
    const [run] = runs
    expect(run).toMatchObject({ system: SYSTEM, input: ASK, output: REPLY })
    expect(run.steps.map(({ id, kind, parent }) => [id, kind, parent].join(" ").trim())).toEqual([
      "1 user",
      "2 model",
      "3 tool 2",
      "4 tool 2",
      "5 model",
      "6 tool 5",
      "7 model",
    ])
    expect(toolsOf(run)).toMatchObject([
      { tool: "verify", args: verify.args, result: verify.result, status: "ok", returnedAfter: "4" },
      { tool: "get_order", args: order.args, result: expect.stringContaining(order.result), status: "failed" },
      { tool: "refund", args: refund.args, result: "done", status: "ok" },
    ])
    expect(knownBefore(run)).toEqual([[], [], ["verify", "get_order"]])
    expect(JSON.parse(JSON.stringify(run))).toStrictEqual(run)
  })

  test("is read alike under --format, and refused under the wrong one", async () => {
    expect(await readFile("sample.txt", content, { format })).toEqual(await readFile("sample.txt", content))
    const wrong = await readFile("sample.txt", content, { format: format === "anthropic" ? "langchain" : "anthropic" })
    expect(wrong.runs).toEqual([])
    expect(wrong.problems[0].message).toMatch(/format|not valid JSON/)
  })
})

/** The value once for each field or item in it, with that one replaced. */
function* damaged(value, replacement) {
  if (typeof value !== "object" || value === null) return
  for (const [key, child] of Object.entries(value)) {
    for (const other of [replacement, ...damaged(child, replacement)]) {
      yield Array.isArray(value) ? value.with(Number(key), other) : { ...value, [key]: other }
    }
  }
}

test.each(SAMPLES.filter(([, , content]) => typeof content !== "string"))(
  "%s: %s, damaged in any one place, costs no other record",
  async (_, __, content) => {
    const sample = JSON.parse(JSON.stringify(content))
    const records = [null, 7, "x", [null], {}, { toString: 1 }].flatMap((replacement) => [
      ...damaged(sample, replacement),
    ])
    const { runs } = await readFile("damaged.jsonl", jsonl(...records, { id: "last", messages: [] }))
    expect(runs.map((run) => run.id)).toContain("last")
    const texts = runs.flatMap((run) => run.steps.flatMap((step) => [step.id, step.text ?? "", step.tool ?? ""]))
    expect(new Set(texts.map((text) => typeof text))).toEqual(new Set(["string"]))
  },
)
