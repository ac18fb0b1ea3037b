import { expect, test } from "vitest"
import { apply, call, reply, statusOf, user } from "./testing/apply.ts"

const steps = [
  user("天气", { start: 0 }),
  reply("查一下", { usage: { input: 60, output: 10, cached: 50 }, cost: 0.1, start: 0, end: 400 }),
  call("weather", {}, undefined, { status: "denied", start: 400, end: 1000 }),
  user("再试", { start: 60_000 }),
  reply("晴", { usage: { input: 25, output: 5 }, cost: 0.2, start: 60_000, end: 60_500 }),
]

test.each([
  ["steps", 3, 2],
  ["toolCalls", 1, 0],
  ["tokens", 100, "99"],
  ["cost", 0.3, 0.29],
  ["time", "1.5s", "1499ms"],
])("%s may reach %s, and not pass %s", (key, reached, passed) => {
  expect([reached, passed].map((limit) => statusOf({ limits: { [key]: limit } }, steps))).toEqual(["met", "missed"])
})

test.each([{ tokens: 1000 }, { cost: 1 }, { time: "1h" }])("%j is unknown when a step does not say", (limits) => {
  expect(statusOf({ limits }, [user("问"), reply("答")])).toBe("unknown")
  expect(statusOf({ limits }, [...steps, user("问"), reply("答")])).toBe("unknown")
})

test("the recorded part can be over the limit by itself", () => {
  const { message } = apply({ limits: { tokens: 50 } }, [...steps, reply("答")])
  expect(message).toBe("The run used at least 100 tokens, over the limit of 50 tokens.")
})

test("the run's own totals are used, and rounding does not hide an excess", () => {
  const { message } = apply({ limits: { time: "1s", cost: 1 } }, [reply("答")], { duration: 1010, cost: 2 })
  expect(message).toBe("The run used $2, over the limit of $1. The run used more than 1s, over the limit of 1s.")
})
