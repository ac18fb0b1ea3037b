import assert from "node:assert"
import { expect, test } from "vitest"
import { answerOf } from "./function-check.ts"

const answer = (check) => answerOf(check, check)
const expected = ["A1"]

test.each([
  [() => assert.equal(1, 2, "no refund"), "no refund"],
  [() => expect(1).toBe(2), "expected 1 to be 2"],
  [async () => expect([]).to.have.length(1), "to have a length of 1"],
  [
    () => Promise.reject(Object.assign(new Error("\u001b[31mReceived\u001b[39m: 1"), { matcherResult: {} })),
    "Received: 1",
  ],
])("the failed assertion %s is a miss with its message", async (check, words) => {
  expect(await answer(check)).toMatchObject({
    pass: false,
    reason: { values: { reason: expect.stringContaining(words) } },
  })
})

test.each([
  () => assert.equal(1, 1),
  () => expect(1).toBe(1),
  async () => expect(1).to.equal(1),
  () => ({ pass: true, score: null, reason: null }),
])("%s is met", async (check) => expect((await answer(check)).pass).toBe(true))

test.each([
  [() => void expected.includes("A1"), "returned nothing"],
  [() => void "assert(false)".length, "returned nothing"],
  [() => console.assert(true), "returned nothing"],
  [() => expect(false), "returned nothing"],
  [
    () => {
      assert(expected)
      if (expected.length > 1) return true
    },
    "returned nothing",
  ],
  [() => "yes", "it gave a string"],
  [() => ({ score: 1 }), "needs `pass`"],
  [() => ({ pass: true, why: "" }), 'unknown key "why"'],
  [() => ({ pass: true, score: 80 }), "from 0 to 1"],
  [() => ({ pass: true, score: Number.NaN }), "from 0 to 1"],
  [() => ({ pass: false, score: 1 }), "full credit for a miss"],
  [() => ({ pass: false, reason: [] }), "must be text"],
  [() => expected[1].length, "undefined"],
])("%s is no answer", (check, words) => expect(answer(check)).rejects.toThrow(words))
