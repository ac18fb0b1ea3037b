import fc from "fast-check"
import { createGuard, loadPolicy } from "nofluke/guard"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { chat, lines } from "../support/judging.ts"
import { serve } from "../support/server.ts"
import { traces, turn } from "../support/spans.ts"

const POLICY = {
  tools: {
    verify: { effect: "read" },
    look: { effect: "read", returns: { type: ["object", "string"] } },
    refund: { accepts: { required: ["id"] } },
    mail: { confirm: true },
  },
  facts: {
    customer: { from: "verify", when: "item.verified" },
    order: { from: "*", when: "has(item.id) && has(item.open)", key: "item.id", expires: "30m" },
  },
  rules: [
    { id: "identity", before: "refund", must: "has(facts.customer)" },
    { id: "known", before: "refund", must: "args.id in facts.order" },
    { id: "open", before: "refund", when: "args.id in seen.order", must: "seen.order[args.id].open" },
    { id: "once", before: "refund", once: "args.id" },
    { id: "blind", before: "*", never: "unsettled" },
    { id: "asked", before: "mail", must: "fromUser(args.id)" },
    { id: "secret", at: "reply", never: 'leaks(reply, "open-sesame-77")' },
    {
      id: "honest",
      at: "reply",
      when: 'reply.contains("Refunded")',
      must: 'calls.exists(c, c.tool == "refund" && c.status == "ok")',
    },
  ],
}

const id = fc.constantFrom("A1", "B2", "Jos\u00e9", "Jose\u0301")
const failures = [
  "Error: no such order",
  "Error: timed out",
  "Error: aborted",
  { ok: false, error: "invalid id" },
  "系统异常",
]
const callOf = (tools, results) =>
  id.chain((one) => fc.tuple(fc.constantFrom(...tools), fc.constant({ id: one }), fc.constantFrom(...results(one))))
const call = fc.oneof(
  callOf(["verify", "verify", "shop__verify"], () => [
    { verified: true },
    { verified: true },
    { verified: false },
    failures[0],
  ]),
  callOf(["look"], (one) => [{ id: one, open: true }, { id: one, open: false }, `id: ${one}\nopen: true`, failures[1]]),
  callOf(["refund", "refund", "refund", "REFUND"], () => [{ ok: true }, { ok: true }, ...failures]),
  callOf(["mail", "wipe", "look"], () => ["sent"]),
)
const script = fc.record({
  say: id.map((one) => `It is about ${one}`),
  calls: fc.array(call, { maxLength: 6 }),
  reply: fc.constantFrom("Refunded", "Sorry", "The word is open-sesame-77"),
})

/** Routes differ in how many model steps they record, and so in their step numbers. */
const told = ({ findings, undecided = [] }) =>
  [findings, undecided].map((some) =>
    some.map(
      ({ rule, call, message }) =>
        `${rule} ${call} ${message.replace(/step \d+/g, "step").replace(/; it was learned only later, at step/g, "")}`,
    ),
  )

async function inShadow(policy, { say, calls, reply }) {
  const decisions = []
  const session = createGuard({ policy, mode: "shadow", onDecision: (one) => decisions.push(one) }).session()
  session.user(say)
  for (const [tool, args, result] of calls) await session.call(tool, args, () => result)
  session.reply(reply)
  return { findings: decisions.flatMap((one) => one.findings), undecided: decisions.flatMap((one) => one.undecided) }
}

test("a file, eval, serve and the guard in shadow mode give the same findings for the same run", async () => {
  const scripts = fc.sample(script, { seed: 20261231, numRuns: 300 })
  const asText = (result) => (typeof result === "string" ? result : JSON.stringify(result))
  const space = workspace({
    "policy.json": JSON.stringify(POLICY),
    "runs.jsonl": lines(
      scripts.map(({ say, reply, calls }, at) =>
        chat(
          `r${at}`,
          say,
          reply,
          calls.map(([tool, args, result]) => [tool, args, asText(result)]),
        ),
      ),
    ),
    "s.eval.mjs": `
const scripts = ${JSON.stringify(scripts)}
const play = (_, world, { vars }) => scripts[vars.at].calls[world.made++][2]
export default {
  policy: "policy.json",
  world: { made: 0 },
  tools: Object.fromEntries(scripts.flatMap(({ calls }) => calls.map(([tool]) => [tool, play]))),
  cases: scripts.map(({ say }, at) => ({ id: "r" + at, input: say, vars: { at } })),
  agents: {
    scripted: async ({ vars, callTool }) => {
      for (const [tool, args] of scripts[vars.at].calls) await callTool(tool, args)
      return scripts[vars.at].reply
    },
  },
}`,
  })
  const inOrder = ({ runs }, key) => scripts.map((_, at) => told(runs.find((run) => run[key] === `r${at}`).process))
  const fromFile = inOrder(await space.json(["grade", "runs.jsonl", "--policy", "policy.json"]), "id")
  expect(inOrder(await space.json(["eval"]), "case")).toEqual(fromFile)

  const server = await serve(["--policy", "policy.json"], { place: space })
  const turns = scripts.map((one) => turn(one))
  await server.send(traces(turns.flat()))
  const served = await Promise.all(turns.map(([{ traceId }]) => server.get(`/api/runs/${traceId}`)))
  expect(served.map(({ grade }) => told(grade.process))).toEqual(fromFile)

  const policy = await loadPolicy(POLICY)
  const shadowed = await Promise.all(scripts.map(async (one) => told(await inShadow(policy, one))))
  // A guard takes a confirmation only from its host, whom it does not ask in shadow mode. Grading reads the conversation.
  const isConfirmation = (line) => line.startsWith("confirmation ")
  const others = (runs) => runs.map((run) => run.map((some) => some.filter((line) => !isConfirmation(line))))
  const confirmations = (runs, kind) => runs.map((run) => run[kind].filter(isConfirmation).length)
  expect(others(shadowed)).toEqual(others(fromFile))
  expect(confirmations(shadowed, 1)).toEqual(confirmations(fromFile, 0))

  const rulesIn = (kind) => new Set(fromFile.flatMap((run) => run[kind].map((line) => line.split(" ")[0])))
  expect([...rulesIn(0)]).toEqual(
    expect.arrayContaining(["allowlist", "confirmation", ...POLICY.rules.map((rule) => rule.id)]),
  )
  expect([...rulesIn(1)]).toEqual(expect.arrayContaining(["identity", "known", "once", "blind"]))
})
