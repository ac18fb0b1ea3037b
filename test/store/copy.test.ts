import { join } from "node:path"
import { expect, test } from "vitest"
import { COPIED } from "../../src/store/copy/copy-project.ts"
import { copyStore } from "../../src/store/copy/copy-store.ts"
import { createProject, openStore } from "../../src/store/open-store.ts"
import { evaluation, graded, idsOf } from "../../src/store/testing/samples.ts"
import { workspace } from "../support/cli.ts"
import { chat } from "../support/judging.ts"
import { judgedRuns, judgingServer, live, POLICY, REFUND } from "../support/monitored.ts"
import { eventually, serve } from "../support/server.ts"
import { query } from "../support/stores.ts"

const FOLDER = { NOFLUKE_STORE: "old", NOFLUKE_KEY: "" }
const SECRET = "sk-proj-Zq8Lm3Vx7Tb1Nc5Rd9Hy2Kf6"
const textOf = async ({ request }, path) => (await request(path)).text()

async function rowsOf(store, table) {
  const plain = (value) => (Buffer.isBuffer(value) ? value.toString("hex") : String(value))
  return (await query(store, `select * from ${table}`)).map((row) => Object.values(row).map(plain).join()).sort()
}

test("a folder's store is copied whole, and is served on as if nothing had happened", async () => {
  const signals = { every: "100ms", rules: { limit: "40%", minRuns: 1 } }
  const monitor = { signals, alerts: [{ url: "$HOOK" }] }
  const daily = { id: "daily", before: ["refund", "pay"], limit: { max: 9, within: "24h" } }
  const files = {
    "r.jsonl": JSON.stringify({ ...chat("r1", "退款 \0", "Done"), system: "Be brief." }),
    "policy.json": JSON.stringify({ rules: [...JSON.parse(POLICY).rules, daily] }),
  }
  const env = { ...FOLDER, HOOK: `${(await serve()).url}/no-hook` }
  const old = await judgingServer({ sample: 1 }, { monitor, files, env })
  const { place } = old
  await place.nofluke(["grade", "r.jsonl", "--ask", "Was it done?"], { env })
  const { id, request } = live({ calls: [REFUND], user: SECRET })
  await old.send(request)
  await judgedRuns(old)
  await old.post("/api/labels", { run: id, question: "done", score: 1, by: "test" })
  await old.post("/api/guard/begin", { session: "s" })
  const paid = await old.post("/api/guard/call", { session: "s", requestId: "r", tool: "pay", args: {} })
  expect(await paid.json()).toMatchObject({ status: "allowed" })
  await judgedRuns(old)
  await eventually(async () => expect((await old.get("/api/signals")).undelivered).toHaveLength(1))
  const exported = await textOf(old, "/api/export")
  await old.stop()
  await place.nofluke(["project", "create", "shop"], { env })
  await place.nofluke(["grade", "r.jsonl", "--outcome", "pass", "--project", "shop"], { env })
  const { token } = await place.json(["token", "create", "--scope", "write"], { env })

  const copied = await place.nofluke(["copy", "--to", place.store], { env })
  expect(copied).toMatchObject({ code: 0, stdout: expect.stringContaining("shop: 1 evaluation, 1 graded run") })
  expect(copied.stdout + copied.stderr).not.toContain("hunter2")
  for (const table of COPIED) {
    const rows = await rowsOf(join(place.folder, "old"), table)
    expect([table, rows.length > 0, await rowsOf(place.store, table)]).toEqual([table, true, rows])
  }
  expect(await place.nofluke(["show", "r1", "--project", "shop"])).toMatchObject({ code: 0 })

  const start = (key) => serve([], { place, env: { HOOK: env.HOOK, NOFLUKE_KEY: key } })
  await expect(start("")).rejects.toThrow("needs a key")
  await expect(start("a".repeat(64))).rejects.toThrow("has another key")
  const moved = (await start(place.read("old/key"))).as(token)
  expect(await textOf(moved, "/api/export")).toBe(exported)
  expect((await moved.request("/api/guard/session?session=s")).status).toBe(200)
  await moved.send(live({ user: SECRET }).request)
  expect(await place.nofluke(["grade", "r.jsonl", "--outcome", "pass"])).toMatchObject({ code: 0 })
  expect(await (await moved.request(`/api/runs?user=${SECRET}`, { method: "DELETE" })).json()).toEqual({ deleted: 2 })

  expect(await place.nofluke(["copy", "--to", place.store], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/already holds data|is in use/),
  })
})

const IDS = Array.from({ length: 900 }, (_, at) => `r${at}`)

/** A store of two projects, whose copy was cut off after `rows` rows. */
async function interrupted(rows) {
  const { folder, store: to } = workspace()
  const from = join(folder, "old")
  const home = await openStore(from)
  await createProject(from, home, "shop")
  for (const store of [home, await openStore(from, { project: "shop" })]) {
    await store.createEvaluation(evaluation("e"))
    await store.addRuns(
      "e",
      IDS.map((id) => graded(id)),
    )
    await store.close()
  }
  const progress = (done) => done >= rows && expect.fail("Power cut")
  await expect(copyStore(from, to, { note() {}, progress })).rejects.toThrow("Power cut")
  await expect(openStore(to, { project: "shop" })).rejects.toThrow("has not finished")
  const [notes, steps] = [[], []]
  const resume = () => copyStore(from, to, { note: (text) => notes.push(text), progress: (done) => steps.push(done) })
  const idsIn = async (project) => {
    const store = await openStore(to, { project })
    expect((await store.getRun("r899")).run).toEqual(graded("r899").run)
    return idsOf(store.results("e")).finally(() => store.close())
  }
  return { from, resume, notes, steps, idsIn }
}

test.each([400, 2500])("a copy that was cut off after %i rows goes on from there", async (rows) => {
  const { resume, notes, steps, idsIn } = await interrupted(rows)
  await resume()
  expect([notes, steps[0] >= 400]).toEqual([["Going on with an unfinished copy."], true])
  expect([await idsIn("default"), await idsIn("shop")]).toEqual([IDS, IDS])
})

test.each(["default", "shop"])("a copy begins again where the project %s has changed since", async (project) => {
  const { from, resume, idsIn } = await interrupted(3000)
  const store = await openStore(from, { project })
  await store.addRuns("e", [graded("late")]).finally(() => store.close())
  await resume()
  expect([await idsIn(project), await idsIn(project === "shop" ? "default" : "shop")]).toEqual([[...IDS, "late"], IDS])
})
