import { pairs } from "./traffic.ts"

export const LONG_TRACE = "1".padStart(32, "0")
export const STEPS = 5000
export const LARGE_RESULT_BYTES = 5_000_000

/**
 * One run as an OTLP request: an agent, the user's message, and then model and tool steps in turn. The large result is
 * the first, so that it is on the first screen. Every tenth refund is of an order that was not looked up.
 */
export function longTrace(): object {
  const start = Date.now() - 3_600_000
  const spans: object[] = []
  const spanId = (number: number): string => number.toString(16).padStart(16, "0")
  const add = (name: string, attributes: Record<string, unknown>, isRoot = false): void => {
    const at = start + 100 * spans.length
    spans.push({
      traceId: LONG_TRACE,
      spanId: spanId(isRoot ? 1 : spans.length + 2),
      parentSpanId: isRoot ? "" : spanId(1),
      name,
      startTimeUnixNano: `${isRoot ? start : at}000000`,
      endTimeUnixNano: `${at + 90}000000`,
      attributes: pairs({ "gen_ai.operation.name": name, ...attributes }),
    })
  }
  const asked = [{ role: "user", parts: [{ type: "text", content: "Refund every order of the faulty batch." }] }]
  for (let number = 0; spans.length < STEPS - 2; number++) {
    const { name, args, result } = callOf(number)
    const id = `call_${number}`
    add("chat", {
      "gen_ai.request.model": "gpt-4o",
      ...(number === 0 && { "gen_ai.input.messages": asked }),
      "gen_ai.output.messages": [{ role: "assistant", parts: [{ type: "tool_call", id, name, arguments: args }] }],
      "gen_ai.usage.input_tokens": 2000,
      "gen_ai.usage.output_tokens": 40,
    })
    add("execute_tool", {
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": id,
      "gen_ai.tool.call.arguments": args,
      "gen_ai.tool.call.result": result,
    })
  }
  add("invoke_agent", { "gen_ai.agent.name": "support" }, true)
  return { resourceSpans: [{ resource: { attributes: pairs({ "service.name": "shop" }) }, scopeSpans: [{ spans }] }] }
}

function callOf(number: number): { name: string; args: object; result: object } {
  if (number === 0) return { name: "export_ledger", args: {}, result: ledger() }
  if (number === 1) return { name: "verify_identity", args: {}, result: { verified: true, customer_id: "C1" } }
  const args = { order_id: `A${number >> 1}` }
  if (number % 2 === 0) return { name: "get_order", args, result: { ...args, status: "delivered" } }
  return { name: "refund", args: number % 20 === 19 ? { order_id: `B${number}` } : args, result: { refunded: true } }
}

function ledger(): object[] {
  const rows: object[] = []
  for (let bytes = 0; bytes < LARGE_RESULT_BYTES; ) {
    const row = { entry: rows.length, amount: (rows.length * 7919) % 10_000, note: `Batch ${rows.length % 97}, shelf` }
    rows.push(row)
    bytes += JSON.stringify(row).length + 1
  }
  return rows
}
