import { expect, test } from "vitest"
import { csvReport } from "./csv.ts"
import { jsonReport } from "./json.ts"
import { terminalReport } from "./terminal.ts"
import { HOSTILE, many, mixed, report, reportFilledWith, result, textOf } from "./testing/samples.ts"

test.each([[[]], [mixed()], [many("lucky", 2000)]])("the document holds the evaluation and every run", async (runs) => {
  const given = report(runs)
  expect(JSON.parse(await textOf(jsonReport(given)))).toEqual({
    evaluation: "ev1",
    name: "chats.jsonl",
    createdAt: "2025-01-01T00:00:00.000Z",
    policy: "p.yaml",
    ...given.evaluation.conclusion,
    runs,
  })
})

test("any text comes back exactly, from one line", async () => {
  const text = `${HOSTILE}\r\n\u0085\\\u2029`
  const json = await textOf(jsonReport(reportFilledWith(text)))
  expect(json).toMatch(/^[^\p{Cc}\u2028\u2029]+\n$/u)
  expect(JSON.parse(json)).toMatchObject({ name: text, runs: [{ id: text }, {}, {}] })
})

test.each([
  ["JSON", jsonReport],
  ["CSV", csvReport],
  ["the full terminal report", (given) => terminalReport(given, { color: false, width: 80, all: true })],
])("%s writes runs before it has read them all", async (_, reporter) => {
  let read = 0
  async function* results() {
    for (read = 0; read < 20_000; read++) yield result("lucky")
  }
  for await (const chunk of reporter({ ...report([]), results })) if (chunk.includes("id-lucky")) break
  expect(read).toBeLessThan(2000)
})
