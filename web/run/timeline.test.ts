import { expect, test } from "vitest"
import { timelineOf } from "./timeline.ts"

const timed = (...spans) => timelineOf(spans.map(([start, end]) => ({ start, end })))

test("busy time is to scale, whatever the order and overlap of the steps", () => {
  const { place, pauses } = timed([1500, 2000], [1000, 1750])
  expect([1000, 1250, 2000].map(place)).toEqual([0, 0.25, 1])
  expect(pauses).toEqual([])
})

test("an hour's pause between two seconds of work is drawn as 80 ms", () => {
  const { place, pauses } = timed([0, 1000], [3_601_000, 3_602_000])
  expect([1000, 3_601_000, 3_602_000].map(place)).toEqual([1000 / 2080, 1080 / 2080, 1])
  expect(pauses).toEqual([0.5])
})

test("there is no timeline where nothing took any time", () => {
  expect(timed([undefined, undefined], [5, 5])).toBeUndefined()
})
