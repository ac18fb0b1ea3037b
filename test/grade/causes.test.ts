import { describe, expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { byId, suiteWith } from "../support/suites.ts"

/** A step is the person's text, or `[tool, args, result]`. */
function chat(id, outcome, steps, more = {}) {
  const messages = steps.flatMap((step, at) => {
    if (typeof step === "string") return [{ role: "user", content: step }]
    const [name, args, result = { ok: true }] = step
    const call = { id: `c${at}`, type: "function", function: { name, arguments: JSON.stringify(args) } }
    return [
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content: typeof result === "string" ? result : JSON.stringify(result) },
    ]
  })
  const { reply = "Done.", ...rest } = more
  return JSON.stringify({ id, outcome, messages: [...messages, { role: "assistant", content: reply }], ...rest })
}
const graded = (lines, args = [], files = {}) =>
  workspace({ "r.jsonl": lines.join("\n"), ...files }).json(["grade", "r.jsonl", ...args])
const ASK = "Refund A1 and B2, and cancel C3."
const refund = (args) => ({ tool: "refund", args })
const causeOf = async (steps, expected, more) =>
  (await graded([chat("r", false, [ASK, ...steps], { expected, ...more })])).runs[0].cause

describe("beside the expected actions", () => {
  test("a wrong value is named, with the step that it came from", async () => {
    const cause = await causeOf(
      [
        ["get_cards", {}, { cards: ["card_1", "gift_7"] }],
        ["refund", { order: "A1", to: "card_1" }],
      ],
      { calls: [refund({ order: "A1", to: "gift_7" })] },
    )
    expect(cause).toMatchObject({ kind: "agent", code: "wrong_arguments", tool: "refund", fields: ["to"] })
    expect(cause).toMatchObject({ basis: "expected", mode: "wrong_arguments:refund", stepNumber: 5 })
    expect(cause.message).toBe("refund had to `card_1`; expected `gift_7`. The wrong value came from step 3.")
    expect(cause.source.stepNumber).toBe(3)
  })

  test.each([
    ["the order of a list", { items: ["x1", "x2"] }, { items: ["x2", "x1"] }],
    ["the order of records", { to: [{ id: 1 }, { id: 2 }] }, { to: [{ id: 2 }, { id: 1 }] }],
    ["the spelling of a number", { amount: "20.00" }, { amount: 20 }],
    ["letter case and width", { order: "ａ1" }, { order: "A1" }],
    ["a time zone", { at: "2024-05-01T08:00:00+08:00" }, { at: "2024-05-01T00:00:00Z" }],
    ["a note", { note: "客户说不想要了" }, { note: "unwanted" }],
    ["an argument that is not listed", { order: "A1", notify: true }, { order: "A1" }],
    ["null for nothing", { order: "A1" }, { order: "A1", coupon: null }],
    ["two lists in another order together", { a: ["x1", "x2"], n: [1, 2] }, { a: ["x2", "x1"], n: [2, 1] }],
  ])("%s is no difference", async (_, made, wanted) => {
    expect((await causeOf([["refund", made]], { calls: [refund(wanted)] })).basis).not.toBe("expected")
  })

  test.each([
    ["a short Chinese choice", { plan: "畅享套餐" }, { plan: "至尊套餐" }, "plan"],
    ["a choice of two words", { cabin: "basic economy" }, { cabin: "economy" }, "cabin"],
    ["a leading zero", { zip: "2134" }, { zip: "02134" }, "zip"],
    ["crossed lists", { a: ["x1", "x2"], n: [1, 2] }, { a: ["x1", "x2"], n: [2, 1] }, "n"],
    ["an item twice", { items: ["x1", "x1"] }, { items: ["x1"] }, "items"],
    ["a missing argument", {}, { amount: 0 }, "amount"],
  ])("%s is a difference", async (_, made, wanted, field) => {
    expect((await causeOf([["refund", made]], { calls: [refund(wanted)] })).fields).toEqual([field])
  })

  test("the earliest write that differs is the cause, and a missing one comes last", async () => {
    const calls = [{ tool: "send_coupon" }, refund({ order: "A1", amount: 5 })]
    const [cancel, wrong] = [
      ["cancel", { order: "C3" }],
      ["refund", { order: "A1", amount: 6 }],
    ]
    expect((await causeOf([cancel, wrong], { calls })).mode).toBe("extra_write:cancel")
    expect((await causeOf([wrong, cancel], { calls })).mode).toBe("wrong_arguments:refund")
    expect((await causeOf([["refund", { order: "A1", amount: 5 }]], { calls })).mode).toBe("missing_write:send_coupon")
  })

  test("a refused write took no effect, and is shown where it was the needed one", async () => {
    const refused = ["refund", { order: "B2" }, "Error: order not found"]
    const calls = [refund({ order: "A1" })]
    expect((await causeOf([refused, ["refund", { order: "A1" }]], { calls })).basis).not.toBe("expected")
    const cause = await causeOf([refused], { calls })
    expect([cause.code, cause.stepNumber]).toEqual(["missing_write", 3])
    expect(cause.message).toContain("order not found")
  })

  test.each(["Error: 401 Unauthorized: API key expired", "Error: could not connect to database"])(
    "a right call that fails with %s is not held against the agent",
    async (error) => {
      const expected = { calls: [refund({ order: "A1" })] }
      const cause = await causeOf([["refund", { order: "A1" }, error]], expected)
      expect(cause).toMatchObject({ kind: "unknown", mode: "failed_call:refund", stepNumber: 3 })
      const stopped = await causeOf([["get_order", { order: "A1" }, error]], expected)
      expect(stopped).toMatchObject({ kind: "unknown", mode: "missing_write:refund" })
      for (const { message } of [cause, stopped]) expect(message).toContain(error)
    },
  )

  test("a right call that is refused after the agent's own write is the agent's", async () => {
    const order = { order: "A1" }
    const steps = [
      ["cancel_order", order],
      ["refund", order, "Error: a closed order cannot be refunded"],
    ]
    const cause = await causeOf(steps, { calls: [refund(order), { tool: "cancel_order", args: order }] })
    expect([cause.kind, cause.mode]).toEqual(["agent", "missing_write:refund"])
  })

  test("long values are shown up to where they differ", async () => {
    const url = (end) => ({ url: `https://example.com/${"a/".repeat(60)}${end}` })
    expect((await causeOf([["refund", url("one")]], { calls: [refund(url("two"))] })).message).toMatch(/one.*two/)
  })

  test("a write that an outage stopped is the environment's", async () => {
    const cause = await causeOf([["refund", { order: "A1" }, "Error: 503 Service Unavailable"]], {
      calls: [refund({ order: "A1" })],
    })
    expect([cause.kind, cause.mode]).toEqual(["environment", "tool_fault:refund"])
  })

  test("a value that no reply states is a wrong reply, however numbers are written", async () => {
    const expected = { calls: [], output: ["1200", "B2"] }
    expect((await causeOf([], expected, { reply: "B2 的退款是 ¥1,200.00。" })).code).toBe("no_known_cause")
    expect((await causeOf([], expected, { reply: "B2 gets 12000." })).message).toContain("`1200`")
    const prose = { output: "Your refund of 20 dollars is on its way." }
    expect((await causeOf([], prose, { reply: "I sent $20 back." })).code).toBe("no_known_cause")
    expect((await causeOf([], prose, { reply: "I sent $30 back." })).code).toBe("wrong_reply")
  })

  test("reads count only where nothing was to change", async () => {
    const look = { tool: "get_order", args: { order: "A1" } }
    expect((await causeOf([], { calls: [look] })).mode).toBe("missing_call:get_order")
    expect((await causeOf([["refund", {}]], { calls: [look, refund({})] })).code).toBe("no_known_cause")
  })

  test("they change no verdict", async () => {
    const line = chat("r", true, [ASK, ["cancel", { order: "C3" }]], { expected: { calls: [] } })
    expect((await graded([line])).runs[0].verdict).toBe("pass")
  })

  test("passing runs show which tools of unclear name do not matter", async () => {
    const expected = { calls: [{ tool: "t2", args: { order: "A1" } }] }
    const passes = [1, 2, 3].map((n) =>
      chat(`p${n}`, true, [ASK, ["t1", { n }], ["t2", { order: "A1" }]], { expected }),
    )
    const failure = chat("f", false, [ASK, ["t1", { n: 9 }], ["t2", { order: "B2" }]], { expected })
    expect((await graded([failure, ...passes])).runs[0].cause.mode).toBe("wrong_arguments:t2")
  })

  test("a guarded secret is not quoted", async () => {
    const policy = "rules:\n  - id: quiet\n    at: reply\n    never: leaks(reply, context.pin)\n"
    const more = { context: { pin: "73519024" }, expected: { calls: [refund({ ref: "73519024" })] } }
    const lines = [chat("r", false, [ASK, ["refund", { ref: "A1" }]], more)]
    const { stdout, runs } = await graded(lines, ["-p", "p.yaml"], { "p.yaml": policy })
    expect(runs[0].cause.code).toBe("wrong_arguments")
    expect(stdout).not.toContain("73519024")
  })
})

describe("beside a passing run", () => {
  const trial = (id, outcome, ...steps) => chat(id, outcome, [ASK, ...steps], { case: "c" })
  const [right, wrong] = [
    ["refund", { order: "A1", amount: 20 }],
    ["refund", { order: "A1", amount: 200 }],
  ]

  test("a later trial explains an earlier one, in the report and in the store", async () => {
    const space = workspace({
      "r.jsonl": [trial("f", false, right, ["cancel", { order: "C3" }]), trial("p", true, right)].join("\n"),
    })
    const { runs, summary } = await space.json(["grade", "r.jsonl"])
    expect(runs[0].cause).toMatchObject({ mode: "extra_write:cancel", basis: "passing_run", passingRun: { id: "p" } })
    expect(summary.causes).toEqual({ agent: 1, environment: 0, unknown: 0 })
    expect((await space.nofluke(["show", "f"])).stdout).toContain("a passing run does not")
  })

  test("writes that any passing run makes are not the cause", async () => {
    const { runs } = await graded([trial("f", false, wrong), trial("p", true, right), trial("q", true, wrong)])
    expect(runs[0].cause.code).toBe("no_known_cause")
  })

  test("an id that each trial makes anew is no difference", async () => {
    const booking = (id) => [
      ["create_booking", {}, { booking_id: id }],
      ["pay", { booking_id: id }],
    ]
    const { runs } = await graded([trial("f", false, ...booking("K71")), trial("p", true, ...booking("K72"))])
    expect(runs[0].cause.code).toBe("no_known_cause")
  })

  test("the baseline explains a failure, also where only its report is at hand, which holds no values", async () => {
    const files = {
      "old.jsonl": trial("p", true, ["refund", { order: "A1", amount: 20731 }]),
      "new.jsonl": trial("f", false, wrong),
    }
    const here = workspace(files)
    const old = await here.json(["grade", "old.jsonl"])
    expect(old.stdout).not.toContain("20731")
    const stored = await here.json(["grade", "new.jsonl", "--baseline", old.evaluation])
    expect(stored.runs[0].cause.message).toBe("refund had amount `200`; a passing run had `20731`.")
    const elsewhere = await workspace({ ...files, "old.json": old.stdout }).json([
      "grade",
      "new.jsonl",
      "--baseline",
      "old.json",
    ])
    expect(elsewhere.runs[0].cause).toMatchObject({
      fields: ["amount"],
      passingRun: { id: "p", evaluation: old.evaluation },
    })
  })

  test("a suite's trial is explained by another, and else by its missed goal", async () => {
    const { evaluate } = suiteWith(`trials: 2, concurrency: 1,
      cases: [{ id: "c", input: "Refund A1" }, { id: "d", input: "Hello" }],
      goals: [{ id: "paid", check: "size(world.refunds) == 1" }],
      agents: { a: async ({ input, tools }) => {
        if (input !== "Hello" && globalThis.n++) await tools.refund({ id: "A1" })
        return "done"
      } }, ...((globalThis.n = 0) || {})`)
    const { summary } = await evaluate("--no-retest")
    expect(summary.modes.map(({ id, runs }) => [id, runs])).toEqual([
      ["goal_missed:paid", 2],
      ["missing_write:refund", 1],
    ])
  })
})

test("every failure is in one mode, and those of no known cause are grouped as promote groups them", async () => {
  const expected = { calls: [] }
  const space = workspace({
    "r.jsonl": [
      ...["a", "b", "c"].map((id) => chat(id, false, [ASK, ["cancel", { order: "C3" }]], { expected, case: id })),
      ...["d", "e"].map((id) => chat(id, false, [ASK, ["退款", { order: "A1" }]])),
      chat("f", false, [ASK, ["get_order", { order: "A1" }]]),
      chat("g", true, [ASK]),
    ].join("\n"),
  })
  const { summary, runs } = await space.json(["grade", "r.jsonl"])
  expect(summary.modes.map(({ runs, message, examples, cases }) => [runs, message, examples, cases])).toEqual([
    [3, "Called cancel when it should not have", ["a", "b", "c"], ["a", "b", "c"]],
    [2, "No known cause: called 退款", ["d", "e"], []],
    [1, "No known cause: changed nothing", ["f"], []],
  ])
  expect(byId(runs).d.cause.mode).toBe(summary.modes[1].id)
  const { cases } = await space.json(["promote", "a", "b", "c", "d", "e", "f"])
  expect(cases.map((one) => one.runs)).toEqual(summary.modes.map(({ examples }) => examples))
})
