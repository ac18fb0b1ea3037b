import { expect, test } from "vitest"
import { suiteWith } from "./support/suites.ts"

const HELPERS = `const block = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms))`

test.each([
  ["at once", "block(3000)"],
  ["after a wait", "await sleep(20); block(3000)"],
  ["in many short pieces", "for (let i = 0; i < 1000; i++) { await 0; block(3) }"],
  ["in a tool", "await tools.slow()"],
  ["and then reports an outage", 'block(3000); throw new Outage("down")'],
])("a trial that blocks %s fails, and so does a slow one beside it, but no quick one", async (_, code) => {
  const cases = ["quick", "sleeps", "blocks", "quick"].map((input, at) => ({ id: `c${at}`, turns: ["first", input] }))
  const { evaluate } = suiteWith(`timeout: "2s", cases: ${JSON.stringify(cases)},
    tools: { slow() { ${HELPERS}; block(3000) } },
    agents: { async a({ input, tools }) { ${HELPERS}
      if (input === "blocks") { ${code} }
      if (input === "sleeps") await sleep(2500)
      if (input === "quick") for (let i = 0; i < 5; i++) await sleep(20)
      return "done" } }`)
  const { runs } = await evaluate()
  const late = "The agent did not finish within 2s."
  expect(Object.fromEntries(runs.map((run) => [run.case, run.outcome.reason ?? run.verdict]))).toEqual({
    c0: "pass",
    c1: late,
    c2: late,
    c3: "pass",
  })
})

test("a call that is issued after the time is up does not run", async () => {
  const { evaluate, stored } = suiteWith(`timeout: "200ms",
    agents: { async a({ tools }) { ${HELPERS}; block(400); await tools.refund({ id: "A1" }); return "done" } }`)
  await evaluate()
  expect(await stored("a/c/0")).toMatchObject({ error: { kind: "timeout" }, world: { after: { refunds: [] } } })
})
