import { workspace } from "./cli.ts"

export const POLICY = `
tools:
  verify: { effect: read }
  get_order: { effect: read }
  refund: { effect: write }
facts:
  customer: { from: verify, when: item.verified }
  order: { from: get_order, key: item.order_id, expires: 30m }
rules:
  - { id: identity-first, before: refund, must: has(facts.customer) }
  - { id: knows-the-order, before: refund, must: args.order_id in facts.order }
  - { id: own-email, before: verify, must: fromUser(args.email) }
`

/** Scripted agents, in a suite whose own case and goal know nothing of what is promoted. */
export const suite = (more = "") => `
const refunder = ({ verifies, looksAgain }) => async ({ input, messages, tools, memory }) => {
  if (input === "Hello") return "Hi"
  const said = messages.filter(({ role }) => role === "user").map(({ content }) => content).join(" ")
  const [order_id, email] = [said.match(/\\b[A-Z]\\d+\\b/)[0], said.match(/[\\w.]+@[\\w.]+\\w/)[0]]
  if (looksAgain || !memory.order) {
    if (verifies && !(await tools.verify({ email })).verified) return "Who are you?"
    memory.order = await tools.get_order({ order_id })
  }
  if (!memory.order.refundable) return "It cannot be refunded."
  if (input.startsWith("Can")) return "It can."
  await tools.refund({ order_id })
  return "Refunded."
}
export default {
  policy: "policy.yaml",
  agents: {
    stale: refunder({ verifies: true }),
    skips: refunder({ looksAgain: true }),
    mended: refunder({ verifies: true, looksAgain: true }),
    idle: () => "No.",
  },
  cases: [{ id: "hello", input: "Hello" }, "regressions.yaml"],
  goals: [{ id: "greets", check: 'output == "Hi"' }],
  ${more}
}`

export const EMAIL = "jo.ng@acme.io"
export const verify = ["verify", { email: EMAIL }, { verified: true }]
export const look = (order_id) => ["get_order", { order_id }, { order_id, refundable: true }]
export const refund = (order_id) => ["refund", { order_id }, { ok: true }]

/** A chat record. Each turn is [minute, what the user says, calls as [tool, args, result], reply]. */
export function chat(id, turns, more = {}) {
  const messages = turns.flatMap(([minute, content, calls = [], reply = "Done."]) =>
    [
      { role: "user", content },
      ...calls.flatMap(([name, args, result], at) => [
        {
          role: "assistant",
          tool_calls: [{ id: `c${at}`, type: "function", function: { name, arguments: JSON.stringify(args) } }],
        },
        { role: "tool", tool_call_id: `c${at}`, content: typeof result === "string" ? result : JSON.stringify(result) },
      ]),
      { role: "assistant", content: reply },
    ].map((message) => ({ ...message, timestamp: new Date(Date.UTC(2030, 0, 1, 0, minute)).toISOString() })),
  )
  return { id, messages, ...more }
}

export const stale = (id, order = "A1") =>
  chat(id, [
    [0, `Can ${order} be refunded? I am ${EMAIL}`, [verify, look(order)]],
    [180, "Do it.", [refund(order)]],
  ])
export const skipped = (id, more) => chat(id, [[0, `Refund B2. I am ${EMAIL}`, [look("B2"), refund("B2")]]], more)
export const good = (id) =>
  chat(id, [[0, `Refund C3. I am ${EMAIL}`, [verify, look("C3"), refund("C3")]]], { outcome: true })

/** A folder in which these chats have been graded. */
export async function graded(chats, files = {}, flags = []) {
  const lines = chats.map((one) => JSON.stringify(one)).join("\n")
  const space = workspace({ "policy.yaml": POLICY, "s.eval.mjs": suite(), "chats.jsonl": lines, ...files })
  const { evaluation } = await space.json(["grade", "chats.jsonl", "-p", "policy.yaml", ...flags])
  return { ...space, evaluation }
}
