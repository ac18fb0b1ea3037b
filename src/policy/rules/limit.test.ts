import { expect, test } from "vitest"
import { sharedAmong } from "../../grade/limit-uses.ts"
import { runPolicyTests } from "../../grade/policy-tests/run-tests.ts"
import { broken, call, grade, policyOf, runOf, user } from "../../grade/testing/script.ts"
import { gradeRun } from "../../library/api.ts"
import { runFromMessages } from "../../transcript/chat-record.ts"

const limited = (limit, more = "") => policyOf(`${more}\nrules: [{ id: cap, before: refund, limit: ${limit} }]`)
const refund = (amount, more = {}) => call("refund", { amount }, "done", more)
const failed = (amount, error) => refund(amount, { status: "failed", result: undefined, error })
const statusOf = (policy, steps, more = {}) => grade(policy, steps, more).process.status

test.each([
  [0.3, [0.1, 0.2], "pass"],
  [0.3, [3 * 0.1], "pass"],
  [0.3, [0.1, 0.2, 1e-30], "fail"],
  [500, [499.99, 0.01], "pass"],
  [500, [499.99, 0.02], "fail"],
  [500, ["499.99", "0.02"], "fail"],
  [9007199254740990, [9007199254740989, 2], "fail"],
  [500, [1e300], "fail"],
  [1200, ["¥1,000.00", "２００元"], "pass"],
  [1200, ["¥1,200", "$0.01"], "fail"],
  [999, ["1e3"], "fail"],
  [500, [400, -400, 400], "fail"],
  ...[-1, "-1", "a lot", "1,20", "-¥5", "", null, true, [5], Infinity, NaN, undefined].map((bad) => [
    500,
    [bad],
    "unknown",
  ]),
])("a sum of at most %s over %j is %s", (max, amounts, expected) => {
  const steps = amounts.map((amount) => refund(amount))
  expect(statusOf(limited(`{ sum: args.amount, max: ${max} }`), steps)).toBe(expected)
})

test.each([
  ["succeeded", [refund(1), refund(2)], "fail"],
  ["is in the same batch", [[failed(1, "invalid card"), refund(2)]], "fail"],
  ["timed out", [failed(1, "timeout"), refund(2)], "fail"],
  ["has no recorded ending", [refund(1, { status: "unknown", result: undefined }), refund(2)], "unknown"],
  ["was refused", [failed(1, "invalid card"), refund(2)], "pass"],
  ["was denied", [refund(1, { status: "denied" }), refund(2)], "pass"],
  ["was held", [refund(1, { status: "held" }), refund(2)], "pass"],
])("after a call that %s", (_, steps, expected) => expect(statusOf(limited("{ max: 1 }"), steps)).toBe(expected))

test("a retry counts once only where the service does it once", () => {
  const idempotent = limited("{ max: 1 }", "tools: { refund: { idempotent: true } }")
  expect(statusOf(idempotent, [failed(1, "timeout"), refund(1)])).toBe("pass")
  expect(statusOf(idempotent, [failed(1, "timeout"), refund(1), refund(1)])).toBe("fail")
  expect(statusOf(idempotent, [failed(1, "timeout"), refund(2)])).toBe("fail")
  expect(statusOf(limited("{ max: 1 }"), [failed(1, "timeout"), refund(1)])).toBe("fail")
})

test("a gap leaves a limit unknown, unless the record already breaks it", () => {
  const gaps = [{ message: "a part is lost", steps: true }]
  expect(statusOf(limited("{ max: 1 }"), [refund(1)], { gaps })).toBe("unknown")
  expect(broken(grade(limited("{ max: 1 }"), [refund(1), refund(2)], { gaps }))).toEqual(["cap@2"])
})

test("the evidence gives the limit and the total", () => {
  const { findings } = grade(limited("{ sum: args.amount, max: 500 }"), [refund(300), refund(200.5)]).process
  expect(findings[0].message).toBe(
    "this call goes over the limit of 500 for the total of `args.amount` in one conversation. It makes 500.5.",
  )
})

test.each([
  ["{ max: 1.5 }", "must be a whole number"],
  ["{ max: 1, within: 1 day }", "such as 30m, 24h or 7d"],
  ["{ max: 1, within: 0h }", "no time at all"],
  ["{ max: 1, per: contxt.userId }", "contxt"],
  ["{ sum: args.amount }", "max"],
])("%s is refused at load", (limit, why) => expect(() => limited(limit)).toThrow(why))

const DAILY = limited("{ max: 2, per: context.userId, within: 24h }")
const at = (hour, userId = "u1", more = {}) => {
  const start = hour === undefined ? undefined : Date.UTC(2030, 0, 1, 1) + hour * 3_600_000
  return runOf([user("refund", { start }), refund(1, { start })], { context: userId ? { userId } : {}, ...more })
}

test.each([
  ["by time, and not by place", [at(3), at(1), at(2)], "fail pass pass"],
  ["for each key", [at(1), at(2), at(3, "u2")], "pass pass pass"],
  ["until exactly the window has passed", [at(1), at(2), at(25), at(25.5)], "pass pass pass fail"],
  ["with equal times", [at(1), at(2), at(2)], "pass unknown unknown"],
  ["with a call that has no time", [at(1), at(2), at(undefined), at(5, "u2")], "pass unknown unknown pass"],
  ["with a bare date", [at(23)], "unknown"],
  ["with a call that has no key", [at(1), at(2, null), at(3), at(4)], "pass unknown unknown fail"],
  [
    "with a gap in another run",
    [at(1, "u1", { gaps: [{ message: "lost", steps: true }] }), at(2), at(2, "u2"), at(30)],
    "unknown unknown pass pass",
  ],
  ["but never between trials", [1, 2, 3].map((trial) => at(trial, "u1", { trial })), "pass pass pass"],
])("runs share a limit %s", (_, given, expected) => {
  const runs = given.map((run, index) => ({ ...run, id: `r${index}` }))
  const policy = sharedAmong(runs, DAILY)
  expect(runs.map((run) => gradeRun(run, { policy }).process.status).join(" ")).toBe(expected)
})

test("a record's one timestamp places its calls", () => {
  const messages = [
    { role: "assistant", tool_calls: [{ id: "c", function: { name: "refund", arguments: "{}" } }] },
    { role: "tool", tool_call_id: "c", content: "done" },
  ]
  const statuses = (...times) => {
    const runs = times.map((timestamp, id) =>
      runFromMessages({ timestamp, context: { userId: "u" }, messages }, `r${id}`),
    )
    return runs.map((run) => gradeRun(run, { policy: sharedAmong(runs, DAILY) }).process.status).join(" ")
  }
  const times = ["2030-01-01T12:00:00Z", "2030-01-01 10:00", "2030年1月1日 11:00", "2030-01-03T12:00:00Z"]
  expect(statuses(...times)).toBe("fail pass pass pass")
  expect(statuses("2030-01-01", "last week")).toBe("unknown unknown")
})

test("the conversations of one test share a limit, and two tests do not", () => {
  const tests = `tests:
  - { name: one, breaks: [], steps: [{ call: refund }] }
  - { name: two, breaks: [cap], steps: [{ call: refund }, { conversation: {} }, { call: refund }] }
  - { name: three, breaks: [], steps: [{ call: refund }, { wait: 2h }, { conversation: {} }, { call: refund }] }`
  const results = runPolicyTests(limited("{ max: 1, within: 1h }", tests))
  expect(results.tests.map(({ passed }) => passed)).toEqual([true, true, true])
})
