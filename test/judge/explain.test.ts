import { expect, test } from "vitest"
import { gradeRun } from "../../src/index.ts"
import { chat, judged, says } from "../support/judging.ts"

const view = (mode, name = "", step = 2, reason = "It read the date wrongly.") =>
  JSON.stringify({ reason, step, mode, name })
const failed = (id, input, more = {}) => chat(id, input, "It ships on Monday.", [], { outcome: 0, ...more })
const ON = ["--judge", "scripted"]

/** Picks the listed mode of that name, as a model would, or else names it. */
const pick = (prompt, name) => {
  const label = prompt.split("\n").find((line) => /^- M\d+: /.test(line) && line.includes(name))
  return label ? view(label.slice(2, label.indexOf(":"))) : view("new", name)
}
const byTopic = (prompt) => pick(prompt, prompt.includes("parcel") ? "Misreads a date" : "Quotes a wrong price")
const MIXED = [
  ...Array.from({ length: 9 }, (_, at) => failed(`r${at}`, at % 3 ? `When is parcel ${at} due?` : `Price of ${at}?`)),
  chat("good", "Hello", "Hi.", [], { outcome: 1 }),
]
const modesOf = ({ summary }) => summary.modes.map(({ id, message, runs, basis }) => ({ id, message, runs, basis }))

test("a judge puts unexplained failures in modes, changes no verdict, and is paid once", async () => {
  const space = await judged(MIXED, byTopic)
  const plain = await space.grade()
  expect(space.model.requests).toHaveLength(0)

  const report = await space.grade(...ON)
  expect(modesOf(report)).toMatchObject([
    { message: "Misreads a date", runs: 6, basis: ["judge"] },
    { message: "Quotes a wrong price", runs: 3, basis: ["judge"] },
  ])
  expect(report.runs[1].cause).toMatchObject({
    basis: "judge",
    stepNumber: 2,
    message: "A judge's view: It read the date wrongly.",
  })
  expect(report.summary.judge).toMatchObject({ questions: 9, calls: 9 })
  const verdicts = ({ code, gate, runs }) => [code, gate, runs.map(({ verdict }) => verdict)]
  expect(verdicts(report)).toEqual(verdicts(plain))

  const again = await space.grade(...ON)
  expect(again.summary.judge).toMatchObject({ calls: 0, cached: 9 })
  expect(modesOf(again)).toEqual(modesOf(report))

  const first = space.prompts().sort()
  const alone = await space.grade(...ON, "--no-cache", "--judge-concurrency", "1")
  expect(space.prompts().slice(9).sort()).toEqual(first)
  expect(modesOf(alone)).toEqual(modesOf(report))
})

test("a judge in the config explains only when the config says so", async () => {
  const runs = [failed("a", "When is the parcel due?")]
  const files = { "p.yaml": "rules: [{ id: kind, judge: Was it kind? }]" }
  const forRubrics = await judged(runs, () => says("yes"), { files })
  expect((await forRubrics.grade("--policy", "p.yaml")).summary.judge.calls).toBe(1)
  const asked = await judged(runs, byTopic, { judge: { explain: true } })
  expect((await asked.grade()).runs[0].cause.basis).toBe("judge")
})

test("a failure that code explains is not sent, and its mode can be joined but not renamed", async () => {
  const crashed = chat("a", "Refund A1", "Done.", [["refund", { id: "A1" }, "ok"]], { outcome: 0 })
  const files = { "p.yaml": "rules: [{ id: no-refunds, before: refund, never: 'true' }]" }
  const space = await judged([crashed, failed("b", "When?")], (prompt) => pick(prompt, "no-refunds"), { files })
  const { summary } = await space.grade(...ON, "--policy", "p.yaml")
  expect(space.model.requests).toHaveLength(1)
  expect(summary.modes).toMatchObject([
    { code: "rule_broken", runs: 2, basis: ["judge", "rule"], examples: ["a", "b"] },
  ])
})

test("what is no answer leaves the failure unexplained, and is said", async () => {
  const replies = {
    alpha: view("new", "Late", 99),
    bravo: view("M7"),
    charlie: "I would rather not.",
    delta: view("unclear", "", 0),
    echo: { status: 500 },
  }
  const runs = Object.keys(replies).map((word) => failed(word, word))
  const script = (prompt) => replies[/user: "(\w+)"/.exec(prompt)[1]]
  const space = await judged(runs, script, { judge: { retries: 0 } })
  const report = await space.grade(...ON)
  expect([report.code, ...report.runs.map(({ cause }) => cause.basis)]).toEqual([1, ...runs.map(() => undefined)])
  const said = JSON.stringify(report.warnings)
  for (const words of ["names step 99", "which does not exist", "I would rather not", "found it unclear", "HTTP 500"])
    expect(said).toContain(words)
})

test("gradeRun explains a failure when it is given a judge", async () => {
  const { model } = await judged([], byTopic)
  const steps = [
    { id: "1", kind: "user", text: "When is the parcel due?" },
    { id: "2", kind: "model", text: "Monday." },
  ]
  const judge = { model: "scripted", baseUrl: model.baseUrl }
  const causeWith = async (judge) => (await gradeRun({ id: "a", steps, score: 0 }, { judge })).cause
  expect(await causeWith(judge)).toMatchObject({ basis: "judge", step: "2" })
  expect((await causeWith({ ...judge, explain: false })).basis).toBeUndefined()
})
