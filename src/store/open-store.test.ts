import { hash } from "node:crypto"
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import Sqlite from "better-sqlite3"
import { sql } from "kysely"
import { describe, expect, onTestFinished, test } from "vitest"
import { InputError } from "../base/errors.ts"
import { openStore } from "./open-store.ts"
import { matching } from "./runs/list.ts"
import { runsByMode } from "./runs/modes.ts"
import { newestHolder, resultPage } from "./runs/read.ts"
import { openSqlite } from "./sqlite/open-sqlite.ts"
import { sqlStore } from "./store.ts"
import { scratchFolders } from "./testing/folders.ts"
import { evaluation, graded, idsOf } from "./testing/samples.ts"

const { fresh } = scratchFolders()
const fileIn = (folder) => join(folder, "store.db")
const connect = (folder) => new Sqlite(fileIn(folder))
const NEWER = "insert into migrations values (999, '2099-01-01')"

function hashes(folder) {
  // The -shm file is shared memory, which every reader writes to.
  const names = readdirSync(folder).filter((name) => !name.endsWith("-shm"))
  return names.map((name) => [name, hash("sha256", readFileSync(join(folder, name)))])
}

async function filled() {
  const folder = fresh()
  const store = await openStore(folder)
  await store.createEvaluation(evaluation("e"))
  await store.addRuns("e", [graded("a"), graded("b")])
  await store.close()
  return folder
}

async function opened(folder) {
  const store = await openStore(folder)
  onTestFinished(() => store.close())
  return store
}

async function refusal(promise) {
  await expect(promise).rejects.toThrow(InputError)
  return promise.catch((error) => error.message)
}

describe("the location", () => {
  test("a folder that we make is ignored by git, and one that was there is not", async () => {
    const [made, theirs] = [join(fresh(), "deep"), fresh()]
    mkdirSync(theirs)
    for (const folder of [made, theirs]) await (await openStore(folder)).close()
    expect(readFileSync(join(made, ".gitignore"), "utf8")).toBe("*\n")
    expect(readdirSync(theirs)).toEqual(["store.db"])
  })

  test("without create, a missing store is an error and nothing is made", async () => {
    const folder = fresh()
    expect(await refusal(openStore(folder, { create: false }))).toContain(`no store in ${folder}`)
    expect(existsSync(folder)).toBe(false)
    mkdirSync(folder)
    await refusal(openStore(folder, { create: false }))
    expect(readdirSync(folder)).toEqual([])
  })

  test.each([
    ["mysql://ann:hunter2@db.invalid/runs", "Give --store a folder"],
    ["jdbc:postgresql://db.invalid/runs?password=hunter2", "Give --store a folder"],
    ["ann:hunter2@db.invalid/runs", "no folder and no URL"],
    ['"postgres://ann:hunter2@db.invalid/runs"', "without quotes"],
    ["host=db.invalid password=hunter2", "no folder and no URL"],
    ["postgres:/ann:hunter2@db.invalid/runs", "URL cannot be read"],
    ["postgres://ann:12/hunter2@db.invalid/runs", "percent-encoded"],
    ["postgres://ann:12#hunter2@db.invalid/runs", "percent-encoded"],
    ["postgres://ann:12?hunter2@db.invalid/runs", "percent-encoded"],
  ])("%s is refused, unquoted", async (url, advice) => {
    const message = await refusal(openStore(url))
    expect(message).toContain(advice)
    expect(message).not.toMatch(/hunter2|ann:|db\.invalid/)
    expect(existsSync(url)).toBe(false)
  })

  test("a file or a blank is not a folder", async () => {
    expect(await refusal(openStore(fileIn(await filled())))).toContain("Give --store a folder")
    expect(await refusal(openStore(""))).toContain("Give --store a folder")
  })
})

describe("a store that must not be used", () => {
  test("one from a newer release is refused untouched", async () => {
    const folder = await filled()
    connect(folder).exec(NEWER).close()
    const before = hashes(folder)
    expect(await refusal(openStore(folder))).toMatch(/newer nofluke \(store version 999/)
    expect(hashes(folder)).toEqual(before)
  })

  test("so is one whose upgrade is still in the log of a process that died", async () => {
    const [live, folder] = [await filled(), fresh()]
    const connection = connect(live).exec(NEWER)
    cpSync(live, folder, { recursive: true })
    connection.close()
    const before = hashes(folder)
    expect(before.map(([name]) => name)).toContain("store.db-wal")
    expect(await refusal(openStore(folder))).toContain("newer nofluke")
    expect(hashes(folder)).toEqual(before)
  })

  test("one that is upgraded while open takes no more writes", async () => {
    const folder = await filled()
    const store = await opened(folder)
    connect(folder).exec(NEWER).close()
    expect(await refusal(store.addRuns("e", [graded("c")]))).toContain("newer nofluke")
  })

  test.each([
    ["text", (folder) => writeFileSync(fileIn(folder), "my notes\n".repeat(200))],
    ["one byte", (folder) => writeFileSync(fileIn(folder), "x")],
    ["another program's database", (folder) => connect(folder).exec("create table migrations (version)").close()],
  ])("%s is refused untouched", async (_, make) => {
    const folder = fresh()
    mkdirSync(folder)
    make(folder)
    const before = hashes(folder)
    expect(await refusal(openStore(folder))).toContain("not a nofluke store")
    expect(hashes(folder)).toEqual(before)
  })

  test("a file cut short is reported as damaged", async () => {
    const folder = await filled()
    truncateSync(fileIn(folder), 6000)
    expect(await refusal(openStore(folder))).toContain("is damaged")
  })

  test.each([
    "update run_bodies set body = x'ffff'",
    "delete from run_bodies",
    "update prompts set encoding = 'other'",
  ])("after `%s` the run is reported as damaged, and results still list", async (damage) => {
    const folder = await filled()
    connect(folder).exec(damage).close()
    const store = await opened(folder)
    expect(await refusal(store.getRun("a"))).toContain("is damaged")
    expect(await idsOf(store.results("e"))).toEqual(["a", "b"])
  })
})

describe("the database", () => {
  test("a full one says so, keeps none of the batch and goes on", async () => {
    const database = await openSqlite(await filled(), false)
    const store = await sqlStore(database)
    await sql`pragma max_page_count = 40`.execute(database.queries)
    const batch = Array.from({ length: 2000 }, (_, index) => graded(`r${index}`))
    expect(await refusal(store.addRuns("e", batch))).toContain("the disk is full")
    await store.addRuns("e", [graded("c")])
    expect(await idsOf(store.results("e"))).toEqual(["a", "b", "c"])
    await store.close()
  })

  test("commits go through a synced write-ahead log", async () => {
    const { queries } = await openSqlite(await filled(), false)
    const { rows } = await sql`select * from pragma_journal_mode, pragma_synchronous`.execute(queries)
    expect(rows).toEqual([{ journal_mode: "wal", synchronous: 2 }])
    await queries.destroy()
  })

  test("a store opens and reads while another connection holds the write lock", async () => {
    const folder = await filled()
    const writer = connect(folder).exec("begin immediate; delete from runs")
    expect(await idsOf((await opened(folder)).results("e"))).toEqual(["a", "b"])
    writer.close()
  })

  test("pages and look-ups seek in an index, and sort nothing", async () => {
    const { queries } = await openSqlite(await filled(), false)
    const plan = async (query) => (await query.explain(undefined, sql`query plan`)).map((row) => row.detail).join("\n")
    expect(await plan(resultPage(queries, 1, {}, 9))).toMatch(/^SEARCH .*\(evaluation=\? AND seq>\?\)$/)
    expect(await plan(resultPage(queries, 1, { verdict: "pass" }, 9))).toMatch(/^SEARCH .*verdict=\? AND seq>\?\)$/)
    expect(await plan(newestHolder(queries, "a"))).toMatch(/SEARCH runs .*\(evaluation=\? AND id=\?\)$/)
    for (const [filter, seek] of [
      [{}, "runs_by_time"],
      [{ user: "ann" }, "runs_by_person (person=?"],
      [{ rule: "known", tool: "refund" }, "findings_by_rule (rule=?"],
      [{ cause: "agent" }, "runs_by_time"],
    ]) {
      const steps = await plan(matching(queries, filter, undefined, [9, "a"]))
      expect([steps.split("\n")[0], steps]).toEqual([
        expect.stringContaining(seek),
        expect.not.stringMatching(/SCAN|TEMP/),
      ])
    }
    expect(await plan(matching(queries, { rule: "known" }, 1, [9, ""]))).not.toMatch(/SCAN|TEMP/)
    for (const filter of [
      {},
      { from: 1 },
      { from: 1, to: 9 },
      { service: "shop" },
      { service: "shop", from: 1, to: 9 },
    ])
      expect(await plan(runsByMode(queries, filter))).toContain("INDEX runs_by_mode")
    await queries.destroy()
  })
})
