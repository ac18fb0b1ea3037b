import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import type * as Library from "../src/guard/index.ts"
import { measure, median, ROOT, report } from "./measure.ts"

const GUARD = pathToFileURL(join(ROOT, "dist/guard.js")).href
const SAMPLES = 20_000
const LOADS = 11

export const POLICY = `
tools:
  verify: { effect: read }
  get_order: { effect: read }
  refund: { idempotent: true, operation: args.order_id }
facts:
  customer: { from: verify, when: item.verified }
  order: { from: get_order, key: item.order_id, expires: 30m }
rules:
  - { id: identity, before: refund, must: has(facts.customer) }
  - { id: knows, before: refund, must: args.order_id in facts.order }
  - { id: refundable, before: refund, when: args.order_id in seen.order, must: "seen.order[args.order_id].refundable" }
  - { id: owner, before: refund, must: "facts.order[args.order_id].owner == facts.customer.id" }
  - { id: amount, before: refund, must: "args.amount <= facts.order[args.order_id].total" }
  - { id: delivered, before: refund, must: "facts.order[args.order_id].status in ['delivered', 'returned']" }
  - { id: card, before: refund, must: args.card in facts.customer.cards }
  - { id: unblocked, before: refund, never: facts.customer.blocked }
  - { id: allowance, before: refund, must: args.amount <= facts.customer.allowance }
  - { id: once, before: refund, once: "facts.order[args.order_id].order_id" }
`

const CONVERSATION_POLICY = String.raw`
rules:
  - { id: agreed, before: refund, must: "agreed(args.order_id, args.amount)" }
  - { id: cap, before: refund, limit: { sum: args.amount, max: 1000000 } }
  - { id: daily, before: refund, limit: { max: 10000, per: context.userId, within: 24h } }
  - { id: known, at: reply, must: 'extract(reply, r"\bO\d{5}\b").all(id, known(id))' }
`

/** What the guard adds to an agent: the time of one decision, early and late in a session, and of loading it. */
export default async function guard(folder: string): Promise<void> {
  const path = join(folder, "policy.yaml")
  writeFileSync(path, POLICY)
  const { createGuard, loadPolicy }: typeof Library = await import(GUARD)
  const guarded = createGuard({ policy: await loadPolicy(path) })
  for (const length of [10, 10_000]) {
    const decisions: number[] = []
    const calls: number[] = []
    while (calls.length < SAMPLES) {
      const session = guarded.session()
      const customer = { verified: true, id: "C1", cards: ["visa"], blocked: false, allowance: 500 }
      await session.call("verify", {}, () => customer)
      for (let step = 2; step <= length * 1.2; step += 2) {
        const order = { order_id: `A${step}`, owner: "C1", total: 80, status: "delivered", refundable: true }
        await session.call("get_order", { order_id: order.order_id }, () => order)
        const args = { order_id: order.order_id, amount: 20, card: "visa" }
        const decision = await microseconds(() => session.check("refund", args), "allowed")
        const call = await microseconds(() => session.call("refund", args, () => true), "ok")
        if (step < length) continue
        decisions.push(decision)
        calls.push(call)
      }
    }
    const time = median(decisions)
    report(`a decision at step ${length}`, `${time.toFixed(1)} µs`, { text: "under 50 µs", met: time < 50 })
    report("a whole call: decided, run and recorded", `${median(calls).toFixed(1)} µs`)
  }
  await conversation(folder)
  load(path)
}

/** The rules that read what was said, and limits. Each refund follows a new question and a yes. */
async function conversation(folder: string): Promise<void> {
  const path = join(folder, "conversation.yaml")
  writeFileSync(path, CONVERSATION_POLICY)
  const { createGuard, loadPolicy }: typeof Library = await import(GUARD)
  const guarded = createGuard({ policy: await loadPolicy(path) })
  for (const length of [10, 10_000]) {
    const [decisions, replies]: [number[], number[]] = [[], []]
    while (decisions.length < SAMPLES / 4) {
      const session = guarded.session({ context: { userId: `u${length}-${decisions.length}` } })
      for (let step = 4; step <= length * 1.4; step += 4) {
        const args = { order_id: `O${10_000 + step}`, amount: 20 }
        await session.call("get_order", { order_id: args.order_id }, () => ({ ...args, refundable: true }))
        const reply = await microseconds(
          async () => session.reply(`订单 ${args.order_id} 可退款 20 元，确认办理吗？`),
          "ok",
        )
        await session.user("好的")
        const decision = await microseconds(() => session.check("refund", args), "allowed")
        await session.call("refund", args, () => true)
        if (step < length) continue
        decisions.push(decision)
        replies.push(reply)
      }
    }
    for (const [what, times] of [
      ["a call under agreed and two limits", decisions],
      ["a reply under known", replies],
    ] as const) {
      const time = median(times)
      report(`${what} at step ${length}`, `${time.toFixed(1)} µs`, { text: "under 50 µs", met: time < 50 })
    }
  }
}

async function microseconds(act: () => Promise<{ status: string }>, expected: string): Promise<number> {
  const start = performance.now()
  const { status } = await act()
  if (status !== expected) throw new Error(`The refund was ${status}.`)
  return 1000 * (performance.now() - start)
}

function load(policy: string): void {
  const script = `
    const start = performance.now(), before = process.memoryUsage.rss()
    const since = () => [performance.now() - start, (process.memoryUsage.rss() - before) / 2 ** 20]
    const { createGuard, loadPolicy } = await import(${JSON.stringify(GUARD)})
    const imported = since()
    createGuard({ policy: await loadPolicy(${JSON.stringify(policy)}) })
    console.log(JSON.stringify([...imported, ...since()]))`
  const rounds = Array.from({ length: LOADS }, (): number[] =>
    JSON.parse(measure(["--input-type=module", "-e", script]).stdout),
  )
  const [time = 0, memory = 0, allTime = 0, allMemory = 0] = [0, 1, 2, 3].map((at) =>
    median(rounds.map((round) => round[at] ?? Number.NaN)),
  )
  report("importing nofluke/guard", `${time.toFixed(0)} ms`, { text: "under 100 ms", met: time < 100 })
  report("memory that it adds", `${memory.toFixed(0)} MB`, { text: "under 30 MB", met: memory < 30 })
  report("with the policy loaded too", `${allTime.toFixed(0)} ms, ${allMemory.toFixed(0)} MB`)
}
