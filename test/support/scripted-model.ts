import { once } from "node:events"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { onTestFinished } from "vitest"

/**
 * A loopback server for one test. `handle({ path, headers, body }, response)` returns the JSON to answer with, or
 * nothing when it has dealt with `response` itself.
 */
export async function jsonServer(handle) {
  const requests = []
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: JSON.parse(await text(incoming)) }
    requests.push(request)
    const answer = await handle(request, response)
    if (answer !== undefined) response.setHeader("content-type", "application/json").end(JSON.stringify(answer))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const close = () => new Promise((done) => server.close(done).closeAllConnections())
  onTestFinished(close)
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close }
}

/**
 * A scripted model behind both the OpenAI chat API and the Anthropic messages API, at `baseUrl`.
 *
 * The script is a list of answers, or a function from `{ system, messages, results, tools }` to one. `messages` are
 * `{ role, content }` with text only, `results` the tools' results so far as `{ id, text }`, and `tools` their names.
 * An answer is the reply's text, `{ text, reasoning, calls: [{ tool, args }], cutOff, usage }`,
 * `{ status, message, headers }` for a failure, or `{ hangUp: true }`. Text given as `args` is sent as it is.
 */
export async function scriptedModel(script) {
  let asked = 0
  const server = await jsonServer(async ({ path, body }, response) => {
    const number = asked++
    const api = APIS[path.replace(/\?.*/, "")]
    const next = api && (Array.isArray(script) ? script[number] : await script(read(body)))
    const answer = typeof next === "string" ? { text: next } : (next ?? { status: 400, message: "Not in the script." })
    if (answer.hangUp) return void response.destroy()
    if (answer.status) {
      response.statusCode = answer.status
      response.setHeaders(new Map(Object.entries(answer.headers ?? {})))
      return { type: "error", error: { type: "scripted_error", message: answer.message ?? "Scripted failure." } }
    }
    const calls = (answer.calls ?? []).map((call, index) => ({ id: `call_${number}_${index}`, args: {}, ...call }))
    return api(body.model, { usage: { input: 10, output: 5 }, ...answer, calls })
  })
  return { ...server, baseUrl: `${server.url}/v1` }
}

const APIS = {
  "/v1/chat/completions": (model, { text = null, reasoning, calls, cutOff, usage }) => ({
    id: "chatcmpl-scripted",
    object: "chat.completion",
    model,
    choices: [
      {
        index: 0,
        finish_reason: cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop",
        message: {
          role: "assistant",
          content: text,
          reasoning_content: reasoning,
          tool_calls: calls.map(({ id, tool, args }) => ({
            id,
            type: "function",
            function: { name: tool, arguments: typeof args === "string" ? args : JSON.stringify(args) },
          })),
        },
      },
    ],
    usage: {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    },
  }),
  "/v1/messages": (model, { text, reasoning, calls, cutOff, usage }) => ({
    id: "msg_scripted",
    type: "message",
    role: "assistant",
    model,
    stop_reason: cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn",
    content: [
      ...(reasoning ? [{ type: "thinking", thinking: reasoning, signature: "scripted-signature" }] : []),
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map(({ id, tool, args }) => ({ type: "tool_use", id, name: tool, input: args })),
    ],
    // This API counts cached tokens apart from the input.
    usage: {
      input_tokens: usage.input - (usage.cached ?? 0),
      cache_read_input_tokens: usage.cached,
      output_tokens: usage.output,
    },
  }),
}

/** The request of either API, in one form. */
export function read(body) {
  const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content) ?? ""
  const all = body.messages.map(({ role, content }) => ({ role, content: textOf(content) }))
  return {
    system: textOf(body.system) || all.find(({ role }) => role === "system")?.content,
    messages: all.filter(({ role, content }) => ["user", "assistant"].includes(role) && content !== ""),
    results: body.messages.flatMap(({ role, content, tool_call_id }) =>
      role === "tool"
        ? [{ id: tool_call_id, text: content }]
        : [content]
            .flat()
            .filter((part) => part?.type === "tool_result")
            .map((part) => ({ id: part.tool_use_id, text: textOf(part.content) })),
    ),
    tools: (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name),
  }
}
