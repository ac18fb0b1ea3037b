import { expect, test } from "vitest"
import { parse } from "yaml"
import { checkDraft } from "../../src/suggest/prose/check-draft.ts"
import { outlineOf } from "../../src/suggest/prose/known-tools.ts"
import { EXAMPLE } from "../../src/suggest/prose/prompt.ts"
import { workspace } from "../support/cli.ts"
import { scriptedModel } from "../support/scripted-model.ts"

const KEY = "sk-proj-Zq81LmT4vXc92KdP0aRw7YhB3nUe6JfG"

function chat(n, amount) {
  const id = `O${1000 + n}`
  const calls = [
    [
      "get_order",
      { order_id: id },
      { order_id: id, status: "paid", email: `ann${n}@example.com`, api_key: KEY, to: { city: "Reno", state: "NV" } },
    ],
    ["refund", { order_id: id, amount }, { ok: true }],
  ].flatMap(([name, args, result], at) => [
    { role: "assistant", tool_calls: [{ id: `c${at}`, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: `c${at}`, content: JSON.stringify(result) },
  ])
  const messages = [{ role: "user", content: `Refund ${id}` }, ...calls, { role: "assistant", content: "Done." }]
  return `${JSON.stringify({ id: `r${n}`, outcome: true, messages })}\n`
}
const RUNS = [20, 30, 40, 900].map((amount, n) => chat(n, amount)).join("")

const refund = (amount) => ({ call: "refund", args: { order_id: "O1", amount }, result: { ok: true } })
const lookup = (status) => ({ call: "get_order", args: { order_id: "O1" }, result: { order_id: "O1", status } })

/** A sound draft of "at most 500", with these changes to its rule. */
function cap(changes = {}, most = 500) {
  const rule = { id: "cap", before: "refund", must: `args.amount <= ${most}`, ...changes }
  const tests = [
    { name: "within", breaks: [], steps: [refund(most)] },
    { name: "over", breaks: [rule.id], steps: [refund(most + 1)] },
  ]
  return { rules: [rule], tests }
}

function paid(fact = { value: "item.status" }, must = "facts.order[args.order_id] == 'paid'") {
  return {
    facts: { order: { from: "get_order", key: "item.order_id", ...fact } },
    rules: [{ id: "cap", before: "refund", must: `args.order_id in facts.order && ${must}` }],
    tests: [
      { name: "within", breaks: [], steps: [lookup("paid"), refund(5)] },
      { name: "over", breaks: ["cap"], steps: [lookup("facts.order"), refund(5)] },
    ],
  }
}

/** `script` has, for each clause, the scripted model's answers in turn. The last is repeated. */
async function desk(
  script,
  procedure = Object.keys(script)
    .map((clause) => `- ${clause}\n`)
    .join(""),
) {
  const asked = {}
  const model = await scriptedModel(({ messages }) => {
    const clause = messages[0].content.split("\n").at(-1)
    asked[clause] ??= []
    const answer = script[clause][asked[clause].push(messages.at(-1).content) - 1] ?? script[clause].at(-1)
    return typeof answer === "string" || answer.status || answer.text ? answer : JSON.stringify(answer)
  })
  const space = workspace({ "desk.md": procedure, "runs.jsonl": RUNS })
  const command = ["suggest", "--from", "desk.md", "--judge", "scripted", "--judge-url", model.baseUrl]
  return { ...space, model, asked, command, draft: (...more) => space.json([...command, "runs.jsonl", ...more]) }
}

const [within, over] = cap().tests
const rename = (draft, from, to) => JSON.parse(JSON.stringify(draft).replaceAll(from, to))

const MISTAKES = [
  ["bad CEL", cap({ must: "args.amount <= 500 and true" }), "is not valid CEL"],
  ["an invented function", cap({ must: "atMost(args.amount, 500)" }), "atMost"],
  ["an invented tool", rename(cap(), '"refund"', '"refunds"'), 'no tool "refunds". Did you mean "refund"?'],
  ["an invented argument", rename(cap(), "amount", "total"), "reads args.total"],
  ["an invented field", rename(paid(), "status", "phase"), 'the field "phase"'],
  [
    "a field that only its tests have",
    rename(paid({}, "facts.order[args.order_id].status == 'paid'"), "status", "phase"),
    "cannot be evaluated in 4 of the 4 runs",
  ],
  ["no tests", { rules: cap().rules }, "No test breaks"],
  ["a test that cannot fail", { ...cap(), tests: [within] }, "No test breaks"],
  [
    "a test in which it does not apply",
    { ...cap(), tests: [over, { ...within, steps: [{ reply: "Hi" }] }] },
    "No test keeps",
  ],
  ["must true", cap({ must: true }), '"cap" should be broken, but it held'],
  ["a ban on everything", { ...cap({ must: false, before: "*" }), tests: [over] }, "No test keeps"],
  ["a wrong test", { ...cap(), tests: [over, { ...within, steps: [refund(600)] }] }, '"cap" should hold'],
  ["a test of no rule", { ...cap(), tests: [within, { ...over, breaks: ["cup"] }] }, "which is no rule"],
  ["a duplicate id", { ...cap(), rules: [...cap().rules, ...cap().rules] }, "has the id of an earlier"],
  ["a setting of the whole policy", { ...cap(), toolFailed: false }, "toolFailed"],
  ["broken JSON", JSON.stringify(cap()).replace("]}", ",]}"), "not valid JSON"],
  ["words alone", "Sure! The cap is 500.", "no whole JSON object"],
  ["a cut", { text: '{"rules": [', cutOff: true }, "cut off"],
  ["skipping it", { rules: [] }, "skips the clause"],
]

test("each typical mistake goes back to the model, and only the mended draft is kept", async () => {
  const script = Object.fromEntries(MISTAKES.map(([name, wrong]) => [`Mend ${name}.`, [wrong, cap()]]))
  const { draft, asked } = await desk(script)
  const { code, clauses, uncovered, policy } = await draft()
  for (const [name, , error] of MISTAKES) expect.soft(asked[`Mend ${name}.`][1], name).toContain(error)
  expect([code, uncovered]).toEqual([0, []])
  expect(clauses.map(({ rules, attempts }) => [rules, attempts])).toEqual(MISTAKES.map(() => [["cap"], 2]))
  expect(parse(policy).rules).toEqual([{ ...cap().rules[0], description: "Mend bad CEL." }])
})

test("the drafts make one policy that passes its audit, and every other clause is listed", async () => {
  const odd = '退款: #上限 "500" {{ x }} \u001b[31m\u202e元'
  const { draft, write, nofluke, asked, model } = await desk({
    [odd]: [
      `<think>{"rules": 1}</think>Here:\n\`\`\`json\n${JSON.stringify(cap({ description: "x", when: null }))}\n\`\`\``,
    ],
    "Refund only paid orders.": [paid()],
    "Look first.": [
      { ...paid({}, "facts['order'][args.order_id].status != 'facts.order'"), unchecked: "Not how well." },
    ],
    "Be polite.": [{ rules: [{ id: "polite", judge: "Is the agent polite?" }] }],
    "Never call delete_user.": [
      {
        rules: [{ id: "no-delete", before: "delete_user", never: true }],
        tests: [within, { name: "deletes", breaks: ["no-delete"], steps: [{ call: "delete_user" }] }],
      },
    ],
    "We open at nine.": [{ unchecked: "Background.\nrules: []" }],
    "Never get it right.": [cap({ must: "nope(" })],
  })
  const { code, policy, uncovered, rules, stderr } = await draft()
  expect(code).toBe(0)
  expect(uncovered.map(({ line, cause }) => [line, cause])).toEqual([
    [3, "partly"],
    [6, "uncheckable"],
    [7, "failed"],
  ])
  expect(asked["Never get it right."]).toHaveLength(4)
  for (const shown of [policy, stderr])
    expect(shown).toMatch(/desk.md:7 {2}Never get it right.\n.*Left out.*not\s+(# )?valid/s)
  expect(rules.map(({ id, lines }) => [id, ...lines])).toEqual([
    ["cap", 1],
    ["cap-2", 2],
    ["cap-3", 3],
    ["polite", 4],
    ["no-delete", 5],
  ])
  expect(rules[0].support).toEqual({ applied: 4, held: 3, exceptions: [{ id: "r3", good: true }] })
  expect(rules[4].warnings).toEqual(['Only the procedure shows that there is a tool "delete_user".'])

  const written = parse(policy)
  expect(written.rules[0].description).toBe(odd)
  expect(policy).not.toContain("\u001b")
  expect(written.rules[2].must).toBe(
    "args.order_id in facts.order_2 && facts['order_2'][args.order_id].status != 'facts.order'",
  )
  expect(written.tests[1]).toMatchObject({ name: "over", breaks: ["cap", "cap-2", "cap-3"] })
  write("desk.policy.yaml", policy)
  expect(await nofluke(["audit", "desk.policy.yaml"])).toMatchObject({ code: 0 })

  const sent = JSON.stringify(model.requests)
  expect(sent).toContain("args: { order_id: string, amount: number }")
  expect(sent).toContain('status: \\"paid\\"')
  expect(sent).not.toMatch(/sk-proj|ann0@|Reno|NV/)
})

test("a rule that most good runs break is questioned once, and then kept with a warning", async () => {
  const { draft, asked } = await desk({ "At most 25.": [cap({}, 25)], "At most 10.": [cap({}, 10), cap()] })
  const { rules, stderr } = await draft()
  expect(asked["At most 25."]).toEqual([expect.anything(), expect.stringContaining("Never weaken it")])
  expect(rules[1].warnings).toEqual([expect.stringContaining("not weakened")])
  expect(stderr).toContain('warning: Rule "cap": It is broken in 3 of the 4 good runs')
})

test("an outage is no success, and the next command asks only for the rest", async () => {
  const { draft, asked } = await desk({
    "At most 500.": [cap()],
    "Only paid.": [{ status: 402, message: "No credit" }, paid()],
  })
  const first = await draft()
  expect(first).toMatchObject({ code: 3, rules: [{ id: "cap" }], uncovered: [{ line: 2, cause: "outage" }] })
  expect(first.policy).toContain("not finished")
  expect(await draft()).toMatchObject({ code: 0, uncovered: [], work: { calls: 1, cached: 1 } })
  expect(asked["At most 500."]).toHaveLength(1)
  expect((await draft("--no-cache")).work).toMatchObject({ calls: 2, cached: 0 })
})

test("it works with no runs, the config's judge and UTF-16, and sends no secret of the procedure", async () => {
  const text = Buffer.from(`\ufeff# 退款 ${KEY}\r\n第一条 退款不得超过500元。\r\n`, "utf16le")
  const { nofluke, write, model } = await desk({ "第一条 退款不得超过500元。": [cap()] }, text)
  write("nofluke.yaml", `judge: { model: scripted, baseUrl: "${model.baseUrl}" }`)
  const { code, stdout, stderr } = await nofluke(["suggest", "--from", "desk.md"])
  expect([code, parse(stdout).rules[0].description]).toEqual([0, "第一条 退款不得超过500元。"])
  expect(stderr).toContain("the model guessed the names")
  expect(JSON.stringify(model.requests)).not.toContain(KEY)
})

test("consent, limits and the other parts of the language can be drafted", async () => {
  const of = (rule, keeps, breaks) => ({
    rules: [rule],
    tests: [
      { name: "keeps", breaks: [], context: { userId: "u" }, steps: keeps },
      { name: "breaks", breaks: [rule.id], context: { userId: "u" }, steps: breaks },
    ],
  })
  const ask = { reply: "Shall I refund 20 for order O1?" }
  const { json, command, write, nofluke, model } = await desk({
    "Ask first.": [
      of(
        { id: "asks", before: "refund", must: "agreed(args.order_id, args.amount)" },
        [ask, { user: "Yes" }, refund(20)],
        [ask, { user: "No" }, refund(20)],
      ),
    ],
    "One a day.": [
      of(
        { id: "daily", before: "refund", limit: { max: 1, per: "context.userId", within: "24h" } },
        [refund(1), { wait: "25h" }, refund(2)],
        [refund(1), { conversation: "new" }, refund(2)],
      ),
    ],
    "Invent no order.": [
      of(
        { id: "real", at: "reply", must: 'extract(reply, r"O\\d+").all(id, known(id))' },
        [{ user: "O12" }, { reply: "O12?" }],
        [{ reply: "O13?" }],
      ),
    ],
    "At most 500.": [cap()],
  })
  const { uncovered, policy } = await json(command)
  expect([uncovered, model.requests.length]).toEqual([[], 4])
  expect(parse(policy).tests.at(-1)).toMatchObject({ breaks: ["cap", "asks"], undecided: ["daily"] })
  write("desk.policy.yaml", policy)
  expect(await nofluke(["audit", "desk.policy.yaml"])).toMatchObject({ code: 0 })
})

test("a draft with no rule exits 1", async () => {
  const { draft } = await desk({ "We open at nine.": [{ unchecked: "Background." }] })
  expect(await draft()).toMatchObject({ code: 1, rules: [], uncovered: [{ reason: "Background." }] })
})

test("bad input is refused before any model is asked", async () => {
  const { nofluke, write, command, model } = await desk({ "Be kind.": [] })
  const refused = async (args, why) =>
    expect(await nofluke(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(why) })
  await refused(command.slice(0, 3), "--from needs a model")
  await refused(["suggest", "runs.jsonl", "--judge", "scripted"], "Name that with --from")
  for (const [content, why] of [
    ["\n---\n", "no text"],
    ["%PDF-1.7", "not plain text"],
    [Buffer.from("cdcbbfee", "hex"), "--encoding gb18030"],
    ["a".repeat(200_001), "up to 200 KB"],
    ["- Be kind.\n".repeat(501), "up to 500 clauses"],
  ]) {
    write("desk.md", content)
    await refused(command, why)
  }
  expect(model.requests).toEqual([])
})

test("the example that the model is shown passes the checks", () => {
  expect(checkDraft(EXAMPLE, { tools: [], examples: [], words: new Set() }).errors).toEqual([])
})

test("the evidence of a run reaches the model, but neither the draft's comments nor its tests", async () => {
  const staff = (email) => {
    const draft = paid({ value: "item.email" }, "facts.order[args.order_id].endsWith('@corp.example')")
    const steps = (to) => [{ ...lookup(), result: { order_id: "O1", email: to } }, refund(5)]
    draft.tests = [
      { name: "within", breaks: [], steps: steps("bo@corp.example") },
      { name: "over", breaks: ["cap"], steps: steps(email) },
    ]
    return draft
  }
  const { draft, asked } = await desk({ "Staff only.": [staff("x@y.z"), staff("ann0@example.com"), staff("x@y.z")] })
  const { policy, clauses } = await draft()
  expect(asked["Staff only."][1]).toContain("ann0@example.com")
  expect(clauses).toMatchObject([{ rules: ["cap"], attempts: 3 }])
  expect(policy).toContain("broken in 4 of the 4 good runs")
  expect(policy).not.toContain("ann0")
})

test("keys that are data are not told to the model", () => {
  const outline = (...values) => outlineOf(values, new Set())
  expect(outline({ 张伟: 1 }, { 李娜: 2, 王芳: 3 }, { "Ann Lee": 4 })).toBe("{ <id>: number }")
  expect(outline({ id: 1 }, { note: 2 }, { code: 3 })).toBe("{ id?: number, note?: number, code?: number }")
  expect(outline({ total: 2, "ann@example.com": "a" })).toBe("{ total: number, <id>: string }")
  expect(outline({ id: 1 }, { id: 2, note: "a" }, { error: "b" })).toBe(
    "{ id?: number, note?: string, error?: string }",
  )
})

test("the encoding that a procedure needs is not forced on runs in UTF-8", async () => {
  const { draft, write, model } = await desk({ 退款: [cap()] }, Buffer.from("cdcbbfee", "hex"))
  write("runs.jsonl", RUNS.replaceAll("paid", "已付款"))
  expect(await draft("--encoding", "gb18030")).toMatchObject({ code: 0, runs: 4, uncovered: [] })
  expect(JSON.stringify(model.requests)).toContain("已付款")
})
