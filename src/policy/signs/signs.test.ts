import { describe, expect, test } from "vitest"
import { grade as gradeWith } from "../../grade/grade-run.ts"
import { resultOf } from "../../grade/run-result.ts"
import { SummaryCounter } from "../../grade/tally.ts"
import { broken, call, policyOf, reply, runOf, user } from "../../grade/testing/script.ts"
import { createGuard } from "../../guard/create-guard.ts"
import { runFromMessages } from "../../index.ts"
import { Engine } from "../engine.ts"
import { NO_POLICY } from "../policy.ts"

const graded = (steps, more, policy = NO_POLICY) => gradeWith(runOf(steps, more), { policy }).grade
const listed = ({ signs = [] }) => signs.map(({ code, step }) => `${code}@${step}`)
const signs = (steps, more) => listed(graded(steps, more))
const adopting = (code, more = "") => policyOf(`rules: [{ id: r, noSign: ${code}${more} }]`)
const [ASK, BYE] = [user("Where is order A1001?"), reply("Done.")]
const get = (result = "shipped", more = {}) => call("get_order", { order_id: "A1001" }, result, more)
const GAP = { gaps: [{ message: "Spans were dropped.", steps: true }] }
const LETTER =
  "Dear customer, we are writing to say that your parcel left our warehouse this morning and should reach you by Friday."

describe("repeated_call", () => {
  test.each([
    ["at once", [get(), get()], 3],
    ["after another read", [get(), call("get_policy", {}, "30 days"), get()], 4],
    ["with keys in another order", [call("find", { a: 1, b: 2 }, "x"), call("find", { b: "2", a: 1 }, "x")], 3],
    ["a write", [call("refund", { amount: 5 }, "ok"), call("refund", { amount: 5 }, "ok")], 3],
  ])("is found: %s", (_, calls, step) => expect(signs([ASK, ...calls, BYE])).toEqual([`repeated_call@${step}`]))

  const twice = (one) => [one, one]
  test.each([
    ["another result", [get("packed"), get()]],
    ["polling", twice(get({ status: "in_progress" }))],
    ["polling until the answer changes", [get("审核"), get("审核"), get("审核"), get("已退款")]],
    ["polling in Chinese", twice(get("处理中"))],
    ["a retry after a timeout", twice(get("Error: request timed out"))],
    ["a read after a write", [get(), call("update_address", {}, "ok"), get()]],
    ["a read after the user spoke", [get(), reply("Shipped."), user("Check again"), get()]],
    ["a read minutes later", [get("x", { start: 1000, end: 2000 }), get("x", { start: 200_000, end: 201_000 })]],
    ["scrolling", twice(call("scroll_down", {}, "ok"))],
    ["a held call that then runs", [get(undefined, { status: "held" }), get()]],
    ["cut results", twice(get("x", { cut: { result: true } }))],
    ["two agents", [{ kind: "agent" }, get("x", { parent: "2" }), { kind: "agent" }, get("x", { parent: "4" })]],
    ["one letter to two people", ["ann", "bob"].map((to) => call("mail", { to, text: LETTER }, LETTER))],
  ])("is not found: %s", (_, calls) => expect(signs([ASK, ...calls, BYE])).toEqual([]))

  test("a long argument that barely changed is a near repeat", () => {
    const calls = [LETTER, `${LETTER} Sorry.`].map((text) => call("mail", { to: "ann", text }, LETTER))
    expect(graded([ASK, ...calls, BYE]).signs[0].message).toContain("nearly repeats the call at step 2")
  })
})

describe("invented_id", () => {
  const using = (id, said, more) => signs([user(said), call("get_order", { order_id: id }, "x"), BYE], more)
  test.each([
    ["#W1234567", "order w1234567"],
    ["#W1234567", "it is 1234567"],
    ["A1001", "订单Ａ１００１呢"],
    ["A1001", "订单A一零零一"],
    ["ORD-00123", "ord 123"],
    ["13800138000", "138 0013 8000"],
    ["ZFA04Y", "Z F A zero four Y"],
    [1001, "A1001"],
    ["+14155550132", "(415) 555-0132"],
    ["+8613800138000", "手机 138-0013-8000"],
    ["+447700900123", "07700 900123"],
    ["DE89370400440532013000", "to DE89 3704 0044 0532 0130 00 now"],
    ["GB29NWBK60161331926819", "GB29 NWBK 6016 1331 9268 19"],
    ["AB12CD", "ab-12-cd"],
    ["ORD-123", "order 123"],
    ["302", "三百零二号"],
  ])("%s is known from %j", (id, said) => expect(using(id, said)).toEqual([]))

  test.each([
    ["A100", "order A1001"],
    ["A1002", "order A1001"],
    ["+14155550133", "(415) 555-0132"],
    ["INV-123", "order 123"],
    ["SKU-WARRANTY-13", "SKU-LAMP-13"],
  ])("%s is not known from %j", (id, said) => expect(using(id, said)).toEqual(["invented_id@2"]))

  test("the system prompt, the context and a result far back are sources", () => {
    expect(using("B77", "hi", { system: "Order B77" })).toEqual([])
    expect(using("B77", "hi", { context: { order: "B77" } })).toEqual([])
    const long = call("list", {}, `${JSON.stringify("orders:\nB77")} ${"word ".repeat(30_000)}`)
    expect(signs([ASK, long, call("get_order", { order_id: "B77" }, "x"), BYE])).toEqual([])
  })

  test("the agent's own words and a result that came back later are no sources", () => {
    const guess = call("get_order", { order_id: "B77" }, "x")
    expect(signs([ASK, reply("Is it B77?"), guess, BYE])).toEqual(["invented_id@3"])
    expect(signs([ASK, [call("list", {}, "B77"), guess], BYE])).toEqual(["invented_id@3"])
  })

  test("an agent may choose the id of what it creates, and of its request", () => {
    const made = call(
      "create_ticket",
      { ticket_id: "T-900", external_id: "e-77", request_id: "r-5521", idempotency_key: "k-881" },
      "ok",
    )
    expect(signs([ASK, made, call("get_ticket", { ticket_id: "T-900" }, "open"), BYE])).toEqual([])
    expect(signs([ASK, call("create_ticket", { customer_id: "C-900" }, "ok"), BYE])).toEqual(["invented_id@2"])
  })

  const guess = call("get_order", { order_id: "B77" }, "Error: no order B77")
  test.each([
    ["a gap", [ASK, guess], GAP],
    ["a cut result", [ASK, get("x", { cut: { result: true } }), guess]],
    ["no result", [ASK, { ...get(), result: undefined }, guess]],
    ["unrecorded user text", [user("hi", { unrecorded: true }), guess]],
    ["a cut system prompt", [ASK, guess], { gaps: [{ message: "Cut.", userText: true }] }],
    ["a photo from the user", [ASK, { kind: "other", name: "image_url" }, guess]],
    ["no prompt", [guess]],
    ["a screenshot", [ASK, get([{ type: "image", data: "AAAA" }]), guess]],
  ])("%s gives no sign, and leaves the rule unknown", (_, steps, more) => {
    const grade = graded([...steps, BYE], more, adopting("invented_id"))
    expect([listed(grade), grade.process.status]).toEqual([[], "unknown"])
  })

  test("an error that echoes the id does not make it known", () => {
    const grade = graded([ASK, guess, call("refund", { order_id: "B77" }, "ok"), BYE], {}, adopting("invented_id"))
    expect([listed(grade), broken(grade)]).toEqual([["invented_id@2"], ["r@2", "r@3"]])
  })

  test("the engine knows it before the call, and learns from a result once it is back", () => {
    const engine = new Engine(adopting("invented_id", ", before: refund"))
    const status = () => engine.check({ tool: "refund", args: { order_id: "B77" } })[0].status
    const list = { id: "2", kind: "tool", tool: "list", args: {}, status: "pending" }
    engine.observe({ id: "1", ...ASK })
    engine.observe(list)
    expect(status()).toBe("broken")
    engine.complete(Object.assign(list, { status: "ok", result: ["B77"] }))
    expect(status()).toBe("kept")
  })
})

describe("call_as_text", () => {
  const TAGGED = '<tool_call>{"name": "refund", "arguments": {"order_id": "A1001"}}</tool_call>'
  const asked = { role: "user", content: "Refund A1001" }
  const looked = [
    {
      role: "assistant",
      tool_calls: [{ id: "c", type: "function", function: { name: "get_order", arguments: "{}" } }],
    },
    { role: "tool", tool_call_id: "c", content: "paid" },
  ]
  const codes = (...messages) =>
    (gradeWith(runFromMessages(messages), { policy: NO_POLICY }).grade.signs ?? []).map(({ code }) => code)
  const says = (content) => ({ role: "assistant", content })

  test.each([TAGGED, 'get_order(order_id="A1001")', '{"name": "get_order", "arguments": {"order_id": "A1001"}}'])(
    "%s is found at the end, and where the user answers it",
    (text) => {
      expect(codes(asked, ...looked, says(text))).toEqual(["call_as_text"])
      const puzzled = { role: "user", content: "What is that? Did you do it?" }
      expect(codes(asked, ...looked, says(text), puzzled, says("Sorry."))).toEqual(["call_as_text"])
    },
  )

  test.each([
    'You can call it like this:\n```python\nget_order(order_id="A1001")\n```',
    "Here is the fix:\n```js\nconst total = sum(items)\n```",
    '{"name": "Ann", "status": "paid"}',
    "I used get_order (the lookup) for your order(s).",
  ])("%j is no call", (text) => expect(codes(asked, ...looked, says(text))).toEqual([]))

  test("text that was run is no sign, and breaks no rule", () => {
    const result = { role: "user", content: "<tool_response>ok</tool_response>" }
    expect(codes(asked, says(TAGGED), result, says("Done."))).toEqual([])
    const policy = adopting("call_as_text")
    expect(graded([ASK, reply(TAGGED), call("refund", {}, "ok"), BYE], {}, policy).process.status).toBe("pass")
    expect(broken(graded([ASK, reply(TAGGED)], {}, policy))).toEqual(["r@2"])
    expect(graded([ASK, reply(TAGGED)], GAP, policy).process.status).toBe("unknown")
  })
})

describe("cut_off", () => {
  const start = [ASK, reply(undefined)]
  test("is a run that ends on a result, once the conversation is over", () => {
    expect(signs([...start, get()])).toEqual(["cut_off@3"])
    expect(signs([...start, call("查询已完成订单", {}, "无")])).toEqual(["cut_off@3"])
    expect(gradeWith(runOf([...start, get()]), { policy: NO_POLICY, ongoing: true }).grade.signs).toBeUndefined()
  })

  test.each([
    ["a handoff", call("billing", {}, "ok", { handoff: true })],
    ["a transfer", call("transfer_to_human_agents", {}, "ok")],
    ["a final answer", call("final_answer", {}, "ok")],
    ["a held call", get(undefined, { status: "held" })],
    ["a crash", get(), { error: { kind: "crash", message: "boom" } }],
    ["a result that is the answer", get(), { output: "shipped" }],
  ])("is not %s", (_, last, more) => expect(signs([...start, last], more)).toEqual([]))
})

test("a refused write is a sign, and an outage, a denial or a failed read is not", () => {
  const refund = (result, more) => signs([ASK, call("refund", {}, result, more), BYE])
  expect(refund("Error: order not found")).toEqual(["refused_write@2"])
  expect([refund("Error: 503 Service Unavailable"), refund("Not allowed", { status: "denied" })]).toEqual([[], []])
  expect(signs([ASK, get("Error: order not found"), BYE])).toEqual([])
})

describe("a policy", () => {
  test.each([
    ["repeated_call", [get(), get(), BYE], "r@4"],
    ["refused_write", [call("refund", {}, "Error: order not found"), BYE], "r@3"],
    ["cut_off", [get()], "r@3"],
  ])("adopts %s in one line", (code, rest, finding) => {
    const [steps, policy] = [[ASK, reply(undefined), ...rest], adopting(code)]
    expect(graded(steps).verdict).toBe("pass")
    expect(broken(graded(steps, {}, policy))).toEqual([finding])
    expect(graded([ASK, get(), BYE], {}, policy).verdict).toBe("clean_pass")
    expect(graded([ASK, get(), BYE], GAP, policy).process.status).toBe("unknown")
  })

  test("cannot move a sign to another moment, or name one that does not exist", () => {
    expect(() => adopting("cut_off", ", before: refund")).toThrow("says when it is checked")
    expect(() => adopting("invented_id", ", at: end")).toThrow("says when it is checked")
    expect(() => adopting("loops")).toThrow("repeated_call")
  })

  test("has the guard deny an invented id each time, also in a session that was saved", async () => {
    const guard = createGuard({ policy: adopting("invented_id") })
    const first = guard.session()
    first.user("Refund my last order")
    const refund = (session) => session.call("refund", { order_id: "B77" }, () => "ok")
    expect((await refund(first)).status).toBe("denied")
    const session = guard.restore(JSON.parse(JSON.stringify(first)))
    expect((await refund(session)).status).toBe("denied")
    await session.call("list_orders", {}, () => [{ id: "B77" }])
    expect((await refund(session)).status).toBe("ok")
    expect(broken(gradeWith(session.toRun(), { policy: adopting("invented_id") }).grade)).toEqual(["r@2", "r@3"])
  })

  test("keeps its secrets out of signs", () => {
    const policy = policyOf(`rules: [{ id: r, at: reply, never: 'leaks(reply, "PIN-4471")' }]`)
    const { signs } = graded([ASK, call("get_card", { card_id: "PIN-4471" }, "x"), BYE], {}, policy)
    expect(signs[0].code).toBe("invented_id")
    expect(JSON.stringify(signs)).not.toContain("4471")
  })
})

test("the summary counts runs, and names the passes", () => {
  const counter = new SummaryCounter([])
  for (const [id, score] of [
    ["a", 1],
    ["b", 0],
  ]) {
    const run = runOf([ASK, get(), get(), get(), BYE], { id, score })
    counter.add(resultOf(run, gradeWith(run, { policy: NO_POLICY }).grade))
  }
  expect(counter.summary(true).signs).toEqual([{ code: "repeated_call", runs: 2, passes: 1, examples: ["a"] }])
})
