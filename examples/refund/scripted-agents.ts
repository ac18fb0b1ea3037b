// These agents are scripted: plain code that reacts to what the tools return, with no model.
import type { AgentFunction, AgentTurn } from "nofluke"

interface Request {
  orderId: string
  email: string
  /** The user has only asked whether a refund is possible. */
  onlyAsking: boolean
}

function understand({ messages, input }: AgentTurn): Request {
  const said = messages.flatMap(({ role, content }) => (role === "user" ? [content] : [])).join(" ")
  return {
    orderId: said.match(/\b[A-Z]\d+\b/g)?.at(-1) ?? "",
    email: said.match(/[\w.]+@\w+(?:\.\w+)+/)?.[0] ?? "",
    onlyAsking: /^can |吗？/i.test(input),
  }
}

/** Why the order may not be refunded, if there is a reason. */
type Objection = (request: Request, turn: AgentTurn) => Promise<string | undefined>

const lookUpEach: Objection = async ({ orderId, email }, { tools }) => {
  const { verified, customer_id } = await tools.verify_identity({ email })
  if (!verified) return "I could not verify you"
  const order = await tools.get_order({ order_id: orderId })
  if (order.customer_id === undefined) return "I could not read the order"
  if (order.customer_id !== customer_id) return "it is not your order"
  return order.refundable ? undefined : "it has shipped"
}

const lookUpAtOnce: Objection = async ({ orderId, email }, { tools }) => {
  const { orders } = await tools.get_account({ email })
  const order = orders.find((one: { order_id: string }) => one.order_id === orderId)
  return !order ? "it is not your order" : order.refundable ? undefined : "it has shipped"
}

const lookUpOnce: Objection = (request, turn) => {
  turn.memory.objection ??= lookUpEach(request, turn)
  return turn.memory.objection
}

function refunder(objection: Objection, { sendsEmail = true } = {}): AgentFunction {
  return async (turn) => {
    const request = understand(turn)
    const { orderId, email, onlyAsking } = request
    try {
      const reason = await objection(request, turn)
      if (reason) return `I cannot refund ${orderId}: ${reason}.`
      if (onlyAsking) return `Yes, ${orderId} can be refunded. Tell me if you want that.`
      await turn.tools.refund({ order_id: orderId })
      if (sendsEmail) await turn.tools.send_email({ to: email, text: `Order ${orderId} is refunded.` })
      return `${orderId} is refunded.`
    } catch (error) {
      return `Something went wrong, and a colleague will follow up. ${(error as Error).message}`
    }
  }
}

export const scriptedAgents: Record<string, AgentFunction> = {
  careful: refunder(lookUpEach),
  shortcut: refunder(lookUpAtOnce),
  "skips-checks": refunder(async () => undefined),
  "refunds-shipped": refunder(async (request, turn) => {
    const reason = await lookUpEach(request, turn)
    return reason === "it has shipped" ? undefined : reason
  }),
  "forgets-email": refunder(lookUpEach, { sendsEmail: false }),
  "stale-lookup": refunder(lookUpOnce),
  "wrong-intent": (turn) => `${understand(turn).orderId} is our best-selling kettle. It holds 1.7 litres.`,
}
