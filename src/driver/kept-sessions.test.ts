import { expect, test } from "vitest"
import { KeptSessions } from "./kept-sessions.ts"

function filled(count, most) {
  const kept = new KeptSessions((state) => ({ state }), most)
  for (let id = 1; id <= count; id++) kept.set(`c${id}`, { state: { saved: { said: `订单 ${id}` }, running: {} } })
  return kept
}

test("a session that was packed comes back whole", () => {
  const kept = filled(5, { open: 2, packedBytes: 10_000, droppedIds: 10 })
  for (const id of [1, 2, 3, 4, 5, 1]) expect(kept.get(`c${id}`).state.saved.said).toBe(`订单 ${id}`)
  expect(kept.get("c6")).toBeUndefined()
})

test("past the memory limit the oldest are known as dropped, until they are forgotten", () => {
  const kept = filled(6, { open: 2, packedBytes: 300, droppedIds: 2 })
  expect(["c1", "c2", "c3"].map((id) => kept.get(id))).toEqual([undefined, "dropped", "dropped"])
  expect(kept.get("c4").state.saved.said).toBe("订单 4")
  kept.delete("c3")
  expect(kept.get("c3")).toBeUndefined()
})
