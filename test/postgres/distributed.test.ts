import { cpSync, existsSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { expect, onTestFinished, test } from "vitest"
import { ROOT, workspace } from "../support/cli.ts"
import { eventually } from "../support/server.ts"
import { createDatabase, startPostgres } from "../support/services.ts"
import { query } from "../support/stores.ts"
import { suiteWith } from "../support/suites.ts"
import { QUEUES, queueOn, running, worker } from "./support.ts"

const EVAL = ["eval", "--distributed", "--json"]
const reportsOf = ({ stdout }) => stdout.trim().split("\n").map(JSON.parse)
const cases = (...inputs) => `cases: ${JSON.stringify(inputs.map((input) => ({ id: input, input })))}`
/** Notes its input, and then waits until the file "go" exists. */
const WAITS = `async ({ input }) => {
  note(input)
  while (!existsSync("go")) await new Promise((next) => setTimeout(next, 20))
  return "done" }`
const started = (suite, count) =>
  eventually(() => expect(existsSync(join(suite.folder, "log.txt")) && suite.log().length).toBe(count))

test.each(QUEUES)("with the queue on %s, workers in another folder give the results of a local run", async (kind) => {
  const [{ env }, here, there] = [await queueOn(kind), workspace(), workspace()]
  for (const { folder } of [here, there]) cpSync(join(ROOT, "examples/refund"), folder, { recursive: true })
  await here.nofluke(["project", "create", "shop"])
  await Promise.all([1, 2].map(() => worker(there, ["."], { ...env, NOFLUKE_STORE: here.store, NOFLUKE_KEY: "" })))
  const results = async (args) => {
    const ended = await here.nofluke([...args, "--guard", "--seed", "7", "--trials", "2", "--project", "shop"], { env })
    const rows = ({ runs }) =>
      runs.map(({ id, verdict, outcome, process }) => JSON.stringify([id, verdict, outcome, process]))
    return [ended.code, reportsOf(ended).flatMap(rows).sort()]
  }
  const local = await results(["eval", "--json"])
  expect(local[1].length).toBeGreaterThan(50)
  expect(await results(EVAL)).toEqual(local)
  expect(await query(here.store, "select from trials")).toEqual([])
})

test.each(QUEUES)(
  "with the queue on %s, a dead worker's trial runs again only if it has no outside effects",
  async (kind) => {
    const { env } = await queueOn(kind)
    const agent = (name) => `${name}({ input }) {
    note("${name} " + input)
    if (input === "fatal" && !existsSync("${name}")) (appendFileSync("${name}", ""), process.kill(process.pid, "SIGKILL"))
    return "done" }`
    const suite = suiteWith(`noOutsideEffects: ["pure"], concurrency: 1, ${cases("fatal", "fine")},
    agents: { ${agent("pure")}, ${agent("pays")} }`)
    await Promise.all([1, 2, 3].map(() => worker(suite, ["."], env)))
    const ended = await suite.nofluke(EVAL, { env })
    const verdicts = reportsOf(ended).flatMap(({ runs }) => runs.map(({ id, verdict }) => `${id} ${verdict}`))
    expect([ended.code, verdicts.sort()]).toEqual([
      3,
      ["pays/fatal/0 unscored", "pays/fine/0 pass", "pure/fatal/0 pass", "pure/fine/0 pass"],
    ])
    expect(suite.log().sort()).toEqual(["pays fatal", "pays fine", "pure fatal", "pure fatal", "pure fine"])
    expect(ended.stderr).toContain("pure/fatal/0 was run again")
    expect((await suite.nofluke(["show", "pays/fatal/0"])).stdout).toContain("noOutsideEffects")
  },
)

test.each(QUEUES)("with the queue on %s, a crash of the queue loses no trial and runs none twice", async (kind) => {
  const [postgres, queue] = [await startPostgres(), await queueOn(kind)]
  onTestFinished(postgres.remove)
  const env = { ...queue.env, NOFLUKE_STORE: createDatabase(postgres.url) }
  const inputs = [..."abcdefgh"]
  const suite = suiteWith(`concurrency: 2, ${cases(...inputs)}, agents: { a: ${WAITS} }`)
  await worker(suite, ["."], env)
  const evaluation = running(suite, EVAL, env)
  await started(suite, 2)
  const service = queue.redis ?? postgres
  await service.crash()
  await evaluation.logged(/cannot be used.*Waiting for up to 1m/)
  await service.start()
  await worker(suite, ["."], env)
  await started(suite, 4)
  suite.write("go", "")
  const ended = await evaluation.done
  expect([ended.code, reportsOf(ended)[0].runs.length, suite.log().sort()]).toEqual([0, 8, inputs])
})

test("a worker that is told to stop finishes its trials, and takes no more", async () => {
  const suite = suiteWith(`concurrency: 1, ${cases("a", "b")}, agents: { a: ${WAITS} }`)
  const first = await worker(suite, ["."])
  const evaluation = running(suite, EVAL)
  await started(suite, 1)
  const stopped = first.stop()
  await first.logged("Finishing")
  suite.write("go", "")
  expect([(await stopped).code, suite.log().length]).toEqual([0, 1])
  await worker(suite, ["."])
  expect([(await evaluation.done).code, suite.log().sort()]).toEqual([0, ["a", "b"]])
})

test("an interrupted evaluation starts no further trial, and resuming it runs none twice", async () => {
  const suite = suiteWith(`concurrency: 2, ${cases(..."abcdef")}, agents: { a: ${WAITS} }`)
  await worker(suite, ["."])
  const evaluation = running(suite, EVAL)
  await started(suite, 2)
  const stopped = evaluation.stop("SIGINT")
  await eventually(async () => expect(await query(suite.store, "select from trials")).toHaveLength(2))
  suite.write("go", "")
  expect([(await stopped).code, suite.log().length]).toEqual([2, 2])
  expect([(await suite.nofluke([...EVAL, "--resume"])).code, suite.log().sort()]).toEqual([0, [..."abcdef"]])
})

test("the trial of a stopping worker is waited for, past --worker-wait", async () => {
  const suite = suiteWith(`agents: { a: ${WAITS} }`)
  const only = await worker(suite, ["."])
  const evaluation = running(suite, [...EVAL, "--worker-wait", "2s"])
  await started(suite, 1)
  void only.stop()
  await setTimeout(8000)
  suite.write("go", "")
  expect(await evaluation.done).toMatchObject({ code: 0 })
})

test("a command that names no script is warned of, and is not given the store or its key", async () => {
  const script = "console.log(JSON.stringify({ output: Object.keys(process.env).join() }))"
  const goals = `goals: [{ id: "g", check: ({ output }) => output.includes("PATH") && !/NOFLUKE_(STORE|KEY)/.test(output) }]`
  const suite = suiteWith(`agents: { a: { command: ["node", "-e", "${script}"] } }, ${goals}`)
  await worker(suite, ["."])
  expect(await suite.nofluke(EVAL, { env: { NOFLUKE_QUEUE: "", NOFLUKE_PROJECT: "" } })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("names no script"),
  })
})

test.each([
  ["pkg/tools/pay.py", "OTHER = 1", "pkg/tools/pay.py"],
  ["lib/agent.mjs", 'export default () => "other"', "lib/agent.mjs"],
  ["cases.jsonl", '{"id":"c","input":"Other"}', "the cases"],
  ["bot/helper.py", "OTHER = 1", "bot/helper.py"],
])("a worker whose %s differs refuses the trials", async (file, text, part) => {
  const files = {
    "s.eval.mjs": `import agent from "./lib/index.mjs"
      export default { cases: "cases.jsonl", goals: [{ id: "g", check: "true" }],
        agents: { a: (turn) => agent(turn), b: { command: "python3 bot/main.py" }, c: { command: "python3 -m pkg" } } }`,
    "lib/index.mjs": 'export { default } from "./agent.mjs"',
    "lib/agent.mjs": 'export default () => "done"',
    "cases.jsonl": '{"id":"c","input":"Hi"}',
    "bot/main.py": "import helper",
    "bot/helper.py": "",
    "pkg/__main__.py": "",
    "pkg/tools/__init__.py": "",
    "pkg/tools/pay.py": "",
  }
  const [here, there] = [workspace(files), workspace({ ...files, [file]: text })]
  const { pid } = await worker(there, [".", "--no-grading"], { NOFLUKE_STORE: here.store })
  expect(await here.nofluke([...EVAL, "--worker-wait", "100ms"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`:${pid} refuses: its version differs in ${part}. Gave up`),
  })
  expect(await query(here.store, "select from runs union all select from trials")).toEqual([])
})

test("a worker whose script was edited under it refuses the trials of the old version", async () => {
  const files = {
    "s.eval.yaml":
      "{ agents: { a: { command: [node, a.mjs] } }, cases: [{ id: c, input: Hi }], goals: [{ id: g, check: 'true' }] }",
    "a.mjs": 'console.log(JSON.stringify({ output: "done" }))',
  }
  const [here, there] = [workspace(files), workspace(files)]
  const { logged } = await worker(there, [".", "--no-grading"], { NOFLUKE_STORE: here.store })
  expect(await here.nofluke(EVAL)).toMatchObject({ code: 0 })
  there.write("a.mjs", `${files["a.mjs"]};`)
  expect(await here.nofluke([...EVAL, "--worker-wait", "100ms"])).toMatchObject({ code: 2 })
  await logged("have changed, so this worker refuses")
})

test("an agent that `noOutsideEffects` misspells is named", async () => {
  const { stderr } = await suiteWith('agents: { helper: () => "done" }, noOutsideEffects: ["helpr"]').nofluke(["eval"])
  expect(stderr).toContain('names "helpr", which is no agent. Did you mean "helper"?')
})
