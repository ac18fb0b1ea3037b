import { randomBytes } from "node:crypto"

export const pairs = (attributes) =>
  Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value:
        typeof value === "number"
          ? { intValue: value }
          : { stringValue: typeof value === "string" ? value : JSON.stringify(value) },
    }))

let clock = Date.parse("2025-01-01T00:00:00Z")

/** One turn of an agent as GenAI spans in OTLP's JSON, children first. `calls` are [tool, args, result]. */
export function turn({ say = "Hello", calls = [], reply = "Done", conversation, user, agent = "helper", at } = {}) {
  const traceId = randomBytes(16).toString("hex")
  const rootId = randomBytes(8).toString("hex")
  clock += 60_000
  const start = at ?? clock
  let time = start
  const after = (milliseconds) => {
    time += milliseconds
    return `${time}000000`
  }
  const span = (name, attributes, more) => ({
    traceId,
    spanId: randomBytes(8).toString("hex"),
    parentSpanId: rootId,
    name,
    startTimeUnixNano: after(10),
    endTimeUnixNano: after(100),
    attributes: pairs(attributes),
    ...more,
  })
  const history = [{ role: "user", parts: [{ type: "text", content: say }] }]
  const chat = (part) => {
    const answer = { role: "assistant", parts: [part] }
    const made = span("chat scripted", {
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": "scripted",
      "gen_ai.input.messages": history,
      "gen_ai.output.messages": [answer],
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.output_tokens": 10,
    })
    history.push(answer)
    return made
  }
  const spans = calls.flatMap(([name, args, result]) => {
    const id = `call_${randomBytes(4).toString("hex")}`
    const asked = chat({ type: "tool_call", id, name, arguments: args })
    history.push({ role: "tool", parts: [{ type: "tool_call_response", id, response: result }] })
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": id,
      "gen_ai.tool.call.arguments": args,
      "gen_ai.tool.call.result": result,
    }
    return [asked, span(`execute_tool ${name}`, attributes)]
  })
  spans.push(chat({ type: "text", content: reply }))
  const attributes = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": agent,
    "gen_ai.conversation.id": conversation,
    "user.id": user,
  }
  const root = span(`invoke_agent ${agent}`, attributes, {
    spanId: rootId,
    parentSpanId: "",
    startTimeUnixNano: `${start}000000`,
  })
  return [...spans, root]
}

export function traces(spans, resource = {}) {
  return {
    resourceSpans: [
      { resource: { attributes: pairs({ "service.name": "shop", ...resource }) }, scopeSpans: [{ spans }] },
    ],
  }
}
