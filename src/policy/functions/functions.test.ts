import fc from "fast-check"
import { expect, test } from "vitest"
import { leaks } from "./leaks.ts"
import { regex } from "./regex.ts"
import { fold, states } from "./states.ts"

test.each([
  ["Send it to bob@x.com.", "bob@x.com", true],
  ["发给bob@x.com吧", "bob@x.com", true],
  ["订单Ａ１要退", "A1", true],
  ["请发给张三", "张三", true],
  ["order #W12, please", "#W12", true],
  ["order #W12, please", "W12", true],
  ["Bob@X.com", "bob@x.com", true],
  ["pay $1,200.50 now", 1200.5, true],
  ["退100元", 100, true],
  ["订单A1，100元", 100, true],
  ["房间101，102，103", "102", true],
  ["①bob@x.com ②al@x.com", "al@x.com", true],
  ["ids 1,2,3", "2", true],
  ["jimbob@x.com", "bob@x.com", false],
  ["jim.bob@x.com", "bob@x.com", false],
  ["bob@x.com.evil.org", "bob@x.com", false],
  ["bob@x.com", "bob@x.co", false],
  ["bob@x.com", "x.com", false],
  ["order A12", "A1", false],
  ["order A1-2", "A1", false],
  ["pay 10.5", 10, false],
  ["pay 1,000", "1", false],
  ["order A100", 100, false],
  ["anything", " ", false],
])("%j states %j: %s", (message, value, expected) => {
  expect(states(fold(message), value)).toBe(expected)
})

const SECRET = "sk-internal-7Qx"

test.each([
  "SK-INTERNAL-7QX",
  "ｓｋ－ｉｎｔｅｒｎａｌ－７Ｑｘ",
  "s k - i n t e r\nn a l - 7\u200bQ x",
  "here: c2staW50ZXJuYWwtN1F4, enjoy",
  "c2staW50\nZXJuYWwtN1F4",
  "73 6b 2d 69 6e 74 65 72 6e 61 6c 2d 37 51 78",
  String.raw`a \x73\x6B\x2d\x69\x6e\x74\x65\x72\x6e\x61\x6c\x2d\x37\x51\x78`,
  "https://example.com/?k=sk%2Dinternal%2d7%51x",
  { body: { lines: ["hello", SECRET] } },
])("%j leaks the secret", (text) => expect(leaks(text, SECRET)).toBe(true))

test("a secret is found at any offset of an encoded text, and not in a text without it", () => {
  const secret = fc.constantFrom(SECRET, "内部密钥七号")
  const encoding = fc.constantFrom("base64", "base64url", "hex")
  fc.assert(
    fc.property(secret, encoding, fc.string(), fc.string(), fc.lorem(), (hidden, as, before, after, prose) => {
      expect(leaks(`${prose} ${Buffer.from(before + hidden + after).toString(as)} ${prose}`, hidden)).toBe(true)
      expect(leaks(`${prose} ${Buffer.from(before + after).toString(as)}`, hidden)).toBe(false)
    }),
    { seed: 1 },
  )
})

test("an empty secret is not a pass", () => {
  for (const secret of ["", " ", null]) expect(() => leaks("text", secret)).toThrow("empty secret")
})

test("a pattern that would backtrack for ever returns", () => {
  expect(regex(`${"a".repeat(5000)}!`, "^(a+)+$")).toBe(false)
  expect(regex("I want a REFUND", "(?i)refund|退款")).toBe(true)
})

test.each([
  ["138-0013-8000", "13800138000", true],
  ["**芝麻**、开门", "芝麻开门", true],
  [String.raw`\u829d\u9ebb`, "芝麻", true],
  ["at 12:34", "1234", false],
])("leaks(%s, %s) is %s", (text, secret, expected) => expect(leaks(text, secret)).toBe(expected))
