import { jsonServer } from "../support/scripted-model.ts"

/** A list of answers as `scriptedModel` takes them, behind the Responses API, which is the Agents SDK's default. */
export async function scriptedResponses(answers) {
  let asked = 0
  const server = await jsonServer(({ body }) => {
    const number = asked++
    const { text, calls = [], usage } = answers[number]
    const message = {
      type: "message",
      id: `msg_${number}`,
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text, annotations: [] }],
    }
    const requests = calls.map(({ tool, args }, index) => ({
      type: "function_call",
      id: `fc_${number}_${index}`,
      call_id: `call_${number}_${index}`,
      status: "completed",
      name: tool,
      arguments: JSON.stringify(args),
    }))
    return {
      id: `resp_${number}`,
      object: "response",
      created_at: 0,
      status: "completed",
      model: body.model,
      instructions: body.instructions,
      tools: body.tools,
      tool_choice: "auto",
      parallel_tool_calls: true,
      output: text === undefined ? requests : [message, ...requests],
      usage: {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cached },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: usage.input + usage.output,
      },
    }
  })
  return { ...server, baseUrl: `${server.url}/v1` }
}
