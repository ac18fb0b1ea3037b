import { expect, onTestFinished, test, vi } from "vitest"
import { Shelf } from "./shelf.ts"

test("the least recently used go first, and a value that is taken is not there for another", () => {
  const shelf = new Shelf({ bytes: 10, idleMs: 60_000 })
  for (const name of ["a", "b", "c"]) shelf.put(name, name, 3)
  shelf.put("a", shelf.take("a"), 3)
  shelf.put("d", "d", 4)
  expect(["a", "b", "c", "d", "a"].map((name) => shelf.take(name))).toEqual(["a", undefined, "c", "d", undefined])
})

test("a value goes once it has not been used for the time", () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const shelf = new Shelf({ bytes: 10, idleMs: 100 })
  for (const name of ["idle", "used"]) shelf.put(name, name, 1)
  vi.advanceTimersByTime(60)
  shelf.put("used", shelf.take("used"), 1)
  vi.advanceTimersByTime(60)
  expect([shelf.take("idle"), shelf.take("used")]).toEqual([undefined, "used"])
})
