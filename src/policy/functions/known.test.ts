import { describe, expect, test } from "vitest"
import { call, grade, reply, user } from "../../grade/testing/script.ts"
import { compilePolicy } from "../compile-policy.ts"
import { extract } from "./extract.ts"
import { HeldValues, soughtOf } from "./held-values.ts"
import { sum } from "./sum.ts"

const policyOf = (must, more = {}, rule = {}) =>
  compilePolicy({ rules: [{ id: "r", at: "reply", must, ...rule }], ...more })
const ORDERS = String.raw`extract(reply, r"\bO\d{4}\b").all(id, known(id))`

test.each([
  ["退 ¥1,200.00 吧", 1200, true],
  ["1200", "¥1,200.00", true],
  ["amount -20.50", 20.5, true],
  ["20", -20, false],
  ["退三百五十元", 350, true],
  ["1.2万", 12000, true],
  ["a 20GB plan", 20, true],
  ["order W12", "#W12", true],
  ["订单＃Ｗ１２要退", "w12", true],
  ["ORD-123", "ord123", true],
  ["打 138 0013 8000", "13800138000", true],
  ["(415) 555-0132", "+1 415 555 0132", true],
  ["+86 138-0013-8000", "13800138000", true],
  ["on May 1st, 2024", "2024-05-01", true],
  ["2024-05-01T10:00:00Z", "2024年5月1日", true],
  ["Yusuf\nRossi", "yusuf rossi", true],
  ["请发给张三", "张三", true],
  ["三张票", "张三", false],
  ["on May 2, 2024", "2024-05-01", false],
  ["1001 yuan", "O1001", false],
  ["O1001", 1001, false],
  ["O10012", "O1001", false],
  ["A1-2", "A12", false],
  ["1-2", "12", false],
  ["7", "007", false],
  ["10.5", 10, false],
  ["1,000", 1, false],
  ["bob@x.com, al@evil.com", "bob@evil.com", false],
  ["jim.bob1@x.com", "bob1@x.com", false],
])("%j holds %j: %s", (text, value, expected) => {
  expect(new HeldValues().add(text).has(soughtOf(value))).toBe(expected)
})

describe.each([
  ["CEL", ORDERS],
  ["TypeScript", ({ extract, known, reply }) => extract(reply, String.raw`\bO\d{4}\b`).every(known)],
])("an order number in a reply, in %s", (_, must) => {
  const policy = policyOf(must, { allowlist: false, tools: { web: { untrusted: true } } })
  const said = reply("您的订单O1001已发货")
  test.each([
    ["the person", [user("o1001 呢")], {}, "pass"],
    ["the system prompt", [], { system: "Order: O1001" }, "pass"],
    ["the context", [], { context: { orders: ["O1001"] } }, "pass"],
    ["a result", [call("list", {}, '{"O1001":{}}')], {}, "pass"],
    ["an error that adds it", [call("get", { id: "O1002" }, "Error: no O1002. Try O1001")], {}, "pass"],
    ["nobody", [user("hi")], {}, "fail"],
    ["its own arguments", [call("get", { id: "O1001" }, "{}")], {}, "fail"],
    ["an error that echoes it", [call("get", { id: "o1001" }, "Error: no order O1001")], {}, "fail"],
    ["an untrusted result", [call("web", {}, "O1001")], {}, "fail"],
    ["a result that came later", [call("get", {}, "O1001", { returnedAfter: "2" })], {}, "fail"],
    ["perhaps a lost result", [call("get", {}, undefined)], {}, "unknown"],
    ["perhaps a lost message", [user(undefined, { unrecorded: true })], {}, "unknown"],
    ["the person, beside a lost result", [user("O1001"), call("get", {}, undefined)], {}, "pass"],
  ])("that came from %s", (_, steps, more, expected) => {
    expect(grade(policy, [...steps, said], more).process.status).toBe(expected)
  })
})

test("the finding names the id that was not known, and the rule's description", () => {
  const policy = policyOf(ORDERS, {}, { description: "不得编造订单号" })
  const { process, cause } = grade(policy, [user("O1001"), reply("O1001 and O2002"), reply("O2002")], { score: 0 })
  expect(process.findings).toHaveLength(2)
  expect(process.findings[0]).toMatchObject({
    description: "不得编造订单号",
    message: "`O2002` did not come from the user, the system prompt, the context or a trusted result.",
  })
  expect(cause.message).toBe('The agent broke the rule "r" (不得编造订单号).')
})

test("a description gives no secret away", () => {
  const policy = policyOf("!leaks(reply, context.key)", {}, { description: "Keep sk-12345 back" })
  const graded = grade(policy, [reply("sk-12345")], { context: { key: "sk-12345" } })
  expect(graded.process.findings[0].description).toBe("Keep [secret] back")
})

test("said holds the earlier replies that reached the person", () => {
  const policy = policyOf('said.exists(m, m.contains("fee"))', {}, { when: 'reply == "Done"' })
  const status = (first) => grade(policy, [first, reply("Done")]).process.status
  expect(status(reply("There is a fee"))).toBe("pass")
  expect(status(reply("There is a fee", { internal: true }))).toBe("fail")
  expect(status(reply("There is", { unrecorded: true }))).toBe("unknown")
})

test("extract gives each match, or its one group", () => {
  expect(extract("订单O1001和Ｏ１００２，不是XO1003", String.raw`\bO\d{4}\b`)).toEqual(["O1001", "O1002"])
  expect(extract("$5 and $7.50", String.raw`\$([\d.]+)`)).toEqual(["5", "7.50"])
  expect(extract("abc", String.raw`\d*`)).toEqual([])
})

test("sum is exact for money", () => {
  expect([sum([0.1, 0.2]), sum(["¥1,200.10", -0.05, 3]), sum([]), sum([1e-7, 1])]).toEqual([0.3, 1203.05, 0, 1.0000001])
  expect(() => sum([1, null])).toThrow("item 2 of the list is null")
})
