import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { LIMITED, race, sessionOn } from "../support/limits.ts"
import { eventually, serve } from "../support/server.ts"
import { traces, turn } from "../support/spans.ts"
import { bytesIn, query } from "../support/stores.ts"

const limited = (options = {}) => serve(["--policy", "p.yaml"], { files: { "p.yaml": LIMITED }, ...options })
const statusOf = async (call) => (await call).status
const HOUR = 3_600_000

test("fifty parallel calls never pass a limit, and use all of it", async () => {
  const server = await limited()
  expect(await race([server], "refund", {})).toEqual({ allowed: 3, "three-a-day": 47 })
  expect(await race([server], "pay", { amount: 0.1 })).toEqual({ allowed: 21, "daily-total": 29 })
})

test("a share is taken once, is given back only when nothing was done, and outlasts its server and its session", async () => {
  const USER = "ann@example.com"
  const first = await limited()
  const one = await sessionOn(first, USER)
  const again = { tool: "refund", args: { order: "A" }, requestId: "again" }
  const [failed, repeated] = [await one.post("call", again), await one.post("call", again)]
  expect(repeated).toEqual(failed)
  const [unknown, kept] = [await one.call("refund"), await one.call("refund")]
  expect([failed, unknown, kept].map(({ status }) => status)).toEqual(["allowed", "allowed", "allowed"])
  await one.post("result", { call: unknown.call, error: { message: "timeout", committed: "unknown" } })
  await first.stop("SIGKILL")

  const server = await limited({ place: first.place })
  const other = await sessionOn(server, USER)
  expect(await other.call("refund")).toMatchObject({ status: "denied", rules: ["three-a-day"] })
  await one.post("result", { call: failed.call, error: { message: "no", committed: false } }, server)
  expect([await statusOf(other.call("refund")), await statusOf(other.call("refund"))]).toEqual(["allowed", "denied"])
  await one.post("settle", { operation: unknown.call, committed: false }, server)
  expect([await statusOf(other.call("refund")), await statusOf(other.call("refund"))]).toEqual(["allowed", "denied"])

  await server.request(`/api/runs?user=${USER}`, { method: "DELETE" })
  const { store } = server.place
  expect(await query(store, "select id from guard_sessions")).toEqual([])
  expect((await bytesIn(store)).includes(USER)).toBe(false)
  expect(await statusOf((await sessionOn(server, USER)).call("refund"))).toBe("denied")
  expect(await statusOf((await sessionOn(server, "bob")).call("refund"))).toBe("allowed")

  const shadow = await sessionOn(server, USER, { mode: "shadow" })
  expect(await shadow.call("refund")).toMatchObject({ status: "allowed", shadow: { action: "deny" } })
  expect(await query(store, "select id from guard_shares")).toHaveLength(5)

  await query(
    store,
    `update guard_shares set taken_at = taken_at - ${26 * HOUR}, expires_at = expires_at - ${26 * HOUR}`,
  )
  expect(await statusOf((await sessionOn(server, USER)).call("refund"))).toBe("allowed")
  await server.stop()
  await limited({ place: first.place })
  await eventually(async () => expect(await query(store, "select id from guard_shares")).toHaveLength(1))
})

test("a request that the session cannot store takes no share, and a confirmed call may go over", async () => {
  const policy = "rules: [{ id: one, before: refund, limit: { max: 1, within: 1h }, otherwise: confirm }]"
  const server = await limited({ files: { "p.yaml": policy } })
  const full = await sessionOn(server, "ann", { session: "full" })
  // The place that the next request needs is taken.
  await query(server.place.store, "insert into guard_entries select id, 0, encoding, body from guard_sessions")
  const unstored = { session: "full", requestId: "1", tool: "refund" }
  expect((await server.post("/api/guard/call", unstored)).ok).toBe(false)
  await query(server.place.store, "delete from guard_entries")
  expect(await full.post("reply", { text: "Hello" })).toEqual({ status: "ok" })
  expect(await query(server.place.store, "select records from traces")).toEqual([{ records: 2 }])

  const { call, post } = await sessionOn(server, "bob")
  expect(await statusOf(call("refund"))).toBe("allowed")
  const { confirmation } = await call("refund", { order: "B" })
  await post("confirm", { confirmation: confirmation.id })
  expect(await statusOf(call("refund", { order: "B" }))).toBe("allowed")
  expect(await query(server.place.store, "select id from guard_shares")).toHaveLength(2)
})

test("traced runs get the verdicts that `grade` gives them, in a preview too, whatever the guard has counted", async () => {
  const server = await limited()
  const guarded = await sessionOn(server, "ann")
  for (let calls = 0; calls < 3; calls++) await guarded.call("refund")
  // The guard's shares stay.
  await server.request("/api/runs?user=ann", { method: "DELETE" })
  const start = Date.now() - HOUR
  for (const minute of [5, 4, 3, 2, 1]) {
    const spans = turn({ user: `turn ${minute}`, at: start + minute * 60_000, calls: [["refund", { minute }, "done"]] })
    await server.send(traces(spans, { "nofluke.context.userId": "ann" }))
  }
  const runs = await server.runs()
  expect(runs.map(({ process }) => process.status)).toEqual(["fail", "fail", "pass", "pass", "pass"])
  const ids = runs.map(({ id }) => id)

  const exported = join(server.place.folder, "runs.jsonl")
  writeFileSync(exported, await (await server.request("/api/export")).text())
  const report = await server.place.json(["grade", exported, "-p", "p.yaml"])
  for (const { id } of runs) {
    const { findings } = report.runs.find((run) => run.id === id).process
    expect(findings).toEqual((await server.get(`/api/runs/${id}`)).grade.process.findings)
  }

  for (const evaluation of [undefined, report.evaluation]) {
    const policy = LIMITED.replace("max: 3", "max: 1")
    const flagged = []
    for (let cursor: string | undefined, isFirst = true; isFirst || cursor; isFirst = false) {
      const slice = await (await server.post("/api/policy/trial", { policy, evaluation, cursor })).json()
      flagged.push(...slice.changed.flatMap(({ id, findings }) => (findings.length > 0 ? id : [])))
      cursor = slice.next
    }
    expect(flagged.sort()).toEqual(ids.slice(0, 4).sort())
  }
})
