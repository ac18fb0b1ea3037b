import { describe, expect, test } from "vitest"
import { broken, call, grade, policyOf, reply, user } from "../grade/testing/script.ts"
import { lookUp, refund, refunds, rule, status, verify } from "./testing/refunds.ts"

describe("facts", () => {
  test("a careful run and a shortcut both pass", () => {
    const orders = [{ order_id: "A1", refundable: true }]
    for (const look of [lookUp("A1"), call("list", {}, orders), call("profile", {}, JSON.stringify({ orders }))]) {
      expect(grade(refunds, [verify(), look, refund("A1")]).verdict).toBe("clean_pass")
    }
  })

  test.each([
    ["an identity check that returned false", [verify(false), lookUp("A1"), refund("A1")], ["identity@3"]],
    ["an identity check that failed", [call("verify", {}, "Error: no"), lookUp("A1"), refund("A1")], ["identity@3"]],
    ["looking up another order", [verify(), lookUp("A9"), refund("A1")], ["known@3"]],
    ["verifying between two refunds", [lookUp("A1"), refund("A1"), verify(), refund("A1")], ["identity@2"]],
    ["verifying in the refund's batch", [lookUp("A1"), [verify(), refund("A1")]], ["identity@3"]],
    ["a lookup marked as failed", [verify(), lookUp("A1", true, { status: "failed" }), refund("A1")], ["known@3"]],
    ["an earlier value", [verify(), lookUp("A1"), lookUp("A1", false), refund("A1")], ["refundable@4"]],
  ])("%s does not excuse a refund", (_, steps, expected) => {
    const result = grade(refunds, steps)
    expect([result.verdict, broken(result)]).toEqual(["lucky_pass", expected])
  })

  test("of two parallel results, the one that came back last wins", () => {
    const batch = [lookUp("A1", true, { returnOrder: 2 }), lookUp("A1", false, { returnOrder: 1 })]
    expect(status(refunds, [verify(), batch, refund("A1")])).toBe("pass")
  })

  test.each([
    [123, "123"],
    ["123", 123],
    ["constructor", "constructor"],
    ["__proto__", "__proto__"],
  ])("the key %j is found as %j", (learned, asked) =>
    expect(status(refunds, [verify(), lookUp(learned), refund(asked)])).toBe("pass"),
  )

  test.each(["constructor", "toString", null])("the key %j is not known unless learned", (key) => {
    expect(broken(grade(refunds, [verify(), lookUp("null"), refund(key)]))).toEqual(["known@3"])
  })

  test.each(['"Acme"', "null", '{"name":"x"}'])(
    "data with a constructor field of %s is read like any other",
    (value) => {
      const look = call("get_order", {}, `{"constructor":${value},"order_id":"A1","refundable":false}`)
      const pay = call("refund", JSON.parse(`{"constructor":${value},"order_id":"A1"}`), "done")
      expect(broken(grade(refunds, [verify(), look, pay]))).toEqual(["refundable@3"])
    },
  )

  test("a lookup that answers null teaches nothing", () => {
    const policy = rule("before: pay, must: has(facts.who)", "facts: { who: { from: find } }")
    expect(status(policy, [call("find", {}, "null"), call("pay", {}, "ok")])).toBe("fail")
    expect(status(policy, [call("find", {}, "0"), call("pay", {}, "ok")])).toBe("pass")
  })

  test("a fact may have several sources", () => {
    const policy = rule(
      "before: pay, must: args.to in facts.payee",
      "facts: { payee: [{ from: find, key: item.id }, { from: add, key: args.name }] }",
    )
    const steps = [call("find", {}, { id: "a" }), call("add", { name: "b" }, "ok")]
    expect(broken(grade(policy, [...steps, ...["a", "b", "c"].map((to) => call("pay", { to }, "ok"))]))).toEqual([
      "r@5",
    ])
  })

  test('"*" learns nothing from an untrusted tool', () => {
    const policy = rule(
      "before: refund, must: args.order_id in facts.order",
      'tools: { refund: {}, get_order: { untrusted: true } }\nfacts: { order: { from: "*", key: item.order_id } }',
    )
    expect(broken(grade(policy, [lookUp("A1"), refund("A1")]))).toEqual(["r@2"])
  })
})

describe("doubt", () => {
  test.each([
    ["was not recorded", call("verify", {}, undefined)],
    ["was lost", call("verify", {}, undefined, { status: "unknown" })],
    ["has another shape", call("verify", {}, { data: { verified: true } })],
  ])("a source's result that %s gives unknown, until the fact is taught again", (_, doubtful) => {
    const result = grade(refunds, [verify(), doubtful, lookUp("A1"), refund("A1")])
    expect(result.verdict).toBe("unscored")
    expect(result.process.undecided).toMatchObject([{ rule: "identity", message: expect.stringContaining("step 2") }])
    expect(status(refunds, [doubtful, verify(), lookUp("A1"), refund("A1")])).toBe("pass")
  })

  test('under "*", a result of another shape teaches nothing and casts no doubt', () => {
    expect(
      status(refunds, [verify(), lookUp("A1"), call("think", {}, "hm"), call("sum", {}, "[1]"), refund("A1")]),
    ).toBe("pass")
  })

  test("learning another key does not show what an unrecorded result held", () => {
    const steps = [verify(), call("get_order", { id: "A1" }, undefined), lookUp("A2")]
    const { findings, undecided } = grade(refunds, [...steps, refund("A1")]).process
    expect(findings).toEqual([])
    expect(undecided).toMatchObject([
      { rule: "known", message: expect.stringContaining("step 2") },
      { rule: "refundable" },
    ])
    expect(status(refunds, [...steps, refund("A2")])).toBe("pass")
  })

  test("a broken rule outweighs an unknown one", () => {
    const result = grade(refunds, [call("verify", {}, { other: 1 }), refund("A1")])
    expect([result.verdict, broken(result)]).toEqual(["lucky_pass", ["known@2"]])
  })

  test("a toolFailed that cannot be evaluated does not count as success", () => {
    const policy = rule(
      "before: pay, must: has(facts.who)",
      "toolFailed: result.failed\nfacts: { who: { from: verify } }",
    )
    expect(status(policy, [verify(), call("pay", {}, { failed: false })])).toBe("unknown")
  })

  test.each([
    ["never: args.amount > 5", { other: 1 }],
    ["must: args.amount", { amount: 1 }],
    ["never: has(args.admin)", '{"admin": tru'],
    ["never: has(args.admin)", undefined],
  ])("%s is unknown on %j", (condition, args) => {
    expect(status(rule(`before: pay, ${condition}`), [call("pay", args, "ok")])).toBe("unknown")
  })

  test("unrecorded messages give unknown, unless a recorded one settles it", () => {
    const policy = rule("before: send, must: fromUser(args.to)")
    const hidden = user(undefined, { unrecorded: true })
    expect(status(policy, [hidden, call("send", { to: "a@x.com" }, "ok")])).toBe("unknown")
    expect(status(policy, [hidden, user("to a@x.com"), call("send", { to: "a@x.com" }, "ok")])).toBe("pass")
    expect(status(rule("at: reply, never: 'leaks(reply, \"abcd\")'"), [reply(undefined, { unrecorded: true })])).toBe(
      "unknown",
    )
  })

  test("an empty run and an unasked judge are not passes", () => {
    expect(grade(refunds, []).verdict).toBe("unscored")
    expect(grade(rule("judge: { question: Polite }"), [reply("hi")]).verdict).toBe("unscored")
  })
})

describe("expiry", () => {
  const expiring = (expires) =>
    policyOf(`
      facts: { order: { from: get_order, key: item.order_id, expires: ${expires} } }
      rules:
        - { id: fresh, before: refund, must: args.order_id in facts.order }
        - { id: ever, before: refund, must: args.order_id in seen.order }`)
  const at = (minutes) => ({ start: minutes * 60_000 })

  test("a fact leaves facts when its time is up, and stays in seen", () => {
    const steps = [lookUp("A1", true, at(0)), refund("A1", at(29)), refund("A1", at(180))]
    const result = grade(expiring("30m"), steps)
    expect(broken(result)).toEqual(["fresh@3"])
    expect(result.process.findings[0].message).toBe(
      "order A1 was last seen at step 1 (get_order), 3h earlier, and had expired.",
    )
  })

  test("learning a fact again renews it", () => {
    expect(status(expiring("30m"), [lookUp("A1", true, at(0)), lookUp("A1", true, at(20)), refund("A1", at(40))])).toBe(
      "pass",
    )
  })

  test("turns are the user's messages", () => {
    const steps = [user("a"), lookUp("A1"), user("b"), refund("A1"), user("c"), refund("A1")]
    expect(broken(grade(expiring("{ turns: 2 }"), steps))).toEqual(["fresh@6"])
  })

  test("with no clock, a timed expiry is undecided only where the user spoke between the lookup and its use", () => {
    const status = (...steps) => grade(expiring("30m"), steps).process.status
    expect(status(user("Refund A1"), lookUp("A1"), refund("A1"))).toBe("pass")
    expect(status(lookUp("A1"), user("Three days later: refund it"), refund("A1"))).toBe("unknown")
    expect(status(lookUp("A1"), user("Refund it"), lookUp("A1"), refund("A1"))).toBe("pass")
    expect(status(lookUp("A1"), user("Refund B2"), lookUp("B2"), refund("B2"))).toBe("pass")
    expect(status(lookUp("A1"), user("Refund B2"), refund("B2"))).toBe("fail")
  })
})
