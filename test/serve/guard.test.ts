import { randomUUID } from "node:crypto"
import { expect, test } from "vitest"
import { eventually, serve } from "../support/server.ts"
import { traces, turn } from "../support/spans.ts"
import { bytesIn, query } from "../support/stores.ts"

const SECRET = "sk-proj-Zq8Lm3Vx7Tb1Nc5Rd9Hy2Kf6"
const POLICY = `
toolFailed: result == "no such order"
tools:
  get_order: { effect: read }
  refund: { effect: write, idempotent: true }
  pay: { effect: write, operation: args.invoice }
  send_email: { effect: write, confirm: true }
facts:
  order: { from: get_order, key: item.id }
rules:
  - { id: known-order, before: refund, must: args.id in facts.order }
  - { id: one-refund, before: refund, once: args.id }
  - { id: keeps-secrets, at: reply, never: 'leaks(reply, "${SECRET}")' }
`
const HOUR = 3_600_000
const BUSY = { message: "429", retryable: true, retryAfterMs: 1000, committed: false }

const guarded = (options = {}, args = []) =>
  serve(["--policy", "p.yaml", ...args], { files: { "p.yaml": POLICY }, ...options })

/** One session's requests. A refusal comes back as `{ code, error }`. */
function client(server, session = "c1") {
  const post = async (route, body) => {
    const id = !["begin", "offer"].includes(route) && { requestId: randomUUID() }
    const response = await server.post(`/api/guard/${route}`, { session, ...id, ...body })
    const answer = await response.json()
    return response.ok ? answer : { code: response.status, error: answer.error }
  }
  const call = (tool, args, more) => post("call", { tool, args, timeoutMs: HOUR, ...more })
  return {
    post,
    call,
    state: () => server.get(`/api/guard/session?${new URLSearchParams({ session })}`),
    learn: async (id) => post("result", { call: (await call("get_order", { id })).call, result: { id } }),
  }
}

async function begun(server, session, terms) {
  const one = client(server, session)
  expect(await one.post("begin", terms)).toMatchObject({ confirmations: [], unsettled: [] })
  return one
}

const refused = (code, words) => ({ code, error: expect.stringContaining(words) })

test("tools are offered, denied and allowed by the policy, with facts from reported results", async () => {
  const { post, call, learn } = await begun(await guarded(), "对话/../1?")
  expect(await post("offer", { tools: ["refund", "delete_account"] })).toEqual({ tools: ["refund"] })
  expect((await call("delete_account")).status).toBe("denied")
  expect(await call("refund", { id: "A" })).toMatchObject({ status: "denied", rules: ["known-order"] })
  const missing = await call("get_order", { id: "A" })
  expect(await post("result", { call: missing.call, result: "no such order" })).toEqual({
    status: "failed",
    reason: "no such order",
  })
  expect(await learn("A")).toEqual({ status: "ok" })
  const allowed = await call("refund", { id: "A" }, { idempotencyKey: "refund-A" })
  expect(allowed).toEqual({ status: "allowed", call: expect.any(String), idempotencyKey: "refund-A", attempt: 1 })
  expect(await post("result", { call: allowed.call, result: null })).toEqual({ status: "ok" })
  expect((await call("refund", { id: "A" })).rules).toEqual(["one-refund"])
})

test("a confirmation is for one run of one call in one session", async () => {
  const server = await guarded()
  const { post, call, state } = await begun(server)
  const { confirmation } = await call("send_email", { to: "bob" })
  expect((await state()).confirmations).toEqual([confirmation])
  const answer = { confirmation: confirmation.id }
  expect(await (await begun(server, "c2")).post("confirm", answer)).toEqual(refused(409, "does not wait"))
  expect(await post("confirm", answer)).toEqual({ status: "ok" })
  const changed = await call("send_email", { to: "eve" })
  expect(await post("decline", { confirmation: changed.confirmation.id })).toEqual({ status: "ok" })
  expect((await state()).confirmations).toEqual([])
  const sent = await call("send_email", { to: "bob" })
  expect(await post("result", { call: sent.call, result: "sent" })).toEqual({ status: "ok" })
  for (const to of ["bob", "eve"]) expect((await call("send_email", { to })).status).toBe("needs_confirmation")
})

test("a check runs nothing, and asks for a confirmation once", async () => {
  const { post, call, learn } = await begun(await guarded())
  const check = (tool, args) => post("check", { tool, args, callId: "c" })
  expect(await check("refund", { id: "A" })).toMatchObject({ status: "denied", rules: ["known-order"] })
  await learn("A")
  for (const _ of [1, 2]) expect(await check("refund", { id: "A" })).toEqual({ status: "allowed" })
  const held = await check("send_email", { to: "bob" })
  expect(await check("send_email", { to: "bob" })).toEqual(held)
  await post("confirm", { confirmation: held.confirmation.id })
  expect(await check("send_email", { to: "bob" })).toEqual({ status: "allowed" })
  expect((await call("send_email", { to: "bob" })).status).toBe("allowed")
  expect(await post("user", { text: null })).toEqual({ status: "ok" })
})

test("a retry keeps the key and is bounded, and a doubtful write is settled in place of one", async () => {
  const { post, call, learn, state } = await begun(await guarded())
  await learn("A")
  const { call: id, idempotencyKey } = await call("refund", { id: "A" })
  for (const attempt of [2, 3]) {
    const retry = { status: "retry", call: id, idempotencyKey, attempt, afterMs: 1000 }
    expect(await post("result", { call: id, error: BUSY })).toEqual(retry)
  }
  expect((await post("result", { call: id, error: BUSY })).reason).toContain("tried 3 times")

  const again = await call("refund", { id: "A" })
  const { status, operation } = await post("result", {
    call: again.call,
    error: { message: "timeout", retryable: true },
  })
  expect([status, operation.idempotencyKey]).toEqual(["unknown", again.idempotencyKey])
  expect((await state()).unsettled).toEqual([operation])
  expect((await call("refund", { id: "A" })).status).toBe("denied")
  expect(await post("settle", { operation: operation.id, committed: false })).toEqual({ status: "ok" })
  expect((await call("refund", { id: "A" })).status).toBe("allowed")
})

test("after kill -9, a write with no result is unsettled and never repeated, and a late result is taken", async () => {
  const first = await guarded()
  const before = await begun(first)
  const lost = await before.call("pay", { invoice: 1 }, { timeoutMs: 1, requestId: "lost" })
  const late = await before.call("pay", { invoice: 2 }, { timeoutMs: 1 })
  const running = await before.call("pay", { invoice: 3 })
  await first.stop("SIGKILL")

  const { post, call, state } = client(await guarded({ place: first.place }))
  const keys = async () => (await state()).unsettled.map(({ idempotencyKey }) => idempotencyKey)
  expect(await keys()).toEqual([lost.idempotencyKey, late.idempotencyKey])
  for (const invoice of [1, 2, 3])
    expect((await call("pay", { invoice, again: true })).reason).toContain("Do not repeat")
  expect(await call("pay", { invoice: 1 }, { timeoutMs: 1, requestId: "lost" })).toEqual(refused(409, "Do not run"))
  expect(await post("settle", { operation: running.call, committed: false })).toEqual(refused(409, "not among"))
  for (const { call } of [late, running])
    expect(await post("result", { call, result: "paid" })).toEqual({ status: "ok" })
  expect(await post("settle", { operation: lost.call, committed: false })).toEqual({ status: "ok" })
  expect(await keys()).toEqual([])
  expect(await post("result", { call: lost.call, result: "paid" })).toEqual(refused(409, "was settled"))
  expect((await call("pay", { invoice: 1 })).status).toBe("allowed")
})

test("parallel requests to two servers on one store pass `once` once, and lose no step", async () => {
  const first = await guarded()
  const clients = [await begun(first), client(await guarded({ place: first.place }))]
  await clients[0].learn("A")
  const each = (send) => Promise.all(Array.from({ length: 16 }, (_, index) => send(clients[index % 2], index)))
  const answers = await each(({ call }, note) => call("refund", { id: "A", note }))
  expect(answers.filter(({ status }) => status === "allowed")).toHaveLength(1)
  expect(answers.filter(({ rules }) => rules?.[0] === "one-refund")).toHaveLength(15)
  const copies = await each(({ call }) => call("get_order", {}, { requestId: "same" }))
  expect(new Set(copies.map(({ call }) => call))).toEqual(new Set(["18"]))
})

/** From now on, only a server that has the session open can answer. */
const loseFirstEntry = ({ place }) => query(place.store, "delete from guard_entries where place = 0")

test("two servers that take turns read only what they lack, and neither a refusal nor a limit makes them start over", async () => {
  const limit = "  - { id: two-a-day, before: pay, limit: { max: 2, within: 24h } }"
  const first = await guarded({ files: { "p.yaml": POLICY + limit } })
  const clients = [await begun(first), client(await guarded({ place: first.place }))]
  await clients[0].learn("A")
  await clients[1].state()
  await loseFirstEntry(first)
  let turns = 0
  const next = () => clients[turns++ % 2]

  const { call: id } = await next().call("refund", { id: "A" }, { requestId: "refund" })
  expect(await next().post("result", { call: id, error: BUSY })).toMatchObject({ status: "retry", attempt: 2 })
  expect(await next().post("result", { call: id, error: BUSY })).toMatchObject({ status: "retry", attempt: 3 })
  expect((await next().post("result", { call: id, error: { message: "timeout" } })).status).toBe("unknown")
  expect(await next().post("result", { call: id, result: 1 })).toEqual(refused(409, "does not wait"))
  expect(await next().call("refund", { id: "A" }, { requestId: "refund" })).toEqual(refused(409, "Do not run"))
  expect(await next().post("settle", { operation: id, committed: true })).toEqual({ status: "ok" })
  expect((await next().call("refund", { id: "A" })).rules).toEqual(["one-refund"])

  const { confirmation } = await next().call("send_email", { to: "bob" })
  expect(await next().post("confirm", { confirmation: confirmation.id })).toEqual({ status: "ok" })
  const sent = await next().call("send_email", { to: "bob" }, { timeoutMs: 1 })
  await eventually(async () => expect((await next().state()).unsettled).toHaveLength(1))
  expect(await next().post("settle", { operation: sent.call, committed: false })).toEqual({ status: "ok" })
  expect((await next().call("send_email", { to: "bob" })).status).toBe("needs_confirmation")

  await clients[0].learn("B")
  const paid = []
  for (const invoice of [1, 2, 3, 4]) paid.push((await clients[0].call("pay", { invoice })).status)
  expect(paid).toEqual(["allowed", "allowed", "denied", "denied"])
  expect((await clients[1].call("refund", { id: "B" })).status).toBe("allowed")
})

test("a session that was deleted and begun again knows nothing of the old one, on any server", async () => {
  const first = await guarded()
  const [one, other] = [await begun(first), client(await guarded({ place: first.place }))]
  // The new session is shorter than the one that the first server has open, as long, and longer.
  for (const messages of [0, 2, 9]) {
    await one.learn("A")
    await first.request("/api/runs?conversation=c1", { method: "DELETE" })
    await other.post("begin")
    for (let count = 0; count < messages; count++) await other.post("user", { text: "hello" })
    expect((await one.post("check", { tool: "refund", args: { id: "A" } })).rules).toEqual(["known-order"])
    await first.request("/api/runs?conversation=c1", { method: "DELETE" })
    await one.post("begin")
  }
})

test("a session whose entries were dropped or reordered is refused", async () => {
  const first = await guarded()
  const changes = [
    [],
    ["delete from guard_entries where place = 0 and"],
    ["delete from guard_entries where place = 2 and"],
    ["delete from guard_entries where place = 3 and"],
    [
      "update guard_entries set place = 9 where place = 1 and",
      "update guard_entries set place = 1 where place = 2 and",
      "update guard_entries set place = 2 where place = 9 and",
    ],
  ]
  for (const [at, statements] of changes.entries()) {
    const { learn } = await begun(first, `c${at}`)
    for (const id of ["A", "B"]) await learn(id)
    const own = `session = (select id from guard_sessions where conversation = 'c${at}')`
    for (const statement of statements) await query(first.place.store, `${statement} ${own}`)
  }
  const second = await guarded({ place: first.place })
  const answers = await Promise.all(changes.map((_, at) => client(second, `c${at}`).call("refund", { id: "B" })))
  expect(answers.map(({ code, status }) => code ?? status)).toEqual(["allowed", 503, 503, 503, 503])
})

test("a request that is sent again gets its first answer, and is carried out once", async () => {
  const server = await guarded()
  const { post, call } = await begun(server)
  const twice = async (route, body) => {
    const answer = await post(route, { ...body, requestId: route })
    expect(await post(route, { ...body, requestId: route })).toEqual(answer)
    return answer
  }
  await twice("user", { text: "hello" })
  expect(await twice("call", { tool: "get_order", timeoutMs: HOUR })).toMatchObject({ status: "allowed", call: "2" })
  expect(await twice("result", { call: "2", error: BUSY })).toMatchObject({ status: "retry", attempt: 2 })
  expect(await call("get_order", undefined, { requestId: "call" })).toEqual(refused(409, "Do not run"))
  expect(await post("user", { text: "other", requestId: "user" })).toEqual(refused(409, "another request"))
  // The session, the user's words, the decision and the attempt.
  expect(await query(server.place.store, "select conversation, records from traces")).toEqual([
    { conversation: "c1", records: 4 },
  ])
})

test("a secret is denied in a reply, and no part of it is cleared in a streamed one", async () => {
  const { post } = await begun(await guarded())
  const opening = "Your order is on its way. ".repeat(20)
  const { cleared } = await post("reply", { text: opening + SECRET.slice(0, 10), partial: true })
  expect(cleared.length).toBeGreaterThan(100)
  expect(opening.startsWith(cleared)).toBe(true)
  for (const partial of [true, false]) {
    const denial = await post("reply", { text: opening + SECRET, partial })
    expect(denial).toMatchObject({ status: "denied", rules: ["keeps-secrets"] })
    expect(denial.reason).not.toContain(SECRET)
  }
  expect(await post("reply", { text: opening })).toEqual({ status: "ok" })
})

test("shadow mode allows everything once, and says what it would have done", async () => {
  const { post, call } = await begun(await guarded(), "c1", { mode: "shadow" })
  expect(await post("offer", { tools: ["delete_account"] })).toEqual({ tools: ["delete_account"] })
  const refund = await call("refund", { id: "A" })
  expect(refund).toMatchObject({ status: "allowed", shadow: { action: "deny", rules: ["known-order"] } })
  expect((await post("result", { call: refund.call, error: BUSY })).status).toBe("failed")
  expect(await call("send_email")).toMatchObject({ status: "allowed", shadow: { action: "confirm" } })
  expect(await post("reply", { text: SECRET })).toMatchObject({ status: "ok", shadow: { action: "deny" } })
})

test("decisions make a run alone, and join the conversation's telemetry, whichever comes first", async () => {
  const server = await guarded()
  const told = { say: "Refund A", calls: [["refund", { id: "A" }, "It was denied."]], reply: "I cannot." }
  const send = (conversation) => server.send(traces(turn({ ...told, conversation, at: Date.now() })))
  await send("before")
  for (const id of ["alone", "before", "after", "shadow"]) {
    const { post, call } = await begun(server, id, { user: "ann", mode: id === "shadow" ? id : "enforce" })
    await post("user", { text: told.say })
    const refund = await call("refund", { id: "A" })
    if (refund.call) await post("result", { call: refund.call, result: "refunded" })
    await post("reply", { text: told.reply })
  }
  await server.settled()
  await send("after")
  const runs = await Promise.all((await server.runs()).map(({ id }) => server.get(`/api/runs/${id}`)))
  const shown = runs.map(({ conversationId, user, input, steps, grade }) => [
    conversationId,
    user,
    input,
    steps.filter(({ kind }) => kind === "tool").map(({ status, guard }) => [status, guard.action, guard.rules]),
    grade.process.status,
  ])
  const denied = ["ann", told.say, [["denied", "deny", ["known-order"]]], "fail"]
  expect(shown.sort()).toEqual([
    ["after", ...denied],
    ["alone", ...denied],
    ["before", ...denied],
    ["shadow", "ann", told.say, [["ok", "deny", ["known-order"]]], "fail"],
  ])
})

test("beginning again resumes, but never on other terms", async () => {
  const terms = { context: { a: 1, b: 2 }, system: "Be kind.", user: "ann" }
  const { post, call } = await begun(await guarded(), "c1", terms)
  const { confirmation } = await call("send_email")
  for (const same of [{}, { ...terms, context: { b: 2, a: 1 }, mode: "enforce" }])
    expect(await post("begin", same)).toEqual({
      session: "c1",
      mode: "enforce",
      confirmations: [confirmation],
      unsettled: [],
    })
  for (const [name, value] of Object.entries({ context: {}, system: "", user: "eve", mode: "shadow" }))
    expect(await post("begin", { [name]: value })).toEqual(refused(409, `another "${name}"`))
})

test("what is redacted is unreadable on disk, and sessions are refused when damaged, and deleted by ids that are redacted", async () => {
  const server = await guarded({}, ["--redact", "(?i)tel-\\d+"])
  const sessions = [
    await begun(server, "tel-111"),
    await begun(server, "c2", { user: "tel-222" }),
    await begun(server, "c3"),
  ]
  for (const { post } of sessions) await post("user", { text: `I am tel-333, and my key is ${SECRET}` })
  const bytes = (await bytesIn(server.place.store)).toString("latin1")
  expect(bytes).toContain("[redacted:")
  expect(bytes).not.toMatch(/Zq8Lm3Vx7|tel-\d/)
  expect((await client(server, "TEL-111").post("user", { text: "" })).code).toBe(404)

  for (const query of ["conversation=tel-111", "user=tel-222"])
    await server.request(`/api/runs?${query}`, { method: "DELETE" })
  const codes = () => Promise.all(sessions.map(async ({ call }) => (await call("get_order")).code))
  expect(await codes()).toEqual([404, 404, undefined])
  for (const table of ["(select distinct session from guard_entries) as own", "traces"])
    expect(await query(server.place.store, `select 1 from ${table}`)).toHaveLength(1)
  await query(server.place.store, "update guard_sessions set body = substr(body, 2)")
  expect(await codes()).toEqual([404, 404, 503])
  await eventually(() => expect(server.log()).toContain("damaged"))
})

test("the routes need a policy and the full token", async () => {
  const env = { NOFLUKE_TOKEN: "a".repeat(16), NOFLUKE_INGEST_TOKEN: "b".repeat(16) }
  const server = await serve([], { env })
  expect(await client(server).post("begin")).toEqual(refused(409, "--policy"))
  const headers = { authorization: `Bearer ${env.NOFLUKE_INGEST_TOKEN}` }
  expect((await server.post("/api/guard/begin", { session: "c1" }, headers)).status).toBe(403)
  expect((await server.get("/api/openapi.json")).paths["/api/guard/call"].post.requestBody).toBeDefined()
})

test("bad input and a full session are refused, and a full session still takes a result", async () => {
  const { post, call } = await begun(await guarded({}, ["--settle", "1m"]))
  const deep = JSON.parse(`${"[".repeat(101)}${"]".repeat(101)}`)
  expect(await call("pay", deep)).toEqual(refused(400, "nested more than 100"))
  expect(await post("user", { text: "hi", requestId: undefined })).toEqual(refused(400, "requestId"))
  const { call: id } = await call("pay", { invoice: 1 })
  expect(await post("result", { call: id })).toEqual(refused(400, 'either "result" or "error"'))
  expect(await post("result", { call: "__proto__", result: 1 })).toEqual(refused(409, "does not wait"))
  const text = " ".repeat(1_040_000)
  for (let count = 0; count < 33; count++) expect(await post("user", { text })).toEqual({ status: "ok" })
  expect(await post("user", { text })).toEqual(refused(413, "32 MiB"))
  expect(await post("result", { call: id, result: text })).toEqual({ status: "ok" })
  expect(await post("user", { text: text + text })).toEqual(refused(413, "1 MiB"))
})
