import { randomBytes } from "node:crypto"
import { gunzipSync } from "node:zlib"
import { expect, test } from "vitest"
import { many, report, result } from "../testing/samples.ts"
import { answersOf } from "./answers.ts"

const ROOMY = { wholeBytes: 1e6, gradeBytes: 1e6, runs: 100 }

/** Random text does not shrink, so each run takes about 10,500 bytes, and one named "huge" ten times that. */
const stored = (given) => ({
  ...given,
  run: async (id) => ({
    id,
    steps: [{ id: "s1", kind: "user", text: randomBytes(id === "huge" ? 75_000 : 7500).toString("base64") }],
  }),
})

async function packed(given, limits) {
  const [answers, notes] = [new Map(), []]
  const packing = { note: (note) => notes.push(note), limits: { ...ROOMY, ...limits } }
  for await (const { path, packed } of answersOf([given], packing))
    answers.set(path, JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString()))
  const runs = [...answers.values()].filter(({ steps }) => steps)
  const ids = (gradeOnly) => runs.filter((run) => run.gradeOnly === gradeOnly).map(({ id }) => id)
  return { answers, notes, runs, whole: ids(undefined), gradeOnly: ids(true) }
}

test("a report that holds everything says nothing", async () => {
  expect(await packed(stored(report(many("clean", 3))))).toMatchObject({ notes: [], gradeOnly: [] })
})

test("past the size, faulty runs keep their steps, and one huge run does not keep out the rest", async () => {
  const results = [...many("clean", 3), result("outage"), result("clear", { id: "huge" }), result("lucky")]
  const { whole, gradeOnly, notes } = await packed(stored(report(results)), { wholeBytes: 25_000 })
  expect(whole).toEqual(["id-lucky", "id-outage"])
  expect(gradeOnly).toEqual(["huge", "clean-0", "clean-1", "clean-2"])
  expect(notes).toEqual([expect.stringContaining("lacks the steps of 4 runs")])
})

test("the baseline's side of a changed case comes before runs that passed", async () => {
  const before = report([result("clean", { id: "same" }), result("clean", { id: "was", case: "c" })])
  const comparison = { baseline: { evaluation: "ev0" }, changes: [{ case: "c" }] }
  const after = report([result("clean"), result("lucky", { case: "c" })], {}, { comparison })
  const baseline = stored({ ...before, evaluation: { ...before.evaluation, id: "ev0" } })
  expect((await packed(stored({ ...after, baseline }))).whole).toEqual(["id-lucky", "was", "id-clean", "same"])
})

test("past the count, runs are still listed, page by page, and the note counts those that cannot be opened", async () => {
  const { answers, runs, notes } = await packed(stored(report([...many("clean", 4000), result("lucky")])), { runs: 2 })
  const pages = [0, 2000, 4000].map((offset) => answers.get(`api/evaluations/ev1/runs?offset=${offset}`))
  expect(pages.map(({ runs, next }) => [runs.length, next])).toEqual([
    [2000, 2000],
    [2000, 4000],
    [1, undefined],
  ])
  expect(runs.map(({ id }) => id)).toEqual(["id-lucky", "clean-0"])
  expect(notes).toEqual([expect.stringMatching(/3,?999 runs that it has no room to open/)])
})

test("grades alone are bounded in size too", async () => {
  const { runs, notes } = await packed(report(many("clean", 50)), { gradeBytes: 1 })
  expect(runs).toEqual([])
  expect(notes).toEqual([expect.stringContaining("50 runs that it has no room to open")])
})
