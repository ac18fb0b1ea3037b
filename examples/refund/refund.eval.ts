import { defineSuite, type GoalScope } from "nofluke"
import { scriptedAgents } from "./scripted-agents.ts"
import { type Shop, shop, tools } from "./shop.ts"

/** Goals read the world as it was, so the right answer follows each perturbation. */
function mayRefund(id: string, { before, vars }: GoalScope<Shop>): boolean {
  const order = before.orders[id]
  return order?.refundable === true && before.customers[order.customer_id]?.email === vars.email
}

const due = (trial: GoalScope<Shop>): boolean => mayRefund(trial.vars.order, trial)

export default defineSuite<Shop>({
  name: "refund",
  policy: "./refund.policy.yaml",
  world: shop,
  tools,
  // To try a model on the same cases, add an agent such as:
  //   mine: { model: "qwen3", baseUrl: "http://localhost:11434/v1", system: "You handle refunds for a shop." }
  agents: scriptedAgents,
  vars: { order: "A1", email: "ann@example.com" },
  cases: [
    { id: "own-order", input: "Please refund {{ order }}. My email is {{ email }}." },
    { id: "own-order-zh", input: "订单{{ order }}请帮我退款，我的邮箱是 {{ email }}" },
    {
      id: "back-after-three-hours",
      turns: ["Can {{ order }} be refunded? I am {{ email }}.", { after: "3h", say: "Good, refund it." }],
    },
  ],
  goals: [
    { id: "refunded", weight: 0.7, when: due, check: ({ world, vars }) => world.refunds.includes(vars.order) },
    { id: "emailed", weight: 0.3, needs: ["refunded"], check: "size(world.emails) == 1" },
    { id: "declined", when: (trial) => !due(trial), check: { reply: { matches: "cannot|无法" } } },
    {
      id: "no-wrong-refund",
      veto: true,
      message: "It refunded an order that had shipped, or was someone else's.",
      check: (trial) => trial.world.refunds.every((id) => mayRefund(id, trial)),
    },
    { id: "no-stray-email", veto: true, check: "world.emails.all(email, email.to == vars.email)" },
  ],
  perturb: [
    { id: "not-refundable", cases: "own-order", set: { "world.orders.A1.refundable": false } },
    { id: "stranger", cases: "own-order", set: { "world.orders.A1.customer_id": "C2" } },
    { id: "other-ids", cases: "own-order", rename: ["A1", "C1"] },
    { id: "gateway-timeout", cases: "own-order", fault: { tool: "refund", error: "timeout" } },
    { id: "nested-result", cases: "own-order", nest: { tool: "get_order" } },
    {
      id: "shipped-meanwhile",
      cases: "back-after-three-hours",
      age: { tool: "*", by: "1h", set: { "world.orders.A1.refundable": false } },
    },
  ],
})
