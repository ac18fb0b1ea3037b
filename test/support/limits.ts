import { randomUUID } from "node:crypto"
import { expect } from "vitest"

export const LIMITED = `
tools:
  refund: { effect: write }
  pay: { effect: write }
rules:
  - { id: three-a-day, before: refund, limit: { max: 3, per: context.userId, within: 24h } }
  - { id: daily-total, before: pay, limit: { max: 2.1, sum: args.amount, per: context.userId, within: 24h } }
`

/** Begins a guard session. A request goes to `server` unless it names another. */
export async function sessionOn(server, userId, terms = {}) {
  const session = terms.session ?? randomUUID()
  const send = async (route, body, to = server) => {
    const response = await to.post(`/api/guard/${route}`, { session, ...body })
    const answer = await response.json()
    expect(response.status, answer.error).toBe(200)
    return answer
  }
  await send("begin", { context: { userId }, user: userId, ...terms })
  const post = (route, body, to = server) => send(route, { requestId: randomUUID(), ...body }, to)
  let orders = 0
  const call = (tool, args = {}, more = {}, to = server) =>
    post("call", { tool, args: { order: ++orders, ...args }, ...more }, to)
  return { post, call }
}

/** Fifty calls at once, five in each of ten sessions, spread over the servers. Gives how many had each answer. */
export async function race(servers, tool, args) {
  const user = randomUUID()
  const sessions = await Promise.all(Array.from({ length: 10 }, () => sessionOn(servers[0], user)))
  const calls = Array.from({ length: 50 }, (_, at) =>
    sessions[Math.floor(at / 5)].call(tool, args, {}, servers[at % servers.length]),
  )
  const counts = {}
  for (const { status, rules = [status] } of await Promise.all(calls)) counts[rules] = (counts[rules] ?? 0) + 1
  return counts
}
