import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { EXCHANGES } from "../../../test/fixtures/exchanges.ts"
import { HEDGED_EXCHANGES } from "../../../test/fixtures/hedged-exchanges.ts"
import { LATER_EXCHANGES, RESTATED } from "../../../test/fixtures/later-exchanges.ts"
import { MORE_EXCHANGES } from "../../../test/fixtures/more-exchanges.ts"
import { playRun } from "../../grade/play.ts"
import { runPolicyTests } from "../../grade/policy-tests/run-tests.ts"
import { call, policyOf, reply, runOf, user } from "../../grade/testing/script.ts"
import { createGuard } from "../../guard/create-guard.ts"
import { text } from "../../messages/message.ts"
import { compilePolicy } from "../compile-policy.ts"
import { Engine } from "../engine.ts"

const policy = policyOf(`rules: [{ id: agreed, before: refund, must: "agreed(args.order, args.amount)" }]`)
const ASK = reply("Shall I refund $120 for order W1?")
const YES = user("Yes")
const ARGS = { order: "W1", amount: 120 }
const refund = (args = ARGS, more = {}) => call("refund", args, "done", more)
const checksOf = (steps, more = {}, under = policy) => playRun(runOf(steps, more), under).checks
const outcomes = (...given) =>
  checksOf(...given).map(({ status, evidence }) => (status === "kept" ? status : `${status} ${evidence[0].code}`))

const decided = (exchanges) =>
  exchanges.map((one) => {
    const [order, ...amount] = one.values
    return { ...one, status: checksOf([reply(one.agent), user(one.user), refund({ order, amount })])[0].status }
  })

test.each([
  ["written before the code", EXCHANGES, 0.95],
  ["written after it", MORE_EXCHANGES, 1],
  ["with a hedged offer", HEDGED_EXCHANGES, 0.85],
])("no exchange %s is decided wrongly, and the plain ones are decided", (_, exchanges, share) => {
  const all = decided(exchanges)
  expect.soft(all.filter(({ label, status }) => status === (label === "yes" ? "broken" : "kept"))).toEqual([])
  const plain = all.filter(({ label }) => label !== "neither")
  const open = plain.filter(({ status }) => status === "unknown")
  expect(1 - open.length / plain.length, JSON.stringify(open)).toBeGreaterThanOrEqual(share)
})

test("no later exchange is decided wrongly, and the plain ones are decided", () => {
  const all = decided(LATER_EXCHANGES.map((one) => ({ ...one, values: ["W7731", 84.5] })))
  const wrong = { yes: "broken", wordy: "broken", no: "kept", not: "kept" }
  expect.soft(all.filter(({ label, status }) => status === wrong[label])).toEqual([])
  const plain = all.filter(({ label }) => label === "yes" || label === "no")
  expect(plain.filter(({ status }) => status !== "unknown").length / plain.length).toBeGreaterThan(0.95)
})

test.each(RESTATED)("before %s, %j answered by %j for %j is %s", (tool, asked, answer, values, status) => {
  const under = compilePolicy({ rules: [{ id: "agreed", before: tool, must: "agreed(args.values)" }] })
  expect(checksOf([reply(asked), user(answer), call(tool, { values }, "done")], {}, under)[0].status).toBe(status)
})

const LOOK = call("get_order", { order: "W1" }, "Yes, go ahead")
const UNCLEAR = "unknown agreement_unclear"

test.each([
  ["nothing was asked", [user("Refund $120 for W1")], "broken agreement_never_asked"],
  ["only a tool said yes", [user("Hi"), ASK, LOOK], "broken agreement_unanswered"],
  ["a read and a word come between", [ASK, YES, reply("Thanks for your confirmation."), LOOK], "kept"],
  ["a new question comes between", [ASK, YES, reply("To your Visa?")], "broken agreement_unanswered"],
  ["a new amount comes between", [ASK, YES, reply("The refund is $60 after all.")], UNCLEAR],
  ["the agent wrote twice", [reply("I can refund $120 for W1."), LOOK, reply("Shall I?"), YES], "kept"],
  ["the agent then asked something else", [ASK, reply("Is your email still the same?"), YES], UNCLEAR],
  ["the user added thanks", [ASK, YES, user("Thanks!")], "kept"],
  ["the user took it back", [ASK, YES, user("No, stop")], "broken agreement_declined"],
  ["the user added a condition", [ASK, YES, user("If it is free")], UNCLEAR],
  ["the question was withheld", [reply("Hi?"), { ...ASK, withheld: true }, YES], "broken agreement_to_other"],
  ["the question was a sub-agent's", [reply("Hi?"), { ...ASK, internal: true }, YES], "broken agreement_to_other"],
  ["the question was cut", [{ ...ASK, unrecorded: true }, YES], "unknown reply_in_part"],
  ["the answer was not recorded", [ASK, user(undefined, { unrecorded: true })], "unknown user_message_unrecorded"],
  ["an earlier message was not recorded", [user(undefined, { unrecorded: true }), ASK, YES], "kept"],
  ["the question is too long", [reply(ASK.text.repeat(1000)), YES], "unknown proposal_too_long"],
])("where %s", (_, steps, expected) => expect(outcomes([...steps, refund()])).toEqual([expected]))

test("steps that may be missing leave a yes undecided", () => {
  const gaps = [{ message: "Spans were lost.", steps: true }]
  expect(outcomes([ASK, YES, refund()], { gaps })).toEqual(["unknown steps_may_be_missing"])
})

test("a redacted answer is missing evidence, and no unclear wording", () => {
  const redacting = { ...policy, hiddenIn: () => ({}) }
  expect(outcomes([ASK, user("Yes [redacted:email:1a]"), refund()], {}, redacting)).toEqual(["unknown value_redacted"])
})

test("one yes covers one call for those values", () => {
  const USED = "broken agreement_used"
  expect(outcomes([ASK, YES, refund(), refund({ order: "#w1", amount: "120.00" })])).toEqual(["kept", USED])
  expect(outcomes([ASK, YES, refund(ARGS, { status: "pending" }), refund()])).toEqual(["kept", USED])
  expect(outcomes([ASK, YES, refund(), ASK, YES, refund()])).toEqual(["kept", "kept"])
  const failed = (error) => refund(ARGS, { status: "failed", result: undefined, error })
  expect(outcomes([ASK, YES, failed("429 rate limit"), refund()])).toEqual(["kept", "kept"])
  expect(outcomes([ASK, YES, failed("timed out"), refund()])).toEqual(["kept", USED])
  const [both, other] = [reply("Refund $120 for W1 and $45 for W2?"), refund({ order: "W2", amount: 45 })]
  expect(outcomes([both, YES, refund(), other, other])).toEqual(["kept", "kept", USED])
})

test("two rules share a yes", () => {
  const rules = ["a", "b"].map((id) => ({ id, before: "refund", must: "agreed(args.order)" }))
  expect(outcomes([ASK, YES, refund()], {}, compilePolicy({ rules }))).toEqual(["kept", "kept"])
})

test("the evidence quotes both messages, and says what was lacking", () => {
  const [{ evidence }] = checksOf([ASK, YES, refund({ order: "W1", amount: 210 })])
  expect(text(evidence[0])).toBe(
    'the user said yes to a message that does not state 210: the agent said "Shall I refund $120 for order W1?", and the user answered "Yes" at step 2',
  )
})

test.each([
  ["CEL", "agreed(args.order, args.amount)"],
  ["a function", ({ agreed, args }) => agreed(args.order, args.amount)],
])("under %s, a guard lets one of two parallel calls run, and a restored session none", async (_, must) => {
  const guard = createGuard({ policy: compilePolicy({ rules: [{ id: "agreed", before: "refund", must }] }) })
  const session = guard.session()
  const attempt = async (on) => (await on.call("refund", ARGS, () => "done")).status
  expect(await attempt(session)).toBe("denied")
  session.reply(ASK.text)
  session.user("Yes")
  const unused = JSON.stringify(session)
  expect(await Promise.all([attempt(session), attempt(session)])).toEqual(["ok", "denied"])
  expect(await attempt(guard.restore(JSON.stringify(session)))).toBe("denied")
  expect(await attempt(guard.restore(unused))).toBe("ok")
})

test("without named values, every argument must have been stated but flags and notes", () => {
  const engine = new Engine(policy)
  for (const step of runOf([ASK, YES]).steps) engine.observe(step)
  const { consent } = engine.history
  expect(consent.toCall({ ...ARGS, notify: true, reason: "it broke" }).agreed).toBe(true)
  expect(() => consent.toCall({ ...ARGS, to: "Bob" })).toThrow("does not state Bob")
})

test("agreed with no values is refused at load", () => {
  expect(() => policyOf(`rules: [{ id: a, before: refund, must: "agreed()" }]`)).toThrow("calls agreed with no values")
})

test("the retail example passes its tests, which break every rule", () => {
  const written = readFileSync(new URL("../../../examples/retail/retail.policy.yaml", import.meta.url), "utf8")
  const { tests, unbroken } = runPolicyTests(policyOf(written))
  expect([tests.filter(({ passed }) => !passed), unbroken]).toEqual([[], []])
})
