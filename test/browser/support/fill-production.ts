import { readFileSync } from "node:fs"
import { join } from "node:path"
import { CAPTURE_NAMES, CAPTURES, capture } from "../../support/otlp-pieces.ts"
import { traces } from "../../support/spans.ts"
import { traffic } from "./contents/traffic.ts"
import { startServer } from "./start-server.ts"
import { until } from "./until.ts"

const RUNS_PER_REQUEST = 100

/** Gives the ids of served `runs` and of `captures` by name, and those of the open `incidents` by subject. */
export async function fillProduction(folder, peers) {
  const ids = await withServer(folder, async (server) => {
    const sent = { captures: await sendCaptures(server), runs: await sendTraffic(server) }
    await until("the runs to be graded and judged", () => isAtRest(server))
    return sent
  })
  // The signals are checked at each start, so this one shows them all of the traffic, and never a part.
  const incidents = await withServer(folder, async (server) => {
    const signals = () => server.get("/api/signals")
    await until("an alert", async () => peers.alerts.length > 0 && (await signals()).undelivered.length === 0, 60_000)
    return Object.fromEntries((await signals()).open.map(({ subject, id }) => [subject, id]))
  })
  return { ...ids, incidents }
}

async function withServer(folder, work) {
  const server = await startServer(folder, { args: ["--settle", "300ms", "--idle", "300ms"] })
  try {
    return await work(server)
  } finally {
    await server.stop()
  }
}

async function sendCaptures(server) {
  const ids = {}
  for (const [number, name] of CAPTURE_NAMES.entries()) {
    const { truth, pieces } = capture(name)
    // Under their shared id they would become one run. An id of the same length leaves protobuf whole.
    const ownId = `conv-refund-${101 + number}`
    for (const { file, path, contentType } of truth.requestsInArrivalOrder) {
      const body = readFileSync(join(CAPTURES, name, file), "latin1").replaceAll("conv-refund-001", ownId)
      await server.post(path, Buffer.from(body, "latin1"), contentType)
    }
    ids[name] = pieces[0].trace
  }
  return ids
}

async function sendTraffic(server) {
  const runs = traffic(Date.now())
  for (let from = 0; from < runs.length; from += RUNS_PER_REQUEST) {
    const spans = runs.slice(from, from + RUNS_PER_REQUEST).flatMap((run) => run.spans)
    await server.post("/v1/traces", traces(spans))
  }
  return Object.fromEntries(runs.filter(({ name }) => name).map(({ name, id }) => [name, id]))
}

async function isAtRest(server) {
  if ((await server.get("/api/status")).pending > 0) return false
  if ((await server.get("/api/signals")).judge.queued > 0) return false
  for (let cursor = ""; cursor !== undefined; ) {
    const { runs, next } = await server.get(`/api/runs?limit=1000${cursor}`)
    if (runs.some(({ judging }) => ["waiting", "queued"].includes(judging.status))) return false
    cursor = next && `&cursor=${next}`
  }
  return true
}
