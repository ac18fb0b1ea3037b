import { expect, onTestFinished, test, vi } from "vitest"
import { traces, turn } from "../../test/support/spans.ts"
import { ToolError } from "../base/errors.ts"
import { Traces } from "../formats/traces.ts"
import { policyOf } from "../grade/testing/script.ts"
import { GuardedSession } from "../guard/session.ts"
import { SessionLog } from "../guard/session-log.ts"
import { checkedSettings } from "../guard/settings.ts"
import { guardOf, toolOf } from "../guard/testing/guard-of.ts"
import { gradeRun } from "../library/api.ts"
import { freshStores } from "../store/testing/folders.ts"
import { guardPiece } from "../telemetry/guard-piece.ts"
import { runFromPieces } from "../telemetry/run-from-pieces.ts"
import { piecesOf } from "../telemetry/wire/decode.ts"
import { trendsOf } from "./measures/trends.ts"
import { openMonitor } from "./monitor.ts"
import { receive } from "./receive.ts"
import { settleSome } from "./settle.ts"

const POLICY = `
tools: { look: { effect: read }, refund: {}, mail: { confirm: true, idempotent: true } }
facts: { order: { from: look } }
rules:
  - { id: small, before: refund, must: "args.amount <= facts.order.total" }
  - { id: no-pin, at: reply, never: "reply.contains('PIN')" }`
const policy = policyOf(POLICY)
const HOUR = 3_600_000
const fresh = freshStores()

function sessionWithSpans({ mode, whole = true, id = "c1" }) {
  const spans = []
  const { session: empty } = guardOf(POLICY)
  const settings = { ...checkedSettings({ policy, mode }), spans: { whole, receive: (span) => spans.push(span) } }
  return { spans, session: new GuardedSession(empty.guard, new SessionLog(settings, { ...empty.toJSON(), id })) }
}

let day = Date.parse("2025-03-01T00:00:00Z")

/** Two turns, as the framework and the guard each record them. The guard's clock is `skew` milliseconds ahead. */
async function conversation({ skew = 0, hasIds = true, ...options } = {}) {
  const { session, spans } = sessionWithSpans(options)
  day += HOUR
  const now = vi.spyOn(Date, "now")
  const setClock = (time) => now.mockReturnValue(time + skew)
  const said = []
  const turns = [
    [
      "Refund it",
      [
        ["look", {}],
        ["refund", { amount: 900 }],
        ["refund", { amount: 5 }],
      ],
      "Your PIN is 1",
    ],
    [
      "Again",
      [
        ["refund", { amount: 900 }],
        ["mail", { to: "bob" }],
      ],
      "Shall I mail it?",
    ],
  ]
  for (const [number, [say, calls, reply]] of turns.entries()) {
    const at = day + number * 5000
    const shown = calls.map(([tool, args]) => [tool, args, "what the model was shown"])
    const own = turn({ say, calls: shown, reply, conversation: session.id, at })
    setClock(at)
    session.user(say)
    for (const [place, [tool, args]] of calls.entries()) {
      const { startTimeUnixNano, attributes } = own[2 * place + 1]
      setClock(Number(startTimeUnixNano.slice(0, -6)) + 1)
      const callId = attributes.find(({ key }) => key === "gen_ai.tool.call.id").value.stringValue
      await session.call(tool, args, () => ({ total: 10 }), hasIds ? { callId } : {})
    }
    setClock(Number(own.at(-2).endTimeUnixNano.slice(0, -6)) + 1)
    session.reply(reply)
    said.push(...own)
  }
  now.mockRestore()
  return { session, spans: said, guard: guardPiece(session.id, spans) }
}

const piecesFrom = (spans) => piecesOf("traces", traces(spans)).pieces
const story = ({ steps }) =>
  steps.flatMap((step) => {
    if (step.kind === "tool") return [[step.tool, step.args, step.status, step.guard?.action, step.guard?.rules]]
    return step.kind === "user" || (step.kind === "model" && step.text) ? [[step.text, step.withheld]] : []
  })
const graded = (run) => {
  const { process, cause } = gradeRun({ ...run, score: 0 }, { policy })
  return [process.status, process.findings.map(({ rule }) => rule), cause?.kind, cause?.code]
}

const CASES = [0, 700, -700, 20_000].flatMap((skew) =>
  [true, false].flatMap((hasIds) => ["enforce", "shadow"].map((mode) => ({ skew, hasIds, mode }))),
)

test.each(CASES)("decisions in a trace of their own give the session's run: %o", async (options) => {
  const { session, spans, guard } = await conversation(options)
  const withoutToolSpans = spans.filter(({ name }) => !name.startsWith("execute_tool"))
  for (const pieces of [piecesFrom(spans), piecesFrom(withoutToolSpans), []]) {
    const run = runFromPieces("r", [guard, ...pieces, { ...guard, trace: "again" }], { checksParents: true })
    expect(story(run)).toEqual(story(session.toRun()))
    expect(graded(run)).toEqual(graded(session.toRun()))
    const results = ({ steps }) => steps.filter(({ kind }) => kind === "tool").map(({ result }) => result)
    expect(results(run)).toEqual(results(session.toRun()))
    expect(run.gaps).toBeUndefined()
  }
})

test.each(CASES)("decisions with no content find their steps: %o", async (options) => {
  const { session, spans, guard } = await conversation({ ...options, whole: false })
  expect(JSON.stringify(guard)).not.toMatch(/PIN|amount|bob/)
  expect(story(runFromPieces("r", [guard, ...piecesFrom(spans)]))).toEqual(story(session.toRun()))
})

test("a turn whose telemetry is lost is told by the guard, in its place", async () => {
  const { session, spans, guard } = await conversation({ skew: 700, hasIds: false })
  for (const kept of [spans.slice(0, 8), spans.slice(8)])
    expect(story(runFromPieces("r", [guard, ...piecesFrom(kept)]))).toEqual(story(session.toRun()))
})

test.each([{ callId: "c" }, {}])("a held call has the arguments of its confirmed run: %o", async (options) => {
  const { session, spans } = sessionWithSpans({ whole: false })
  const own = turn({ calls: [["mail", { to: "bob" }, "sent"]], at: Date.now() - 120 })
  const text = JSON.stringify(own).replace(/call_[\da-f]{8}/g, "c")
  await session.confirm((await session.call("mail", { to: "bob" }, toolOf("sent"), options)).confirmation)
  await session.call("mail", { to: "bob" }, toolOf("sent"), options)
  const { steps, gaps } = runFromPieces("r", [guardPiece("c1", spans), ...piecesFrom(JSON.parse(text))])
  const calls = steps.filter(({ kind }) => kind === "tool").map(({ status, args }) => `${status} ${args?.to}`)
  expect([calls, gaps]).toEqual([["held bob", "ok bob"], undefined])
})

test("an allowed reply that no span tells of leaves rules on replies undecided", async () => {
  const { session, spans } = sessionWithSpans({ whole: false })
  const own = turn({ calls: [["look", {}, "fine"]], at: Date.now() - 120 })
  await session.call("look", {}, () => "fine")
  session.reply("Done")
  const run = runFromPieces("r", [guardPiece("c1", spans), ...piecesFrom(own.toSpliced(2, 1))])
  expect(run.steps.at(-1)).toMatchObject({ kind: "model", unrecorded: true })
  expect(graded(run)[0]).toBe("unknown")
})

test("decisions alone are no pass", async () => {
  const { session, spans } = sessionWithSpans({ whole: false })
  await session.call("look", {}, () => "fine")
  session.reply("Done")
  const run = runFromPieces("r", [guardPiece("c1", spans)])
  expect(run.gaps[0].code).toBe("gap_only_decisions")
  expect(gradeRun({ ...run, score: 1 }, { policy }).verdict).not.toBe("clean_pass")
})

test("confirmed, declined, retried, reconciled and settled calls read as the session has them", async () => {
  const { session, spans } = sessionWithSpans({})
  const busy = new ToolError("429", { retryable: true, retryAfterMs: 0, committed: false })
  session.user("Go")
  await session.call("look", {}, () => ({ total: 10 }))
  await session.decline((await session.call("mail", { to: "eve" }, toolOf("sent"))).confirmation)
  await session.confirm((await session.call("mail", { to: "bob" }, toolOf("sent"))).confirmation)
  await session.call("mail", { to: "bob" }, toolOf(busy, '{"text": 1}'))
  const reconcile = () => ({ committed: true, result: { id: 7 } })
  await session.call("refund", { amount: 1 }, toolOf(new Error("timeout")), { reconcile })
  const { operation } = await session.call("refund", { amount: 2 }, toolOf(new Error("timeout")))
  await session.settle(operation, { committed: false })
  session.reply("Done")
  const facts = ({ steps }) =>
    steps.map(({ id, start, end, returnOrder, settles, text, ...step }) => ({
      ...step,
      ...(settles ? { settles: steps.findIndex((one) => one.id === settles.step) } : { text }),
    }))
  expect(facts(runFromPieces("r", [guardPiece("c1", spans)]))).toEqual(facts(session.toRun()))
})

test("in files, the guard's trace joins the one service that has its conversation", async () => {
  const { session, spans, guard } = await conversation()
  const all = new Traces()
  for (const piece of [guard, ...piecesFrom(spans)]) all.add(piece, "spans.json")
  const runs = [...all.runs({ apply: (run) => run })].map(({ run }) => run)
  expect(runs.map(story)).toEqual([story(session.toRun())])
})

test.each(["before", "with", "after"])(
  "the server counts decisions that come %s the framework's spans",
  async (when) => {
    const redaction = { key: Buffer.from("key"), patterns: [], values: [] }
    const monitor = await openMonitor({ store: fresh(), settleMs: HOUR, idleMs: HOUR, redaction })
    onTestFinished(() => monitor.store.close())
    const all = [await conversation({ id: "on" }), await conversation({ id: "off", mode: "shadow" })]
    const [guards, spans] = [
      all.map(({ guard }) => guard),
      piecesFrom([...all.flatMap(({ spans }) => spans), ...turn()]),
    ]
    const orders = { before: [guards, spans], with: [[...guards, ...spans]], after: [spans, guards] }
    for (const pieces of orders[when]) {
      await receive(monitor, pieces)
      await settleSome(monitor, Date.now() + 7 * HOUR)
    }
    const listed = async (guard) => (await monitor.store.listRuns({ guard }, 10)).runs.map((run) => run.conversationId)
    expect(await listed()).toEqual(["off", "on", undefined])
    const found = await Promise.all(["stopped", "withheld", "shadow", "confirmed"].map(listed))
    expect(found).toEqual([["on"], ["on"], ["off"], []])
    const stops = {
      ...{ denied: 2, held: 1, withheld: 1 },
      rules: [
        { id: "small", denied: 2 },
        { id: "no-pin", withheld: 1 },
        { id: "confirmation", held: 1 },
      ],
    }
    const { total } = await trendsOf(monitor.store.measures, { from: day - 9 * HOUR, to: day + HOUR, service: "shop" })
    expect(total.guard).toMatchObject({ runs: 2, stoppedRuns: 1, ...stops, shadow: stops })
  },
)
