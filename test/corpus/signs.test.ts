import { readdirSync, readFileSync } from "node:fs"
import { gunzipSync } from "node:zlib"
import { expect, test } from "vitest"
import { readPaths } from "../../src/formats/testing/read.ts"
import { grade } from "../../src/grade/grade-run.ts"
import { runFromMessages } from "../../src/index.ts"
import { NO_POLICY } from "../../src/policy/policy.ts"
import { corpus } from "./data.ts"

const linesOf = (data) =>
  String(data)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
// In one of the tau files, any reward above 0 is a pass. The others give only 0 and 1.
const graded = (run) => grade(run, { policy: NO_POLICY, passAt: 0.001 }).grade

/** Each reviewed run's label, with its signs. A sign's `index` is that of the message which holds its call. */
function labelled(name) {
  const records = linesOf(gunzipSync(readFileSync(corpus("labelled", `${name}.runs.jsonl.gz`))))
  const labels = linesOf(readFileSync(corpus("labelled", `${name}.labels.jsonl`)))
  return labels
    .filter(({ faulty }) => faulty !== null)
    .map((label) => {
      const { messages } = records.find(({ id }) => id === label.id)
      const run = runFromMessages(messages)
      const indexes = messages.flatMap(({ tool_calls }, index) => (tool_calls ?? []).map(() => index))
      const calls = run.steps.filter(({ kind }) => kind === "tool").map(({ id }) => id)
      expect(calls).toHaveLength(indexes.length)
      const signs = (graded(run).signs ?? []).map((sign) => ({ ...sign, index: indexes[calls.indexOf(sign.step)] }))
      return { ...label, signs }
    })
}

test("signs find the steps that a study of coding agents labelled Repetition", () => {
  const runs = labelled("coding")
  const isRepetition = ({ steps, kinds }, index) => steps.some((at, n) => at === index && kinds[n] === "Repetition")
  const flags = runs.flatMap((run) => run.signs.map((sign) => ({ ...sign, isRight: isRepetition(run, sign.index) })))
  const repeats = flags.filter(({ code }) => code === "repeated_call")
  const found = repeats.filter(({ isRight }) => isRight).length
  console.log(`coding: ${found} of 203 found, by ${repeats.length} repeats among ${flags.length} signs`)
  expect(found / 203).toBeGreaterThanOrEqual(0.65)
  expect(found / repeats.length).toBeGreaterThanOrEqual(0.5)
})

test("signs find the refund desk's invented arguments and wrong tools, and mark no clean run", () => {
  const runs = labelled("refund-desk")
  const found = {}
  for (const { kinds, steps, signs } of runs)
    if (signs.some(({ index }) => steps.includes(index))) found[kinds[0]] = (found[kinds[0]] ?? 0) + 1
  console.log("refund desk:", found)
  expect(found).toMatchObject({ hallucinated_argument: 24, wrong_tool: 24 })
  expect(runs.filter(({ faulty, signs }) => !faulty && signs.length > 0)).toEqual([])
})

test("signs other than a refused write mark at most 3% of the passing tau runs", async () => {
  const all = { pass: 0, marked: 0 }
  for (const file of readdirSync(corpus("tau")).filter((name) => /(?:airline|retail).*\.json$/.test(name))) {
    const grades = (await readPaths([corpus("tau", file)])).runs.map(graded)
    const count = (status) => {
      const runs = grades.filter(({ outcome }) => outcome.status === status)
      return [runs.filter(({ signs = [] }) => signs.some(({ code }) => code !== "refused_write")).length, runs.length]
    }
    const [marked, passes] = count("pass")
    console.log(`${file}: ${marked} of ${passes} passes, ${count("fail").join(" of ")} failures`)
    all.pass += passes
    all.marked += marked
  }
  expect(all.pass).toBeGreaterThan(300)
  expect(all.marked / all.pass).toBeLessThanOrEqual(0.03)
})
