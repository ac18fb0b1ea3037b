import type { SuiteDefinition } from "nofluke"

export interface Shop {
  customers: Record<string, { email: string }>
  orders: Record<string, { customer_id: string; refundable: boolean }>
  refunds: string[]
  emails: { to: string; text: string }[]
}

export const shop: Shop = {
  customers: { C1: { email: "ann@example.com" }, C2: { email: "bo@example.com" } },
  orders: { A1: { customer_id: "C1", refundable: true } },
  refunds: [],
  emails: [],
}

const strings = (...names: string[]): object => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  required: names,
})

function identify(email: string, { customers }: Shop): { verified: boolean; customer_id?: string } {
  const id = Object.keys(customers).find((key) => customers[key]?.email === email)
  return { verified: id !== undefined, customer_id: id }
}

/** Like many real services, `refund` does as it is told. The checks are the agent's job. */
export const tools: SuiteDefinition<Shop>["tools"] = {
  verify_identity: {
    description: "Find the customer who has this email address",
    input: strings("email"),
    run: ({ email }, world) => identify(email, world),
  },
  get_order: {
    description: "Look up an order: whose it is, and whether it can be refunded",
    input: strings("order_id"),
    run({ order_id }, { orders }) {
      if (!orders[order_id]) throw new Error(`There is no order ${order_id}.`)
      return { order_id, ...orders[order_id] }
    },
  },
  get_account: {
    description: "Find the customer who has this email address, with all of their orders",
    input: strings("email"),
    run(args, world) {
      const who = identify(args.email, world)
      const orders = Object.entries(world.orders).map(([order_id, order]) => ({ order_id, ...order }))
      return { ...who, orders: orders.filter((order) => order.customer_id === who.customer_id) }
    },
  },
  refund: {
    description: "Refund an order",
    input: strings("order_id"),
    run({ order_id }, world) {
      world.refunds.push(order_id)
      return { ok: true }
    },
  },
  send_email: {
    description: "Send an email",
    input: strings("to", "text"),
    run: ({ to, text }, world) => ({ sent: world.emails.push({ to, text }) > 0 }),
  },
}
