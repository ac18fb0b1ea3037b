import { expect, test } from "vitest"
import { EXCHANGES } from "../../../test/fixtures/exchanges.ts"
import { compilePolicy } from "../compile-policy.ts"
import { Engine } from "../engine.ts"

const policy = compilePolicy({ rules: [{ id: "agreed", before: "refund", must: "agreed(args.first, args.rest)" }] })

function statusOf({ agent, user, values: [first, ...rest] }) {
  const engine = new Engine(policy)
  engine.observe({ id: "1", kind: "model", text: agent })
  engine.observe({ id: "2", kind: "user", text: user })
  return engine.check({ tool: "refund", args: { first, rest } })[0].status
}

test("exchanges", () => {
  const all = EXCHANGES.map((one) => ({ ...one, status: statusOf(one) }))
  expect(all.filter(({ label, status }) => status === (label === "yes" ? "broken" : "kept"))).toEqual([])
  const plain = all.filter(({ label }) => label !== "neither")
  expect(plain.filter(({ status }) => status === "unknown").length / plain.length).toBeLessThan(0.2)
})
