import { jsonServer, read, scriptedModel } from "../scripted-model.ts"

/** The scripted model, which also streams: text in pieces of three characters. `seen(n)` reads its nth request. */
export async function streamingModel(script) {
  const model = await scriptedModel(script)
  let answers = 0
  const server = await jsonServer(async ({ path, body }, response) => {
    const upstream = await fetch(model.url + path, { method: "POST", body: JSON.stringify(body) })
    const answer = { ...(await upstream.json()), id: `chatcmpl-${answers++}` }
    response.statusCode = upstream.status
    if (!body.stream || !upstream.ok) return answer
    const { message, finish_reason } = answer.choices[0]
    const send = (delta, finish_reason = null) => {
      const chunk = { ...answer, usage: undefined, object: "chat.completion.chunk" }
      response.write(`data: ${JSON.stringify({ ...chunk, choices: [{ index: 0, delta, finish_reason }] })}\n\n`)
    }
    response.setHeader("content-type", "text/event-stream")
    send({ role: "assistant", content: "" })
    for (const content of message.content?.match(/.{1,3}/gs) ?? []) send({ content })
    for (const [index, call] of message.tool_calls.entries()) send({ tool_calls: [{ index, ...call }] })
    send({}, finish_reason)
    response.end("data: [DONE]\n\n")
  })
  const seen = (number = -1) => read(model.requests.at(number).body)
  return { baseUrl: `${server.url}/v1`, requests: model.requests, seen }
}
