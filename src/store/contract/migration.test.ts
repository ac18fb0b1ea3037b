import { mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import Sqlite from "better-sqlite3"
import { expect, onTestFinished, test } from "vitest"
import { onPostgres, query } from "../../../test/support/stores.ts"
import { trendsOf } from "../../monitor/measures/trends.ts"
import { openDatabase } from "../location.ts"
import { openStore } from "../open-store.ts"
import { SERVED } from "../runs/graded-run.ts"
import { MIGRATIONS, migrate } from "../schema/migrate.ts"
import { freshStores } from "../testing/folders.ts"
import { graded, idsOf } from "../testing/samples.ts"

const fresh = freshStores()
const read = (name) => readFileSync(join(import.meta.dirname, "../../../test/fixtures/releases/0.1.0", name), "utf8")
const [report, served] = ["report.json", "served.json"].map((name) => JSON.parse(read(name)))
const { evaluation } = report

/** The store of release 0.1.0, which no later one has opened. */
async function released(...changes) {
  const place = fresh()
  if (onPostgres()) await query(place, read("postgres.sql"))
  else {
    mkdirSync(place)
    new Sqlite(join(place, "store.db")).exec(read("sqlite.sql")).close()
  }
  for (const change of changes) await query(place, change)
  return place
}

async function opened(place) {
  const store = await openStore(place)
  onTestFinished(() => store.close())
  return { store, listed: async (filter) => (await store.listRuns(filter, 1000)).runs.map(({ id }) => id) }
}

const OF_TABLES = "from sqlite_schema as t, pragma"
const CATALOGUE = {
  sqlite: [
    `select t.name as owner, c.* ${OF_TABLES}_table_info(t.name) as c where t.type = 'table' order by 1, 2`,
    `select t.name, k."from", k."table", k."to", on_delete ${OF_TABLES}_foreign_key_list(t.name) as k order by 1, 2`,
    "select type, name, tbl_name, sql like '%autoincrement%' from sqlite_schema order by name",
    "select replace(sql, '\"', '') from sqlite_schema where type = 'index' order by name",
  ],
  postgres: [
    `select table_name, column_name, ordinal_position, data_type, is_nullable, column_default
      from information_schema.columns where table_schema = 'nofluke' and table_name !~ '_[0-9]+$' order by 1, 3`,
    `select conrelid::regclass::text, conname, pg_get_constraintdef(oid) from pg_constraint
      where connamespace = 'nofluke'::regnamespace and conrelid::regclass::text !~ '_[0-9]+$' order by 1, 2`,
    "select indexdef from pg_indexes where schemaname = 'nofluke' and tablename !~ '_[0-9]+$' order by indexname",
    "select sequencename, max_value::text, cycle from pg_sequences where schemaname = 'nofluke' order by 1",
    "select partrelid::regclass::text, pg_get_partkeydef(partrelid) from pg_partitioned_table order by 1",
  ],
}

async function catalogueOf(place) {
  const parts = []
  for (const text of CATALOGUE[onPostgres() ? "postgres" : "sqlite"]) parts.push(await query(place, text))
  return parts
}

test("a new store has the tables, keys and indexes of one that was upgraded", async () => {
  const places = [fresh(), await released()]
  for (const place of places) await (await openStore(place)).close()
  const [made, upgraded] = await Promise.all(places.map(catalogueOf))
  expect(made.map((rows) => rows.length > 0)).not.toContain(false)
  expect(made).toEqual(upgraded)
})

test("old runs of both kinds open, and are found by rule, tool, layer and text", async () => {
  const { store, listed } = await opened(await released())
  expect(await idsOf(store.results(evaluation))).toEqual(["careful", "lucky"])
  const { conclusion } = await store.getEvaluation(evaluation)
  expect(conclusion).toMatchObject({
    warningDetails: conclusion.warnings.map((message) => ({ message })),
    gate: { reasonDetails: [{ message: report.gate.reasons[0] }] },
  })
  const lucky = await store.getRun("lucky")
  expect(lucky).toMatchObject({ evaluation: { id: evaluation }, result: { verdict: "lucky_pass" } })
  expect(lucky.result.process.findings).toMatchObject([{ message: expect.stringContaining("A1 had not been seen") }])
  expect(await store.getRun(served.id, SERVED)).toMatchObject({ run: { steps: served.steps }, result: served.grade })

  const { rule, tool, layer } = served.grade.process.findings[0]
  for (const filter of [{ rule }, { tool }, { rule, tool, layer }, { process: "fail", text: "REFUND" }])
    expect([await listed(filter), await listed({ ...filter, evaluation })]).toEqual([[served.id], ["lucky"]])
  for (const filter of [{ rule: "allowlist" }, { code: "any" }, { text: "never said" }])
    expect([await listed(filter), await listed({ ...filter, evaluation })]).toEqual([[], []])
})

test("an old served run is found by its judging", async () => {
  const { listed } = await opened(await released())
  expect([await listed({ judging: "judged" }), await listed({ judging: "skipped" })]).toEqual([[served.id], []])
})

test("an old served run that broke a rule is in that rule's failure mode, and keeps its grade", async () => {
  const { store, listed } = await opened(await released())
  const mode = "rule_broken:known-order"
  expect(await store.modes({}, 10)).toMatchObject({
    runs: 1,
    largest: [{ newest: [{ id: served.id, cause: { mode } }] }],
  })
  expect(await listed({ mode })).toEqual([served.id])
  expect(await store.getRun(served.id, SERVED)).toMatchObject({ result: served.grade, cause: { mode } })
})

test("the runs of an evaluation in a store of version 7 are found by the modes that they were graded with", async () => {
  const place = await released()
  const database = await openDatabase(place, "default", false)
  await migrate(database, MIGRATIONS.slice(0, 1))
  await database.queries.destroy()
  const summary = JSON.stringify({ ...graded("careful").result, cause: { kind: "agent", message: "", mode: "crash" } })
  await query(place, `update runs set summary = '${summary}' where id = 'careful'`)
  expect(await (await opened(place)).listed({ evaluation, mode: "crash" })).toEqual(["careful"])
})

test("old measures say of which question, model and version their scores are", async () => {
  const { store } = await opened(await released())
  const { series } = await trendsOf(store.measures, { from: Date.UTC(2026, 0), to: Date.UTC(2028, 0) })
  const values = { question: "done", model: "scripted", version: "199d94b6d0" }
  expect(series).toEqual({ "done (scripted, version 199d94b6d0)": { code: "judge_series", values } })
})

test("an old label keeps its run and its judgement, until that run is deleted", async () => {
  const { store, listed } = await opened(await released())
  expect(await store.labels.hasAny((await store.getRun(served.id)).run)).toBe(true)
  expect(await store.labels.items()).toMatchObject([{ id: served.id, labels: [{}], verdicts: [{}] }])
  expect((await store.judgeJobs.of([served.id])).get(served.id).status).toBe("judged")
  expect(await store.traffic.forget({ user: "ann" })).toBe(1)
  expect([await store.labels.items(), await listed({ rule: "known-order" })]).toEqual([[], []])
  expect(await listed({ evaluation })).toEqual(["careful", "lucky"])
})

test("many runs keep their order and their bodies, though a served run had the same key", async () => {
  const numbers = "with recursive n(i) as (select 3 union all select i + 1 from n where i < 350)"
  const { store, listed } = await opened(
    await released(
      `${numbers} insert into runs select i, 1, 'r' || (1000 - i), verdict, result from n, runs where seq = 2 - i % 2`,
      `${numbers} insert into run_bodies select i, prompt, encoding, body from n, run_bodies where run = 2 - i % 2`,
      `insert into live_runs select 5, 'twin', key, service, agent, version, person, conversation, verdict, process,
        started_at, received_at, revision, digest, summary from live_runs`,
      "insert into live_findings values (5, 'known-order', 1, 'twin')",
    ),
  )
  await store.addRuns(evaluation, [graded("later")])
  const alternating = Array.from({ length: 350 }, (_, at) => (at % 2 ? "lucky" : "careful"))
  expect(await idsOf(store.results(evaluation))).toEqual([...alternating, "later"])
  expect(await listed({ evaluation })).toEqual([...alternating, "later"])
  expect(await listed({ evaluation, rule: "known-order" })).toEqual(Array(175).fill("lucky"))
  // It has no body, so only the old index says which rule it broke.
  expect(await listed({ rule: "known-order" })).toHaveLength(2)
  expect(await store.getRun("twin")).toMatchObject({ damaged: true })
})

test("a damaged run does not stop the upgrade, and is reported when it is read", async () => {
  const { store } = await opened(
    await released(
      "update run_bodies set encoding = 'other' where run = 1",
      "update runs set result = '{' where seq = 1",
    ),
  )
  await expect(store.getRun("careful")).rejects.toThrow("is damaged")
  expect(await store.getRun("lucky")).toMatchObject({ result: { verdict: "lucky_pass" } })
})

test("an upgrade that fails part of the way changes nothing, and a later step runs once", async () => {
  const place = await released()
  const before = await catalogueOf(place)
  const database = await openDatabase(place, "default", false)
  onTestFinished(() => database.queries.destroy())
  const addTable = (name) => (db) => db.schema.createTable(name).addColumn("id", "text").execute()
  const failing = () => Promise.reject(new Error("power cut"))
  await expect(migrate(database, [...MIGRATIONS, addTable("agents"), failing])).rejects.toThrow("power cut")
  expect(await catalogueOf(place)).toEqual(before)
  expect(await query(place, "select max(version) as version from migrations")).toEqual([{ version: 6 }])

  await migrate(database, [...MIGRATIONS, addTable("agents")])
  await migrate(database, [...MIGRATIONS, addTable("agents"), addTable("variants")])
  for (const table of ["agents", "variants"]) expect(await database.hasTable(database.queries, table)).toBe(true)
})

test("a store from before the first release is refused untouched", async () => {
  const place = await released("delete from migrations where version = 6")
  const before = await catalogueOf(place)
  await expect(openStore(place)).rejects.toThrow(/store version 5.*nofluke 0\.1\.0/)
  expect(await catalogueOf(place)).toEqual(before)
})
