import { expect, test } from "vitest"
import { worldChanges } from "./world-changes.ts"

const changes = (before, after) => worldChanges({ list: [...before] }, { list: [...after] })

test.each([
  ["abc", "bc", ['list.0: removed "a"']],
  ["abc", "ac", ['list.1: removed "b"']],
  ["bc", "abc", ['list.0: added "a"']],
  ["abc", "axc", ['list.1: "b" → "x"']],
  ["abc", "bcd", ['list.0: removed "a"', 'list.2: added "d"']],
  ["abc", "bca", ['list.2: moved "a" here from index 0']],
  ["abc", "cab", ['list.0: moved "c" here from index 2']],
  ["aab", "ab", ['list.1: removed "a"']],
  ["xabay", "ba", ['list.0: removed "x"', 'list.1: removed "a"', 'list.4: removed "y"']],
  ["abc", "abc", []],
])("%s to %s", (before, after, lines) => expect(changes(before, after)).toEqual(lines))

test("records are followed by their id, so a replaced one is not shown as changed", () => {
  const order = (id, status) => ({ user_id: "U1", order_id: id, status })
  expect(changes([order(1, "paid"), order(2, "paid")], [order(2, "sent"), order(3, "paid")])).toEqual([
    'list.0: removed {"user_id":"U1","order_id":1,"status":"paid"}',
    'list.0.status: "paid" → "sent"',
    'list.1: added {"user_id":"U1","order_id":3,"status":"paid"}',
  ])
})

test("records without an id are followed by likeness", () => {
  const [ann, bob] = [
    { to: "ann", sent: false, text: "Hi" },
    { to: "bob", sent: false, text: "Bye" },
  ]
  expect(changes([ann, bob], [{ ...bob, sent: true }])).toEqual([
    'list.0: removed {"to":"ann","sent":false,"text":"Hi"}',
    "list.0.sent: false → true",
  ])
})

test("a long list with few distinct items has one line for one removal, and none is lost in a reversal", () => {
  const long = Array.from({ length: 50_001 }, (_, at) => at % 3)
  expect(changes([7, ...long], long)).toEqual(["list.0: removed 7"])
  expect(changes(long, long.toReversed()).filter((line) => !line.includes("moved "))).toEqual([])
})

test("a world whose end was not recorded is not shown as removed", () => {
  expect(worldChanges({ a: 1 }, undefined)).toEqual([
    "What changed is not known, as a snapshot of the world is missing.",
  ])
})
