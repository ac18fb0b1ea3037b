import { expect, test } from "vitest"
import { substitutesFor } from "./replace-details.ts"

/** A turn and a call, as they are after replacement. */
function replaced(say, args = {}, { result, privacy = {}, tool = "look", ...more } = {}) {
  const steps = [
    { id: "1", kind: "user", text: say },
    { id: "2", kind: "tool", tool, args, result, status: "ok" },
  ]
  return substitutesFor({ id: "r", steps, ...more }, privacy).swap({ say, args, result, context: more.context })
}

test("an email is the same other email in a turn, an argument and a key, and two stay two", () => {
  const { say, args, result } = replaced(
    "Mail Jo.Ng@acme.io, not bo@acme.io.",
    { to: "jo.ng@acme.io" },
    { result: { "jo.ng@acme.io": 1 } },
  )
  const [first, second] = say.match(/[\w.]+@example\.com/g)
  expect(first.toLowerCase()).toBe(args.to)
  expect(second).not.toBe(args.to)
  expect(Object.keys(result)).toEqual([args.to])
  expect(say).not.toMatch(/acme|jo\.ng/i)
})

test("a Chinese mobile is one number however it is spaced, prefixed or typed", () => {
  const { say, args } = replaced("电话138 1234 5678，或１３８１２３４５６７８", { a: "+8613812345678", b: 13812345678 })
  const fake = String(args.b)
  expect(args.b).toBeTypeOf("number")
  expect(fake).toMatch(/^1[3-9]\d{9}$/)
  expect(fake).not.toBe("13812345678")
  expect(args.a).toBe(`+86${fake}`)
  expect(say).toBe(`电话${fake.slice(0, 3)} ${fake.slice(3, 7)} ${fake.slice(7)}，或${fake}`)
})

test("an ID number and a card keep their form and a valid check digit", () => {
  const { say } = replaced("身份证11010519491231002X，card 4111 1111 1111 1111, call (415) 867-5309")
  const [, id, card, phone] = /^身份证(\d{17}[\dX])，card ((?:\d{4} ?){4}), call (\(\d{3}\) \d{3}-\d{4})$/.exec(say)
  expect([id, card, phone].join()).not.toMatch(/19491231|1111 1111|867-5309/)
  // ISO 7064 MOD 11-2, and Luhn.
  expect([...id].reduce((sum, digit) => (sum * 2 + (digit === "X" ? 10 : Number(digit))) % 11, 0)).toBe(1)
  const doubled = [...card.replaceAll(" ", "")].map((digit, at) => digit * (at % 2 === 0 ? 2 : 1)).join("")
  expect([...doubled].reduce((sum, digit) => sum + Number(digit), 0) % 10).toBe(0)
})

test("what telling keys give away is replaced in the turn too, and a product's name is not", () => {
  const { say, args, result } = replaced(
    "I am will okafor, I will wait at 9 Elm Road, 19122. I paid 19122.5 for the Desk Lamp.",
    { first_name: "Will", last_name: "Okafor", zip: "19122" },
    { result: { user_id: "will_okafor_9620", address: "9 Elm Road", items: [{ name: "Desk Lamp" }] } },
  )
  expect(JSON.stringify([args, result])).not.toMatch(/will|okafor|19122|9620|elm/i)
  expect(result.user_id).toMatch(new RegExp(`^${args.first_name}_${args.last_name}_\\d{4}$`.toLowerCase()))
  expect(say).toContain(
    `${args.last_name.toLowerCase()}, I will wait at ${result.address}, ${args.zip}. I paid 19122.5 for the Desk Lamp.`,
  )
})

test("Chinese names and addresses are found under Chinese keys, in escaped JSON too", () => {
  const body = '{"收件人":"\\u738b\\u5c0f\\u660e","收货地址":"上海市浦东新区世纪大道100号"}'
  const { say, result } = replaced("王小明的地址是上海市浦东新区世纪大道100号吗", {}, { result: { body } })
  const { 收件人: name, 收货地址: address } = JSON.parse(result.body)
  expect(name).toMatch(/^\p{sc=Han}{3}$/u)
  expect(say).toBe(`${name}的地址是${address}吗`)
  expect(say).not.toMatch(/王小明|浦东/)
})

test("the user's id is replaced as a whole token, in the context too", () => {
  const { say, context } = replaced("I am u-7731, order Xu-7731", {}, { user: "u-7731", context: { who: "u-7731" } })
  expect(context.who).toMatch(/^u-(?!7731)\d{4}$/)
  expect(say).toBe(`I am ${context.who}, order Xu-7731`)
})

test("flags add and spare values, and what the policy spells out or the server redacted stays", () => {
  const privacy = {
    hide: ["Initech"],
    keep: ["me@home.net"],
    policy: 'args.to == "help@shop.com" || args.to.endsWith("@corp.cn")',
  }
  const { say } = replaced(
    "initech me@home.net help@shop.com li@corp.cn [redacted:abc]",
    { password_phone: "[redacted:abc]" },
    { privacy },
  )
  expect(say).toMatch(/^(?!initech)[a-z]+ me@home\.net help@shop\.com (?!li@)[\w.]+@corp\.cn \[redacted:abc\]$/)
})

test("the parts of an address or a phone, plurals, a person's bare key and a run-on introduction are found", () => {
  const result = {
    shipping_address: { line1: "12 Baker Street", city: "London" },
    收货地址: { 详细: "朝阳区建国路88号" },
    phone: { number: "5550123987", type: "mobile" },
    addresses: ["7 Elm Road"],
    customer: "Alan Turing",
    recipient: "李雷雷",
    owner: "admin",
  }
  const text = JSON.stringify(replaced("我叫王小明想退款", {}, { result }))
  expect(text).not.toMatch(/Baker|建国路|5550123987|Elm|Turing|李雷雷|王小明/)
  expect(text).toMatch(/想退款.*London.*mobile.*admin/)
})
