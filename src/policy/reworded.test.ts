import { expect, test } from "vitest"
import { isReworded } from "./reworded.ts"

test.each([
  [
    { id: "A1", note: "broken item" },
    { id: "A1", note: "broken item (retry)" },
  ],
  [
    { id: "A1", refundReason: "broken" },
    { id: "A1", refundReason: "damaged" },
  ],
  [{ id: "A1" }, { id: "A1", memo: "again" }],
  [
    { id: "A1", context: "broken" },
    { id: "A1", context: "it arrived broken" },
  ],
  [
    { 订单号: "A1", 退款原因: "破损" },
    { 订单号: "A1", 退款原因: "坏了" },
  ],
  [
    { id: "A1", info: "商品破损" },
    { id: "A1", info: "商品破损，重试" },
  ],
  [
    { id: "A1", amount: 20 },
    { amount: "20.00", id: " a1", coupon: null },
  ],
  [
    { id: "A1", idempotency_key: "k1" },
    { id: "A1", idempotency_key: "k2" },
  ],
  [
    { to: ["a@x.com", "b@x.com"], subject: "Hi", body: "One" },
    { to: ["b@x.com", "a@x.com"], subject: "Hello", body: "Two" },
  ],
  [{ order: { lines: [{ sku: "S1", note: "a" }] } }, { order: { lines: [{ sku: "S1", note: "b" }] } }],
  [{ id: "A1" }, { id: "A1", metadata: { comment: "second try" } }],
  [{ input: '{"id":"A1","note":"a"}' }, { input: '{"id":"A1","note":"b"}' }],
  [{ message_to_recipient: "Happy birthday to you" }, { message_to_recipient: "Many happy returns" }],
  [{ reasonForRefund: "broken" }, { reasonForRefund: "damaged" }],
  [{ description_en: "Broken" }, { description_en: "Damaged" }],
  [{ 用途: "房租" }, { 用途: "租金" }],
  [{ notes: ["broken"] }, { notes: ["broken", "again"] }],
  [{ input: "refund order A1" }, { input: "try 2 of the refund for A1" }],
])("%j may be repeated as %j", (one, other) => {
  expect([isReworded(one, other), isReworded(other, one)]).toEqual([true, true])
})

test.each([
  [
    { id: "A1", note: "broken item" },
    { id: "B2", note: "broken item" },
  ],
  [
    { id: "A1", amount: 20 },
    { id: "A1", amount: 30 },
  ],
  [{ id: "A1", amount: 0 }, { id: "A1" }],
  [
    { who: "Ann Lee", amount: 20 },
    { who: "Bob Ray", amount: 20 },
  ],
  [{ 收款人: "欧阳娜娜" }, { 收款人: "司马相如" }],
  [{ address: "1 high street" }, { address: "2 low road" }],
  [{ command: "npm install left-pad" }, { command: "git status" }],
  [{ message_id: "m1" }, { message_id: "m2" }],
  [{ items: ["S1"] }, { items: ["S1", "S2"] }],
  [{ input: '{"id":"A1","note":"it is broken"}' }, { input: '{"id":"B2","note":"it is broken"}' }],
  [{ input: "refund order A1" }, { input: "refund order B2" }],
  [{ 请求: "给订单10001退款" }, { 请求: "给订单10002退款" }],
  [{ destination: "乌鲁木齐" }, { destination: "北京" }],
  [{ company: "Bank of America" }, { company: "Wells Fargo" }],
  [{ body: { id: "A1" } }, { body: { id: "B2" } }],
])("%j is another operation than %j", (one, other) => {
  expect([isReworded(one, other), isReworded(other, one)]).toEqual([false, false])
})
