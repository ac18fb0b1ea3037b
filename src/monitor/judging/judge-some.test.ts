import { expect, onTestFinished, test, vi } from "vitest"
import { says } from "../../../test/support/judging.ts"
import { live } from "../../../test/support/monitored.ts"
import { scriptedModel } from "../../../test/support/scripted-model.ts"
import { traces } from "../../../test/support/spans.ts"
import { Prices } from "../../judge/price.ts"
import { freshStores } from "../../store/testing/folders.ts"
import { piecesOf } from "../../telemetry/wire/decode.ts"
import { compareGroups } from "../measures/compare-groups.ts"
import { openMonitor } from "../monitor.ts"
import { receive } from "../receive.ts"
import { scorePiece } from "../score-piece.ts"
import { settleSome } from "../settle.ts"
import { Watcher } from "../signals/watcher.ts"
import { judgeSome } from "./judge-some.ts"

const fresh = freshStores()
const goalsOf = (...ids) => ids.map((id) => ({ id, judge: `Is ${id} so?` }))

/** A thousand tokens cost $1, in or out. */
async function judging(script, { runs = 1, judge, ...settings } = {}) {
  const model = await scriptedModel(({ messages }) => script(messages[0].content, model.requests.at(-1).body))
  const monitor = await openMonitor({
    store: fresh(),
    settleMs: 0,
    idleMs: 0,
    redaction: { key: Buffer.from("key"), patterns: [], values: [] },
    signals: { silence: { minRuns: 1 } },
    judging: {
      goals: goalsOf("done"),
      sample: 1,
      judge: { model: "scripted", baseUrl: model.baseUrl, agent: false, retries: 0, ...judge },
      ...settings,
    },
  })
  onTestFinished(() => monitor.store.close())
  monitor.prices = new Prices({
    models: new Map([["scripted", { input: 1000, output: 1000, currency: "USD" }]]),
    dollarsPer: new Map(),
  })
  const send = (count, from = 0) => {
    const spans = Array.from({ length: count }, (_, at) => live({ number: from + at, say: `Run ${from + at}.` }).spans)
    return receive(monitor, piecesOf("traces", traces(spans.flat())).pieces)
  }
  const settle = async (later = 0) => {
    while ((await settleSome(monitor, Date.now() + later)) > 0);
  }
  const work = async (later = 0) => {
    await settle()
    while ((await judgeSome(monitor, () => Date.now() + later)) > 0);
    await settle(later)
    return (await monitor.store.listRuns({}, 1000)).runs
  }
  await send(runs)
  return { monitor, model, send, settle, work }
}

test("a failed endpoint is tried again after a minute, ten minutes and an hour, and then no more", async () => {
  const { model, work } = await judging(() => ({ status: 500 }))
  const calls = []
  for (const minutes of [0, 0.5, 2, 11, 13, 70, 75, 9999]) {
    await work(minutes * 60_000)
    calls.push(model.requests.length)
  }
  expect(calls).toEqual([1, 1, 2, 2, 3, 3, 4, 4])
})

test("the budget starts again each day", async () => {
  const answer = { text: says("yes"), usage: { input: 1000, output: 0 } }
  const { model, send, work } = await judging(() => answer, { runs: 6, budget: 4, judge: { maxTokens: 10 } })
  await work()
  const first = model.requests.length
  await send(6, 6)
  await work(86_400_000)
  expect([first, model.requests.length]).toEqual([3, 6])
})

test.each([
  ["reports no usage", { text: says("yes"), usage: { input: 0, output: 0 } }, {}],
  ["times out at a gateway", { status: 504 }, {}],
  [
    "is given a higher limit in extraBody",
    { text: says("yes"), usage: { input: 1, output: 6000 } },
    { extraBody: { max_tokens: 6000 } },
  ],
])("the budget holds where the endpoint %s", async (_, answer, judge) => {
  const { monitor, model, work } = await judging(() => answer, { runs: 8, budget: 10, judge })
  await work()
  expect(model.requests.length).toBeOneOf([1, 2])
  expect((await monitor.store.judgeSpending.since(""))[0].amount).toSatisfy((amount) => amount > 5 && amount <= 10)
})

test("a model that refuses max_tokens is sent the same limit by its other name", async () => {
  const message =
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
  const { model, work } = await judging((_, body) => ("max_tokens" in body ? { status: 400, message } : says("yes")), {
    budget: 10,
  })
  expect(await work()).toMatchObject([{ judging: { status: "judged" } }])
  expect(model.requests.map(({ body }) => body.max_completion_tokens)).toEqual([undefined, 2000])
})

test("answers that came before a server stopped are not paid for again", async () => {
  let release
  const stuck = new Promise((resolve) => (release = resolve))
  const script = () => (model.requests.length === 3 ? stuck : says("yes"))
  const { monitor, model, settle, work } = await judging(script, { goals: goalsOf("a", "b", "c") })
  await settle()
  const abandoned = judgeSome(monitor)
  await vi.waitFor(() => expect(model.requests).toHaveLength(3), { timeout: 120_000 })
  expect(await work(3_600_000)).toMatchObject([{ judging: { status: "judged" } }])
  expect(model.requests).toHaveLength(4)
  release(says("no"))
  await abandoned
  expect(await work(3_600_000)).toMatchObject([{ outcome: { status: "pass" } }])
})

test("a run that is read again is asked only the questions that got no verdict", async () => {
  const script = () => (model.requests.length === 2 ? "Hm." : says("yes"))
  const { monitor, model, work } = await judging(script, { goals: goalsOf("a", "b") })
  expect((await work())[0].judging.reason).toContain("1 of its 2 questions got no verdict")
  await monitor.store.traffic.reread()
  expect(await work()).toMatchObject([{ outcome: { status: "pass" } }])
  expect(model.requests).toHaveLength(3)
})

test("an incident about the judge quotes nothing that it said", async () => {
  const { monitor, work } = await judging(() => says("unclear", "Ada asks about her illness."))
  await work()
  const incidents = await new Watcher(monitor).check(Date.now() + 7_200_000)
  expect(incidents.find(({ signal }) => signal === "silent_judge").message).toMatch(/gave no verdict\.$/)
  expect(JSON.stringify(incidents)).not.toContain("Ada")
})

test("failures that the application posts do not outweigh a sample of the judge's passes", async () => {
  const { monitor, work } = await judging(() => says("yes"), { runs: 60, sample: 0.3 })
  const failed = (await work()).filter(({ input }) => /[05]\./.test(input))
  await receive(
    monitor,
    failed.map(({ id }) => scorePiece(id, { name: "outcome", value: 0 }, Date.now())),
  )
  const sample = (await work()).filter(({ judging }) => judging.chosen)
  const right = sample.filter(({ input }) => !/[05]\./.test(input))
  const [{ figures }] = (await compareGroups(monitor.store.measures, { by: "service", from: 0, to: Date.now() })).groups
  expect(figures.find(({ name }) => name === "outcome right")).toMatchObject({
    runs: sample.length,
    value: right.length / sample.length,
  })
})

const isWhy = (prompt) => prompt.includes("first go wrong")
const explains = (prompt) => {
  const mode = /^- (M\d+): "Ignores the question"/m.exec(prompt)?.[1] ?? "new"
  return JSON.stringify({ reason: "It talked past the user.", step: 1, mode, name: "Ignores the question" })
}
const post = (monitor, runs, name = "outcome") =>
  receive(
    monitor,
    runs.map(({ id }) => scorePiece(id, { name, value: 0 }, Date.now())),
  )

test.each(["outcome", "feedback"])("a bad %s that comes after judging is explained, once", async (name) => {
  const script = (prompt) => (isWhy(prompt) ? explains(prompt) : says("yes"))
  const { monitor, model, work } = await judging(script, { runs: 3, budget: 1000 })
  const [first, second] = await work()
  await post(monitor, [first], name)
  await work()
  await post(monitor, [second], name)
  await work()
  const causes = (await work()).flatMap(({ cause }) => cause ?? [])
  expect(causes).toMatchObject([{ basis: "judge" }, { basis: "judge", mode: causes[0].mode }])
  expect(model.requests).toHaveLength(3 + 2)
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("Ignores the question")
})

test.each([
  ["has no budget", {}, 1, "It is in the sample."],
  ["is down", { budget: 1000 }, 2, "HTTP 500"],
  ["has spent its budget", { budget: 3, judge: { maxTokens: 10 } }, 1, "budget"],
])("a judge that %s leaves the failure unexplained, and its answers stand", async (_, settings, calls, reason) => {
  const answer = { text: says("yes"), usage: { input: 2000, output: 0 } }
  const { monitor, model, work } = await judging((prompt) => (isWhy(prompt) ? { status: 500 } : answer), settings)
  await post(monitor, await work())
  const [run] = await work()
  expect([run.judging.status, run.cause.basis, model.requests.length]).toEqual(["judged", undefined, calls])
  expect(run.judging.reason).toContain(reason)
})

test("a judge with no question only explains", async () => {
  const { monitor, model, work } = await judging(explains, { runs: 2, goals: [], judge: { explain: true } })
  await post(monitor, (await work()).slice(1))
  expect((await work()).map(({ judging }) => judging.status)).toEqual(["skipped", "judged"])
  expect(model.requests).toHaveLength(1)
})

test("what a judge called a mode is kept out of the measures, from which alerts are made", async () => {
  const { monitor, work } = await judging(explains, { goals: [], judge: { explain: true } })
  await post(monitor, await work())
  const [{ cause }] = await work()
  const measured = []
  for await (const page of monitor.store.measures.within({ from: 0, to: Date.now() })) measured.push(...page)
  expect(measured).toMatchObject([{ mode: { id: cause.mode } }])
  expect(JSON.stringify(cause)).toContain("Ignores the question")
  expect(JSON.stringify(measured)).not.toContain("Ignores the question")
})
