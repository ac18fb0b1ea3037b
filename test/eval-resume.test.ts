import { expect, test } from "vitest"
import { workspace } from "./support/cli.ts"
import { suiteWith } from "./support/suites.ts"

const body = (inputs, more = "") => `concurrency: 1, ${more}
  cases: ${JSON.stringify(inputs.map((input, at) => ({ id: `c${at}`, input })))},
  agents: { a({ input }) {
    note(input)
    if (input === "three" && !existsSync("mended")) process.kill(process.pid, "SIGKILL")
    if (input === "four" && !existsSync("up")) throw new Outage("down")
    return "done" } }`

test("--resume keeps what finished before kill -9, and runs only what is new, edited or lost to an outage", async () => {
  const { evaluate, nofluke, write, rewrite, log } = suiteWith(body(["one", "two", "three", "four"]))
  expect((await nofluke(["eval"])).code).toBe(null)
  write("mended", "")
  const resumed = await evaluate("--resume")
  expect(resumed).toMatchObject({ code: 3, summary: { runs: 4 }, stderr: expect.stringContaining("keeps 2 trials") })
  expect(log()).toEqual(["one", "two", "three", "three", "four"])

  write("up", "")
  rewrite(body(["one", "TWO", "three", "four"], `goals: [{ id: "new", check: "run.input != 'one'" }],`))
  const { runs } = await evaluate("--resume")
  expect(log().slice(5)).toEqual(["TWO", "four"])
  expect(runs.filter(({ verdict }) => verdict === "failure").map((run) => run.case)).toEqual(["c0"])
})

test("--resume runs everything again for an edited agent or world", async () => {
  const { evaluate, rewrite, log } = suiteWith(`agents: { a: () => (note("v1"), "done") }`)
  await evaluate()
  for (const more of ["", "", "world: { other: 1 }"]) {
    rewrite(`agents: { a: () => (note("v2"), "done") }, ${more}`)
    await evaluate("--resume")
  }
  expect(log()).toEqual(["v1", "v2", "v2"])
})

test("--regrade applies changed goals and policy, runs no agent, and leaves the first evaluation as it was", async () => {
  const agents = `agents: { a: ({ tools }) => (note("ran"), tools.refund({ id: "A1" }).then(() => "done")) }`
  const { evaluate, rewrite, log, json } = suiteWith(agents)
  const first = await evaluate()
  rewrite(
    `${agents}, goals: [{ id: "g", check: "'A1' in world.refunds" }], policy: { rules: [{ id: "no", before: "refund", never: true }] }`,
  )
  const second = await evaluate("--regrade", first.evaluation)
  expect([second.code, second.runs[0].verdict, log()]).toEqual([1, "lucky_pass", ["ran"]])
  expect((await json(["show", first.evaluation])).runs[0].verdict).toBe("pass")

  rewrite(`${agents}, cases: [{ id: "c", input: "edited" }]`)
  expect((await evaluate("--regrade", first.evaluation)).stderr).toContain("kept the old input")
})

test("grade --goals decides the outcome of recorded runs, from a list or from a suite's cases", async () => {
  const chat = (id, content) =>
    JSON.stringify({
      id,
      case: id,
      outcome: true,
      messages: [
        { role: "user", content: "天气?" },
        { role: "assistant", content },
      ],
    })
  const { json, nofluke } = workspace({
    "chats.jsonl": `${chat("a", "北京晴")}\n${chat("b", "上海雨")}`,
    "goals.yaml": "- { id: city, check: { reply: { contains: 北京 } } }",
    "typo.yaml": "- { id: city, chek: true }",
    "s.eval.yaml": `agents: { a: { command: x } }\ninput: hi\ngoals: [{ id: g, check: output.contains(vars.city) }]
cases: [{ id: a, vars: { city: 广州 } }, { id: b, vars: { city: 上海 } }]`,
  })
  const verdicts = async (file) =>
    (await json(["grade", "chats.jsonl", "--goals", file])).runs.map(({ verdict }) => verdict)
  expect(await verdicts("goals.yaml")).toEqual(["pass", "failure"])
  expect(await verdicts("s.eval.yaml")).toEqual(["failure", "pass"])
  expect(await nofluke(["grade", "chats.jsonl", "--goals", "typo.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/typo.yaml:1:\d+ .*"check"\?/),
  })
})
