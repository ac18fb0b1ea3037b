import { expect, onTestFinished, test, vi } from "vitest"
import { LiveWorld } from "./live-world.ts"
import { asSnapshot, withChange } from "./snapshots.ts"

test("a set-up that hangs is an outage, and is torn down if it ends after all", async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const tearDown = vi.fn()
  const setUp = () => new Promise((done) => setTimeout(done, 100_000, "db"))
  const world = new LiveWorld({ setUp, snapshot: () => ({}), tearDown }, 1000)
  const failure = world.open({}, {}).catch((error) => world.close().then(() => error))
  await vi.advanceTimersByTimeAsync(70_000)
  expect(await failure).toMatchObject({ name: "Outage", message: expect.stringContaining("set-up did not finish") })
  await vi.advanceTimersByTimeAsync(40_000)
  expect(tearDown.mock.calls).toEqual([["db"]])
})

test("a snapshot may hold what database drivers give", () => {
  const row = { at: new Date(0), n: 7n, id: 9007199254740993n, blob: Buffer.from("hi"), tags: new Set(["a"]) }
  expect(asSnapshot([row])).toEqual([
    { at: "1970-01-01T00:00:00.000Z", n: 7, id: "9007199254740993", blob: "aGk=", tags: ["a"] },
  ])
  expect(() => asSnapshot({ rows: Promise.resolve([]) })).toThrow('"rows" is a Promise')
})

test("a change reaches its own row of before, after the agent added a row and edited that one", () => {
  const row = (id, price, note = "") => ({ id, price, note })
  const was = [row("A0", 5), row("A1", 5, "seen"), row("B2", 5)]
  const now = [row("A0", 5), row("A1", 9, "seen"), row("B2", 5)]
  expect(withChange([row("A1", 5), row("B2", 5)], was, now)).toEqual([row("A1", 9), row("B2", 5)])
})
