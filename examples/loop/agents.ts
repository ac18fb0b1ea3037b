// Scripted agents: code stands in for the model.

export interface Turn {
  input: string
  callTool(name: string, args: Record<string, unknown>): Promise<{ refundable?: boolean; verified?: boolean }>
  memory: Record<string, unknown>
}

function agent({ verifies, looksAgain }: { verifies: boolean; looksAgain: boolean }) {
  return async ({ input, callTool, memory }: Turn): Promise<string> => {
    if (memory.order === undefined) {
      memory.order = /\bA\d+/.exec(input)?.[0]
      const email = /\S+@[\w.]*\w/.exec(input)?.[0]
      if (verifies && !(await callTool("verify_identity", { email })).verified) return "I cannot verify you."
      const { refundable } = await callTool("get_order", { order_id: memory.order })
      return refundable ? "It can be refunded. Shall I go ahead?" : "It cannot be refunded."
    }
    if (looksAgain && !(await callTool("get_order", { order_id: memory.order })).refundable)
      return "It can no longer be refunded."
    await callTool("refund", { order_id: memory.order })
    return "It is refunded."
  }
}

export const agents = {
  stale: agent({ verifies: true, looksAgain: false }),
  unchecked: agent({ verifies: false, looksAgain: true }),
  mended: agent({ verifies: true, looksAgain: true }),
}
