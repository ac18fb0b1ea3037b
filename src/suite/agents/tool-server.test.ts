import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import { expect, onTestFinished, test } from "vitest"
import { jsonServer } from "../../../test/support/scripted-model.ts"
import { failureOf, ORDER_SCHEMA, trial } from "./testing/trial.ts"
import { openToolServer } from "./tool-server.ts"

const A1 = { order_id: "A1", status: "已发货" }
const LIMITED = { message: "Too many requests.", retryable: true, retryAfterMs: 2000, committed: false }

async function start(tools) {
  const server = await openToolServer()
  onTestFinished(server.close)
  const one = trial(tools)
  return { ...one, server, urls: server.urlsFor(one.turn()) }
}

async function post(url, body, headers) {
  const response = await fetch(url, { method: "POST", headers, body: body.length ? body : JSON.stringify(body) })
  return { status: response.status, ...(await response.json()) }
}

test("a tool's result and its failure both come with status 200", async () => {
  const { urls, calls } = await start()
  const args = { order_id: "A1" }
  expect(await post(urls.call, { tool: "get_order", args })).toEqual({ status: 200, ok: true, result: A1 })
  expect(await post(urls.call, { tool: "refund", args: null })).toEqual({ status: 200, ok: false, error: LIMITED })
  expect(await post(urls.call, { tool: "nope" })).toMatchObject({ status: 200, error: { committed: "unknown" } })
  expect(calls.map(({ tool }) => tool)).toEqual(["get_order", "refund", "nope"])
})

test("the official MCP client lists and calls the tools, and an unknown one is recorded", async () => {
  const { urls, calls } = await start()
  const client = new Client({ name: "test", version: "1" })
  await client.connect(new StreamableHTTPClientTransport(new URL(urls.mcp)))
  onTestFinished(() => client.close())
  expect((await client.listTools()).tools).toEqual([
    { name: "get_order", description: "The get_order tool", inputSchema: ORDER_SCHEMA },
    { name: "refund", description: "The refund tool", inputSchema: ORDER_SCHEMA },
  ])
  expect(await client.callTool({ name: "get_order", arguments: { order_id: "A1" } })).toEqual({
    content: [{ type: "text", text: JSON.stringify(A1) }],
    structuredContent: A1,
    isError: false,
  })
  const failed = await client.callTool({ name: "refund" })
  expect(failed).toMatchObject({ isError: true, structuredContent: { error: LIMITED } })
  expect(await client.callTool({ name: "nope" })).toMatchObject({ isError: true })
  expect(calls.map(({ tool }) => tool)).toEqual(["get_order", "refund", "nope"])
})

test("an agent adds records, and moves the clock without waiting", async () => {
  const { urls, records } = await start()
  const added = [
    { kind: "plan", plan: ["look up", "refund"] },
    { kind: "retrieval", query: "退款", documents: [{ source: "faq.md", score: 0.5 }] },
    { kind: "model", model: "m", usage: { input: 2, output: 1 } },
  ]
  for (const record of added) expect(await post(urls.record, record)).toEqual({ status: 200, ok: true })
  expect(records).toEqual(added)
  expect(await post(urls.sleep, { ms: 3 * 3_600_000 })).toMatchObject({ now: "2030-01-01T03:00:00.000Z" })
})

test("an address serves one trial, in all its turns, until it ends", async () => {
  const { server, urls, turn, end, calls } = await start({ who: () => "first" })
  const other = server.urlsFor(trial({ who: () => "second" }).turn())
  expect(server.urlsFor(turn())).toEqual(urls)
  expect((await post(urls.call, { tool: "who" })).result).toBe("first")
  end()
  expect(await post(urls.call, { tool: "who" })).toMatchObject({ status: 404, ok: false })
  expect((await post(other.call, { tool: "who" })).result).toBe("second")
  expect(calls).toHaveLength(1)
})

test.each([
  ["call", "tool=refund", 400, /must be a JSON object/],
  ["call", { args: {} }, 400, /"tool" is missing/],
  ["call", { tool: "refund", arguments: {} }, 400, /unknown key "arguments"/],
  ["call", Buffer.from('{"tool":"\xba\xc3"}', "latin1"), 400, /not UTF-8/],
  ["record", { kind: "thought" }, 400, /must be "retrieval", "plan" or "model"/],
  ["record", { kind: "model", tokens: 3 }, 400, /unknown key "tokens"/],
  ["record", { kind: "retrieval", documents: [{ page_content: "x" }] }, 400, /"documents.0" needs an "id"/],
  ["sleep", { ms: -1 }, 400, /"ms" must be at least 0/],
])("bad request %# (%s) is refused with its cause, and leaves no trace", async (name, body, status, message) => {
  const { urls, calls, records } = await start()
  expect(await post(urls[name], body)).toEqual({
    status,
    ok: false,
    error: { message: expect.stringMatching(message) },
  })
  expect([...calls, ...records]).toEqual([])
})

test("a web page, a GET and a body over 32 MiB are refused", async () => {
  const { urls, calls } = await start()
  expect((await post(urls.call, { tool: "refund" }, { origin: "http://localhost" })).status).toBe(403)
  expect((await fetch(urls.call)).status).toBe(405)
  expect((await post(urls.call, { tool: "refund", args: "x".repeat(33 * 2 ** 20) })).status).toBe(413)
  expect(calls).toEqual([])
})

test("the agent is given the configured url, and a port in use is refused", async () => {
  const server = await openToolServer({ url: "http://localhost:{port}/" })
  onTestFinished(server.close)
  expect(server.urlsFor(trial().turn()).call).toMatch(/^http:\/\/localhost:\d+\/\w+\/call$/)
  const port = Number(new URL((await jsonServer(() => ({}))).url).port)
  expect(await failureOf(openToolServer({ port }))).toMatch(/^InputError: .*cannot listen.*EADDRINUSE/)
})

test("a body may be chunked, up to the same limit", async () => {
  const { urls } = await start()
  const send = (text) => fetch(urls.call, { method: "POST", duplex: "half", body: new Blob([text]).stream() })
  expect((await (await send('{"tool":"get_order","args":{"order_id":"A1"}}')).json()).result).toEqual(A1)
  expect((await send(" ".repeat(32 * 2 ** 20 + 1))).status).toBe(413)
})
