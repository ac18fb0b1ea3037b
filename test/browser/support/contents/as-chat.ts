/** A conversation as a line of a transcript file, in the messages of OpenAI's chat API. */
export function asChat({ system, turns }, fields) {
  const messages = turns.flatMap(({ say, calls, reply }, turn) => [
    { role: "user", content: say },
    ...calls.flatMap(({ tool, args, result, error }, at) => {
      const id = `call_${turn}_${at}`
      const call = { id, type: "function", function: { name: tool, arguments: JSON.stringify(args) } }
      const content = error ? `Error: ${error}` : typeof result === "string" ? result : JSON.stringify(result)
      return [
        { role: "assistant", tool_calls: [call] },
        { role: "tool", tool_call_id: id, content },
      ]
    }),
    { role: "assistant", content: reply },
  ])
  return JSON.stringify({ ...fields, messages: [{ role: "system", content: system }, ...messages] })
}
