// A scripted agent with the real OpenTelemetry SDK. As a command it answers one turn, and with "serve" it is a service.
// The user's message is its script, as JSON.
import { readFileSync } from "node:fs"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { context, propagation, trace } from "@opentelemetry/api"
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http"
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto"
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node"

const isService = process.argv[2] === "serve"
const exporter = isService ? new JsonExporter({ compression: "gzip" }) : new OTLPTraceExporter()
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] })
provider.register()

const A1 = { order_id: "A1" }
const histories = new Map()
const text = (role, content) => ({ role, parts: [{ type: "text", content }] })

function span(operation, attributes, work = () => {}) {
  return trace.getTracer("agent").startActiveSpan(operation, async (active) => {
    active.setAttributes({ "gen_ai.operation.name": operation, ...attributes })
    await setTimeout(5)
    const result = await work()
    active.end()
    return result
  })
}

async function act(turn, script) {
  const { steps = [], content = true, answer = {}, says = "Done.", transcript, records } = script
  const history = histories.get(turn.conversationId) ?? []
  histories.set(turn.conversationId, history)
  history.push(text("user", turn.input))
  const recorded = (value) => (content ? JSON.stringify(value) : undefined)
  const post = async (url, body) => (await fetch(url, { method: "POST", body: JSON.stringify(body) })).json()
  const chat = async (message) => {
    await span("chat", {
      "gen_ai.request.model": "gpt-4o",
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.output_tokens": 10,
      "gen_ai.input.messages": recorded(history),
      "gen_ai.output.messages": recorded([message]),
    })
    history.push(message)
    if (records) await post(turn.urls.record, { kind: "model", model: "gpt-4o", usage: { input: 100, output: 10 } })
  }
  const messages = []
  const perform = async (step) => {
    const [how, name] = step.split(" ")
    const harness = () => post(turn.urls.call, { tool: name, args: A1 })
    if (how === "direct") return harness()
    if (how === "sleep") return post(turn.urls.sleep, { ms: 3_600_000 })
    if (how === "search") {
      const documents = [{ id: "policy-1" }]
      if (records) await post(turn.urls.record, { kind: "retrieval", query: name, documents })
      return span("retrieval", {
        "gen_ai.retrieval.query.text": name,
        "gen_ai.retrieval.documents": recorded(documents),
      })
    }
    const id = `call_${history.length}`
    await chat({ role: "assistant", parts: [{ type: "tool_call", id, name, arguments: A1 }] })
    const attributes = { "gen_ai.tool.call.arguments": recorded(A1), "gen_ai.tool.call.result": recorded(A1) }
    const work = {
      suite: harness,
      during: () => post(turn.urls.call, { tool: "refund", args: A1 }).then(() => setTimeout(20)),
    }
    await span("execute_tool", { "gen_ai.tool.name": name, "gen_ai.tool.call.id": id, ...attributes }, work[how])
    history.push({ role: "tool", parts: [{ type: "tool_call_response", id, response: A1 }] })
    messages.push(
      { role: "assistant", tool_calls: [{ id, function: { name, arguments: JSON.stringify(A1) } }] },
      { role: "tool", tool_call_id: id, content: JSON.stringify(A1) },
    )
  }
  for (const step of steps) await perform(step)
  await chat(text("assistant", says))
  return {
    output: "Done.",
    ...(transcript && { messages: [...messages, { role: "assistant", content: "Done." }] }),
    ...answer,
  }
}

async function respond(turn, carrier) {
  const script = JSON.parse(turn.input)
  if (script.flushesEarlier) await provider.forceFlush()
  const parent = propagation.extract(context.active(), script.ownTrace ? {} : carrier)
  return context.with(parent, () => span("invoke_agent", { "gen_ai.agent.name": "shop" }, () => act(turn, script)))
}

if (isService) {
  const server = createServer(async (request, response) => {
    response.end(JSON.stringify(await respond(await json(request), request.headers)))
  })
  server.listen(0, "127.0.0.1", () => console.log(server.address().port))
} else {
  const answer = await respond(JSON.parse(readFileSync(0)), { traceparent: process.env.TRACEPARENT })
  await provider.shutdown()
  console.log(JSON.stringify(answer))
}
