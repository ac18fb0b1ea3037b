import { readFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import pg from "pg"
import { DAY } from "../src/base/duration.ts"
import { openStore } from "../src/store/open-store.ts"
import { corpus } from "../test/corpus/data.ts"
import { createDatabase, startPostgres } from "../test/support/services.ts"
import { launch } from "./launch.ts"
import { CLI, measure, report } from "./measure.ts"
import { SPANS_PER_TRACE, send } from "./traffic.ts"

const SPANS = Number(process.env.BENCH_SPANS ?? 500_000)
const ENV = { NOFLUKE_KEY: "" }
const POLICY = ["--policy", corpus("tau/retail.policy.yaml")]
const TICKS_PER_SECOND = 100

/** The same traffic into each store. PostgreSQL has its default settings, and shares the cores with all else. */
export default async function postgres(folder: string): Promise<void> {
  const embedded = join(folder, "store")
  const sqlite = await ingest("SQLite", embedded, ENV)
  const env = { NOFLUKE_KEY: readFileSync(join(embedded, "key"), "utf8") }
  const server = await startPostgres()
  try {
    const url = createDatabase(server.url)
    const rate = await ingest("PostgreSQL", url, env)
    report("ratio", `${(rate / sqlite).toFixed(2)}×`, { text: "at least 0.5×", met: rate >= sqlite / 2 })
    report("CPU of PostgreSQL, per 1,000 spans", perThousand(cpuOf(server.folder)))
    const client = new pg.Client(url)
    await client.connect()
    const size = "pg_database_size(current_database()) as size, pg_current_wal_lsn() - '0/0' as log"
    const [bytes] = (await client.query(`select ${size}`)).rows
    report(
      "per span, in the database and to its log",
      `${(bytes.size / SPANS).toFixed(0)}, ${(bytes.log / SPANS).toFixed(0)} B`,
    )

    const split = createDatabase(server.url)
    const worker = await launch(["worker", "--store", split, ...POLICY], env)
    await ingest("PostgreSQL with a worker", split, env, ["--no-grading"])
    const { cpuSeconds, peakMegabytes } = await worker.stop()
    report("its worker: CPU per 1,000 spans, memory", `${perThousand(cpuSeconds)}, ${peakMegabytes.toFixed(0)} MB`)

    const later = Math.floor(Date.now() / DAY) + 40
    await client.query(
      `create or replace function nofluke.today() returns bigint language sql as 'select ${later}::bigint'`,
    )
    await client.end()
    const store = await openStore(url)
    await timed("retention of all these runs, as of 40 days on", () =>
      store.traffic.forget({ before: (later - 30) * DAY }),
    )
    await store.close()
    await timed("copy from SQLite", () =>
      measure([CLI, "copy", "--store", embedded, "--to", createDatabase(server.url)]),
    )
    await timed("backup of PostgreSQL", () => measure([CLI, "backup", join(folder, "backup"), "--store", split]))
  } finally {
    await server.remove()
  }
}

/** Gives spans a second. They count once they are stored, graded and listed. */
async function ingest(name: string, store: string, env: NodeJS.ProcessEnv, more: string[] = []): Promise<number> {
  const { url, stop } = await launch(
    ["serve", "--port", "0", "--settle", "1s", "--store", store, ...POLICY, ...more],
    env,
  )
  try {
    const get = async (path: string) => (await fetch(url + path)).json() as Promise<{ pending: number; runs: number }>
    const start = performance.now()
    const sent = await send(url, (count) => count < SPANS)
    while ((await get("/api/status")).pending > 0) await setTimeout(250)
    const rate = sent / ((performance.now() - start) / 1000)
    const { runs } = await get("/api/trends")
    if (runs * SPANS_PER_TRACE !== sent) throw new Error(`${runs} runs were made of ${sent} spans.`)
    report(`spans a second into ${name}`, rate.toFixed(0))
    return rate
  } finally {
    const { cpuSeconds, peakMegabytes } = await stop()
    report("its server: CPU per 1,000 spans, memory", `${perThousand(cpuSeconds)}, ${peakMegabytes.toFixed(0)} MB`)
  }
}

const perThousand = (seconds: number): string => `${((seconds * 1e6) / SPANS).toFixed(0)} ms`

/** What the server's processes have used, as Linux counts it: the ended ones with their parent, the others by themselves. */
function cpuOf(folder: string): number {
  const [pid] = readFileSync(join(folder, "postmaster.pid"), "utf8").split("\n")
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ")
  const ticks = [pid, ...children].flatMap((one) => readFileSync(`/proc/${one}/stat`, "utf8").split(" ").slice(13, 17))
  return ticks.reduce((sum, one) => sum + Number(one), 0) / TICKS_PER_SECOND
}

async function timed(name: string, work: () => unknown): Promise<void> {
  const start = performance.now()
  await work()
  report(name, `${((performance.now() - start) / 1000).toFixed(1)} s`)
}
