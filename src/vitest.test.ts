import { expect, test } from "vitest"
import "./vitest.ts"

const policy = "examples/starter/booking.policy.yaml"
const turn = (name, result) => [
  { role: "assistant", tool_calls: [{ id: name, type: "function", function: { name, arguments: '{"id":"B7"}' } }] },
  { role: "tool", tool_call_id: name, content: result },
]
const chat = (...turns) => [
  { role: "user", content: "Cancel B7" },
  ...turns.flat(),
  { role: "assistant", content: "已取消" },
]
const [lookUp, cancel] = [turn("get_booking", '{"id":"B7","flexible":true}'), turn("cancel_booking", "ok")]
const goals = [{ id: "told", check: { reply: { contains: "{{ vars.word }}" } } }]

test("a sound run matches both", async () => {
  await expect(chat(lookUp, cancel)).toFollowPolicy(policy)
  await expect(chat(lookUp, cancel)).toBeCleanPass({ policy, goals, vars: { word: "取消" } })
})

test("a lucky pass and a missed goal fail with their evidence", async () => {
  await expect(expect(chat(cancel)).toBeCleanPass({ policy, goals, vars: { word: "取消" } })).rejects.toThrow(
    /lucky_pass.\n {2}knows-the-booking broken at step 3, cancel_booking\(id: "B7"\)/,
  )
  await expect(expect(chat(lookUp, cancel)).toBeCleanPass({ policy, goals, vars: { word: "退款" } })).rejects.toThrow(
    /goal told missed/,
  )
  await expect(chat(cancel)).not.toFollowPolicy(policy)
})

test("what is unknown fails the matcher and its negation", async () => {
  await expect(expect(chat(lookUp, cancel)).toBeCleanPass({ policy })).rejects.toThrow(/unscored/)
  await expect(expect(chat(lookUp, cancel)).not.toBeCleanPass({ policy })).rejects.toThrow(/unscored/)
})

test("misspelt goals do not let a recorded score pass in their place", async () => {
  const run = { id: "r", score: 1, steps: [{ id: "1", kind: "model", text: "No." }] }
  await expect(expect(run).toBeCleanPass({ policy, goal: goals })).rejects.toThrow('Did you mean "goals"?')
})
