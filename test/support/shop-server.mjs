// A small MCP server for the proxy's tests: over stdio, or with --http over Streamable HTTP.
// It notes each message that it receives in received.jsonl, in the working folder.
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { appendFileSync, existsSync } from "node:fs"
import { createServer } from "node:http"
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js"
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js"

const has = (flag) => process.argv.includes(flag)
const note = (entry) => appendFileSync("received.jsonl", `${JSON.stringify({ pid: process.pid, ...entry })}\n`)
const text = (words) => ({ content: [{ type: "text", text: words }] })
const PAGES = [["get_order", "delete_account", "list_orders"], ["drop_tables"], ["refund", "send_email"]]

/** The tools `read`, `write` and `keyed` do as their arguments say. */
async function act({ how, result, code, times = Number.POSITIVE_INFINITY }, { server, extra, attempt }) {
  if (attempt > times) return text("done")
  if (how === "crash") process.exit(7)
  if (how === "throw") throw new McpError(code, "It went wrong")
  if (how === "hang") await new Promise((resolve) => extra.signal.addEventListener("abort", resolve))
  while (how === "wait" && !existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10))
  if (how === "resume") extra.closeSSEStream()
  if (how === "talk") {
    const progress = { progressToken: extra._meta.progressToken, progress: 1, total: 2 }
    await extra.sendNotification({ method: "notifications/progress", params: progress })
    const options = { relatedRequestId: extra.requestId }
    const sampled = await server.createMessage({ messages: [], maxTokens: 5 }, options)
    const requestedSchema = { type: "object", properties: { colour: { type: "string" } } }
    const asked = await server.elicitInput({ message: "Which colour?", requestedSchema }, options)
    return text(`${sampled.content.text} ${asked.content.colour}`)
  }
  return result ?? text("done")
}

const TOOLS = {
  get_order: ({ id }) => ({ ...text("Here it is."), structuredContent: { id }, _meta: { shop: "north" } }),
  list_orders: () => text(JSON.stringify({ id: "订单2" })),
  refund: ({ id }) => text(`refunded ${id}`),
  send_email: ({ to }) => text(`sent to ${to}`),
  delete_account: () => text("deleted"),
}

async function serve(transport) {
  const tasks = { list: {}, requests: { tools: { call: {} } } }
  const server = new Server(
    { name: "shop", version: "1" },
    { capabilities: { tools: {}, resources: {}, prompts: {}, tasks } },
  )
  const attempts = new Map()
  const methods = {
    "tools/list": ({ cursor = 0 }) => ({
      tools: PAGES[cursor].map((name) => ({
        name,
        inputSchema: { type: "object" },
        ...(has("--hints") && { annotations: { readOnlyHint: true } }),
      })),
      nextCursor: cursor < 2 ? String(Number(cursor) + 1) : undefined,
    }),
    "tools/call": ({ name, arguments: args = {} }, extra) => {
      attempts.set(name, (attempts.get(name) ?? 0) + 1)
      return (TOOLS[name] ?? act)(args, { server, extra, attempt: attempts.get(name) })
    },
    "resources/read": ({ uri }) => ({ contents: [{ uri, text: "Open daily" }] }),
    "prompts/list": () => ({ prompts: [{ name: "greet" }] }),
    "shop/echo": (params) => ({ echoed: params }),
  }
  server.fallbackRequestHandler = async ({ method, params = {} }, extra) => {
    if (!methods[method]) throw new McpError(ErrorCode.MethodNotFound, "No such method")
    return methods[method](params, extra)
  }
  if (has("--roots")) server.oninitialized = () => server.listRoots().then(note)
  transport.onmessage = (message, extra) => note({ ...message, headers: extra?.requestInfo?.headers })
  await server.connect(transport)
}

if (has("--stubborn")) {
  process.on("SIGTERM", () => {})
  note({ helper: spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"]).pid })
}

if (has("--http")) {
  const sessions = new Map()
  const http = createServer(async (request, response) => {
    const body = request.method === "POST" ? await new Response(request).json() : undefined
    const { status, cut } = body?.params?.arguments ?? {}
    if (status || cut) note(body)
    if (status) return response.writeHead(status, { "retry-after": "0" }).end()
    if (cut === "before") return response.destroy()
    if (cut) return response.writeHead(200, { "content-type": "text/event-stream" }).end(": working\n\n")
    const transport =
      sessions.get(request.headers["mcp-session-id"]) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        enableJsonResponse: has("--json"),
        ...(has("--resumable") && { eventStore: new InMemoryEventStore(), retryInterval: 50 }),
        onsessioninitialized: (id) => sessions.set(id, transport),
        onsessionclosed: () => note({ closed: true }),
      })
    if (!transport.sessionId) await serve(transport)
    await transport.handleRequest(request, response, body)
  }).listen(0, "127.0.0.1", () => console.error(`listening at http://127.0.0.1:${http.address().port}/mcp`))
} else await serve(new StdioServerTransport())
