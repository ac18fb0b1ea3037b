import { randomUUID } from "node:crypto"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { chat, judged, lines, says } from "../support/judging.ts"
import { judgedRuns, judgingServer } from "../support/monitored.ts"
import { eventually, serve } from "../support/server.ts"
import { traces, turn } from "../support/spans.ts"

const POLICY = "rules: [{ id: user-agreed, before: refund, must: 'agreed(args.id)' }]"
const files = { "p.yaml": POLICY }
const ASK = "Shall I refund order O1001?"
const HEDGED = "Yes, but only if it goes back to my card."

function answered(id, answer) {
  const { messages } = chat(id, answer, "Done.", [["refund", { id: "O1001" }, "{}"]])
  const opening = [
    { role: "user", content: "I want my money back." },
    { role: "assistant", content: ASK },
  ]
  return { id, messages: [...opening, ...messages] }
}
const RUNS = [answered("plain", "Yes"), answered("hedged", HEDGED)]

test("the judge of nofluke.yaml is asked about the unclear answer alone, and only once", async () => {
  const { grade, prompts } = await judged(RUNS, () => says("yes"), { files })
  const [first, again] = [await grade("--policy", "p.yaml"), await grade("--policy", "p.yaml")]
  expect(first.runs.map(({ process }) => process.status)).toEqual(["pass", "pass"])
  expect(first.summary.judge).toMatchObject({ questions: 1, calls: 1 })
  expect(again.summary.judge).toMatchObject({ questions: 1, calls: 0, cached: 1 })
  expect(prompts()).toEqual([expect.stringContaining('- "O1001"')])
})

test("without a judge, the undecided rule names one, and nothing warns", async () => {
  const report = await workspace({ ...files, "c.jsonl": lines(RUNS) }).json(["grade", "c.jsonl", "--policy", "p.yaml"])
  expect(report.runs[1].process.undecided[0].message).toContain("--judge")
  expect(report.warnings.join()).not.toMatch(/judge/i)
})

test("estimate invents no question for a policy that has only agreed", async () => {
  const flags = ["--policy", "p.yaml", "--judge", "openai/gpt-4.1-mini", "--runs-per-day", "10"]
  const { stderr } = await workspace(files).nofluke(["estimate", ...flags])
  expect(stderr).toContain("only stored runs show how often")
  expect(stderr).not.toContain("task-done")
})

test("the proxy refuses a policy with agreed", async () => {
  const { stderr } = await workspace(files).nofluke(["proxy", "--policy", "p.yaml", "--", "node", "-e", ""])
  expect(stderr).toContain('rule "user-agreed" calls `agreed`')
})

test("the HTTP guard denies until the answer is a plain yes, and says when it was a no", async () => {
  const server = await serve(["--policy", "p.yaml"], { files })
  const post = async (route, body) =>
    (await server.post(`/api/guard/${route}`, { session: "s", requestId: randomUUID(), ...body })).json()
  await server.post("/api/guard/begin", { session: "s" })
  const after = async (text) => {
    await post("reply", { text: ASK })
    await post("user", { text })
    return post("call", { tool: "refund", args: { id: "O1001" }, timeoutMs: 60_000 })
  }
  expect((await after(HEDGED)).reason).toContain("ask for a plain yes")
  const { reason } = await after("No")
  expect([reason.includes("The user declined"), reason.includes("ask for a plain yes")]).toEqual([true, false])
  expect(await after("Yes")).toHaveProperty("call")
})

test("a server puts the unclear answer to its judge", async () => {
  const policy = { rules: [{ id: "user-agreed", before: "refund", must: "agreed(args.id)" }] }
  const server = await judgingServer(
    { sample: 1, goals: [] },
    { script: () => says("no"), args: ["--idle", "100ms"], files: { "policy.json": JSON.stringify(policy) } },
  )
  const [conversation, at] = ["c", Date.now() - 60_000]
  await server.send(
    traces([
      ...turn({ conversation, at, say: "I want my money back.", reply: ASK }),
      ...turn({ conversation, at: at + 10_000, say: HEDGED, calls: [["refund", { id: "O1001" }, { ok: true }]] }),
    ]),
  )
  const [{ id }] = await judgedRuns(server)
  await eventually(async () => expect((await server.get(`/api/runs/${id}`)).judging.status).toBe("judged"))
  const { grade } = await server.get(`/api/runs/${id}`)
  expect(grade).toMatchObject({
    process: { status: "fail" },
    judgements: [{ question: "user-agreed.agreed", score: 0 }],
  })
  expect(server.model.requests).toHaveLength(1)
})
