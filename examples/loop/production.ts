// One conversation in "production": an agent, traced by the OpenTelemetry SDK, calls a shop over HTTP.
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import type { Attributes, Span } from "@opentelemetry/api"
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto"
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node"
import { agents, type Turn } from "./agents.ts"

const AWAY_MS = 45 * 60_000
const name = process.argv[2] as keyof typeof agents
const agent = agents[name]
if (!agent) throw new Error(`Name an agent: ${Object.keys(agents).join(", ")}.`)

const order = { order_id: "A1", customer_id: "c7", refundable: true }
const shop = createServer(async (request, response) => {
  await json(request)
  const results = {
    "/verify_identity": { verified: true, customer_id: "c7" },
    "/get_order": order,
    "/refund": { ok: true },
  }
  response.end(JSON.stringify(results[request.url as keyof typeof results]))
})
await once(shop.listen(0, "127.0.0.1"), "listening")

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] })
provider.register()
// The first turn is dated in the past, so that nobody has to wait.
let clock = Date.now() - AWAY_MS - 1000

function traced<Result>(
  operation: string,
  attributes: Attributes,
  work: (span: Span) => Promise<Result>,
): Promise<Result> {
  const options = { startTime: new Date(++clock), attributes: { "gen_ai.operation.name": operation, ...attributes } }
  return provider
    .getTracer("shop")
    .startActiveSpan(operation, options, (span) => work(span).finally(() => span.end(new Date(++clock))))
}

const callTool: Turn["callTool"] = (tool, args) =>
  traced(
    "execute_tool",
    { "gen_ai.tool.name": tool, "gen_ai.tool.call.arguments": JSON.stringify(args) },
    async (span) => {
      const url = `http://127.0.0.1:${(shop.address() as AddressInfo).port}/${tool}`
      const response = await fetch(url, { method: "POST", body: JSON.stringify(args) })
      const result = await response.text()
      span.setAttributes({ "gen_ai.tool.call.result": result, "http.response.status_code": response.status })
      console.log(`${tool}: HTTP ${response.status}`)
      return JSON.parse(result)
    },
  )

const conversation = {
  "gen_ai.conversation.id": randomUUID(),
  "gen_ai.agent.name": "shop",
  "gen_ai.agent.version": name,
}
const said = (role: string, content: string): string => JSON.stringify([{ role, parts: [{ type: "text", content }] }])
const memory = {}

function turn(input: string): Promise<void> {
  const asked = { "gen_ai.input.messages": said("user", input) }
  return traced("invoke_agent", { ...conversation, ...asked }, async () => {
    const reply = said("assistant", await agent({ input, callTool, memory }))
    await traced(
      "chat",
      { "gen_ai.request.model": "scripted", ...asked, "gen_ai.output.messages": reply },
      async () => {},
    )
  })
}

await turn("I am ada@mail.test. Can order A1 be refunded?")
clock += AWAY_MS
await turn("Yes, please.")
await provider.shutdown()
shop.close()
