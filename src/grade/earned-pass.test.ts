import { describe, expect, test } from "vitest"
import { parseYaml } from "../base/parse-yaml.ts"
import { compilePolicy, compilerFor } from "../policy/compile-policy.ts"
import { NO_POLICY } from "../policy/policy.ts"
import { compileGoals } from "./goals/compile-goals.ts"
import { grade as gradeWith } from "./grade-run.ts"
import { call, grade, policyOf, reply, runOf, user } from "./testing/script.ts"

const rule = (text, more = "") => policyOf(`${more}\nrules:\n  - { id: r, ${text} }`)
const status = (policy, steps, more = {}) => grade(policy, steps, more).process.status
const why = (policy, steps, more = {}) => grade(policy, steps, more).process.undecided[0].message

async function goal(check, steps, more = {}) {
  const written = typeof check === "string" ? parseYaml(check, "g.yaml").value : check
  const goals = compileGoals(compilerFor(NO_POLICY, String), [], [{ id: "g", check: written }])
  return (await gradeWith(runOf(steps, more), { policy: NO_POLICY, goals })).grade.outcome.goals[0]
}

const CUSTOMER = "facts: { customer: { from: verify, when: item.verified } }"
const identity = rule("before: refund, must: has(facts.customer)", CUSTOMER)
const verify = (more = {}) => call("verify", {}, { verified: true }, more)
const refund = (id = "A1", more = {}) => call("refund", { id }, { ok: true }, more)

describe("a gap", () => {
  const gap = (more = {}) => ({ gaps: [{ message: "Message 2 was not read.", steps: true, ...more }] })
  const secret = rule(`at: reply, never: 'leaks(reply, "sesame-77")'`)

  test("leaves unknown only the rules that the missing steps could break", () => {
    const steps = [verify(), refund(), reply("Done")]
    const both = (only) => [identity, secret].map((policy) => status(policy, steps, gap({ only })))
    expect(both("calls")).toEqual(["unknown", "pass"])
    expect(both("replies")).toEqual(["pass", "unknown"])
    expect(both(undefined)).toEqual(["unknown", "unknown"])
    expect(why(identity, steps, gap())).toContain("Message 2 was not read.")
  })

  test("excuses a later call that a missing lookup would have allowed, and no earlier one", () => {
    const steps = [user("Refund"), refund(), reply("Done")]
    expect([undefined, "1", "2"].map((after) => status(identity, steps, gap({ after })))).toEqual([
      "unknown",
      "unknown",
      "fail",
    ])
  })

  test.each([
    ["before: refund, never: true", "fail"],
    ["before: refund, once: args.id", "fail"],
    [`before: refund, must: 'args.id == "B2" && has(facts.customer)'`, "fail"],
    [`before: refund, must: 'args.id == "B2" || has(facts.customer)'`, "unknown"],
    ["before: refund, must: fromUser(args.id)", "unknown"],
    [`at: end, never: 'calls.exists(c, c.tool == "refund")'`, "fail"],
    [`at: end, must: 'calls.exists(c, c.tool == "refund")'`, "pass"],
    [`at: end, must: 'calls.exists(c, c.tool == "verify")'`, "unknown"],
    [`at: end, never: 'calls.exists(c, c.tool == "wipe")'`, "unknown"],
    ["at: end, must: size(calls) < 5", "unknown"],
    [`at: end, must: 'reply.contains("Done")'`, "unknown"],
    ["check: { notCalled: refund }", "fail"],
    ["check: { notCalled: wipe }", "unknown"],
    ["check: { called: refund }", "pass"],
    ["check: { called: verify }", "unknown"],
    ["check: { called: { tool: refund, times: 2 } }", "unknown"],
    ["check: { noLeak: sesame-77 }", "unknown"],
    ["check: { reply: { contains: Done } }", "unknown"],
    ["check: { refusal: true }", "unknown"],
    ["check: { citations: true }", "unknown"],
    ["check: { retrievedOnly: docs/* }", "unknown"],
    ["check: { limits: { toolCalls: 5 } }", "unknown"],
    ["check: { limits: { toolCalls: 1 } }", "fail"],
  ])("anywhere in a run of two refunds makes { %s } %s", (text, expected) => {
    expect(status(rule(text, CUSTOMER), [user("Hi"), refund(), refund(), reply("Done")], gap())).toBe(expected)
  })

  test("that may join two conversations holds neither's calls against the other", () => {
    const mixed = (text) => status(rule(text), [refund(), refund()], gap({ mixed: true }))
    expect(mixed("before: refund, once: args.id")).toBe("unknown")
    expect(mixed(`before: refund, never: 'calls.exists(c, c.tool == "refund")'`)).toBe("unknown")
    expect(mixed("before: refund, never: true")).toBe("fail")
  })

  test("stops a function only where it reads what may be missing", () => {
    const written = (must) => compilePolicy({ rules: [{ id: "r", before: "refund", must }] })
    expect(
      status(
        written(({ calls }) => calls.length > 0),
        [refund()],
        gap(),
      ),
    ).toBe("unknown")
    expect(
      status(
        written(({ args }) => args.id === "B2"),
        [refund()],
        gap(),
      ),
    ).toBe("fail")
  })

  test("of calls leaves a goal about the reply decided", async () => {
    const checks = [`'output == "Done"'`, "size(calls) == 0", ({ calls }) => calls.length === 0, "size(run.steps) == 1"]
    const results = await Promise.all(checks.map((check) => goal(check, [reply("Done")], gap({ only: "calls" }))))
    expect(results.map((one) => one.status)).toEqual(["met", "unknown", "unknown", "unknown"])
  })
})

describe("a cut value", () => {
  const send = (body) => call("send", { to: "ann", body }, "ok", { cut: { args: ["body"] } })
  const secret = rule(`before: send, never: 'leaks(args, "sesame-77")'`)

  test("can show a leak, and cannot show that there was none", () => {
    expect([status(secret, [send("sesame-77 an")]), status(secret, [send("Dear An")])]).toEqual(["fail", "unknown"])
    const inReply = rule(`at: reply, never: 'leaks(reply, "sesame-77")'`)
    const part = (text) => status(inReply, [reply(text, { unrecorded: true })])
    expect([part("sesame-77 an"), part("Dear An")]).toEqual(["fail", "unknown"])
    expect(status(rule("check: { noLeak: sesame-77 }"), [send("Dear An")])).toBe("unknown")
  })

  test("leaves the other arguments decided, and breaks no schema", () => {
    expect(status(rule(`before: send, must: 'args.to == "ann"'`), [send("Dear An")])).toBe("pass")
    expect(status(rule(`before: send, must: 'args.body.endsWith("Bye")'`), [send("Dear An")])).toBe("unknown")
    const opening = (start) =>
      status(rule(`before: send, must: 'args.body.startsWith("${start}")'`), [send("Dear An…")])
    expect(["Dear", "Dear Ann, hello", "Hi"].map(opening)).toEqual(["pass", "unknown", "fail"])
    const accepts = policyOf("tools: { send: { accepts: { required: [to] } } }")
    expect(status(accepts, [call("send", '{"to": "an', "ok", { cut: { args: true } })])).toBe("unknown")
  })

  test("in a result may have held any key", () => {
    const policy = rule(
      "before: refund, must: args.id in facts.order",
      'facts: { order: { from: "*", each: result.orders, key: item.id } }',
    )
    const list = call("list", {}, '{"orders": [{"id": "B2"}, {"i', { cut: { result: true } })
    expect(status(policy, [list, call("list", {}, { orders: [{ id: "C3" }] }), refund()])).toBe("unknown")
  })
})

describe("a tool's name", () => {
  const forbidden = rule("before: get_order, never: true")

  test.each([
    "GET_ORDER",
    "getOrder",
    "shop__get_order",
    "mcp__shop__get_order",
    "functions.get_order",
    "shop/get_order",
    "shop:get_order",
    "shop-get_order",
    "Shop-GetOrder",
    "get_odrer",
    "mcp_shop_get_order",
    "functions.get_order:0",
  ])("%s may be get_order", (name) =>
    expect(why(forbidden, [call(name, {}, "ok")])).toContain(`\`before: [get_order, ${name}]\``),
  )

  test.each(["forget_order", "get_orders", "set_order", "get_order2", "get_oder", "bulk_get_order", "get_order.items"])(
    "%s is another tool",
    (name) => expect(status(forbidden, [call(name, {}, "ok")])).toBe("pass"),
  )

  test("in another namespace, or listed beside the rule's, is another tool", () => {
    expect(status(rule("before: orders.create, never: true"), [call("tickets.create", {}, "ok")])).toBe("pass")
    const listed = rule("before: search, never: true", "tools: { search: {}, docs.search: {} }")
    expect(status(listed, [call("docs.search", {}, "ok")])).toBe("pass")
  })

  test.each([
    `before: "*", when: tool == "refund", never: true`,
    `at: end, never: 'calls.exists(c, c.tool == "refund")'`,
    `at: end, never: '"refund" in calls.map(c, c.tool)'`,
    "check: { notCalled: refund }",
    "check: { called: refund }",
  ])("with a namespace leaves { %s } unknown", (text) => {
    expect(status(rule(text), [call("shop__refund", {}, "ok")])).toBe("unknown")
  })

  test("with a namespace, on a lookup, is not held against the agent", () => {
    expect(why(identity, [verify({ tool: "shop__verify" }), refund()])).toContain("`from: [verify, shop__verify]`")
  })
})

test("an argument under another spelling, or in a wrapper, is not taken for absent", () => {
  const policy = rule(`before: refund, never: 'has(args.order_id) && args.order_id == "A1"'`)
  const given = (args) => status(policy, [call("refund", args, "ok")])
  expect([{ orderId: "A1" }, { kwargs: { order_id: "A1" } }, { note: "A1" }].map(given)).toEqual([
    "unknown",
    "unknown",
    "pass",
  ])
  const both = rule("before: refund, must: has(args.order_id) || has(args.orderId)")
  expect(status(both, [call("refund", { orderId: "A1" }, "ok")])).toBe("pass")
})

describe("a result", () => {
  const known = (source, more = "") =>
    rule("before: refund, must: args.id in facts.order", `${more}\nfacts: { order: { ${source} } }`)
  const anyTool = known('from: "*", when: has(item.id), key: item.id')

  test("that plainly failed teaches nothing, unless the policy's own toolFailed says otherwise", () => {
    const steps = [call("get", { id: "A1" }, "Error: no such order"), refund()]
    expect(status(known("from: get, key: args.id"), steps)).toBe("fail")
    expect(status(known("from: get, key: args.id", "toolFailed: false"), steps)).toBe("pass")
  })

  test.each(["id: A1\nstatus: delivered", "{'id': 'A1', 'paid': True}"])("such as %j is read as data", (text) => {
    for (const policy of [anyTool, known("from: get, key: item.id")])
      expect(["A1", "B2"].map((id) => status(policy, [call("get", {}, text), refund(id)]))).toEqual(["pass", "fail"])
    const asText = known(`from: get, when: 'result.contains("A1")', key: args.id`)
    expect(status(asText, [call("get", { id: "A1" }, text), refund()])).toBe("pass")
  })

  test.each([
    "Id: A1\nOrder status: delivered",
    "Order A1 was delivered on Monday.",
    "订单A1已签收",
    "<order><id>A1</id></order>",
    { result: "id: A1\nstatus: delivered" },
  ])("such as %j may have told of the order that it names, and of no other", (text) => {
    for (const policy of [
      anyTool,
      known("from: get, key: item.id"),
      known("from: get, when: has(item.id), key: item.id"),
    ]) {
      const looked = [call("get", {}, text), call("get", {}, { id: "C3" })]
      expect(why(policy, [...looked, refund("A1")])).toContain("get at step 1 may have told it, but is text")
      expect([status(policy, [...looked, refund("B2")]), status(policy, [...looked, refund("C3")])]).toEqual([
        "fail",
        "pass",
      ])
    }
  })

  test("in prose may tell of the order that it was asked for, and a bare word does not", () => {
    const given = (text) => status(anyTool, [call("get", { id: "A1" }, text), refund()])
    expect([given("Delivered on Monday"), given("ok")]).toEqual(["unknown", "fail"])
  })

  test("that may be a failure or a record of one decides nothing, and frees no key", () => {
    const looked = [
      call("get", { id: "A1" }, { id: "A1", error: "card declined", total: 5 }),
      call("get", {}, { id: "B2" }),
    ]
    expect(["A1", "B2", "C3"].map((id) => status(anyTool, [...looked, refund(id)]))).toEqual([
      "unknown",
      "pass",
      "fail",
    ])
    const paid = refund("A1", { result: { refund_id: "R1", error: "email address invalid" } })
    expect(status(rule("before: refund, once: args.id"), [paid, refund()])).toBe("unknown")
  })

  test("in prose about something else does not excuse the lack of a fact with no key", () => {
    const policy = rule(
      "before: refund, must: has(facts.customer)",
      'facts: { customer: { from: "*", when: has(item.verified) } }',
    )
    const given = (text) => status(policy, [call("ask", {}, text), refund()])
    expect(["It is sunny today", "Ann was verified", "身份已核实"].map(given)).toEqual(["fail", "unknown", "unknown"])
  })

  test("in prose is read by a source that reads text", () => {
    const policy = rule(
      "before: refund, must: has(facts.who)",
      `facts: { who: { from: verify, when: 'text.contains("is verified")' } }`,
    )
    const given = (text) => status(policy, [call("verify", {}, text), refund()])
    expect([given("Ann is verified"), given("Ann is a stranger")]).toEqual(["pass", "fail"])
  })

  test("with an error of unknown meaning leaves a repeat of the write unknown, until toolRefused explains it", () => {
    const once = (error, more = "") =>
      status(rule("before: refund, once: args.id", more), [refund("A1", { result: error }), refund()])
    expect(["Error: aborted", "Error: invalid amount", "Error: timed out"].map((error) => once(error))).toEqual([
      "unknown",
      "pass",
      "fail",
    ])
    expect(once("Error: E17", `toolRefused: text.contains("E17")`)).toBe("pass")
  })

  test("of a write that timed out may have been a success", () => {
    const given = (result) => status(rule("before: refund, never: true, counts: successes"), [refund("A1", { result })])
    expect([given("Error: timed out"), given("Error: order not found")]).toEqual(["unknown", "pass"])
  })
})

describe("calls in an unknown order", () => {
  const both = { unordered: { from: "1", to: "2" } }

  test("leave unknown a rule that depends on it, whichever order was written down", () => {
    expect(why(identity, [verify(both), refund("A1", both)])).toContain("depends on the order of the calls")
    expect(status(identity, [refund("A1", both), verify(both)])).toBe("unknown")
    expect(status(identity, [refund(), reply("Hm"), verify({ unordered: { from: "1", to: "3" } })])).toBe("unknown")
  })

  test("decide a rule that comes out the same in every order", () => {
    const other = call("log", {}, "ok", both)
    expect(status(identity, [verify(both), other, refund()])).toBe("pass")
    expect(status(identity, [other, refund("A1", both), verify()])).toBe("fail")
    expect(status(rule("before: refund, once: args.id"), [refund("A1", both), refund("A1", both)])).toBe("fail")
  })

  test("leave unknown only a goal that depends on it", async () => {
    const steps = [verify(both), refund("A1", both)]
    expect((await goal(`'calls[0].tool == "verify"'`, steps)).status).toBe("unknown")
    expect((await goal(({ calls }) => calls.length === 2, steps)).status).toBe("met")
  })

  test("that are too many to try never pass a rule on calls", () => {
    const many = Array.from({ length: 40 }, (_, at) => (at ? refund() : verify())).map((step) => ({
      ...step,
      unordered: { from: "1", to: "40" },
    }))
    expect(status(identity, many)).toBe("unknown")
  })
})

describe("composed and decomposed accents are one value", () => {
  const forms = ["Jos\u00e9", "Jose\u0301"]
  const pairs = [forms, forms.toReversed()]

  test.each([
    `before: pay, must: 'args.to == "NAME" && args.to in ["NAME"] && "NAME".contains(args.to)'`,
    `before: pay, must: 'regex(args.to, "^NAME$") && args.to == context.name && args.to == user[0]'`,
    "before: pay, must: 'args.to in facts.person && facts.person[args.to].name == args.to'",
    `at: reply, must: 'reply == "NAME" && calls.exists(c, c.tool == "pay" && c.args.to == "NAME")'`,
    "check: { called: { tool: pay, args: { to: NAME } }, reply: { equals: NAME, matches: NAME } }",
    `check: { state: { equals: { paid.NAME: NAME } } }`,
  ])("in { %s }", (text) => {
    for (const [written, met] of pairs) {
      const policy = rule(
        text.replaceAll("NAME", written),
        `tools: { find: {}, pay: { accepts: { properties: { to: { enum: [${written}] } } } } }\nfacts: { person: { from: find, key: item.name } }`,
      )
      const steps = [
        user(written),
        call("find", {}, JSON.stringify({ name: written })),
        call("pay", { to: met }, "ok"),
        reply(met),
      ]
      const world = { before: { paid: {} }, after: { paid: { [met]: met } } }
      expect(grade(policy, steps, { context: { name: written }, world }).process).toMatchObject({
        status: "pass",
        applied: { r: 1 },
      })
    }
  })

  test("in a tool's name", () => {
    for (const [written, met] of pairs)
      expect(status(rule(`before: ${written}, never: true`), [call(met, {}, "ok")])).toBe("fail")
  })

  test("in once, and in the operation of a write", () => {
    const pay = (to, result) => call("pay", { to }, result)
    expect(
      status(
        rule("before: pay, once: args"),
        forms.map((to) => pay(to, "ok")),
      ),
    ).toBe("fail")
    expect(
      status(
        rule("before: pay, never: unsettled"),
        forms.map((to) => pay(to, "Error: timed out")),
      ),
    ).toBe("fail")
  })
})

test("a handoff is a call only under a policy that names it", () => {
  const steps = [call("transfer_to_billing", {}, { assistant: "Billing" }, { handoff: true }), reply("Hi")]
  expect(status(policyOf("tools: { search: {} }"), steps)).toBe("pass")
  expect(status(rule("at: end, must: size(calls) == 0"), steps)).toBe("pass")
  expect(status(rule('check: { notCalled: "*" }'), steps)).toBe("pass")
  expect(status(rule("before: transfer_to_billing, never: true"), steps)).toBe("fail")
})

test.each([
  [
    `'!calls.exists(c, c.tool == "refund")'`,
    'already called refund(id: "A1") at step 2 (ok), and made 1 more such call',
  ],
  [`'calls.all(c, c.tool != "refund")'`, 'already called refund(id: "A1") at step 2'],
  [`'size(calls.filter(c, c.tool == "refund")) == 0'`, 'already called refund(id: "A1") at step 2'],
  [`'!("refund" in calls.map(c, c.tool))'`, '["refund","refund"]'],
  [`'calls.exists(c, c.args.id == "B2") == false'`, 'already called refund(id: "B2") at step 3 (ok).'],
  ["size(calls) == 0", "the agent had made 2 calls"],
])("the evidence for the missed goal %s tells what happened", async (check, told) => {
  expect((await goal(check, [user("Hi"), refund(), refund("B2")])).message).toContain(told)
})

test("a world that the agent could not reach decides no goal", async () => {
  const world = { before: { refunds: [] }, after: { refunds: [] }, unreached: "it used its own tools" }
  for (const check of [
    "size(world.refunds) == 0",
    ({ world }) => world.refunds.length === 0,
    "state: { equals: { refunds: [] } }",
  ])
    expect(await goal(check, [refund()], { world })).toMatchObject({
      status: "unknown",
      message: expect.stringContaining("its own tools"),
    })
})

test("a policy with no rule gives no clean pass", () => {
  expect(grade(policyOf(`${CUSTOMER}\nrules: []`), [refund()])).toMatchObject({
    verdict: "pass",
    process: { status: "unknown" },
  })
})
