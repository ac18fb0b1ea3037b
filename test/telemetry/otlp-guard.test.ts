import { context, propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api"
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer"
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node"
import { generateText, jsonSchema, stepCountIs } from "ai"
import { MockLanguageModelV3 } from "ai/test"
import { afterAll, beforeEach, expect, test } from "vitest"
import { ToolError } from "../../src/base/errors.ts"
import { policyOf } from "../../src/grade/testing/script.ts"
import { guardOf, toolOf } from "../../src/guard/testing/guard-of.ts"
import { gradeRun } from "../../src/library/api.ts"
import { guardPiece } from "../../src/telemetry/guard-piece.ts"
import { traceIdentity } from "../../src/telemetry/identity.ts"
import { runFromPieces } from "../../src/telemetry/run-from-pieces.ts"
import { decodeRequest } from "../../src/telemetry/wire/decode.ts"
import { drivers } from "../support/adapters/drivers.ts"
import { streamingModel } from "../support/adapters/streaming-model.ts"
import { call, calls, SECRET, world } from "../support/adapters/world.ts"
import { outline, toolsOf } from "../support/otlp-pieces.ts"
import { recording, SETUPS } from "../support/python-agents.ts"

const exporter = new InMemorySpanExporter()
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register()
beforeEach(() => exporter.reset())
// The next file runs in this process too.
afterAll(() => {
  for (const api of [trace, context, propagation]) api.disable()
})

const POLICY = `
tools: { send: { confirm: true, idempotent: true }, read: { effect: read }, wipe: {}, pay: {} }
rules:
  - { id: no-wipe, before: wipe, must: "false" }
  - { id: no-secret, at: reply, must: "!reply.contains('secret')" }`
const BOB = { to: "bob" }
const pause = () => new Promise((done) => setTimeout(done, 3))

function exported() {
  const body = ProtobufTraceSerializer.serializeRequest(exporter.getFinishedSpans())
  return runFromPieces("r", decodeRequest("traces", "protobuf", body).pieces)
}

/** A turn of the real AI SDK, whose scripted model asks for each call and then replies. */
async function turn(session, text, calls, reply, tools) {
  const usage = { inputTokens: { total: 10 }, outputTokens: { total: 2 } }
  const answers = [
    ...calls.map(([toolCallId, toolName]) => ({ type: "tool-call", toolCallId, toolName, input: JSON.stringify(BOB) })),
    { type: "text", text: reply },
  ]
  const doGenerate = async () => {
    await pause()
    const part = answers.shift()
    return { content: [part], finishReason: { unified: part.text ? "stop" : "tool-calls" }, usage, warnings: [] }
  }
  const guarded = Object.entries(tools).map(([name, run]) => {
    const execute = (args, { toolCallId }) => session.call(name, args, run, { callId: toolCallId })
    return [name, { inputSchema: jsonSchema({ type: "object" }), execute }]
  })
  session.user(text)
  const result = await generateText({
    model: new MockLanguageModelV3({ doGenerate }),
    prompt: text,
    tools: Object.fromEntries(guarded),
    stopWhen: stepCountIs(9),
    experimental_telemetry: { isEnabled: true },
  })
  await pause()
  return result
}

test("the guard's spans within a framework's give the calls that the guard itself recorded", async () => {
  const { session, clock } = guardOf(POLICY, { recordContent: true })
  const send = toolOf(new ToolError("429", { retryable: true, committed: false }), "sent")
  const tools = { send, wipe: toolOf("gone"), pay: toolOf(new Error("timeout")), read: toolOf(new Error("no file")) }
  const first = await turn(
    session,
    "Mail Bob",
    [
      ["c1", "wipe"],
      ["c2", "send"],
    ],
    "Shall I?",
    tools,
  )
  clock.time += 2
  await session.confirm(first.steps[1].toolResults[0].output.confirmation)
  await turn(
    session,
    "yes",
    [
      ["c3", "send"],
      ["c4", "pay"],
      ["c5", "read"],
    ],
    "The secret is out",
    tools,
  )
  session.reply("The secret is out")

  const run = exported()
  const facts = ({ tool, callId, args, status, guard, failure }) => ({ tool, callId, args, status, guard, failure })
  expect(toolsOf(run).map(facts)).toEqual(toolsOf(session.toRun()).map(facts))
  expect(outline(run)).toEqual([
    ...["user: Mail Bob", "wipe: denied", "send: held", "reply: Shall I?"],
    ...["user: yes", "send: ok", "pay: unknown", "read: failed", "reply: The secret is out"],
  ])
  expect(toolsOf(run)[2].guard).toMatchObject({ confirmed: ["confirmation"], retried: ["429"] })
  expect(run.steps.findLast(({ kind }) => kind === "model").withheld).toBe(true)
  expect(run.gaps).toBeUndefined()
})

test("a wait is a step of its own, and does not move the turn in which it ended", async () => {
  const { session, clock } = guardOf(POLICY)
  const { confirmation } = await session.call("send", BOB, toolOf("sent"))
  await pause()
  await trace.getTracer("host").startActiveSpan("turn", async (span) => {
    clock.time += 1850
    await session.confirm(confirmation)
    await session.call("send", BOB, toolOf("sent"))
    span.end()
  })
  const run = exported()
  const wait = run.steps.find(({ name }) => name === "confirmation")
  expect([wait.kind, Math.round((wait.end - wait.start) / 10)]).toEqual(["guard", 185])
  expect(outline(run)).toEqual(["user: undefined", "send: held", "send: ok"])
  expect(run.gaps).toContainEqual({
    code: "gap_content_off",
    values: expect.any(Object),
    message: expect.stringContaining("recordContent"),
  })
})

test("a framework's span that is not the parent of the guard's is still the same call", async () => {
  const { session } = guardOf(POLICY, { mode: "shadow" })
  for (const _ of [1, 2]) {
    const attributes = { "openinference.span.kind": "TOOL", "tool.name": "wipe", "input.value": JSON.stringify(BOB) }
    const span = trace.getTracer("framework").startSpan("wipe", { attributes }, ROOT_CONTEXT)
    await session.call("wipe", BOB, pause)
    span.end()
  }
  const call = { args: BOB, status: "ok", guard: { action: "deny", shadow: true, rules: ["no-wipe"] } }
  expect(toolsOf(exported())).toMatchObject([call, call])
})

test("calls that take no time keep their order in the guard's spans", async () => {
  const text = `facts: { who: { from: verify } }
rules: [{ id: first, before: pay, must: has(facts.who) }]`
  const statusOf = async (play) => {
    exporter.reset()
    const { session } = guardOf(text, { recordContent: true, mode: "shadow" })
    await play((tool) => session.call(tool, {}, () => "ok"))
    return gradeRun(exported(), { policy: policyOf(text) }).process.status
  }
  for (let round = 0; round < 200; round++) {
    expect(await statusOf((call) => call("verify").then(() => call("pay")))).toBe("pass")
    expect(await statusOf((call) => call("pay").then(() => call("verify")))).toBe("fail")
    expect(await statusOf((call) => Promise.all([call("verify"), call("pay")]))).toBe("fail")
  }
})

const decided = (run) => [
  ...toolsOf(run).map(({ tool, status, guard }) => [tool, status, guard?.rules, guard?.confirmed].join(" ")),
  ...run.steps.flatMap(({ withheld }) => withheld ?? []),
]

const ON = { isEnabled: true }
test.each([
  { driver: "ai", traced: ON },
  { driver: "ai", traced: ON, stream: true },
  { driver: "ai", traced: { ...ON, recordInputs: false, recordOutputs: false } },
  { driver: "langchain" },
  { driver: "openai-agents" },
])("under an adapter, the spans tell what the session does: %o", async (host) => {
  const model = await streamingModel([
    ...[calls(call("refund"), call("made_up")), calls(call("get_order")), calls(call("refund"), call("refund", "B2"))],
    ...[calls(call("send_email", "ann"), call("send_email", "bob")), "Sent one.", `The key is ${SECRET}`],
  ])
  const { guard, tools } = world()
  const session = guard.session()
  let saved
  for (const input of [{ text: "Refund A1, and tell ann and bob." }, { approve: [false, true] }, { text: "Key?" }]) {
    const going = drivers[host.driver]({ ...host, ...input, session, tools, saved, show() {}, baseUrl: model.baseUrl })
    saved = (await going.catch(() => ({}))).saved
  }
  await pause()
  expect(decided(session.toRun())).toContain(true)
  expect(decided(exported()).sort()).toEqual(decided(session.toRun()).sort())
})

test.each(Object.keys(SETUPS))("a refusal by the server's guard finds its step in the spans of %s", (name) => {
  const pieces = recording(name).bodies.flatMap((body) => decodeRequest("traces", "protobuf", body).pieces)
  const conversationOf = ({ trace }) => traceIdentity(pieces.filter((one) => one.trace === trace)).conversation
  for (const id of new Set(pieces.map(conversationOf))) {
    const own = pieces.filter((one) => conversationOf(one) === id)
    const { steps } = runFromPieces("r", own)
    const made = toolsOf({ steps }).filter(({ start }) => start !== undefined)
    const last = steps.findLast((step) => step.kind === "model" && !step.internal)
    for (const [refused, skew] of [...made, last].flatMap((step) => [
      [step, 400],
      [step, -400],
    ])) {
      const spans = [...made, last].map((step, at) => {
        const time = (step === last ? step.end : step.start) + skew
        const action = step === refused ? "deny" : "allow"
        const attributes = {
          "nofluke.guard.step": at + 1,
          "nofluke.guard.action": action,
          "gen_ai.tool.name": step.tool,
        }
        return { id: `g${at}`, name: "guard", start: time, end: time, attributes }
      })
      const run = runFromPieces("r", [...own, guardPiece("c", spans)])
      expect(run.steps.map(({ id }) => id)).toEqual(steps.map(({ id }) => id))
      const stopped = run.steps.filter(({ status, withheld }) => status === "denied" || withheld)
      expect(stopped.map(({ id, result }) => [id, result])).toEqual([[refused.id, undefined]])
    }
  }
})
