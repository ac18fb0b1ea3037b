import { describe, expect, onTestFinished, test } from "vitest"
import { labelOn } from "../judge/labels.ts"
import { openStore } from "../open-store.ts"
import { SERVED } from "../runs/graded-run.ts"
import { findingRows, runColumns, searchText, summarise } from "../runs/summary.ts"
import { freshStores } from "../testing/folders.ts"
import { evaluation, graded } from "../testing/samples.ts"

const fresh = freshStores()
const START = Date.UTC(2024, 0)

function sample(id, minute, text, fields, findings = [], cause = undefined) {
  const start = START + minute * 60_000
  const steps = [
    { id: "s1", kind: "user", text, start },
    { id: "s2", kind: "tool", tool: "lookup", status: "failed" },
  ]
  const { run, result } = graded(id, findings.length > 0 ? "lucky_pass" : "clean_pass", {
    steps,
    input: text,
    ...fields,
  })
  const process = { status: findings.length > 0 ? "fail" : "pass", findings, applied: {} }
  return { run, result: { ...result, process, cause } }
}

const finding = (rule, code, tool, layer = "tool_call") => ({ rule, code, tool, layer, message: "…" })
/** Newest first, and so in the order of both kinds of list. */
const RUNS = [
  sample("a", 4, "我要退款", { user: "ann", service: "shop" }, [
    finding("known", "fact_missing", "refund"),
    finding("known", "fact_expired", "refund"),
    finding("known", "fact_expired", "refund"),
  ]),
  sample("b", 3, "ＲＥＦＵＮＤ 100%", { user: "bob", version: "2" }, [
    finding("known", "fact_expired", "cancel"),
    finding("polite", "judged_no", undefined, "reply"),
  ]),
  sample("c", 2, "Hello", { user: "ann", conversationId: "chat \0" }, [], {
    kind: "environment",
    code: "tool_fault",
    step: "s2",
    message: "…",
  }),
  sample("d", 1, "Bye", { agent: "helper" }),
]

const feedback = (...values) => values.map((value) => ({ name: "feedback", value }))
Object.assign(RUNS[0].run, { scores: feedback(1, 0) })
Object.assign(RUNS[2].run, { scores: feedback(0, 1) })
Object.assign(RUNS[1].result, { signs: [{ code: "repeated_call" }, { code: "repeated_call" }, { code: "cut_off" }] })
const JUDGING = { a: "judged", b: "failed", c: "skipped", d: "skipped" }

async function opened() {
  const store = await openStore(fresh())
  onTestFinished(() => store.close())
  for (const id of ["e", "other"]) await store.createEvaluation(evaluation(id), `rules: [] # of ${id} \0`)
  await store.addRuns("e", RUNS)
  await store.addRuns("other", [{ run: { ...RUNS[0].run, id: "z" }, result: { ...RUNS[0].result, id: "z" } }])
  const now = Date.now()
  const runs = RUNS.map(({ run, result }) => ({
    json: JSON.stringify({ ...run, grade: result }),
    digest: run.id,
    summary: summarise({ run, result, revision: 1 }, now),
    text: searchText(run),
    columns: runColumns({ run, result }, now),
    findings: findingRows(run, result, { status: JUDGING[run.id] }),
    measures: {},
    shares: [],
  }))
  await store.traffic.publish({ now, replaces: [], runs, traces: [] })
  return store
}

describe.each([
  ["served runs", undefined],
  ["the runs of an evaluation", "e"],
])("%s", (_, evaluation) => {
  test("are listed by each filter, once each, a page at a time", async () => {
    const store = await opened()
    for (const [filter, wanted] of [
      [{}, "abcd"],
      [{ user: "ann" }, "ac"],
      [{ service: "shop" }, "a"],
      [{ version: "2" }, "b"],
      [{ agent: "helper" }, "d"],
      [{ conversation: "chat \0" }, "c"],
      [{ verdict: "clean_pass" }, "cd"],
      [{ process: "fail" }, "ab"],
      [{ from: START + 120_000, to: START + 240_000 }, "bc"],
      [{ rule: "known" }, "ab"],
      [{ rule: "known", user: "bob", from: START }, "b"],
      [{ rule: "known", code: "fact_expired" }, "ab"],
      [{ rule: "polite", tool: "cancel" }, ""],
      [{ code: "fact_missing" }, "a"],
      [{ tool: "refund" }, "a"],
      [{ layer: "reply" }, "b"],
      [{ cause: "environment", code: "tool_fault", tool: "lookup" }, "c"],
      [{ cause: "agent" }, ""],
      [{ text: "退款" }, "a"],
      [{ text: "Refund 100%" }, "b"],
      [{ text: "%", rule: "known" }, "b"],
      [{ text: "lookup" }, "abcd"],
      [{ text: "be brief" }, ""],
      [{ feedback: "down" }, "a"],
      [{ feedback: "up", user: "ann" }, "c"],
      [{ feedback: "up", rule: "known" }, ""],
      [{ sign: "repeated_call", rule: "known" }, "b"],
      [{ sign: "invented_id" }, ""],
      [{ judging: "failed" }, evaluation ? "" : "b"],
      [{ judging: "skipped" }, evaluation ? "" : "cd"],
      [{ id: "c" }, "c"],
      [{ id: "%" }, ""],
      [{ q: ["ANN"] }, "ac"],
      [{ q: ["polite"] }, "b"],
      [{ q: ["chat"] }, "c"],
      [{ q: ["nobody", "退款"] }, "a"],
      [{ q: ["known"], text: "100" }, "b"],
      [{ q: ["a_n"] }, ""],
    ]) {
      let [ids, page] = ["", undefined]
      do {
        page = await store.listRuns({ ...filter, evaluation }, 1, page?.next)
        ids += page.runs.map(({ id }) => id).join("")
      } while (page.next)
      const counted = await store.countRuns({ ...filter, evaluation })
      expect([filter, ids, counted]).toEqual([filter, wanted, { runs: wanted.length }])
    }
  })

  test("offer the values that some run has", async () => {
    expect(await (await opened()).filterValues(evaluation)).toEqual({
      verdict: ["clean_pass", "lucky_pass"],
      process: ["pass", "fail"],
      rule: ["known", "polite"],
      sign: ["repeated_call", "cut_off"],
      feedback: ["down", "up"],
      judging: evaluation ? [] : ["judged", "failed", "skipped"],
      guard: [],
    })
  })

  test("are got, labelled and counted alike", async () => {
    const store = await opened()
    const stored = await store.getRun("b", evaluation ?? SERVED)
    expect([stored.evaluation?.id, stored]).toMatchObject([evaluation, JSON.parse(JSON.stringify(RUNS[1]))])
    expect(await store.labels.add([labelOn(stored, { question: "q", score: 1, by: "ann", kind: "person" })])).toBe(true)
    expect(await store.labels.hasAny(RUNS[1].run)).toBe(true)

    const period = { from: START + 120_000, to: START + 600_000, evaluation }
    expect(await store.measures.count(period)).toEqual({ runs: 3, first: START + 120_000, last: START + 240_000 })
    expect(await store.measures.services(period)).toEqual(["shop"])
    const verdicts = []
    for await (const page of store.measures.graded(period)) verdicts.push(...page.map(({ verdict }) => verdict))
    expect(verdicts).toEqual(["lucky_pass", "lucky_pass", "clean_pass"])
  })
})

test("served runs expire with their labels, and an evaluation's of the same ids stay", async () => {
  const store = await opened()
  const label = labelOn(await store.getRun("a", SERVED), { question: "q", score: 1, by: "ann", kind: "person" })
  expect(await store.traffic.forget({ before: Date.now() + 1000 })).toBe(4)
  expect([await store.labels.add([label]), await store.labels.items()]).toEqual([false, []])
  expect([await store.getRun("a", SERVED), await store.listRuns({}, 9)]).toEqual([undefined, { runs: [] }])
  expect((await store.listRuns({ evaluation: "e", rule: "known" }, 9)).runs).toHaveLength(2)
})

test("a run that is graded again is found by its new findings only", async () => {
  const store = await opened()
  await store.replaceRuns("e", [sample("a", 4, "Hi", {}, [finding("polite", "judged_no")])])
  const listed = async (rule) => (await store.listRuns({ evaluation: "e", rule }, 9)).runs.map(({ id }) => id)
  expect([await listed("known"), await listed("polite")]).toEqual([["b"], ["a", "b"]])
})

test("a search finds a case and the start of an id, and a count that runs out of time says so", async () => {
  const store = await opened()
  const many = Array.from({ length: 250 }, (_, at) => graded(`r${at}-x`, "pass", { case: `Case-${at}`, steps: [] }))
  await store.addRuns("other", many)
  const count = (q, deadline) => store.countRuns({ evaluation: "other", q: [q] }, deadline)
  expect([await count("case-24"), await count("r24"), await count("-x")]).toEqual([
    { runs: 11 },
    { runs: 11 },
    { runs: 0 },
  ])
  expect(await count("case-", 0)).toEqual({ runs: expect.toSatisfy((runs) => runs < 250), atLeast: true })
})

test("a search finds nothing that its reader may not see", async () => {
  const store = await opened()
  const view = async (stored) => JSON.parse(JSON.stringify(stored).replaceAll("Hello", "[secret]"))
  const search = async (text) => (await store.listRuns({ evaluation: "e", text, user: "ann" }, 9, undefined, view)).runs
  expect(await search("hell")).toEqual([])
  expect(await search("lookup")).toMatchObject([{ input: "我要退款" }, { input: "[secret]", evaluation: "e" }])
})

test("an evaluation keeps the text of its policy, apart from what is shown of it", async () => {
  const store = await opened()
  await store.createEvaluation(evaluation("bare"))
  expect(await store.getEvaluationPolicy("e")).toBe("rules: [] # of e \0")
  expect([await store.getEvaluationPolicy("bare"), await store.getEvaluation("e")]).toEqual([
    undefined,
    evaluation("e"),
  ])
})
