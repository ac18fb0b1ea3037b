import { pairs } from "../../../support/spans.ts"

const MODELS = {
  "1.4.0": { name: "scripted-large", milliseconds: [700, 2200] },
  "1.5.0": { name: "scripted-small", milliseconds: [350, 1300] },
}
const ERROR = 2

const nanos = (milliseconds) => `${Math.round(milliseconds)}000000`
const text = (content) => ({ type: "text", content })

/** A conversation as GenAI spans, a trace to a turn. `scores` are `{ name, value, comment }`. */
export function asSpans(random, { system, user, language, turns }, { at, version, scores = [] }) {
  const model = MODELS[version]
  const conversationId = `chat-${random.hex(8)}`
  const history = []
  const spans = []
  let time = at
  for (const turn of turns) {
    time += (turn.minutesLater ?? 0) * 60_000
    const [traceId, rootId, start] = [random.hex(32), random.hex(16), time]
    const add = (operation, name, milliseconds, attributes, more) => {
      const startTimeUnixNano = nanos(time + 5)
      time += 5 + milliseconds
      spans.push({
        traceId,
        spanId: random.hex(16),
        parentSpanId: rootId,
        name: `${operation} ${name}`,
        startTimeUnixNano,
        endTimeUnixNano: nanos(time),
        attributes: pairs({ "gen_ai.operation.name": operation, ...attributes }),
        ...more,
      })
    }
    const chat = (part) => {
      const answer = { role: "assistant", parts: [part] }
      add("chat", model.name, random.whole(...model.milliseconds), {
        "gen_ai.request.model": model.name,
        "gen_ai.system_instructions": [text(system)],
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": [answer],
        "gen_ai.usage.input_tokens": 800 + 90 * history.length + random.whole(0, 60),
        "gen_ai.usage.output_tokens": random.whole(25, 110),
      })
      history.push(answer)
    }
    history.push({ role: "user", parts: [text(turn.say)] })
    for (const { tool, args, result, error } of turn.calls) {
      const id = `call_${random.hex(8)}`
      chat({ type: "tool_call", id, name: tool, arguments: args })
      const call = {
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.id": id,
        "gen_ai.tool.call.arguments": args,
        "gen_ai.tool.call.result": result,
      }
      const status = error && { code: ERROR, message: error }
      add("execute_tool", tool, error ? 5000 : random.whole(40, 420), call, { status })
      history.push({ role: "tool", parts: [{ type: "tool_call_response", id, response: result ?? `Error: ${error}` }] })
    }
    chat(text(turn.reply))
    const agent = {
      "gen_ai.agent.name": "support",
      "gen_ai.agent.version": version,
      "gen_ai.conversation.id": conversationId,
      "user.id": user,
      locale: language,
    }
    const events = turn === turns.at(-1) ? scores.map((score) => scoreEvent(score, time)) : []
    add("invoke_agent", "support", 0, agent, {
      spanId: rootId,
      parentSpanId: "",
      startTimeUnixNano: nanos(start),
      events,
    })
  }
  return { id: spans[0].traceId, spans }
}

const scoreEvent = ({ name, value, comment }, time) => ({
  name: "gen_ai.evaluation.result",
  timeUnixNano: nanos(time),
  attributes: pairs({
    "gen_ai.evaluation.name": name,
    "gen_ai.evaluation.score.value": Number(value),
    "gen_ai.evaluation.explanation": comment,
  }),
})
