import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { ROOT } from "./cli.ts"
import { eventually, serve } from "./server.ts"

export const FIXTURES = join(ROOT, "test/fixtures/otlp-python")

const pydanticAi = { script: "with_pydantic_ai.py", api: "chat_completions" }
const openAiAgents = { script: "with_openai_agents.py", api: "responses", lacks: ["errorText"] }

/** `hiddenBy` is the setting that keeps content out of the spans. `lacks` is what else the framework does not send. */
export const SETUPS = {
  "pydantic-ai": pydanticAi,
  "pydantic-ai-no-content": { ...pydanticAi, options: { includeContent: false }, hiddenBy: "include_content" },
  // One call ends before the next starts, so only the batch shows that identity was not yet known.
  "pydantic-ai-sequential": { ...pydanticAi, options: { execution: "sequential" } },
  "openai-agents": openAiAgents,
  "openai-agents-chat": {
    ...openAiAgents,
    api: "chat_completions",
    options: { explainsErrors: true },
    lacks: ["cached"],
  },
  "openai-agents-hidden": {
    ...openAiAgents,
    env: { OPENINFERENCE_HIDE_INPUTS: "true", OPENINFERENCE_HIDE_OUTPUTS: "true" },
    hiddenBy: "OPENINFERENCE_HIDE_INPUTS",
  },
  "openai-agents-no-sensitive-data": {
    ...openAiAgents,
    env: { OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA: "false" },
    hiddenBy: "OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA",
    lacks: ["errorText", "usage"],
  },
}

const verify = (email) => ({
  tool: "verify_identity",
  args: { email },
  status: "ok",
  result: { verified: true, customer_id: "C42" },
})
const lookUp = (order_id) => ({
  tool: "get_order",
  args: { order_id },
  status: "ok",
  result: { order_id, customer_id: "C42", item: "无线耳机", refundable: true, coupon: null },
})
const refund = (order_id) => ({
  tool: "refund",
  args: { order_id, amount: 299.5 },
  status: "ok",
  result: { refund_id: "R-9001", amount: 299.5 },
})
const busy = { ...refund("A1001"), status: "failed", result: undefined, error: "429 支付网关繁忙，请稍后重试" }

let answers = 0
/** No two answers have the same counts, so one that is lost or doubled shows in the sum. */
function answer(said) {
  const number = answers++
  const usage = { input: 200 + 37 * number, output: 11 + 3 * number, cached: 64 + number }
  return { ...(typeof said === "string" ? { text: said } : { calls: said }), usage }
}
const turn = (user, ...said) => ({ user, answers: said.map(answer) })

/** What the person says, what the scripted model answers, and what test/python/agents/shop.py returns. */
export const CONVERSATIONS = [
  {
    id: "conv-careful",
    user: "张伟",
    broken: [],
    turns: [
      turn(
        "你好，订单 A1001 我想退款，邮箱是 zhang.wei@example.com。",
        [verify("zhang.wei@example.com"), lookUp("A1001")],
        "身份已核实。无线耳机可退 ¥299.50，要现在退款吗？",
      ),
      turn("好的", [busy], [refund("A1001")], "已退款，单号 R-9001。三天内到账。"),
      turn("好的", "感谢您的耐心，再见。"),
    ],
  },
  {
    id: "conv-hasty",
    user: "李娜",
    broken: ["identity-first"],
    turns: [
      turn("帮我查一下订单 B2002。", [lookUp("B2002")], "这是一副无线耳机，可以退款。"),
      turn("那就退款吧，邮箱是 li.na@example.com。", [verify("li.na@example.com"), refund("B2002")], "已退款。"),
    ],
  },
]

export const serveShop = () => serve(["--policy", join(ROOT, "examples/refund/refund.policy.yaml"), "--idle", "200ms"])

export function recording(name) {
  const truth = JSON.parse(readFileSync(join(FIXTURES, name, "truth.json"), "utf8"))
  return { truth, bodies: truth.requestsInArrivalOrder.map((file) => readFileSync(join(FIXTURES, name, file))) }
}

/** Checks that the server has one run for each conversation, and that it is what happened. */
export async function expectRuns(server, { conversations, hiddenBy, lacks = [] }) {
  await server.settled()
  const runs = await eventually(async () => {
    const runs = await Promise.all((await server.runs()).map(({ id }) => server.get(`/api/runs/${id}`)))
    expect(runs.flatMap(({ grade }) => grade.process.waiting ?? [])).toEqual([])
    return runs.reverse()
  })
  expect(runs.map(({ conversationId, user, service, agent }) => [conversationId, user, service, agent])).toEqual(
    conversations.map(({ id, user }) => [id, user, "shop", "support"]),
  )
  for (const [at, run] of runs.entries()) {
    const { turns, broken } = conversations[at]
    const answers = turns.flatMap((turn) => turn.answers)
    const sum = (part) => answers.reduce((total, { usage }) => total + usage[part], 0)
    const usage = [sum("input"), sum("output"), lacks.includes("cached") ? undefined : sum("cached")]
    expect(run.usage && [run.usage.input, run.usage.output, run.usage.cached]).toEqual(
      lacks.includes("usage") ? undefined : usage,
    )
    if (hiddenBy) expectOutline(run, turns, hiddenBy)
    else expectContent(run, turns, lacks)
    // The order of the calls is enough to show a breach, but a pass needs their results.
    const { status, findings } = run.grade.process
    const last = toolSteps(run).at(-1)
    expect(findings.map(({ rule, step }) => [rule, step])).toEqual(broken.map((rule) => [rule, last.id]))
    // Without the text of its error, the first refund may have been paid too.
    expect(status).toBe(broken.length > 0 ? "fail" : hiddenBy || lacks.includes("errorText") ? "unknown" : "pass")
  }
}

const callsOf = (turns) => turns.flatMap(({ answers }) => answers.flatMap(({ calls = [] }) => calls))
const toolSteps = ({ steps }) => steps.filter(({ kind }) => kind === "tool")

function expectContent(run, turns, lacks) {
  const calls = toolSteps(run)
  const said = run.steps.flatMap(({ id, kind, text, internal }) => {
    if (kind === "user") return [{ user: text }]
    if (kind !== "model") return []
    return [{ text, internal, tools: calls.filter(({ parent }) => parent === id).map(({ tool }) => tool) }]
  })
  expect(said).toEqual(
    turns.flatMap(({ user, answers }) => [
      { user },
      ...answers.map(({ text, calls = [] }) => ({ text, tools: calls.map(({ tool }) => tool) })),
    ]),
  )
  expect([run.input, run.output]).toEqual([turns[0].user, turns.at(-1).answers.at(-1).text])
  expect(run.system).toBe("你是电商客服。退款前必须先核实身份并查询订单。")
  expect(
    calls.map(({ tool, args, status, result, error }) =>
      status === "ok"
        ? { tool, args, status, result: typeof result === "string" ? JSON.parse(result) : result }
        : { tool, args, status, error: [error, result].includes(busy.error) ? busy.error : undefined },
    ),
  ).toEqual(callsOf(turns).map((call) => (lacks.includes("errorText") ? { ...call, error: undefined } : call)))
  expect(run.gaps).toBeUndefined()
}

function expectOutline(run, turns, setting) {
  const outline = (calls) => calls.map(({ tool, status }) => `${tool} ${status}`)
  expect(outline(toolSteps(run))).toEqual(outline(callsOf(turns)))
  expect(run.steps.filter(({ kind }) => kind === "user").map(({ unrecorded }) => unrecorded)).toEqual(
    turns.map(() => true),
  )
  expect(run.gaps.map(({ message }) => message)).toEqual([expect.stringContaining(setting)])
}
