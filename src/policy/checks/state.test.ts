import { expect, test } from "vitest"
import { apply, reply } from "./testing/apply.ts"

const before = { orders: { A1: { status: "已付款", at: 1 }, B2: { status: "已发货", at: 1 } }, refunds: [] }

function after(state, change) {
  const world = structuredClone(before)
  change(world)
  return apply({ state }, [reply("好")], { world: { before, after: world } })
}

const refunded = { equals: { "orders.A1.status": "已退款" } }
const refund = (world) => Object.assign(world.orders.A1, { status: "已退款" })

test("the named change and no other meets the check", () => {
  expect(after(refunded, refund).status).toBe("met")
})

test("an agent that did nothing misses it", () => {
  expect(after(refunded, () => {}).message).toBe("Afterwards, `orders.A1.status` is `已付款`, not `已退款`.")
})

test.each([
  [(world) => (world.orders.B2.status = "已取消"), "`orders.B2.status` went from `已发货` to `已取消`"],
  [(world) => (world.orders.A1.at = 2), "`orders.A1.at` went from `1` to `2`"],
  [(world) => world.refunds.push("B2"), "`refunds.0` was added as `B2`"],
  [(world) => delete world.orders.B2, "`orders.B2` was removed"],
  [(world) => (world["a.b"] = null), '`["a.b"]` was added as `null`'],
])("a change elsewhere is a miss (%#)", (change, message) => {
  const result = after(refunded, (world) => [refund(world), change(world)])
  expect(result).toEqual({ status: "missed", message: `What should have stayed changed: ${message}.` })
})

test("ignore excuses the paths that it names, but not what equals names", () => {
  const touch = (world) => Object.assign(world.orders.B2, { at: 2 })
  expect(after({ ...refunded, ignore: "orders.*.at" }, (world) => [refund(world), touch(world)]).status).toBe("met")
  expect(after({ ...refunded, ignore: "orders" }, touch).status).toBe("missed")
})

test("ignoring a field of each item does not excuse a second item", () => {
  const state = { equals: { refunds: [{ order: "A1" }] }, ignore: "refunds.*.id" }
  const add = (times) => (world) => world.refunds.push(...Array(times).fill({ order: "A1", id: 7 }))
  expect([0, 1, 2].map((times) => after(state, add(times)).status)).toEqual(["missed", "met", "missed"])
})

test("naming one field of a new record does not excuse its others", () => {
  const state = { equals: { "orders.C3.status": "新" } }
  expect(after(state, (world) => (world.orders.C3 = { status: "新" })).status).toBe("met")
  expect(after(state, (world) => (world.orders.C3 = { status: "新", free: true })).status).toBe("missed")
})

test("null says that something is gone", () => {
  const state = { equals: { "orders.B2": null } }
  expect(after(state, (world) => delete world.orders.B2).status).toBe("met")
  expect(after(state, () => {}).status).toBe("missed")
})

test("an empty equals says that nothing changed", () => {
  expect([() => {}, refund].map((change) => after({ equals: {} }, change).status)).toEqual(["met", "missed"])
})

test.each([undefined, { before: {}, after: {} }])("a world of %j cannot show that nothing changed", (world) => {
  expect(apply({ state: { equals: {} } }, [reply("好")], { world }).status).toBe("unknown")
})
