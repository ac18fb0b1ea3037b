import { expect, test } from "vitest"
import { partingOf as ofRuns } from "./parting.ts"

const partingOf = (one, other, error) => ofRuns({ steps: one }, { steps: other, error })
const say = (text) => ({ kind: "model", text })
const call = (tool, args = {}, more = {}) => ({ kind: "tool", tool, args, status: "ok", ...more })

test("other wording does not hide the call at which two runs part", () => {
  const one = [say("Hello."), call("look", { a: 1, b: 2 }), say("Shall I?"), call("refund")]
  const other = [say("Hi!"), say("One moment."), call("look", { b: 2, a: 1 }), say("Shall I?"), call("cancel")]
  expect(partingOf(one, other)).toEqual({ at: [3, 4], by: "calls" })
})

test("they part where one stops, or where the same call fails", () => {
  expect(partingOf([call("look"), call("refund")], [call("look")])).toEqual({ at: [1, 1], by: "calls" })
  expect(partingOf([call("look")], [call("look", {}, { status: "failed" })])).toEqual({ at: [0, 0], by: "result" })
})

test("with the same calls they part at the first other word or result, or not at all", () => {
  expect(partingOf([call("look"), say("Yes.")], [call("look"), say("No.")])).toEqual({ at: [1, 1], by: "words" })
  expect(partingOf([call("look", {}, { result: 1 })], [call("look", {}, { result: 2 })])?.at).toEqual([0, 0])
  expect(partingOf([call("look"), say("Yes.")], [call("look"), say("Yes.")])).toBeUndefined()
})

test("another result is where they part, whatever was said before it or done after it", () => {
  const look = (result) => call("look", {}, { result })
  const one = [say("Hello."), look({ paid: true }), call("ask"), call("refund")]
  const other = [say("Hi!"), say("One moment."), look({ paid: false }), call("ask"), call("cancel")]
  expect(partingOf(one, other)).toEqual({ at: [1, 2], by: "result" })
  expect(partingOf([look({ paid: true })], [look('{"paid": true}')])).toBeUndefined()
})

test("a crash is no difference in wording", () => {
  const crash = { kind: "crash", message: "boom" }
  const one = [say("Hello."), call("look"), say("Done.")]
  expect(partingOf(one, [say("Hi!"), call("look")], crash)).toEqual({ at: [2, 2], by: "ending" })
  expect(partingOf(one, [say("Hello.")], crash)).toEqual({ at: [1, 1], by: "ending" })
  expect(partingOf(one, one, crash)).toEqual({ at: [3, 3], by: "ending" })
  expect(partingOf(one, [call("other")], crash)?.by).toBe("calls")
})
