import { statSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { corpus } from "../test/corpus/data.ts"
import { launch } from "./launch.ts"
import { percentile, report } from "./measure.ts"
import { phoenixRate } from "./phoenix.ts"
import { SPANS_PER_TRACE, send, spanBytes } from "./traffic.ts"

const SPANS = Number(process.env.BENCH_SPANS ?? 1_000_000)
const QUERIES = 300

/** Spans count once they are stored, graded and listed. Then the store is read, at rest and under further load. */
export default async function serve(folder: string): Promise<void> {
  const store = join(folder, "store")
  const policy = corpus("tau/retail.policy.yaml")
  const { url, stop } = await launch(["serve", "--port", "0", "--settle", "1s", "--store", store, "--policy", policy])
  let rate: number
  let peak: number
  try {
    const get = async (path: string) => (await fetch(url + path)).json() as Promise<Page & { pending: number }>
    const start = performance.now()
    const sent = await send(url, (count) => count < SPANS)
    while ((await get("/api/status")).pending > 0) await setTimeout(100)
    rate = sent / ((performance.now() - start) / 1000)
    const ids = await gradedIds(get)
    if (ids.length * SPANS_PER_TRACE !== sent) throw new Error(`${ids.length} runs were graded of ${sent} spans.`)
    report("mean size of a span", `${spanBytes().toFixed(0)} B`)
    report(`spans a second, over ${sent}`, rate.toFixed(0), { text: "at least 5,000", met: rate >= 5000 })
    report("size of the store", `${(statSync(join(store, "store.db")).size / 1e9).toFixed(2)} GB`)

    await read("at rest", get, ids)
    let reading = true
    const load = send(url, () => reading)
    await read("during ingest", get, ids)
    reading = false
    await load
    const searched = performance.now()
    await get("/api/runs?text=没有")
    report("a search that reads every run", `${(performance.now() - searched).toFixed(0)} ms`)
  } finally {
    peak = (await stop()).peakMegabytes
  }
  report("peak memory", `${peak.toFixed(0)} MB`, { text: "under 400 MB", met: peak < 400 })

  const phoenix = await phoenixRate(folder)
  if (phoenix === undefined) return report("Arize Phoenix", "not run: set BENCH_PHOENIX to its command")
  report("spans a second of Arize Phoenix on SQLite", phoenix.toFixed(0))
  report("ratio", `${(rate / phoenix).toFixed(1)}×`, { text: "at least 5×", met: rate >= 5 * phoenix })
}

interface Page {
  runs: { id: string; process: { status: string } }[]
  next?: string
}

async function gradedIds(get: (path: string) => Promise<Page>): Promise<string[]> {
  const ids: string[] = []
  for (let cursor: string | undefined = ""; cursor !== undefined; ) {
    const { runs, next } = await get(`/api/runs?limit=1000${cursor}`)
    ids.push(...runs.filter(({ process }) => process.status !== "unknown").map(({ id }) => id))
    cursor = next && `&cursor=${next}`
  }
  return ids
}

async function read(when: string, get: (path: string) => Promise<object>, ids: readonly string[]): Promise<void> {
  const filters = ["", "process=fail", "rule=identity-first", "agent=support&version=2", "verdict=lucky_pass"]
  const paths = {
    listing: (at: number) => `/api/runs?${filters[at % filters.length]}`,
    "opening a run": () => `/api/runs/${ids[Math.floor(Math.random() * ids.length)]}`,
  }
  for (const [name, pathOf] of Object.entries(paths)) {
    const times: number[] = []
    for (let at = 0; at < QUERIES; at++) {
      const start = performance.now()
      if ("error" in (await get(pathOf(at)))) throw new Error(`${name} was refused.`)
      times.push(performance.now() - start)
      await setTimeout(10)
    }
    const slow = percentile(times, 0.95)
    report(`${name} ${when}, p95`, `${slow.toFixed(1)} ms`, { text: "under 50 ms", met: slow < 50 })
  }
}
