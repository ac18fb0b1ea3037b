import { workspace } from "./cli.ts"
import { scriptedModel } from "./scripted-model.ts"

export const says = (verdict, reason = "Because.", more = {}) => JSON.stringify({ reason, ...more, verdict })

export const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n")

/** A conversation. Each of `calls` is `[tool, args, result]`. */
export function chat(id, input, reply, calls = [], more = {}) {
  const made = calls.flatMap(([name, args, result], at) => [
    {
      role: "assistant",
      tool_calls: [{ id: `c${at}`, type: "function", function: { name, arguments: JSON.stringify(args) } }],
    },
    { role: "tool", tool_call_id: `c${at}`, content: result },
  ])
  return { id, messages: [{ role: "user", content: input }, ...made, { role: "assistant", content: reply }], ...more }
}

/**
 * A folder with these runs, and a scripted judge named in nofluke.yaml. A script that is a function is given the
 * prompt as one text, and then the whole request.
 */
export async function judged(runs, script, { files = {}, judge = {} } = {}) {
  const model = await scriptedModel(
    Array.isArray(script) ? script : (request) => script(request.messages[0].content, request),
  )
  const config = JSON.stringify({ judge: { model: "scripted", baseUrl: model.baseUrl, ...judge } })
  const space = workspace({ "chats.jsonl": lines(runs), "nofluke.yaml": config, ...files })
  const grade = (...flags) => space.json(["grade", "chats.jsonl", ...flags])
  const prompts = () => model.requests.map(({ body }) => body.messages.find(({ role }) => role === "user").content)
  return { ...space, model, grade, prompts, ask: (...flags) => grade("--ask", "Was it done?", ...flags) }
}
