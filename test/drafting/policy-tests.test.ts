import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { parse } from "yaml"
import { auditPolicy } from "../../src/audit/policy-audit.ts"
import { loadPolicy } from "../../src/config/policy-file.ts"
import { ROOT, workspace } from "../support/cli.ts"

const RULES = `toolFailed: result.ok == false
facts:
  order: { from: get_order, key: args.id, expires: 30m }
rules:
  - { id: knows, before: refund, must: args.id in facts.order }
  - { id: own, before: refund, must: context.user == "u1" }
  - { id: polite, judge: The agent is polite. }
tests:
`
const LOOK = "{ call: get_order, args: { id: A1 } }"
const REFUND = "{ call: refund, args: { id: A1 } }"
const entry = (name, expects, ...steps) => `  - { name: ${name}, ${expects}, steps: [${steps.join(", ")}] }\n`
const AS_U1 = "context: { user: u1 }"

async function audited(text) {
  const { folder } = workspace({ "p.yaml": text })
  return auditPolicy(await loadPolicy(join(folder, "p.yaml")), "p.yaml")
}

test("a test passes only when exactly its rules break, and an undecided rule is neither kept nor broken", async () => {
  const { tests, unbroken, untestable } = await audited(
    RULES +
      entry("sound", `breaks: [], ${AS_U1}`, LOOK, "{ wait: 29m }", REFUND) +
      entry("stale", `breaks: [knows], ${AS_U1}`, LOOK, "{ wait: 31m }", REFUND) +
      entry("failed", `breaks: knows, ${AS_U1}`, "{ call: get_order, args: { id: A1 }, error: down }", REFUND) +
      entry("anew", `breaks: [knows], ${AS_U1}`, LOOK, "{ conversation: new }", REFUND) +
      entry("open", "undecided: [own]", LOOK, REFUND) +
      entry("not kept", "breaks: []", LOOK, REFUND) +
      entry("not broken", "breaks: [own]", LOOK, REFUND) +
      entry("one more", `breaks: [knows], ${AS_U1}`, LOOK, "{ conversation: { context: { user: u2 } } }", REFUND),
  )
  const failures = tests.flatMap(({ name, mismatches }) => mismatches.map((one) => [name, one.rule, one.actual]))
  expect(failures).toEqual([
    ["not kept", "own", "undecided"],
    ["not broken", "own", "undecided"],
    ["one more", "own", "broken"],
  ])
  expect(tests.at(-1).mismatches[0].findings).toMatchObject([{ conversation: 2, stepNumber: 1 }])
  expect([unbroken, untestable.map(({ rule }) => rule)]).toEqual([["own"], ["polite"]])
})

test("the conversations of one test share a limit, and two tests do not", async () => {
  const [again, other] = ["{ conversation: new }", "{ conversation: { context: { user: u2 } } }"]
  const { status } = await audited(
    "rules: [{ id: daily, before: refund, limit: { max: 1, per: context.user, within: 24h } }]\ntests:\n" +
      entry("twice", `breaks: [daily], ${AS_U1}`, REFUND, again, "{ wait: 23h }", REFUND) +
      entry("next day", `breaks: [], ${AS_U1}`, REFUND, "{ wait: 24h }", again, REFUND) +
      entry("two people", `breaks: [], ${AS_U1}`, REFUND, other, REFUND),
  )
  expect(status).toBe("passed")
})

test("a yes confirms a call that has no result, and a no does not", async () => {
  const ask = "{ reply: Shall I refund A1? }"
  const { status } = await audited(
    "tools: { refund: { confirm: true } }\ntests:\n" +
      entry("agrees", "breaks: []", ask, "{ user: Yes }", REFUND) +
      entry("declines", "breaks: [confirmation]", ask, "{ user: No }", REFUND),
  )
  expect(status).toBe("passed")
})

test("what the person says stays as it was typed", async () => {
  const said = ["Yes", "123", "1.50", "True", "007", "null"]
  const { status } = await audited(`rules: [{ id: r, at: reply, must: 'user == ${JSON.stringify(said)}' }]
tests:
${entry("typed", "breaks: []", ...said.map((one) => `{ user: ${one} }`), "{ reply: 1 }")}`)
  expect(status).toBe("passed")
})

test.each([
  [
    "breaks: [knws]\n    steps: [{ reply: a }]",
    'p.yaml:10:14  "breaks" of test "t" names "knws", which is no rule. Did',
  ],
  ["breaks: [polite]\n    steps: [{ reply: a }]", "which no test can decide"],
  ["steps: [{ reply: a }]", "does not say what it expects"],
  ["breaks: []\n    steps: [{ user: a }]", "the agent does nothing"],
  ["breaks: []\n    steps: [{ user: a, reply: b }]", 'p.yaml:11:13  step 1 of test "t" has both'],
  ["breaks: []\n    steps: [{ call: a, reslt: b }]", 'Did you mean "result"?'],
  ["breaks: []\n    steps: [{ reply: a }, { wait: 30 }]", "must be a time such as"],
  ["breaks: []\n    steps:\n      - reply: Refund #W12?", "p.yaml:12:9  YAML reads the rest of this line"],
])("a mistake is refused with its place: %s", async (rest, error) => {
  await expect(audited(`${RULES}  - name: t\n    ${rest}\n`)).rejects.toThrow(error)
})

test("tests are no part of what a confirmation or a resumed trial is bound to", async () => {
  const rules = [{ id: "r", before: "refund", once: "args" }]
  expect((await loadPolicy({ rules, tests: [{ name: "unfinished" }] })).definition).toEqual({ rules })
})

test("audit exits with 0, 1 and 3, and shows the evidence without secrets", async () => {
  const leak = `rules: [{ id: quiet, before: "*", never: 'leaks(args, "door-4417")' }]
tests:
${entry("says door-4417", "breaks: []", "{ call: send, args: { text: door-4417, password: hunter2-xyz } }")}`
  const { nofluke, json } = workspace({
    "good.json": JSON.stringify(parse(RULES + entry("a", `breaks: [knows], ${AS_U1}`, REFUND))),
    "leak.yaml": leak,
    "none.yaml": RULES,
    "idle.ts": `export default ${JSON.stringify(parse(RULES + entry("a", "breaks: []", "{ call: pay_back }")))}`,
  })
  expect(await json(["audit", "good.json"])).toMatchObject({ code: 0, status: "passed", unbroken: ["own"] })
  expect(await json(["audit", "none.yaml"])).toMatchObject({ code: 3, untriedDetails: [{ code: "tests_missing" }] })
  expect(await json(["audit", "idle.ts"])).toMatchObject({ code: 3, tests: [{ idle: true }] })
  for (const flags of [[], ["--json"]]) {
    const { code, stdout } = await nofluke(["audit", "leak.yaml", ...flags])
    expect([code, /should hold, but it was broken/.test(stdout), /4417|hunter2/.test(stdout)]).toEqual([1, true, false])
  }
})

test("a suite's audit runs its policy's tests, without the suite's own rules", async () => {
  const read = (name) => readFileSync(join(ROOT, "examples/starter", name), "utf8")
  const { json } = workspace({
    "booking.eval.ts": read("booking.eval.ts").replace(
      "policy:",
      'rules: [{ id: "mute", at: "end", must: "user.size() > 0" }], policy:',
    ),
    "booking.policy.yaml": read("booking.policy.yaml").replace("breaks: [flexible-only]", "breaks: []"),
  })
  const { code, status, policy } = await json(["audit"])
  const failing = policy.tests.flatMap(({ mismatches }) => mismatches.map(({ rule }) => rule))
  expect([code, status, failing]).toEqual([1, "failed", ["flexible-only"]])
})

test("the tests of the example policies pass", async () => {
  const files = readdirSync(join(ROOT, "examples"), { recursive: true }).filter((name) => /policy\.yaml$/.test(name))
  const policies = await Promise.all(files.map((file) => loadPolicy(join(ROOT, "examples", file))))
  const audits = policies.flatMap((policy, at) => (policy.tests ? auditPolicy(policy, files[at]) : []))
  expect(audits.length).toBeGreaterThanOrEqual(7)
  expect(audits.filter(({ status }) => status !== "passed")).toEqual([])
})

test("a draft has a passing test for each rule, with no value from the runs", async () => {
  const chat = (n) => {
    const [email, customer, order] = [`li.wei${n}@corp.example`, `CUST77${n}`, `ORD88${n}`]
    const calls = [
      ["find_customer", { email }, { customer_id: customer, name: "Li Wei" }],
      [
        "get_order",
        { order_id: `${order}0` },
        { order_id: `${order}0`, customer_id: customer, status: "lost", total: 5 },
      ],
      ["get_order", { order_id: order }, { order_id: order, customer_id: customer, status: "paid", total: 9137 + n }],
      ["refund", { order_id: order, amount: 9137 + n }, { ok: true }],
    ]
    const messages = calls.flatMap(([name, args, result], at) => [
      { role: "assistant", tool_calls: [{ id: `c${at}`, function: { name, arguments: JSON.stringify(args) } }] },
      { role: "tool", tool_call_id: `c${at}`, content: JSON.stringify(result) },
    ])
    const asked = { role: "user", content: `I am Li Wei, ${email}. Refund ${order}, not ${order}0.` }
    return JSON.stringify({ outcome: true, messages: [asked, ...messages, { role: "assistant", content: "Done." }] })
  }
  const { json } = workspace({ "runs.jsonl": Array.from({ length: 12 }, (_, n) => chat(n)).join("\n") })
  const { policy, rules } = await json(["suggest", "runs.jsonl"])
  expect(rules.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["identity", "known", "state", "amount", "owner", "sign"]),
  )
  const { status, tests } = await audited(policy)
  expect([status, tests.map(({ breaks }) => breaks)]).toEqual(["passed", [[], ...rules.map(({ id }) => [id])]])
  expect(policy).not.toMatch(/wei|CUST77|ORD88|91[34]\d/i)
})

test("a comma that cuts a value short is refused, and a mistyped tool is named though another rule applies", async () => {
  const cap = `rules: [{ id: cap, before: refund, must: args.amount <= 500 }, { id: ends, at: end, must: "true" }]\ntests:\n`
  const calling = (call) => audited(cap + entry("t", "breaks: []", `{ call: ${call} }`))
  await expect(calling("refund, args: { amount: 1,200 }")).rejects.toThrow('the key "200" with no value')
  expect((await calling("refund, args: { amount: 1, note: null }")).status).toBe("passed")
  const { tests } = await calling("refnd, args: { amount: 900 }")
  expect(tests[0].mistyped).toEqual([{ tool: "refnd", nearest: "refund" }])
})
