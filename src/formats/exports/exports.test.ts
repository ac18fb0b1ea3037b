import { readFileSync } from "node:fs"
import { stringify } from "csv-stringify/sync"
import { describe, expect, test } from "vitest"
import { otlp } from "../testing/conversation.ts"
import { jaegerTrace, langsmithRuns, phoenixSpans, tempoGroups } from "../testing/exports.ts"
import { jsonl, knownBefore, readFile, toolsOf } from "../testing/read.ts"

const recorded = (name) => readFileSync(new URL(`../fixtures/${name}.jsonl`, import.meta.url), "utf8")
const linesOf = (name) =>
  recorded(name)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
const csv = (records) => stringify(records, { header: true })

/** What the scripted model did in every recording. */
async function expectRefund(content, name = "export.json") {
  const { runs, problems, warnings } = await readFile(name, content)
  expect([runs.length, problems, warnings]).toEqual([1, [], []])
  const [run] = runs
  expect([run.input, run.output, run.gaps]).toEqual(["Refund A1", "Refunded.", undefined])
  expect(toolsOf(run)).toMatchObject([
    { tool: "get_order", args: { order_id: "A1" }, result: '{"refundable": true}', status: "ok" },
    { tool: "refund", args: { order_id: "A1", amount: 20 }, result: "done", status: "ok" },
  ])
  expect(knownBefore(run)).toEqual([[], ["get_order"]])
  return run
}

test.each([
  ["langsmith-graph", { id: "t1" }],
  ["langsmith-traceable", {}],
  ["mlflow3-graph", { id: "t1" }],
  ["mlflow3-openai", { id: expect.stringMatching(/^tr-/), score: 1 }],
  ["mlflow3-rest", { id: "tr-7b9a83f6dbdba0b37371bf60bc23f9ab", score: 1 }],
  ["mlflow2-openai", {}],
])("the recording %s", async (name, fields) => {
  const run = await expectRefund(recorded(name))
  expect(run).toMatchObject({ system: "Be careful.", usage: { input: 300, output: 30 }, ...fields })
})

describe("LangSmith", () => {
  const runs = linesOf("langsmith-graph")
  const root = runs.at(-1)
  const nested = ({ parent_run_id, trace_id, ...run }) => ({
    ...run,
    child_runs: runs.filter((child) => child.parent_run_id === run.id).map(nested),
  })

  test.each([
    ["nested", nested(root)],
    ["the API's answer", { runs, cursors: {} }],
    ["with no trace ids", runs.map(({ trace_id, ...run }) => run)],
    [
      "from the command line",
      runs.map(({ id, extra, ...run }) => ({ ...run, run_id: id, custom_metadata: extra.metadata })),
    ],
    ["as a table", csv(runs)],
    ["with the ids of its children", runs.with(-1, { ...root, child_run_ids: runs.slice(0, -1).map(({ id }) => id) })],
    ["a top run that says it has no children", { ...root, child_run_ids: [] }],
    ["without the model's runs", runs.filter(({ run_type }) => run_type !== "llm")],
    [
      "posted and then patched",
      runs.flatMap(({ end_time, outputs, error, ...run }) => [run, { id: run.id, end_time, outputs, error }]),
    ],
  ])("%s", (_, content) => expectRefund(content, "export"))

  const otherTurn = { ...root, id: "b", trace_id: "b", outputs: { output: "Done." } }
  test.each([
    ["only the top run", root],
    ["only the chains", runs.filter(({ run_type }) => run_type === "chain")],
    ["a child that is listed and absent", runs.with(-1, { ...root, child_run_ids: ["elsewhere"] })],
    ["another turn of which only the tokens tell", [...runs, { ...otherTurn, prompt_tokens: 9 }]],
  ])("%s may hide calls", async (_, content) => {
    const [run] = (await readFile("a.json", content)).runs
    expect(toolsOf(run).map(({ tool }) => tool)).toEqual(["get_order", "refund"])
    expect(run.gaps).toMatchObject([{ code: "gap_child_runs_missing", steps: true, only: "calls" }])
  })

  test("a turn that needed no model hides nothing", async () => {
    expect((await readFile("a.json", [...runs, otherTurn])).runs.map(({ gaps }) => gaps)).toEqual([undefined])
  })

  test("a top run that does not tell its calls is no whole record", async () => {
    const [run] = (await readFile("a.json", linesOf("langsmith-traceable").at(-1))).runs
    expect(run.gaps).toMatchObject([{ code: "gap_no_known_span", steps: true }])
  })

  test("runs without their inputs say how to get them", async () => {
    const [run] = (
      await readFile(
        "a.json",
        runs.map(({ inputs, outputs, ...run }) => run),
      )
    ).runs
    expect(toolsOf(run).map(({ tool, args }) => [tool, args])).toEqual([
      ["get_order", undefined],
      ["refund", undefined],
    ])
    expect(JSON.stringify(run.gaps)).toContain("--full")
  })

  test.each(["{'order_id': 'A1'}", '{"order_id":"A1"}'])("arguments saved as the text %s", async (input) => {
    const [run] = (await readFile("a.json", { ...langsmithRuns[0], inputs: { input } })).runs
    expect(toolsOf(run)[0].args).toEqual({ order_id: "A1" })
  })

  test("feedback of any name can be the outcome", async () => {
    const scored = { ...root, feedback_stats: { correctness: { n: 2, avg: 0.5 } } }
    expect((await readFile("a.json", scored)).runs[0].score).toBeUndefined()
    expect((await readFile("a.json", scored, { map: "outcome=scores.correctness" })).runs[0].score).toBe(0.5)
  })

  test("a broken line leaves a gap in the traces beside it, and in no other", async () => {
    const trace = (trace_id) => langsmithRuns.map((run) => ({ ...run, trace_id }))
    const read = await readFile("a.jsonl", `${jsonl(...trace("a"))}{"id":\n${jsonl(...trace("b"), ...trace("c"))}`)
    expect(read.problems.map(({ where }) => where)).toEqual(["a.jsonl:7"])
    expect(read.runs.map(({ id, gaps }) => [id, gaps?.[0].steps])).toEqual([
      ["a", true],
      ["b", true],
      ["c", undefined],
    ])
  })
})

describe("MLflow", () => {
  const [trace] = linesOf("mlflow3-openai")

  test.each([
    ["the artifact traces.json", trace.data],
    ["the REST API's batch", { traces: [linesOf("mlflow3-rest")[0].trace] }],
    ["a row of search_traces", [{ trace_id: "tr-1", trace: JSON.stringify(trace), request: {}, spans: [] }]],
    ["that row in a table", csv([{ trace_id: "tr-1", trace, request: "{'question': 'Refund A1'}", spans: "[]" }])],
  ])("%s", (_, content) => expectRefund(content, "export"))

  test.each([{ info: trace.info }, { trace: { trace_info: trace.info } }])(
    "a trace without its spans is named",
    async (content) => {
      expect((await readFile("a.json", content)).problems).toMatchObject([{ code: "trace_without_spans" }])
    },
  )

  test.each([
    ["the root span", "58cf73ad850a43a3", 1],
    ["a model call", "7469ac397e18db42", undefined],
  ])("feedback on %s", async (_, span_id, score) => {
    const info = { ...trace.info, assessments: [{ ...trace.info.assessments[0], span_id }] }
    const rest = { trace_info: info, spans: linesOf("mlflow3-rest")[0].trace.spans }
    for (const saved of [{ ...trace, info }, rest]) expect((await readFile("a.json", saved)).runs[0].score).toBe(score)
  })

  test("feedback on a step is kept under the step's name", async () => {
    const info = { ...trace.info, assessments: [{ ...trace.info.assessments[0], span_id: "7469ac397e18db42" }] }
    const [run] = (await readFile("a.json", { ...trace, info })).runs
    expect(JSON.stringify(run)).toMatch(/"[^"]+\.outcome"/)
  })

  test("the numbers that version 2 adds to repeated names are not part of a tool's", async () => {
    const named = async (own) => {
      const spans = [1, 2].map((at) => ({
        context: { span_id: `0x${at}`, trace_id: "0x1" },
        name: `refund_${at}`,
        start_time: at,
        attributes: { "mlflow.spanType": '"TOOL"', "mlflow.spanFunctionName": own ? `"refund_${at}"` : undefined },
      }))
      return toolsOf((await readFile("a.json", { spans })).runs[0]).map(({ tool }) => tool)
    }
    expect([await named(false), await named(true)]).toEqual([
      ["refund", "refund"],
      ["refund_1", "refund_2"],
    ])
  })
})

describe("Phoenix", () => {
  const asked =
    "{'message.role': 'system', 'message.content': 'Be careful.'}, {'message.role': 'user', 'message.content': \"It's A1\"}"
  const call = "[{'tool_call.function.name': 'refund', 'tool_call.function.arguments': '{\"order_id\": \"A1\"}'}]"
  const row = (inputs, calls) => ({
    name: "ChatCompletion",
    span_kind: "LLM",
    start_time: "2025-03-14 09:00:00.000100+00:00",
    "context.span_id": "1",
    "context.trace_id": "a",
    "attributes.metadata": "{'thread_id': 't1'}",
    "attributes.llm.input_messages": inputs,
    "attributes.llm.output_messages": `[{'message.role': 'assistant', 'message.tool_calls': ${calls}}]`,
  })
  const plain = row(`[${asked}]`, call)

  test.each([
    ["Python's lists in CSV", csv([plain])],
    ["NumPy's arrays in CSV", csv([row(`[${asked.replace("}, {", "}\n {")}]`, `array(${call},\n      dtype=object)`)])],
    ["JSON by column", Object.fromEntries(Object.entries(plain).map(([name, cell]) => [name, { 1: cell }]))],
    ["split JSON", { columns: Object.keys(plain), index: ["1"], data: [Object.values(plain)] }],
  ])("a dataframe: %s", async (_, content) => {
    const { runs, problems } = await readFile("spans", content)
    expect([runs, problems]).toMatchObject([[{ id: "t1", system: "Be careful.", input: "It's A1" }], []])
    expect(toolsOf(runs[0])).toMatchObject([{ tool: "refund", args: { order_id: "A1" } }])
  })

  test("calls less than a millisecond apart keep their order", async () => {
    const at = (span, micros) => ({
      ...span,
      start_time: `2025-03-14T09:00:00.000${micros}Z`,
      end_time: `2025-03-14T09:00:00.000${micros + 1}Z`,
    })
    const [run] = (await readFile("a.json", [at(phoenixSpans[1], 700), at(phoenixSpans[0], 200)])).runs
    expect(toolsOf(run).map(({ tool }) => tool)).toEqual(["refund", "verify"])
  })
})

const inSnakeCase = (value) =>
  JSON.parse(
    JSON.stringify(value).replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
  )

test.each([
  ["Phoenix's download in OTLP", inSnakeCase(otlp)],
  ["Phoenix's API for OTLP", { data: inSnakeCase(otlp.resourceSpans[0].scopeSpans[0].spans), next_cursor: null }],
  ["Tempo's second API", { trace: { resourceSpans: tempoGroups } }],
  ["Jaeger's third API", { result: { resourceSpans: tempoGroups } }],
  ["Jaeger's download", { data: [jaegerTrace], total: 0, errors: null }],
])("%s", async (_, content) => {
  const { runs } = await readFile("a.json", content)
  expect(runs.map((run) => [run.id, toolsOf(run).map(({ status }) => status)])).toEqual([
    ["a".repeat(32), ["ok", "failed", "ok"]],
  ])
})

test.each([
  ["a.json", { messages: [{ role: "user", content: "Hi" }], context: { span_id: "1" }, start_time: 1, attributes: {} }],
  ["b.json", { question: "Hi", answer: "Hello", run_type: "eval", trace_id: "a", context: { span_id: "1" } }],
  ["a.csv", "role,content,context.span_id,context.trace_id\nuser,Hi,1,a"],
])("a transcript in %s that names its span stays a transcript", async (name, content) => {
  expect((await readFile(name, content)).runs).toMatchObject([{ input: "Hi", context: { span_id: "1" } }])
})
