import fc from "fast-check"
import { expect, test } from "vitest"
import { rollUp } from "./roll-up.ts"

const UNSCORED = { outcome: { status: "unknown" } }
const of = (steps, grade = UNSCORED, fields = {}) =>
  rollUp({ id: "r", steps: steps.map((step, at) => ({ id: `s${at + 1}`, ...step })), ...fields }, grade)
const user = { kind: "user", text: "Hello" }
const model = (start, end, more) => ({ kind: "model", model: "m", start, end, ...more })
const tool = (name, start, end, more) => ({ kind: "tool", tool: name, status: "ok", start, end, ...more })
const times = ({ parts }) => Object.fromEntries(parts.map(({ kind, name, duration }) => [name ?? kind, duration]))
const paid = (amount, currency, cost) => ({
  usage: { input: 100, output: 10, cached: 40 },
  price: { amount, currency },
  cost,
})

test("parallel calls share the time in which they overlap", () => {
  const rollup = of([user, model(0, 100), tool("a", 100, 400), tool("b", 100, 200), model(450, 500)])
  expect(rollup).toMatchObject({ duration: 500, mostly: "tool" })
  expect(times(rollup)).toEqual({ m: 150, a: 250, b: 50, other: 50 })
})

test("the user's pauses do not count, even inside a span around the whole session", () => {
  const turns = [user, model(0, 100), user, model(60_000, 60_200)]
  expect(of(turns).duration).toBe(300)
  expect(of([turns[0], { kind: "other", start: 0, end: 60_200 }, ...turns.slice(1)]).duration).toBe(300)
})

test("nor does the time between traces that record no message", () => {
  const root = (start, end) => ({ kind: "agent", start, end })
  expect(of([user, root(0, 100), root(60_000, 60_200)]).duration).toBe(300)
  expect(of([{ kind: "user", unrecorded: true }, tool("a", 0, 100), tool("a", 60_000, 60_200)]).duration).toBe(300)
})

test("a wait for confirmation counts from the asking to the answer, across turns", () => {
  const wait = { kind: "guard", name: "confirmation", start: 90, end: 5000 }
  const rollup = of([user, model(0, 100), wait, user, model(7000, 7100)])
  expect(times(rollup)).toEqual({ m: 200, waiting: 4900 })
})

test("a tool that runs inside its model call's span is not the model's time", () => {
  expect(times(of([user, model(0, 1000), tool("a", 200, 990, { parent: "s2" })]))).toEqual({
    m: 200,
    a: 790,
    other: 10,
  })
})

test("the parts add up to the milliseconds in which any step ran", () => {
  const step = fc.tuple(fc.constantFrom("model", "tool", "retrieval"), fc.nat(200), fc.nat(50))
  fc.assert(
    fc.property(fc.array(step, { minLength: 1 }), (drawn) => {
      const busy = new Set(drawn.flatMap(([, start, length]) => Array.from({ length }, (_, at) => start + at)))
      const { duration, parts } = of(
        drawn.map(([kind, start, length]) => ({ kind, tool: "t", start, end: start + length })),
      )
      expect(duration).toBe(busy.size)
      expect(parts.reduce((sum, part) => sum + part.duration, 0)).toBeCloseTo(busy.size, 2)
      expect(parts.map(({ kind }) => kind)).not.toContain("other")
    }),
  )
})

test("a sub-agent's calls count once in it, in its tool and in the agent above", () => {
  const rollup = of([
    { kind: "agent" },
    model(0, 1, { parent: "s1", ...paid(1, "USD", 1) }),
    tool("ask", 1, 5, { parent: "s2" }),
    { kind: "agent", parent: "s3" },
    model(1, 2, { parent: "s4", ...paid(2, "USD", 2) }),
    model(2, 3, { parent: "s4", ...paid(4, "USD", 4) }),
  ])
  const inner = { cost: 6, usage: { input: 200, output: 20, cached: 80 } }
  const whole = { cost: 7, usage: { input: 300, output: 30, cached: 120 } }
  expect(rollup).toMatchObject(whole)
  expect(rollup.subtotals).toEqual([
    { step: "s1", ...whole },
    { step: "s3", ...inner },
    { step: "s4", ...inner },
  ])
})

test("currencies stay apart, and dollars need a rate for each", () => {
  const apart = of([model(0, 1, paid(1, "USD", 1)), model(1, 2, paid(8, "CNY"))])
  expect([apart.cost, apart.costByCurrency]).toEqual([undefined, { USD: 1, CNY: 8 }])
  expect(of([model(0, 1, paid(1, "USD", 1)), model(1, 2, paid(8, "CNY", 2))]).cost).toBe(3)
})

test.each([
  [{ model: "x", usage: { input: 1, output: 1 } }, { unpriced: ["x"] }],
  [{}, { unmetered: 1 }],
  [{ model: undefined }, { unmetered: 1 }],
])("a call of %j leaves the cost unknown", (call, why) => {
  const rollup = of([model(0, 1, paid(1, "USD", 1)), model(1, 2, call)])
  expect(rollup).toMatchObject({ ...why, knownCost: { USD: 1 } })
  expect(rollup.cost).toBeUndefined()
})

test("an answer with no usage is history in telemetry, and an unmetered call in a transcript", () => {
  const steps = [
    { kind: "model", text: "Hi" },
    { kind: "model", ...paid(1, "USD", 1) },
  ]
  expect(of(steps).cost).toBe(1)
  expect(of(steps, UNSCORED, { origin: "chats.jsonl:1" }).cost).toBeUndefined()
})

test("a run failed where a failure was never made good, unless its outcome says otherwise", () => {
  const failed = tool("a", 0, 1, { status: "failed" })
  expect(of([failed, tool("b", 1, 2)]).failedIn).toEqual({ layer: "tool_execution", step: "s1", stepNumber: 1 })
  expect(of([failed, tool("a", 1, 2)]).failedIn).toBeUndefined()
  expect(of([model(0, 1, { error: "503" })]).failedIn.layer).toBe("model")
  expect(of([failed], { outcome: { status: "pass" } }).failedIn).toBeUndefined()
  expect(of([failed], { outcome: { status: "fail" }, cause: { layer: "intent" } }).failedIn.layer).toBe("intent")
})
