import { readdirSync } from "node:fs"
import { expect, test } from "vitest"
import { readRunEvents } from "../../src/formats/read-runs.ts"
import { withParsedResults } from "../../src/regressions/cases/draft-case.ts"
import { substitutesFor } from "../../src/regressions/personal/replace-details.ts"
import { corpus } from "./data.ts"

const FILES = readdirSync(corpus("tau")).filter((name) => name.endsWith(".json") && name !== "expected.json")

/** The fields in which these two benchmarks hold personal details. */
const PERSONAL = /^(?:first_name|last_name|user_id|email|address[12]|zip|dob|last_four)$/

const wordsIn = (text) => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? []

function leaves(data, key = "") {
  if (typeof data !== "object" || data === null) return [{ key, text: String(data) }]
  return Object.entries(data).flatMap(([name, inner]) => leaves(inner, Array.isArray(data) ? key : name))
}

test("real runs lose the details that their tools hold, and few lose anything else", async () => {
  const counts = { runs: 0, leaking: 0, inData: 0, anywhere: 0 }
  for await (const event of readRunEvents(FILES.map((name) => corpus("tau", name)))) {
    if (!event.run) continue
    const run = withParsedResults(event.run)
    const { swap } = substitutesFor(run, {})
    const values = leaves(run.steps.filter(({ kind }) => kind === "tool").map(({ args, result }) => [args, result]))
    const personal = values.filter(({ key }) => PERSONAL.test(key))
    // The expected calls may hold details that the run never came to, and those are replaced too.
    const expected = leaves(run.expected ?? {}).filter(({ key }) => PERSONAL.test(key))
    const known = new Set([...personal, ...expected].flatMap(({ text }) => wordsIn(text)))
    const lostIn = (texts) =>
      [...new Set(texts)].flatMap((text) => {
        const left = new Set(wordsIn(swap(text)))
        return wordsIn(text).filter((word) => !left.has(word) && !known.has(word))
      })
    const turns = run.steps.filter(({ kind }) => kind === "user").map(({ text = "" }) => text)
    // An agent may make up a value such as YYYY-MM-DD, which is no detail.
    const real = personal.filter(({ key, text }) => (/zip|dob/.test(key) ? /\d/.test(text) : text.length > 1))
    counts.runs++
    counts.leaking += Number(real.some(({ text }) => swap(text) === text))
    counts.inData += Number(lostIn(values.map(({ text }) => text)).length > 0)
    counts.anywhere += Number(lostIn([...values.map(({ text }) => text), ...turns]).length > 0)
  }
  expect(counts).toMatchObject({ runs: 749, leaking: 0 })
  expect(counts.inData).toBeLessThanOrEqual(7)
  expect(counts.anywhere).toBeLessThanOrEqual(40)
}, 300_000)
