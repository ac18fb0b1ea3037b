import { setImmediate } from "node:timers/promises"
import { describe, expect, test, vi } from "vitest"
import { ToolError } from "../base/errors.ts"
import { createGuard } from "./create-guard.ts"
import { LimitMemory } from "./limit-memory.ts"
import { guardOf, toolOf } from "./testing/guard-of.ts"

const HOUR = 3_600_000
const daily = (max, more = "") =>
  `rules: [{ id: daily, before: refund, limit: { max: ${max}, per: context.userId, within: 24h }${more} }]`

/** A host's storage, which answers in a later turn of the event loop. */
function storageOf() {
  const totals = (shares) =>
    shares.map(({ rule, key, time, withinMs = Infinity }) =>
      storage.rows
        .filter((row) => row.rule === rule && row.key === key && row.time > time - withinMs)
        .reduce((total, row) => total + Number(row.amount), 0),
    )
  const storage = {
    rows: [],
    used: (shares) => setImmediate(totals(shares)),
    async reserve(shares) {
      await setImmediate()
      const used = totals(shares)
      const reserved = shares.every(({ amount, max = Infinity }, at) => used[at] + Number(amount) <= Number(max))
      if (reserved) storage.rows.push(...shares)
      return setImmediate({ reserved, used })
    },
    async release(shares) {
      await setImmediate()
      storage.rows = storage.rows.filter((row) => !shares.some(({ id, rule }) => id === row.id && rule === row.rule))
    },
  }
  return storage
}

function desk(yaml, options) {
  const made = guardOf(yaml, options)
  const open = (userId = "user-77") => made.guard.session({ context: { userId } })
  let order = 0
  const refund = (session = open(), tool = toolOf("done"), amount = 1) =>
    session.call("refund", { order: ++order, amount }, tool)
  return { ...made, open, refund, status: async (...given) => (await refund(...given)).status }
}

describe.each([
  ["in memory", () => ({})],
  ["in the host's storage", () => ({ limits: storageOf() })],
])("a limit %s", (_, kept) => {
  test("lets just three of fifty parallel calls in ten sessions run", async () => {
    const { open, refund } = desk(daily(3), kept())
    const [sessions, tool] = [Array.from({ length: 10 }, () => open()), toolOf("done")]
    const results = await Promise.all(Array.from({ length: 50 }, (_, at) => refund(sessions[at % 10], tool)))
    expect(tool.calls).toHaveLength(3)
    expect(results.at(-1).reason).toContain("over the limit of 3 calls in 24h for each `context.userId`")
    expect(JSON.stringify(results)).not.toContain("user-77")
  })

  test("is kept for each key, until its window passes", async () => {
    const { open, status, clock } = desk(daily(1), kept())
    expect([await status(), await status(), await status(open("other"))]).toEqual(["ok", "denied", "ok"])
    expect(await status(open(null))).toBe("denied")
    clock.time += 24 * HOUR - 1
    expect(await status()).toBe("denied")
    clock.time += 1
    expect(await status()).toBe("ok")
  })

  test("gets back the share of a refusal, and of an unknown write once that is settled after a restore", async () => {
    const { guard, open, status } = desk(daily(1), kept())
    expect(await status(open(), toolOf(new ToolError("no", { committed: false })))).toBe("failed")
    const session = open()
    expect([await status(session, toolOf(new Error("timeout"))), await status()]).toEqual(["unknown", "denied"])
    const restored = guard.restore(session.toJSON())
    await restored.settle(restored.unsettled[0], { committed: false })
    expect([await status(), await status()]).toEqual(["ok", "denied"])
  })

  test("counts neither a check, a restore nor a retry", async () => {
    const { guard, open, status } = desk(`tools: { refund: { idempotent: true } }\n${daily(2)}`, kept())
    const session = open()
    const flaky = toolOf(new ToolError("busy", { retryable: true, committed: false }), "done")
    expect(await session.check("refund", {})).toEqual({ status: "allowed" })
    for (let times = 0; times < 3; times++) await session.call("refund", {}, flaky, { idempotencyKey: "k" })
    guard.restore(guard.restore(session.toJSON()).toJSON())
    expect([await status(), await status()]).toEqual(["ok", "denied"])
    expect((await open().check("refund", {})).status).toBe("denied")
  })

  test("takes nothing from one limit when another denies", async () => {
    const { open, status } = desk(
      `rules:
  - { id: count, before: refund, limit: { max: 2, within: 1h } }
  - { id: total, before: refund, limit: { max: 10, sum: args.amount, per: context.userId } }`,
      kept(),
    )
    const statuses = []
    for (const amount of [6, 6, -6, 4, 0]) statuses.push(await status(open(), toolOf("done"), amount))
    expect(statuses).toEqual(["ok", "denied", "denied", "ok", "denied"])
  })

  test("counts a call that the user confirmed over it", async () => {
    const { open, status, clock } = desk(daily(1, ", otherwise: confirm"), kept())
    const session = open()
    await status()
    clock.time += 12 * HOUR
    await session.confirm((await session.call("refund", {}, toolOf("done"))).confirmation)
    expect((await session.call("refund", {}, toolOf("done"))).status).toBe("ok")
    clock.time += 13 * HOUR
    expect(await status()).toBe("needs_confirmation")
  })

  test("in shadow mode runs and counts every call", async () => {
    const actions = []
    const onDecision = ({ action }) => actions.push(action)
    const { status, clock } = desk(daily(1), { ...kept(), mode: "shadow", onDecision })
    for (const hours of [0, 12, 13, 25]) {
      clock.time += hours * HOUR
      expect(await status()).toBe("ok")
    }
    expect(actions).toEqual(["allow", "deny", "deny", "allow"])
  })
})

test.each([
  ["fails", () => Promise.reject(new Error("postgres://secret is down"))],
  ["gives no totals", () => true],
  ["refuses with room left", () => ({ reserved: false, used: [0] })],
])("a call is denied when the storage %s, even where the user could confirm it", async (_, reserve) => {
  const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {})
  const { open, refund } = desk(daily(3, ", otherwise: confirm"), { limits: { ...storageOf(), reserve } })
  const tool = toolOf("done")
  expect(await refund(open(), tool)).toEqual({
    status: "denied",
    rules: ["daily"],
    reason: "refund was denied, and did not run. Its limit could not be checked just now. It may be tried again later.",
  })
  expect(tool.calls).toEqual([])
  warning.mockRestore()
})

test("a new guard learns the shares of a session that was saved before the limit was written", async () => {
  const before = desk("rules: []")
  const session = before.open()
  await before.refund(session)
  const { policy, clock } = guardOf(daily(2))
  const guard = createGuard({ policy, clock })
  guard.restore(session.toJSON())
  const restored = guard.restore(session.toJSON())
  expect([await before.status(restored), await before.status(restored)]).toEqual(["ok", "denied"])
})

test("the memory forgets keys that never come back", () => {
  const memory = new LimitMemory()
  for (let time = 0; time < 1000; time++) {
    const share = { rule: "r", key: String(time), amount: 1n, time, limit: { max: 1n, withinMs: 10, isShared: true } }
    memory.used(share, time)
    memory.take(String(time), share, time)
  }
  expect(memory.size).toBe(10)
})
