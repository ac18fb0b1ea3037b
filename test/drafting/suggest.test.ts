import { join } from "node:path"
import { expect, test } from "vitest"
import { parse } from "yaml"
import { ROOT, workspace } from "../support/cli.ts"

/** A line of chat JSONL. Each call is [tool, arguments, result]. */
function chat(id, said, calls, outcome = true) {
  const messages = calls.flatMap(([name, args, result], at) => [
    { role: "assistant", tool_calls: [{ id: `c${at}`, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: `c${at}`, content: typeof result === "string" ? result : JSON.stringify(result) },
  ])
  const all = [{ role: "user", content: said }, ...messages, { role: "assistant", content: "好的" }]
  return `${JSON.stringify({ id, outcome, messages: all })}\n`
}

/** A clinic whose tools and fields are all named in Chinese. */
function visit(n, { identifies = true, looks = true, state = "已预约", outcome = true, id = `v${n}` } = {}) {
  const [phone, patient, booking] = [`1380000${1000 + n}`, `P${100 + n}`, `Y${500 + n}`]
  const record = (预约号, 状态) => ({ 预约号, 患者编号: patient, 状态, 科室: "内科" })
  const calls = [
    identifies && ["核实身份", { 手机: phone }, { 通过: true, 患者编号: patient }],
    ["查询天气", { 城市: "成都" }, { 天气: "晴" }],
    ["查询预约", { 预约号: `Y${900 + n}` }, n % 4 ? record(`Y${900 + n}`, "已就诊") : { code: 404, msg: "没有" }],
    looks && ["查询预约", { 预约号: booking }, record(booking, state)],
    ["取消预约", { 预约号: booking }, record(booking, "已取消")],
  ]
  return chat(id, `我的手机是${phone}，请取消${booking}`, calls.filter(Boolean), outcome)
}

const visits = (count, options) => Array.from({ length: count }, (_, n) => visit(n, options)).join("")
const brokenIn = ({ runs }) =>
  Object.fromEntries(runs.map(({ id, process }) => [id, process.findings.map(({ rule }) => rule)]))

test("a draft from Chinese runs names its exceptions, flags new faults, and lets a shortcut pass", async () => {
  const listing = { 预约号: "Y1", 患者编号: "P1", 状态: "已预约", 科室: "内科" }
  const { json, write } = workspace({
    "old.jsonl": visits(20) + visit(20, { identifies: false, id: "lucky" }),
    "new.jsonl": [
      visit(30, { id: "sound" }),
      visit(31, { id: "unasked", identifies: false }),
      visit(32, { id: "unseen", looks: false }),
      visit(33, { id: "too-late", state: "已就诊" }),
      chat("shortcut", "取消Y1", [
        ["核实身份", { 手机: "13900000000" }, { 通过: true, 患者编号: "P1" }],
        ["最近的预约", {}, [listing]],
        ["取消预约", { 预约号: "Y1" }, { ...listing, 状态: "已取消" }],
      ]),
    ].join(""),
  })
  const draft = await json(["suggest", "old.jsonl"])
  const idOf = (kind) => draft.rules.find((rule) => rule.kind === kind).id
  expect(draft.rules[0]).toMatchObject({
    id: "identity-first",
    before: ["取消预约"],
    support: { applied: 21, held: 20, exceptions: [{ id: "lucky", good: true }] },
  })
  expect(draft.policy).toContain("# Likely lucky passes (1): lucky")
  write("p.yaml", draft.policy)
  expect(brokenIn(await json(["grade", "new.jsonl", "--policy", "p.yaml"]))).toEqual({
    sound: [],
    unasked: ["identity-first"],
    unseen: [idOf("known")],
    "too-late": [idOf("state")],
    shortcut: [],
  })
})

test.each([
  ["few runs", visits(4), /Only 4 runs changed something/],
  ["only bad runs", visits(20, { outcome: false }), /Every run that changed something went wrong/],
])("from %s it says so, and drafts stock patterns", async (_, runs, reason) => {
  const { nofluke, json, write } = workspace({ "runs.jsonl": runs, "bad.jsonl": visit(1, { looks: false }) })
  const { stdout, stderr, code } = await nofluke(["suggest", "runs.jsonl"])
  expect([code, stderr]).toEqual([0, expect.stringMatching(reason)])
  write("p.yaml", stdout)
  expect(
    (await json(["grade", "runs.jsonl", "--policy", "p.yaml"])).runs.flatMap(({ process }) => process.undecided ?? []),
  ).toEqual([])
  expect(brokenIn(await json(["grade", "bad.jsonl", "--policy", "p.yaml"])).v1).toEqual([
    expect.stringMatching(/^knows-the-/),
  ])
})

test("where good runs seldom check, no rule asks them to, and the draft says so", async () => {
  const runs = Array.from({ length: 20 }, (_, n) => visit(n, { looks: n < 6 })).join("")
  const { rules, notes } = await workspace({ "runs.jsonl": runs }).json(["suggest", "runs.jsonl"])
  expect(rules.filter(({ support }) => support.held < support.applied)).toEqual([])
  expect(notes.join()).toMatch(/too many good runs break them: knows-the-预约 for 取消预约 \(held in 6 of 20\)/)
})

test("a list of tools gives effects by their annotations, the allowlist, and the four stock patterns", async () => {
  const takes = (name) => ({ type: "object", properties: { [name]: { type: "string" } } })
  const tools = [
    { name: "authenticate", inputSchema: takes("email") },
    { name: "delete_preview", inputSchema: takes("invoice_id"), annotations: { readOnlyHint: true } },
    { name: "get_paid", inputSchema: takes("invoice_id"), annotations: { readOnlyHint: false } },
  ]
  const { nofluke } = workspace({ "tools.json": JSON.stringify({ result: { tools } }) })
  const { stdout } = await nofluke(["suggest", "--tools", "tools.json"])
  const policy = parse(stdout)
  expect([policy.allowlist, policy.tools]).toEqual([
    undefined,
    {
      authenticate: { effect: "read" },
      delete_preview: { effect: "read" },
      get_paid: { effect: "write", confirm: true },
    },
  ])
  expect(policy.rules.map(({ id }) => id)).toEqual(["identity-first", "knows-the-invoice", "once-per-invoice"])
  expect(stdout).toMatch(/authenticate.*# a guess.*\n.*# by its MCP annotations/)
})

test("a draft from the stored runs of the refund example tells its lucky agents from its sound ones", async () => {
  const { nofluke, json, write } = workspace()
  const { stdout } = await nofluke(["eval", join(ROOT, "examples/refund"), "--trials", "3", "--json"])
  const reports = stdout.trim().split("\n").map(JSON.parse)
  const { policy } = await json(["suggest", ...reports.map(({ evaluation }) => evaluation)])
  const example = JSON.stringify(join(ROOT, "examples/refund/refund.eval.ts"))
  write("p.yaml", policy)
  write("s.eval.ts", `import suite from ${example}\nexport default { ...suite, policy: "./p.yaml" }`)
  const again = (await nofluke(["eval", "s.eval.ts", "--json"])).stdout.trim().split("\n").map(JSON.parse)
  const flagged = again.filter(({ runs }) => runs.some(({ process }) => process.status === "fail"))
  expect(flagged.map(({ runs }) => runs[0].agent)).toEqual(["skips-checks", "refunds-shipped", "stale-lookup"])
})

test("names that hold YAML, CEL or escape codes stay text", async () => {
  const [tool, field] = ['cancel"\nrules: [] #\u001b[2J', 'a") || true || ("_id']
  const runs = Array.from({ length: 12 }, (_, n) =>
    chat(`r${n}\nrules: []`, "Hi", [
      ...(n > 0 ? [["get", { [field]: `K${n}7` }, { [field]: `K${n}7`, colour: "red" }]] : []),
      [tool, { [field]: `K${n}7` }, "done"],
    ]),
  )
  const { nofluke, json, write } = workspace({ "runs.jsonl": runs.join("") })
  const { stdout } = await nofluke(["suggest", "runs.jsonl"])
  expect(stdout).not.toContain("\u001b")
  write("p.yaml", stdout)
  const { summary } = await json(["grade", "runs.jsonl", "--policy", "p.yaml"])
  expect(summary.verdicts).toMatchObject({ clean_pass: 11, lucky_pass: 1 })
})

test.each([
  ["Error: no such order", "Errands are done"],
  ["订单不存在", "订单已创建"],
  [{ error: { code: 404 } }, { error: null }],
  [{ isError: true, content: [{ type: "text", text: "no such order" }] }, { isError: false }],
  [{ success: false, reason: "not allowed" }, { success: true }],
  [{ status: "error", message: "invalid id" }, { status: "shipped" }],
  [
    { errcode: 40001, errmsg: "invalid" },
    { errcode: 0, errmsg: "ok" },
  ],
])("the draft takes %j for a failure, and not %j", async (failure, success) => {
  const twice = (id, result) =>
    chat(
      id,
      "Hi",
      [1, 2].map(() => ["cancel_order", { order_id: "A1" }, result]),
    )
  const { nofluke, json, write } = workspace({ "runs.jsonl": twice("failed", failure) + twice("done", success) })
  write("p.yaml", (await nofluke(["suggest", "runs.jsonl"])).stdout)
  const broken = brokenIn(await json(["grade", "runs.jsonl", "--policy", "p.yaml"]))
  expect([broken.failed.includes("once-per-order"), broken.done.includes("once-per-order")]).toEqual([false, true])
})

test("grade without a policy reports outcomes and points to suggest, which refuses runs that call no tool", async () => {
  const { nofluke } = workspace({ "runs.jsonl": chat("a", "Hi", []) })
  const graded = await nofluke(["grade", "runs.jsonl"], { env: { COLUMNS: "200" } })
  expect(graded).toMatchObject({ code: 0, stdout: expect.stringContaining("nofluke suggest") })
  expect(await nofluke(["suggest", "runs.jsonl"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("no tool call"),
  })
})

/** A helpdesk with small numbers for ids, in which each record calls its own just `id`. */
function closing(
  n,
  { wrap = (result) => result, lookup = "getTicket", looks = true, status = "resolved", id = `t${n}` },
) {
  const ticket = (number, status) => wrap({ id: number, status, title: "Printer" })
  const calls = [
    ["findUser", { email: `u${n}@example.com` }, wrap({ id: n % 5 ? n + 100 : n, name: "Ann" })],
    [lookup, { ticketId: n + 40 }, ticket(n + 40, "open")],
    looks && [lookup, { ticketId: n }, ticket(n, status)],
    ["closeTicket", { ticketId: n }, ticket(n, "closed")],
  ]
  return chat(id, `I am u${n}@example.com. Close ${n}.`, calls.filter(Boolean))
}

test.each([
  ["plain results", {}],
  [
    "MCP envelopes",
    { wrap: (result) => ({ content: [{ type: "text", text: JSON.stringify(result) }], isError: false }) },
  ],
  ["a lookup that is named with a noun", { lookup: "ticket_details" }],
])("with %s, a user's id does not pass for a ticket's, and the state is learned", async (_, options) => {
  const { json, write } = workspace({
    "old.jsonl": Array.from({ length: 30 }, (_, n) => closing(n + 1, options)).join(""),
    "new.jsonl": [{}, { looks: false }, { status: "open" }]
      .map((fault, id) => closing(5, { ...options, ...fault, id: `n${id}` }))
      .join(""),
  })
  write("p.yaml", (await json(["suggest", "old.jsonl"])).policy)
  expect(brokenIn(await json(["grade", "new.jsonl", "--policy", "p.yaml"]))).toEqual({
    n0: [],
    n1: ["knows-the-ticket"],
    n2: ["resolved-only"],
  })
})

test("a stock pattern asks only for what some read can tell, from a list too", async () => {
  const calls = [
    ["list_trips", {}, { trips: [{ trip_id: "T1" }] }],
    ["change_trip", { payment_id: "P9", trip_id: "T1" }, "done"],
    ["redeem", { voucher_id: "V3" }, "done"],
  ]
  const { rules } = await workspace({ "runs.jsonl": chat("a", "Hi", calls) }).json(["suggest", "runs.jsonl"])
  expect(rules.filter(({ kind }) => kind === "known")).toMatchObject([
    { id: "knows-the-trip", support: { applied: 1, held: 1 } },
  ])
})

test("a rule that its own runs leave undecided is left out, and the draft says so", async () => {
  const cancel = (result) => ["cancel_order", { order_id: "A1" }, result]
  const { nofluke, json, write } = workspace({
    "runs.jsonl": chat("r", "Hi", [cancel("Error: aborted"), cancel("ok")]),
  })
  const { stdout } = await nofluke(["suggest", "runs.jsonl"])
  expect(stdout).toContain("the runs do not record enough to decide them: once-per-order for cancel_order")
  write("p.yaml", stdout)
  expect((await json(["grade", "runs.jsonl", "--policy", "p.yaml"])).runs[0].process.undecided).toBeUndefined()
})
