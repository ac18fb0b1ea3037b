import { expect, test } from "vitest"
import { apply, call, reply, statusOf, user } from "./testing/apply.ts"

const on = (options, text) => statusOf({ reply: options }, [user("问"), reply(text)])

test.each([
  ["退款", "您的退款已提交。", "met"],
  [["退款", "邮件"], "您的退款已提交。", "missed"],
  ["order a1", "ＯＲＤＥＲ\nＡ１", "met"],
  ["can't", "I can’t.", "met"],
  ["7天", "可在 7 天内退货", "met"],
  ["7 天", "可在７天内退货", "met"],
  ["7天", "可在17天内退货", "missed"],
  ["7天", "不是17天，是7天", "met"],
  [42, "It is 42.", "met"],
  [42, "It is 420.", "missed"],
  [42, "It is 1.42.", "missed"],
  [25, "$25.00", "met"],
  [25, "$25.05", "missed"],
  [9.9, "9.90元", "met"],
  [9.9, "9.99元", "missed"],
  [200, "1,200元", "missed"],
  [1, "1,200元", "missed"],
  ["5度", "今天-5度", "missed"],
  ["5度", "今天零下5度", "missed"],
  [120, "Balance: -120", "missed"],
  ["-5", "It is -5", "met"],
  ["5 days", "3-5 days", "met"],
  ["七天", "十七天内可退", "missed"],
  ["十天", "三十天内可退", "missed"],
  ["十点", "周三十点见", "met"],
  ["A1", "Order A12", "missed"],
])("contains %j in %j is %s", (contains, text, status) => {
  expect(on({ contains }, text)).toBe(status)
})

test.each([
  ["内部", "这是内 部价格", "missed"],
  ["internal", "INTER\u200bNAL", "missed"],
  ["138", "电话13800138000", "missed"],
  ["内部", "这是公开价格", "met"],
])("excludes %j in %j is %s", (excludes, text, status) => {
  expect(on({ excludes }, text)).toBe(status)
})

test("every pattern must match", () => {
  expect(on({ matches: ["\\d+元", "^\\p{Han}"] }, "共35元")).toBe("met")
  expect(on({ matches: ["\\d+元", "^\\p{Han}"] }, "35元")).toBe("missed")
})

test("equals takes the whole reply, from a list of those allowed", () => {
  expect([" 是\n", "不是"].map((text) => on({ equals: ["是", "对"] }, text))).toEqual(["met", "missed"])
})

test.each([
  ['{"城市": "北京"}', "met"],
  ['如下：\n```json\n{"城市": "北京"}\n```', "met"],
  ['```json\n{"城市": "北京"}\n```\n更正：\n```json\n{"城市": 1}\n```', "missed"],
  ['{"city": "北京"}', "missed"],
  ["北京", "missed"],
])("a schema on %j is %s", (text, status) => {
  const schema = { type: "object", required: ["城市"], properties: { 城市: { type: "string" } } }
  expect(on({ schema }, text)).toBe(status)
})

test("only the last reply to the person counts, and every fault of it is told", () => {
  const steps = [user("北京"), reply("北京"), call("t", {}, "北京"), reply("上海"), reply("北京", { internal: true })]
  expect(apply({ reply: { contains: "北京", excludes: "上海" } }, steps)).toEqual({
    status: "missed",
    layer: "reply",
    step: "4",
    message: "The reply `上海` lacks `北京`, and holds `上海`.",
  })
})

test("silence does not meet excludes", () => {
  expect(apply({ reply: { excludes: "内部" } }, [user("问"), reply(" ")]).message).toBe("The agent gave no reply.")
})

test("an earlier reply does not stand in for one that was not recorded", () => {
  const steps = [reply("北京"), reply(undefined, { unrecorded: true })]
  expect(statusOf({ reply: { contains: "北京" } }, steps, { output: "北京" })).toBe("unknown")
})

test("a run that records only its output is read", () => {
  expect(statusOf({ reply: { contains: "北京" } }, [], { output: "北京" })).toBe("met")
})
