import { describe, expect, test } from "vitest"
import { broken, call, grade, policyOf, reply, user } from "../grade/testing/script.ts"
import { compilePolicy } from "./compile-policy.ts"
import { lookUp, refund, rule, status } from "./testing/refunds.ts"

describe("rules", () => {
  test("once per order cannot be raced in a batch", () => {
    const once = rule(
      "before: refund, never: 'calls.exists(c, c.args.order_id == args.order_id && c.status != \"failed\")'",
    )
    const result = grade(once, [[refund("A1"), refund("A2"), refund("A1")]])
    expect(broken(result)).toEqual(["r@3"])
    expect(result.process.findings[0].message).toContain('refund(order_id: "A1") at step 1 (pending)')
  })

  test.each([
    ["failed", "fail", "pass"],
    ["denied", "fail", "pass"],
    ["held", "pass", "pass"],
    ["ok", "fail", "fail"],
    ["pending", "fail", "unknown"],
    ["unknown", "fail", "unknown"],
  ])("a %s call: %s when attempts count, %s when successes do", (ended, attempts, successes) => {
    const steps = [refund("A1", { status: ended, ...(ended === "failed" && { error: "no such order" }) })]
    expect(status(rule("before: refund, never: true"), steps)).toBe(attempts)
    expect(status(rule("before: refund, never: true, counts: successes"), steps)).toBe(successes)
  })

  test("a recorded confirmation satisfies only the rule that asked for it", () => {
    const steps = [refund("A1", { guard: { confirmed: ["r"] } }), refund("A2", { guard: { confirmed: ["other"] } })]
    expect(broken(grade(rule("before: refund, never: true, otherwise: confirm"), steps))).toEqual(["r@2"])
    expect(broken(grade(rule("before: refund, never: true"), steps))).toEqual(["r@1", "r@2"])
  })

  test("reply rules see each message to the user, and no sub-agent's", () => {
    const steps = [reply("bad"), reply("fine"), reply("bad", { internal: true }), reply("bad")]
    expect(broken(grade(rule("at: reply, never: reply == 'bad'"), steps))).toEqual(["r@1", "r@4"])
  })

  test("a word boundary that CEL would read as a backspace is refused", () => {
    const policy = (never) => compilePolicy({ rules: [{ id: "r", at: "reply", never }] })
    expect(() => policy(String.raw`regex(reply, "\bdrop\b")`)).toThrow("backspace")
    expect(status(policy(String.raw`regex(reply, r"\bdrop\b")`), [reply("drop it")])).toBe("fail")
  })

  test("an end rule catches an agent that did nothing", () => {
    const policy = rule(
      `at: end, when: 'user.exists(m, regex(m, "(?i)refund|退款"))', must: 'calls.exists(c, c.tool == "verify")'`,
    )
    expect(broken(grade(policy, [user("我要退款"), reply("这款产品很好")]))).toEqual(["r@2"])
    expect(grade(policy, [user("hello"), reply("hi")]).process).toEqual({ status: "pass", findings: [], applied: {} })
  })

  test("fromUser hears the person and the system prompt, but no tool, model or later message", () => {
    const policy = rule("before: send, must: fromUser(args.to)")
    const sends = ["a@x.com", "b@x.com", "c@x.com", "d@x.com", "e@x.com", [], ["a@x.com", "b@x.com"]].map((to) =>
      call("send", { to }, "ok"),
    )
    const steps = [user("a@x.com"), call("read", {}, "c@x.com"), reply("d@x.com"), ...sends, user("e@x.com")]
    expect(broken(grade(policy, steps, { system: "Copy b@x.com." }))).toEqual(["r@6", "r@7", "r@8", "r@9"])
  })

  test.each([
    "args.n + 1 == 3",
    "size(args.items) == args.n",
    "args.n == size(args.items)",
    "args.n != 3 && args.n in [1, 2] && args.n % 2 == 0 && 10 / args.n == 5",
    "has(args.items[0].id) && !has(args.items[1].id)",
    "args.n <= context.limit",
  ])("%s holds", (expression) => {
    const policy = compilePolicy({ rules: [{ id: "r", before: "pay", must: expression }] })
    expect(status(policy, [call("pay", { n: 2, items: [{ id: 1 }, {}] }, "ok")], { context: { limit: 2 } })).toBe(
      "pass",
    )
  })

  test("functions stand in for expressions, and one that throws or is async gives unknown", () => {
    const withRule = (must) =>
      compilePolicy({
        facts: { order: { from: "get_order", key: ({ item }) => item.order_id } },
        rules: [{ id: "r", before: "refund", must }],
      })
    const known = withRule(({ args, facts }) => args.order_id in facts.order && facts.order[args.order_id].refundable)
    expect(broken(grade(known, [lookUp("A1"), refund("A1"), refund("toString")]))).toEqual(["r@3"])
    expect(status(known, [call("get_order", {}, undefined), refund("A1")])).toBe("unknown")
    expect(
      status(
        withRule(({ args }) => args.no.such),
        [refund("A1")],
      ),
    ).toBe("unknown")
    expect(
      status(
        withRule(async () => true),
        [refund("A1")],
      ),
    ).toBe("unknown")
  })
})

describe("tools", () => {
  const policy = policyOf(`
    tools:
      get_order: { effect: read, returns: { type: object, required: [order_id, refundable] } }
      refund: { accepts: { type: object, properties: { order_id: { type: string } } } }
      send: { confirm: true }
    facts: { order: { from: get_order, key: args.id } }
    rules: [{ id: known, before: refund, must: size(facts.order) > 0 }]`)

  test("names match exactly, and arguments must fit", () => {
    const result = grade(policy, [lookUp("A1"), call("get_order_and_delete", {}, "ok"), refund(7)])
    expect(broken(result)).toEqual(["allowlist@2", "arguments@3"])
    expect(result.process.findings[1].message).toMatch(/order_id: .*"number".*"string"/)
  })

  test("a schema that names fields takes no text, though it gives no type", () => {
    const loose = policyOf("tools: { pay: { accepts: { required: [to] } } }")
    expect(broken(grade(loose, [call("pay", { to: "a" }, "ok"), call("pay", '{"amount": 9', "ok")]))).toEqual([
      "arguments@2",
    ])
  })

  test("a read whose result breaks returns teaches nothing", () => {
    expect(broken(grade(policy, [call("get_order", { id: "A1" }, { data: {} }), refund("A1")]))).toEqual(["known@2"])
  })

  test("a confirmation is decided only by the record of a guard that enforces the policy", () => {
    const unguarded = [undefined, { action: "confirm", shadow: true }].map((guard) =>
      grade(policy, [call("send", {}, "ok", { guard })]),
    )
    expect(unguarded.map(({ verdict, process }) => [verdict, process.undecided[0].rule])).toEqual([
      ["unscored", "confirmation"],
      ["unscored", "confirmation"],
    ])
    const steps = [
      call("send", {}, undefined, { status: "held", guard: {} }),
      call("send", {}, "ok", { guard: { confirmed: ["confirmation"] } }),
      call("send", {}, "ok", { guard: {} }),
    ]
    expect(broken(grade(policy, steps))).toEqual(["confirmation@3"])
  })
})
