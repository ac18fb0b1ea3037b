import { expect, onTestFinished, test } from "vitest"
import { traces, turn } from "../../test/support/spans.ts"
import { bytesIn, query } from "../../test/support/stores.ts"
import { copyStore } from "../store/copy/copy-store.ts"
import { SERVED } from "../store/runs/graded-run.ts"
import { freshStores, scratchFolders } from "../store/testing/folders.ts"
import { piecesOf } from "../telemetry/wire/decode.ts"
import { openMonitor } from "./monitor.ts"
import { receive } from "./receive.ts"
import { settleSome } from "./settle.ts"

const [folders, fresh] = [scratchFolders(), freshStores()]
const HOUR = 3_600_000
const START = Date.parse("2025-01-01T00:07:01Z")
const TWO_A_DAY = { max: 2, per: "args.account", within: "24h" }

async function opened({ store = fresh(), limit = TWO_A_DAY, patterns = [] } = {}) {
  const policy = { toolRefused: 'result == "no"', rules: [{ id: "cap", before: "refund", limit }] }
  const redaction = { key: Buffer.from("key"), patterns, values: [] }
  const monitor = await openMonitor({ store, settleMs: HOUR, idleMs: HOUR, redaction, policy })
  onTestFinished(() => monitor.store.close())
  const settle = () => settleSome(monitor, Date.now() + 7 * HOUR)
  const runs = async () => (await monitor.store.listRuns({}, 100)).runs
  return {
    store,
    monitor,
    traffic: monitor.store.traffic,
    settle,
    runs,
    refund(conversation, hour, { result = "done", say = "Hello", user = undefined, ...args } = {}) {
      const calls = [["refund", { account: "ann", ...args }, result]]
      const spans = turn({ conversation, user, say, at: START + hour * HOUR, calls })
      return receive(monitor, piecesOf("traces", traces(spans)).pieces)
    },
    async verdicts() {
      for (let rounds = 0; (await settle()) > 0; rounds++) expect(rounds).toBeLessThan(3)
      return Object.fromEntries((await runs()).map(({ conversationId, process }) => [conversationId, process.status]))
    },
  }
}

const HOURS = { a: 0, b: 1, c: 2, d: 24.5, e: 26.5 }

test.each(
  ["edcba", "cdaeb"].flatMap((order) => [
    [order, "apart"],
    [order, "together"],
  ]),
)("runs that arrive as %s and settle %s are graded by their times", async (order, how) => {
  const { refund, verdicts } = await opened()
  await refund("other", 1.5, { account: "bob" })
  for (const name of order) {
    await refund(name, HOURS[name])
    if (how === "apart") await verdicts()
  }
  expect(await verdicts()).toEqual({ a: "pass", b: "pass", c: "fail", d: "fail", e: "pass", other: "pass" })
})

test("only runs that a late trace counts against are graded again, also one whose call took nothing", async () => {
  const { refund, verdicts, traffic } = await opened({ limit: { ...TWO_A_DAY, max: 0.3, sum: "args.amount" } })
  await refund("before", -1, { amount: 0.1 })
  await refund("refused", 2, { amount: 0.2, result: "no" })
  await refund("later", 30, { amount: 0.3 })
  await refund("other", 2, { amount: 0.3, account: "bob" })
  expect(new Set(Object.values(await verdicts()))).toEqual(new Set(["pass"]))
  await refund("late", 1, { amount: 0.2 })
  const { publish } = traffic
  const graded = []
  traffic.publish = (publication) => {
    graded.push(...publication.runs.map(({ summary }) => summary.conversationId))
    return publish(publication)
  }
  expect(await verdicts()).toMatchObject({ late: "pass", refused: "fail", later: "pass" })
  expect(graded).toEqual(["late", "refused"])
})

test("a run that goes on or is read again counts once, and a reread applies a new limit", async () => {
  const { refund, verdicts, traffic, store } = await opened()
  await refund("a", 0)
  await refund("b", 2)
  await verdicts()
  await refund("a", 1, { account: "bob" })
  await traffic.reread()
  expect(await verdicts()).toEqual({ a: "pass", b: "pass" })
  const stricter = await opened({ store, limit: { max: 2, within: "24h" } })
  await traffic.reread()
  expect(await stricter.verdicts()).toEqual({ a: "pass", b: "fail" })
})

test("a deleted run no longer counts, and one that expires changes no verdict", async () => {
  const { refund, verdicts, traffic, store } = await opened()
  await refund("a", 0)
  await query(store, "update traces set received_at = 1")
  await refund("b", 1, { user: "u1" })
  await refund("c", 2)
  await refund("d", 3)
  expect(await verdicts()).toEqual({ a: "pass", b: "pass", c: "fail", d: "fail" })
  await traffic.forget({ user: "u1" })
  expect(await verdicts()).toEqual({ a: "pass", c: "pass", d: "fail" })
  await traffic.forget({ before: 2 })
  expect(await verdicts()).toEqual({ c: "pass", d: "fail" })
  expect(await query(store, "select place from live_shares")).toHaveLength(2)
})

test("a copy of the store goes on counting", async () => {
  const { refund, verdicts, store } = await opened({ store: folders.fresh() })
  await refund("a", 0)
  await refund("b", 1)
  await verdicts()
  const place = fresh()
  await copyStore(store, place, { note() {}, progress() {} })
  const copy = await opened({ store: place })
  await copy.refund("c", 2)
  expect(await copy.verdicts()).toEqual({ a: "pass", b: "pass", c: "fail" })
})

test("runs that two processes settle at once still count against each other", async () => {
  const limit = { ...TWO_A_DAY, max: 1 }
  const one = await opened({ limit })
  const other = await opened({ limit, store: one.store })
  await one.refund("second", 1)
  const { publish } = one.traffic
  one.traffic.publish = async (publication) => {
    one.traffic.publish = publish
    const busy = publication.traces.map(({ was }) => was.id)
    await other.refund("first", 0)
    const due = (await other.traffic.due(Date.now() + 7 * HOUR, 10)).map(({ id }) => id)
    await settleSome(
      other.monitor,
      Date.now() + 7 * HOUR,
      due.filter((id) => !busy.includes(id)),
    )
    return publish(publication)
  }
  expect(await one.verdicts()).toEqual({ first: "pass", second: "fail" })
})

test("a key is the same in runs with and without redacted values, and is not stored", async () => {
  const { refund, verdicts, store, monitor, runs } = await opened({ patterns: ["139\\d{8}"] })
  for (const hour of [0, 1, 2]) {
    await refund(`plain ${hour}`, hour, hour === 1 ? { say: "Call 13900000000" } : {})
    await refund(`phone ${hour}`, hour + 0.5, { account: "13912345678" })
  }
  await refund("another", 3, { account: "13987654321" })
  const failed = Object.entries(await verdicts()).filter(([, status]) => status !== "pass")
  expect(Object.fromEntries(failed)).toEqual({ "plain 2": "fail", "phone 2": "fail" })
  expect(JSON.stringify(await query(store, "select * from live_shares"))).not.toMatch(/"ann|139123/)
  expect((await bytesIn(store)).includes("13912345678")).toBe(false)
  const { id } = (await runs()).find(({ conversationId }) => conversationId === "plain 2")
  const { result } = await monitor.store.getRun(id, SERVED)
  expect(result.process.findings[0].message).toContain("It makes 3, with 2 from other runs.")
})

test("a late call whose key cannot be read leaves undecided the runs that it may count against", async () => {
  const { refund, verdicts } = await opened({ limit: { ...TWO_A_DAY, max: 1 } })
  await refund("near", 1)
  await refund("far", 30)
  await verdicts()
  await refund("keyless", 0, { account: null })
  expect(await verdicts()).toEqual({ keyless: "unknown", near: "unknown", far: "pass" })
})
