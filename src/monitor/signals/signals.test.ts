import { expect, test } from "vitest"
import { overviewText } from "../../report/incidents.ts"
import { freshStores } from "../../store/testing/folders.ts"
import { alertBody } from "../alerts/deliver.ts"
import { addFields } from "../measures/fields.ts"
import { inMode } from "../testing/mode-traffic.ts"
import { DAY, HOUR } from "../testing/month.ts"
import { watching } from "../testing/watching.ts"

const fresh = freshStores()

/** `days(n, make)` sends 20 runs an hour, checks after each hour, and gives what was opened or ended. */
async function traffic(signals) {
  const { add, watcher } = await watching(fresh(), signals)
  let now = Date.parse("2030-01-07T00:00:00Z")
  return async (days, make) => {
    const news = []
    for (const end = now + days * DAY; now < end; now += HOUR) {
      for (let at = 0; at < 20; at++) {
        const run = make(at, new Date(now))
        if (run) add(now + at * 180_000, run)
      }
      news.push(...(await watcher.check(now + HOUR - 1)))
    }
    return news
  }
}

const RISES = {
  lucky_passes: (bad) => ({ verdict: bad ? "lucky_pass" : "clean_pass" }),
  rule_violations: (bad) => ({ rules: { constructor: bad, steady: false } }),
  tool_failures: (bad) => ({ tools: { 查询: bad, steady: false } }),
}

test.each(Object.keys(RISES))("%s: a rise is one incident, which ends only when the rate is back", async (signal) => {
  const days = await traffic()
  const at = (inTwenty) => (number) => RISES[signal](number < inTwenty)
  expect(await days(3, at(1))).toEqual([])
  // Long enough for the rise to become the week before.
  const opened = await days(10, at(5))
  expect(opened).toMatchObject([{ signal, status: "open", kind: "regression", examples: { length: 5 } }])
  expect(await days(2, at(1))).toMatchObject([{ id: opened[0].id, status: "recovered" }])
  expect(await days(1, at(15))).toMatchObject([{ signal, status: "open" }])
})

test("a rise that stays is dropped after two weeks, and is not called recovered", async () => {
  const days = await traffic()
  await days(2, () => RISES.lucky_passes(false))
  const news = await days(25, (at) => RISES.lucky_passes(at < 5))
  expect(news.map(({ status }) => status)).toEqual(["open", "lapsed"])
})

test("below the minimum sample nothing is said, and a limit needs no history", async () => {
  const broken = (at, time) => at === 0 && time.getUTCHours() < 4 && { rules: { rare: true } }
  expect(await (await traffic({ rules: { limit: 0 } }))(3, broken)).toEqual([])
  expect(await (await traffic({ rules: { limit: "50%", minRuns: 3 } }))(3, broken)).toMatchObject([
    {
      subject: "rare",
      message: "In the last 1d, 100.0% (3 of 3) of the runs to which it applied broke it, over the limit of 50.0%.",
    },
  ])
})

test("a signal can be turned off", async () => {
  const days = await traffic({ luckyPasses: false })
  await days(2, () => RISES.lucky_passes(false))
  expect(await days(1, () => RISES.lucky_passes(true))).toEqual([])
})

const scored = (group, score) => (at) => ({
  groups: { locale: at < 2 ? group : "en" },
  scores: { outcome: at < 2 ? score : 1 },
})

test("a group that never worked is a possible gap, and one that did is a regression", async () => {
  const days = await traffic({ stuck: { by: ["intent", "locale"] } })
  expect(await days(2, scored("fr", 0))).toEqual([])
  expect(await days(1, scored("fr", 0))).toMatchObject([{ subject: "locale=fr", kind: "possible_gap" }])
  expect(await days(4, scored("fr", 1))).toMatchObject([{ subject: "locale=fr", status: "recovered" }])
  expect(await days(4, scored("fr", 0))).toMatchObject([{ subject: "locale=fr", kind: "regression" }])
})

test("where every group is at zero, none is a gap", async () => {
  const days = await traffic()
  expect(await days(4, (at) => ({ groups: { intent: `i${at % 2}` }, scores: { outcome: 0 } }))).toEqual([])
})

test("scores of two versions of a question are never one trend", async () => {
  const days = await traffic()
  await days(8, () => ({ scores: { "intent (m, version 1)": 1 } }))
  expect(await days(8, (at) => ({ scores: { "intent (m, version 2)": at < 8 ? 0.5 : 1 } }))).toEqual([])
})

function returning(result) {
  const fields = new Set()
  addFields(JSON.stringify(result), fields)
  return { fields: { get_order: [...fields] } }
}

test.each([
  [
    "a renamed field",
    { id: "A", can_refund: true, items: [{ price: 1 }] },
    "missing: result.refundable (boolean). New: result.can_refund (boolean).",
  ],
  [
    "another type in a list",
    { id: "A", refundable: true, items: [{ price: "1" }] },
    "missing: result.items[].price (number).",
  ],
  ["a wrapper", [{ id: "A" }], "missing: result (object). New: result (list)."],
  ["a new field", { id: "A", refundable: true, items: [], frozen: true }, "New: result.frozen (boolean)."],
])("a result that changes shape is found: %s", async (_, changed, words) => {
  const days = await traffic()
  const usual = () => returning({ id: "A", refundable: true, items: [{ price: 1 }] })
  await days(2, usual)
  expect(await days(1, () => returning(changed))).toMatchObject([
    { signal: "result_shape", subject: "get_order", message: expect.stringContaining(words) },
  ])
  expect(await days(2, usual)).toMatchObject([{ status: "recovered" }])
})

test("optional fields, empty lists and maps by id are no change of shape", async () => {
  const days = await traffic()
  await days(2, (at) => returning({ items: [{ price: 1 }], byId: { A100: 1 }, ...(at < 15 && { note: "" }) }))
  expect(await days(2, (at) => returning({ items: [], byId: { [`B20${at}`]: 1 } }))).toEqual([])
})

test("a service that stops is silent, and one that rests each night and weekend is not", async () => {
  const days = await traffic()
  const office = (_, time) => time.getUTCDay() % 6 !== 0 && time.getUTCHours() >= 8 && { groups: { service: "office" } }
  // The first night and the first weekend cannot be told from an outage.
  await days(9, office)
  expect(await days(7, office)).toEqual([])
  expect(await days(1, () => undefined)).toMatchObject([{ signal: "silent_telemetry", subject: "office" }])
  expect(await days(1, office)).toMatchObject([{ status: "recovered" }])
})

test("a second, later rise is news, and the incident still ends only at the first level", async () => {
  const days = await traffic()
  const at = (inTwenty) => (number) => RISES.tool_failures(number < inTwenty)
  await days(2, at(0))
  expect(await days(4, at(2))).toHaveLength(1)
  expect(await days(4, at(20))).toMatchObject([{ status: "superseded" }, { status: "open" }])
  expect(await days(2, at(2))).toEqual([])
  expect(await days(2, at(0))).toMatchObject([{ status: "recovered" }])
})

test("a field that is lost is news while a harmless new one is an open incident", async () => {
  const days = await traffic()
  await days(2, () => returning({ id: "A", refundable: true }))
  expect(await days(3, () => returning({ id: "A", refundable: true, note: "" }))).toHaveLength(1)
  expect(await days(3, () => returning({ id: "A", note: "" }))).toMatchObject([
    { status: "superseded" },
    { fields: { lost: ["result.refundable:boolean"] } },
  ])
})

test("a new tool that mostly fails needs no history, and is not called recovered for staying so", async () => {
  const days = await traffic()
  expect(await days(4, () => RISES.tool_failures(true))).toMatchObject([{ subject: "查询", status: "open" }])
  expect(await days(2, () => RISES.tool_failures(false))).toMatchObject([{ status: "recovered" }])
})

test("an incident that is superseded sends its closing alert, before the new one opens", async () => {
  const { add, watcher, outbox } = await watching(fresh(), { silence: false })
  const start = Date.parse("2030-01-07T00:00:00Z")
  const results = [
    { id: "A", ok: true },
    { id: "A", ok: true, note: "" },
    { id: "A", note: "" },
  ]
  for (const [phase, result] of results.entries()) {
    const now = start + phase * 2 * DAY
    for (let count = 0; count < 400; count++) add(now, returning(result))
    await watcher.check(now + HOUR)
  }
  const { messages } = await outbox.take("hook", start + 5 * DAY, 10, 0)
  expect(messages).toMatchObject([{ status: "open" }, { id: messages[0].id, status: "superseded" }, { status: "open" }])
})

test("one run whose clock is days behind does not hide a silence on the first day", async () => {
  const { add, watcher } = await watching(fresh())
  const last = Date.parse("2030-01-07T12:00:00Z")
  add(last - 5 * DAY, { receivedAt: last - HOUR })
  for (let minute = 120; minute >= 0; minute--) add(last - minute * 60_000, {})
  expect(await watcher.check(last + 2 * HOUR)).toMatchObject([{ signal: "silent_telemetry" }])
})

test("an incident that release 0.1.0 left open is shown, is not opened twice, and recovers", async () => {
  const { add, watcher, outbox, incidents } = await watching(fresh(), { silence: false })
  const start = Date.parse("2030-01-07T00:00:00Z")
  const stored = {
    id: "0123456789abcdef",
    signal: "rule_violations",
    status: "open",
    subject: "identity",
    kind: "regression",
    title: 'Violations of the rule "identity" are up',
    message: "In the last 1d, 90.0% (90 of 100) of the runs to which it applied broke it, with no history to compare.",
    recent: { hits: 90, runs: 100 },
    examples: ["run-a"],
    openedAt: start,
    seenAt: start,
  }
  await incidents.begin(stored, [])
  const checkOn = (day, broke) => {
    for (let count = 0; count < 100; count++) add(start + day * DAY, { rules: { identity: broke } })
    return watcher.check(start + day * DAY + HOUR)
  }

  expect(await checkOn(1, true)).toEqual([])
  const open = await incidents.open()
  expect(open).toEqual([{ ...stored, seenAt: start + DAY + HOUR }])
  const overview = { open, ended: [], undelivered: [], judge: { queued: 0, spending: [] } }
  const shown = overviewText(overview, { color: false, width: 200 })
  expect(shown).toContain(stored.title)
  expect(shown).toContain(stored.message)

  expect(await checkOn(3, false)).toMatchObject([{ id: stored.id, status: "recovered" }])
  const { messages } = await outbox.take("hook", start + 4 * DAY, 10, 0)
  expect(messages.map((one) => alertBody({ format: "json" }, one, {}, 0).text)).toEqual([
    `nofluke: Recovered: ${stored.title}\nIn the last 1d, 0.0% (0 of 100) of the runs to which it applied broke it.`,
  ])
})

test("a new failure mode opens one incident, which ends when the mode is gone", async () => {
  const days = await traffic()
  const usual = (at) => (at === 0 ? inMode("usual") : { mode: null })
  expect(await days(3, usual)).toEqual([])
  const opened = await days(2, (at) => (at === 1 ? inMode("fresh") : usual(at)))
  expect(opened).toMatchObject([{ signal: "failure_mode", subject: "fresh", title: "A new failure mode: fresh" }])
  expect(opened[0].examples).toHaveLength(5)
  expect(await days(2, usual)).toMatchObject([{ subject: "fresh", status: "recovered" }])
})

test("no failure mode is new on the first day, after a short trial, or after runs that had none measured", async () => {
  const half = (at) => (at % 2 ? inMode("half") : { mode: null })
  expect(await (await traffic())(3, half)).toEqual([])
  const tried = await traffic({ silence: false })
  await tried(2 / 24, () => ({ mode: null }))
  await tried(0.5, () => undefined)
  expect(await tried(3, half)).toEqual([])
  const upgraded = await traffic()
  await upgraded(3, () => ({}))
  expect(await upgraded(3, half)).toEqual([])
})

test.each([
  [{}, "rule_violations"],
  [{ rules: false }, "failure_mode"],
])("a rule that starts to break sends one alert, with the settings %j", async (signals, signal) => {
  const days = await traffic(signals)
  await days(3, () => ({ rules: { paid: false }, mode: null }))
  const broken = { rules: { paid: true }, ...inMode("rule_broken:paid", { rule: "paid" }) }
  expect(await days(1, () => broken)).toMatchObject([{ signal }])
})
