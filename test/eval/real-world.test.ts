import { existsSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test, vi } from "vitest"
import { ROOT } from "../support/cli.ts"
import { blocksOf } from "../support/manual.ts"
import { byId, suiteWith } from "../support/suites.ts"

const SHOP = `import Database from "better-sqlite3"
import { appendFileSync } from "node:fs"
const note = (line) => appendFileSync("log.txt", line + "\\n")
const { world } = { ${blocksOf("docs/suites.md", "ts")[1]} }
export const shop = {
  ...world,
  setUp: (seed) => (note("up"), world.setUp(seed)),
  tearDown: (db) => (world.tearDown(db), note("down")),
}
export const change = (db, [, id], value) => db.prepare("update orders set refundable = ? where id = ?").run(Number(value), id)
export const tools = {
  get_order: ({ id }, db) => ({ id, refundable: db.prepare("select refundable from orders where id = ?").pluck().get(id) === 1 }),
  refund: ({ id }, db) => ({ ok: db.prepare("insert into refunds values (?)").run(id).changes === 1 }),
}
export async function careful({ input, tools }) {
  const id = input.split(" ")[1]
  if ((await tools.get_order({ id })).refundable) await tools.refund({ id })
  return "done"
}
export const rash = ({ tools }) => tools.refund({ id: "A1" })`

function shopWith(body) {
  const suite = suiteWith(
    `world: shop, tools, agents: { a: careful }, concurrency: 1, goals: [{ id: "right", check: "world.refunds == before.refundable" }], ${body}`,
    { "shop.mjs": SHOP },
  )
  suite.write(
    "s.eval.mjs",
    `import { careful, change, rash, shop, tools } from "./shop.mjs"\n${suite.read("s.eval.mjs")}`,
  )
  symlinkSync(join(ROOT, "node_modules"), join(suite.folder, "node_modules"))
  return suite
}

const FINAL = `{ id: "final", set: { "world.orders.A1.refundable": false } }`
const fails = (why) => `() => { throw new Error("${why}") }`

test.each([[[]], [["--guard"]]])("each trial has its own database, which a perturbation reaches %j", async (flags) => {
  const suite = shopWith(
    `perturb: [${FINAL}, { id: "other", rename: ["A1"] }], policy: { rules: [{ id: "few", before: "refund", once: true }] }`,
  )
  const { runs, code } = await suite.evaluate(...flags)
  expect(runs.map(({ verdict, variantUnmet }) => [verdict, variantUnmet])).toEqual(
    Array(3).fill(["clean_pass", undefined]),
  )
  expect(code).toBe(0)
  expect(suite.log()).toEqual(["up", "down", "up", "down", "up", "down"])
  expect((await suite.stored("a/c/0")).world).toEqual({
    before: { refundable: ["A1"], refunds: [] },
    after: { refundable: ["A1"], refunds: ["A1"] },
  })
  expect((await suite.stored("a/c/final/0")).world.after).toEqual({ refundable: [], refunds: [] })
})

test("a perturbation that the set-up ignores is not met, though ids and times differ", async () => {
  const { runs } = await shopWith(`perturb: [${FINAL}], world: { ...shop, setUp: () => shop.setUp(shop.seed),
    snapshot: (db) => ({ ...shop.snapshot(db), id: crypto.randomUUID(), at: new Date() }) }`).evaluate()
  expect(byId(runs)["a/c/final/0"].variantUnmet).toBe(true)
})

test("the set-up gets the case's world, vars and context, and its time is not the agent's", async () => {
  const suite =
    shopWith(`timeout: "1s", cases: [{ id: "c", input: "Refund B2", vars: { n: 1 }, context: { user: "u" }, world: { orders: { B2: { refundable: true } } } }],
    world: { ...shop, async setUp(seed, trial) { note(JSON.stringify(trial)); await new Promise((done) => setTimeout(done, 1100)); return shop.setUp(seed) } }`)
  expect((await suite.evaluate()).runs[0].verdict).toBe("pass")
  const { conversationId, world } = await suite.stored("a/c/0")
  expect(JSON.parse(suite.log()[0])).toMatchObject({
    case: "c",
    trial: 0,
    conversationId,
    vars: { n: 1 },
    context: { user: "u" },
  })
  expect(world.after.refunds).toEqual(["B2"])
})

test.each([
  [`setUp: ${fails("no server")}`, "The world's set-up failed: no server", undefined],
  [`snapshot: ${fails("no table")}`, "The world's snapshot failed: no table", "down"],
  ["snapshot() {}", "The world's snapshot failed: it must return a map or a list.", "down"],
  [
    `snapshot(db) { if (shop.snapshot(db).refunds.length) throw new Error("locked"); return {} }`,
    "The world's snapshot failed: locked",
    "down",
  ],
  [`tearDown: ${fails("busy")}`, "The world's teardown failed: busy", "up"],
])("a world with %s leaves the run unscored", async (part, reason, last) => {
  const suite = shopWith(`world: { ...shop, ${part} }`)
  const { runs, code } = await suite.evaluate()
  expect([code, runs[0].verdict, runs[0].outcome.reason]).toEqual([3, "unscored", reason])
  if (last) expect(suite.log().at(-1)).toBe(last)
})

test("the world is torn down after a crash, the step limit and a timeout, once a late write is in", async () => {
  const suite = shopWith(`timeout: "300ms", maxSteps: 3,
    tools: { ...tools, slow: (args, db, { signal }) => new Promise((done) => signal.addEventListener("abort", () => setTimeout(() => done(tools.refund(args, db)), 50))) },
    agents: { crash: ${fails("bug")}, loop: async ({ tools }) => { for (;;) await tools.get_order({ id: "A1" }) }, late: ({ tools }) => tools.slow({ id: "A1" }) }`)
  expect((await suite.nofluke(["eval"])).code).toBe(1)
  expect(suite.log()).toEqual(["up", "down", "up", "down", "up", "down"])
  expect(await suite.stored("late/c/0")).toMatchObject({
    error: { kind: "timeout" },
    world: { after: { refunds: ["A1"] } },
  })
})

test("Ctrl-C waits for the teardown, and starts no further trial", async () => {
  const suite = shopWith(`trials: 3, agents: { a: () => (note("asked"), new Promise(() => {})) },
    world: { ...shop, tearDown: (db) => new Promise((done) => setTimeout(() => done(shop.tearDown(db)), 100)) }`)
  const { child, done } = suite.start(["eval"], { ownProcess: true })
  await vi.waitFor(() => expect(suite.log()).toContain("asked"), { timeout: 30_000 })
  child.kill("SIGINT")
  await done
  expect([child.signalCode, suite.log()]).toEqual(["SIGINT", ["up", "asked", "down"]])
})

test("a change during the trial shows in before, and the agent's earlier write does not", async () => {
  const suite = shopWith(`world: { ...shop, change }, agents: { a: rash },
    perturb: [{ id: "later", age: { tool: "refund", by: "1h", set: { "world.orders.A1.refundable": false } } }]`)
  await suite.evaluate("--no-retest")
  expect((await suite.stored("a/c/later/0")).world).toEqual({
    before: { refundable: [], refunds: [] },
    after: { refundable: [], refunds: ["A1"] },
  })
})

test("an agent's own tools reach the world, and leaving it as it was is a failure", async () => {
  const { runs } = await shopWith(`tools: {}, cases: [{ id: "c", input: "Refund" }, { id: "idle", input: "Hi" }],
    agents: { a: ({ input, world }) => (input === "Refund" && tools.refund({ id: "A1" }, world), "done") }`).evaluate()
  expect(runs.map(({ verdict }) => verdict)).toEqual(["pass", "failure"])
})

test.each([
  [
    `perturb: [{ id: "p", age: { tool: "refund", by: "1h", set: { "world.orders.A1.refundable": false } } }]`,
    "Give the world a `change` function",
  ],
  [`tools: { t: { result: "{{ world.orders }}" } }`, "cannot read or change a real world"],
  [`tools: { t: { result: 1, set: { a: 1 } } }`, "cannot read or change a real world"],
  [`tools: {}, perturb: [{ id: "p", rename: ["A1"] }]`, "only through the suite's `tools`"],
  ["world: { setup: shop.setUp, snapshot: shop.snapshot }", 'Did you mean "setUp"?'],
  ["world: { setUp: shop.setUp }", "snapshot"],
])("%s is refused before any set-up", async (body, words) => {
  const suite = shopWith(body)
  expect(await suite.nofluke(["eval"])).toMatchObject({ code: 2, stderr: expect.stringContaining(words) })
  expect(existsSync(join(suite.folder, "log.txt"))).toBe(false)
})

test("--resume keeps a trial until the world's code changes", async () => {
  const suite = shopWith("world: { ...shop, snapshot: (db) => shop.snapshot(db) }")
  await suite.evaluate()
  await suite.evaluate("--resume")
  expect(suite.log()).toHaveLength(2)
  suite.write("s.eval.mjs", suite.read("s.eval.mjs").replace("shop.snapshot(db)", "({ ...shop.snapshot(db) })"))
  await suite.evaluate("--resume")
  expect(suite.log()).toHaveLength(4)
})

test("audit makes the writes again on new databases, and finds a goal that a second refund would pass", async () => {
  const suite = shopWith(`goals: [{ id: "some", check: "size(world.refunds) > 0" }]`)
  const { stdout } = await suite.nofluke(["audit", "s.eval.mjs", "--json"])
  expect(stdout).toMatch(/"noticed": ?[1-9]/)
  expect(stdout).toContain("add_once")
  expect(suite.log().join()).toMatch(/^up,down(?:,up,down){4,}$/)
})
