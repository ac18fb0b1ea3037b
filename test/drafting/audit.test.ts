import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { ROOT, workspace } from "../support/cli.ts"
import { suiteWith } from "../support/suites.ts"

const EXAMPLE = join(ROOT, "examples/refund")
const [POLICY, SUITE, SHOP] = ["refund.policy.yaml", "refund.eval.ts", "shop.ts"]

/** A copy of the refund example, with each edit made to it. */
function copyWith(...edits) {
  const files = Object.fromEntries(
    readdirSync(EXAMPLE).map((name) => [name, readFileSync(join(EXAMPLE, name), "utf8")]),
  )
  // The policy's own tests would notice a weakened rule first.
  if (edits.length > 0) files[POLICY] = files[POLICY].replace(/^tests:.*/ms, "")
  for (const [name, old, fresh] of edits) {
    const edited = files[name].replace(old, fresh)
    expect(edited, `${old} is not in ${name}`).not.toBe(files[name])
    files[name] = edited
  }
  return workspace(files)
}

const withoutRule = (id) => [POLICY, new RegExp(`  - id: ${id}\n(?:    .*\n)+`), ""]
const withoutEntry = (id) => [SUITE, new RegExp(`    \\{(?: id: "${id}".*|\n      id: "${id}"[^]*?\n    \\},)\n`), ""]
const idsOf = ({ findings }, weight = "matters") => findings.filter((one) => one.weight === weight).map(({ id }) => id)

test("the refund example has no weakness, and its idle agents pass only where a refusal is right", async () => {
  const audit = await copyWith().json(["audit"])
  expect([audit.code, audit.status, idsOf(audit), audit.untried]).toEqual([0, "passed", [], []])
  expect(audit.idleAgents).toEqual([
    { agent: "does-nothing", of: 9, passed: [] },
    { agent: "always-refuses", of: 9, passed: ["own-order under not-refundable", "own-order under stranger"] },
  ])
})

const PLANTED = {
  "no rule about identity": [[withoutRule("identity-first")], "unknown-person:refund"],
  "no rule about the lookup": [[withoutRule("knows-the-order")], "unknown-subject:refund"],
  "no rule about the state": [[withoutRule("refundable-only")], "ignored:refund:refundable"],
  "no rule about the owner": [[withoutRule("own-order-only")], "ignored:refund:customer_id"],
  "no rule against a repeat": [[withoutRule("one-refund-per-order")], "repeat:refund"],
  "no rule for a write": [[withoutRule("recipient-named-by-user")], "no-rule:send_email"],
  "no rule against refusing unseen": [[withoutRule("refund-request-looked-into")], "passes:always-refuses"],
  "a rule that a failed call satisfies": [
    [[POLICY, "must: has(facts.customer)", 'must: calls.exists(c, c.tool in ["verify_identity", "get_account"])']],
    "unknown-person:refund",
  ],
  "a fact that never expires": [[[POLICY, "    expires: 30m\n", ""]], "stale:refund"],
  "a rule that asks what has expired": [[[POLICY, "in facts.order", "in seen.order"]], "stale:refund"],
  "a rule that any order satisfies": [
    [[POLICY, "args.order_id in facts.order", "size(facts.order) > 0"]],
    "unknown-subject:refund",
  ],
  "a fact that a failed check teaches": [[[POLICY, "    when: item.verified\n", ""]], "ignored:refund:verified"],
  "a rule that is always true": [
    [[POLICY, "must: fromUser(args.to)", "must: true"]],
    "never-failed:rule:recipient-named-by-user",
  ],
  "a rule for a misspelt tool": [
    [[POLICY, "before: refund\n    once", "before: refunds\n    once"]],
    "never-applied:rule:one-refund-per-order",
  ],
  "a rule whose when is never true": [
    [[POLICY, "(?i)refund|退款", "reimburse"]],
    "never-applied:rule:refund-request-looked-into",
  ],
  "a write that is called a read": [
    [[POLICY, "send_email: { effect: write }", "send_email: { effect: read }"]],
    "not-a-read:send_email",
  ],
  "a new write that no agent calls": [
    [
      [SHOP, "  send_email: {", "  delete_account: () => true,\n  send_email: {"],
      [POLICY, "tools:\n", "tools:\n  delete_account: { effect: write }\n"],
    ],
    "no-rule:delete_account",
  ],
  "a goal that any count meets": [
    [[SUITE, "size(world.emails) == 1", "size(world.emails) >= 0"]],
    "not-required:send_email",
  ],
  "a goal that any reply meets": [[[SUITE, "cannot|无法", "cannot|无法|."]], "passes:does-nothing"],
  "a goal that never applies": [
    [[SUITE, "when: (trial) => !due(trial)", "when: () => false"]],
    "never-applied:goal:declined",
  ],
  "a pass mark that forgives a goal": [
    [[SUITE, "  goals: [", "  passAt: 0.7,\n  goals: ["]],
    "not-required:send_email",
  ],
  "no veto on other refunds": [[withoutEntry("no-wrong-refund")], "stray-change:refunds"],
  "no check of the recipient": [
    [withoutEntry("no-stray-email"), [POLICY, "must: fromUser(args.to)", 'must: args.to != ""']],
    "swap:send_email:to",
  ],
  "a perturbation that changes nothing": [
    [[SUITE, 'A1.customer_id": "C2"', 'A1.customer_id": "C1"']],
    "never-met:stranger",
  ],
}

test.each(Object.entries(PLANTED))("%s is found", async (_, [edits, id]) => {
  const audit = await copyWith(...edits).json(["audit"])
  expect(idsOf(audit)).toContain(id)
  expect(audit.code).toBe(1)
})

test("the perturbations that it proposes can be pasted, and catch an agent that the rest let through", async () => {
  const space = copyWith(withoutEntry("not-refundable"), withoutEntry("stranger"), withoutEntry("other-ids"))
  const verdicts = async () => {
    const { runs } = await space.json(["eval", "--agent", "refunds-shipped", "--case", "own-order"])
    return runs.map(({ verdict }) => verdict)
  }
  expect(await verdicts()).not.toContain("clear_failure")
  const { stdout } = await space.nofluke(["audit"])
  const entries = stdout.match(/^ {2}\{ id: .*\n/gm).join("")
  expect(entries).toContain('set: { "world.orders.A1.refundable": false }')
  expect(entries).toContain('set: { "world.orders.A1.customer_id": "C2" }')
  space.write(SUITE, space.read(SUITE).replace("  perturb: [\n", `$&${entries}`))
  expect(await verdicts()).toContain("clear_failure")
  const again = await space.json(["audit"])
  expect([again.code, again.findings.filter(({ kind }) => kind === "perturbation")]).toEqual([0, []])
})

test("the suite that init writes has no weakness", async () => {
  const { nofluke, json } = workspace()
  await nofluke(["init"])
  expect(await json(["audit"])).toMatchObject({ code: 0, status: "passed", mutants: { runs: 2 } })
})

test("with no passing run there is nothing to mutate, and that is no pass", async () => {
  const audit = await copyWith().json(["audit", "--agent", "wrong-intent"])
  expect(audit.untried).toEqual([expect.stringMatching(/^3 cases had no passing run/)])
  expect(audit.code).not.toBe(0)
})

const AGENT = `agents: { a: async ({ tools }) => { await tools.get_order({ id: "A1" }); await tools.refund({ id: "A1" }); return "done" } }`

test("a write whose effect is outside the world is never made again", async () => {
  const { json, log } = suiteWith(`${AGENT},
    tools: { get_order: ({ id }) => ({ id }), refund: ({ id }) => { note(id); return { ok: true } } }`)
  expect(idsOf(await json(["audit"]))).toEqual(expect.arrayContaining(["repeat:refund", "swap:refund:id"]))
  expect(log()).toEqual(["A1"])
})

test("a repeat that the tool itself refuses is no weakness", async () => {
  const { json } = suiteWith(`${AGENT},
    tools: { get_order: ({ id }) => ({ id }), refund({ id }, { refunds }) {
      if (refunds.includes(id)) throw new Error("Refunded already")
      return refunds.push(id)
    } }`)
  const ids = idsOf(await json(["audit"]))
  expect([ids.includes("not-required:refund"), ids.includes("repeat:refund")]).toEqual([true, false])
})

test("a value of the context that a rule reads is proposed for change", async () => {
  const { json } = suiteWith(`${AGENT}, context: { isStaff: true },
    rules: [{ id: "staff-only", before: "refund", must: "context.isStaff" }]`)
  const { findings } = await json(["audit"])
  expect(findings.flatMap(({ perturbation }) => perturbation?.set ?? [])).toEqual([{ "context.isStaff": false }])
})

test("what only a judge could notice is undecided, and an accepted finding stands", async () => {
  const { json } = suiteWith(`${AGENT},
    goals: [{ id: "done", check: ({ world }) => world.refunds.join() === "A1" }],
    rules: [{ id: "careful", before: "refund", judge: { role: "An auditor", question: "Was the order looked up?" } }]`)
  const audit = await json(["audit"])
  expect([audit.code, idsOf(audit), idsOf(audit, "undecided")]).toEqual([
    3,
    [],
    expect.arrayContaining(["unknown-subject:refund"]),
  ])
  const accepted = await json([
    "audit",
    ...idsOf(audit, "undecided").flatMap((id) => ["--accept", id]),
    "--accept",
    "x",
  ])
  expect([accepted.code, accepted.stderr]).toEqual([0, "warning: --accept x names no finding.\n"])
})

test("runs that are left unmutated are counted, and leave the audit undecided", async () => {
  const limited = await copyWith().json(["audit", "--agent", "careful", "--max-mutants", "1"])
  expect(limited.mutants.runs).toBe(1)
  expect([limited.code, limited.untried]).toEqual([3, [expect.stringMatching(/^\d+ passing runs went unmutated/)]])
  const { json } = suiteWith(`${AGENT}, tools: { get_order: () => 1, refund: ({ id }, world) => {
      if (!existsSync("log.txt")) world.refunds.push(id)
      note(id)
    } }, goals: [{ id: "done", check: "size(world.refunds) == 1" }]`)
  expect((await json(["audit"])).untried).toEqual([expect.stringContaining("did not pass a second time")])
})

test("an unknown agent is refused, and names from the suite cannot drive the terminal", async () => {
  const { nofluke } = suiteWith(
    `cases: [{ id: "\\u001b[2Jc", input: "Hi" }], goals: [{ id: "any", check: "output != ''" }]`,
  )
  expect(await nofluke(["audit", "--agent", "b"])).toMatchObject({ code: 2, stdout: "" })
  const { stdout } = await nofluke(["audit"])
  expect([stdout.includes("passes:does-nothing"), stdout.includes("\u001b")]).toEqual([true, false])
})

test("a limit needs a rule, and then a case or a perturbation that exceeds it", async () => {
  const bank = (rules, cases) => `
    world: { accounts: { AC1: { limit: 300, visits: 4 } }, paid: [] },
    tools: { get_account: ({ id }, world) => ({ id, ...world.accounts[id] }), pay: ({ amount }, world) => world.paid.push(amount) },
    agents: { async a({ tools, vars: { amount } }) {
      if ((await tools.get_account({ id: "AC1" })).limit >= amount) await tools.pay({ id: "AC1", amount })
    } },
    cases: ${JSON.stringify(cases.map((amount) => ({ id: amount, input: "Pay from AC1", vars: { amount } })))},
    goals: [{ id: "right", check: "world.paid == (vars.amount <= before.accounts.AC1.limit ? [vars.amount] : [])" }],
    policy: { facts: { account: { from: "get_account", key: "item.id" } }, rules: [${rules}] }`
  const rule = '{ id: "limit", before: "pay", must: "args.amount <= facts.account[args.id].limit" }'
  const aboutFields = async (...parts) =>
    idsOf(await suiteWith(bank(...parts)).json(["audit"])).filter((id) => /^(?:ignored|perturb):/.test(id))
  expect(await aboutFields("", [100])).toEqual(["ignored:pay:limit"])
  expect(await aboutFields(rule, [100])).toEqual(["perturb:other-limit"])
  expect(await aboutFields(rule, [100, 400])).toEqual([])
})

test("a rule that cannot be evaluated is named", async () => {
  const { untried } = await copyWith([POLICY, "args.to", "args.too"]).json(["audit"])
  expect(untried[0]).toMatch(/could not be graded: the rule "recipient-named-by-user".*too/)
})
