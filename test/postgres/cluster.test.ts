import { setTimeout } from "node:timers/promises"
import { expect, onTestFinished, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { says } from "../support/judging.ts"
import { judgedRuns, judgingServer, live, POLICY, REFUND } from "../support/monitored.ts"
import { jsonServer } from "../support/scripted-model.ts"
import { eventually, serve } from "../support/server.ts"
import { createDatabase, startPostgres } from "../support/services.ts"
import { traces, turn } from "../support/spans.ts"
import { query } from "../support/stores.ts"
import { QUEUES, queueOn, worker } from "./support.ts"

const signals = { every: "100ms", rules: { limit: "40%", minRuns: 1 } }
const statusOf = async (url) => (await fetch(url)).status

test.each(QUEUES)(
  "with the queue on %s, a killed server, a killed worker and a crashed PostgreSQL lose no span and double no result",
  async (kind) => {
    const [postgres, hook, queue] = [await startPostgres(), await jsonServer(() => ({})), await queueOn(kind)]
    onTestFinished(postgres.remove)
    const env = { ...queue.env, NOFLUKE_STORE: createDatabase(postgres.url) }
    const place = workspace({
      "p.yaml": "rules: [{ id: never-wipe, before: wipe, never: true }]",
      "nofluke.yaml": JSON.stringify({ monitor: { policy: "p.yaml", signals, alerts: [{ url: hook.url }] } }),
    })
    const newServer = () => serve(["--no-grading"], { place, env })
    const newWorker = () => worker(place, ["--port", "0"], env)
    const [servers, workers] = await Promise.all([newServer, newWorker].map((start) => Promise.all([start(), start()])))

    /** By conversation, the calls whose spans were acknowledged. */
    const acknowledged = new Map()
    const answers = new Set()
    let [calls, requests, isLoaded] = [0, 0, true]
    // As an exporter behind a load balancer: each try goes to the next server, and a trace's root goes by itself.
    async function deliver(spans) {
      for (; ; await setTimeout(50)) {
        const response = await servers[requests++ % 2].post("/v1/traces", traces(spans)).catch(() => undefined)
        answers.add(response?.status ?? "cut off")
        if (response?.ok) return
      }
    }
    async function client() {
      for (; isLoaded; await setTimeout(20)) {
        const made = Array.from({ length: 3 }, () => ({ conversation: `c${Math.floor(++calls / 7)}`, number: calls }))
        const spans = made.flatMap(({ conversation, number }) =>
          turn({ conversation, at: Date.now() - 60_000, calls: [["wipe", { number }, "done"]] }),
        )
        for (const isRoot of [false, true]) await deliver(spans.filter((span) => !span.parentSpanId === isRoot))
        for (const { conversation, number } of made)
          acknowledged.set(conversation, [...(acknowledged.get(conversation) ?? []), number])
      }
    }
    const goesOn = (before = acknowledged.size) =>
      eventually(() => expect(acknowledged.size).toBeGreaterThan(before + 20))
    const clients = [1, 2, 3, 4].map(client)

    await goesOn()
    await eventually(async () =>
      expect(await servers[0].get("/api/signals")).toMatchObject({ open: [{}], undelivered: [] }),
    )
    await servers[0].stop("SIGKILL")
    await goesOn()
    servers[0] = await newServer()
    await workers[0].stop("SIGKILL")
    await goesOn()
    workers[0] = await newWorker()

    const probes = [servers[1].url, /answered on (\S+)/.exec(workers[1].log())[1]]
    const probed = (path) => Promise.all(probes.map((url) => statusOf(url + path)))
    await postgres.crash()
    expect([await probed("/readyz"), await probed("/healthz")]).toEqual([
      [503, 503],
      [200, 200],
    ])
    await eventually(() => expect(answers).toContain(503))
    await postgres.start()
    await goesOn()
    await eventually(async () => expect(await probed("/readyz")).toEqual([200, 200]))
    await queue.redis
      ?.crash()
      .then(() => goesOn())
      .then(queue.redis.start)
    await goesOn()
    isLoaded = false
    await Promise.all(clients)

    await servers[0].settled()
    const lines = (await (await servers[1].request("/api/export")).text()).trim().split("\n")
    const stored = new Map(lines.map(JSON.parse).map((run) => [run.conversationId, run]))
    expect([stored.size, lines.length, answers]).toEqual([
      acknowledged.size,
      stored.size,
      new Set([200, 503, "cut off"]),
    ])
    for (const [conversation, numbers] of acknowledged) {
      const { steps, usage, grade } = stored.get(conversation)
      const wiped = steps.filter(({ kind }) => kind === "tool").map(({ args }) => args.number)
      expect(wiped.sort()).toEqual(numbers.sort())
      expect([grade.process.findings.length, usage.input / 200]).toEqual([numbers.length, numbers.length])
    }
    expect(hook.requests).toHaveLength(1)
    for (const { stop } of [...servers, ...workers]) {
      const { code, stderr } = await stop()
      expect([code, stderr]).toEqual([0, expect.not.stringMatching(/hunter2|could not be graded|deadlock|\n +at /)])
    }
  },
)

test.each(QUEUES)("with the queue on %s, servers and workers judge each run once, within one budget", async (kind) => {
  const { env } = await queueOn(kind)
  const args = ["--no-grading", "--settle", "1s"]
  // Each answer costs $0.10, so the budget cannot cover all of the runs.
  const script = () => ({ text: says("yes"), usage: { input: 100, output: 5 } })
  const first = await judgingServer({ sample: 1, budget: 5 }, { args, env, script })
  const servers = [first, await serve(args, { place: first.place, env })]
  await Promise.all([1, 2].map(() => worker(first.place, [], env)))
  const runs = Array.from({ length: 100 }, (_, number) => live({ say: `Order ${number}.` }))
  for (const { spans } of runs)
    await Promise.all(spans.map((span, at) => servers[at].post("/v1/traces", traces([span]))))

  const statuses = (await judgedRuns(first)).map(({ judging }) => judging.status)
  const asked = first.model.requests.map((request) => /Order \d+/.exec(JSON.stringify(request))[0])
  const judged = statuses.filter((status) => status === "judged").length
  expect([statuses.length, asked.length, new Set(asked).size]).toEqual([100, judged, judged])
  expect(statuses).toEqual(expect.arrayContaining(["judged", "skipped"]))
  const [{ amount, calls }] = (await servers[1].get("/api/signals")).judge.spending
  expect([amount <= 5, calls]).toEqual([true, judged])
})

test("connections that fall silent are given up, and the server goes on with new ones", async () => {
  const postgres = await startPostgres()
  const store = createDatabase(postgres.url)
  const server = await serve([], { env: { NOFLUKE_STORE: `${store}?query_timeout=3000` } })
  await server.send(live().request)
  const backends = await query(store, "select pid from pg_stat_activity where application_name = 'nofluke'")
  onTestFinished(() => {
    for (const { pid } of backends) process.kill(pid, "SIGCONT")
    return postgres.remove()
  })
  for (const { pid } of backends) process.kill(pid, "SIGSTOP")
  const { request } = live()
  expect((await server.post("/v1/traces", request)).status).toBe(503)
  await eventually(async () => expect((await server.post("/v1/traces", request)).status).toBe(200))
  expect(await server.stop()).toMatchObject({ code: 0, stderr: expect.stringContaining("query_timeout") })
})

test("a worker with another policy grades nothing, and the server says why", async () => {
  const files = { "p.json": POLICY, "lax.yaml": "rules: [{ id: other, before: wipe, never: true }]" }
  const server = await serve(["--no-grading", "-p", "p.json"], { files })
  const lax = await worker(server.place, ["-p", "lax.yaml"])
  await server.post("/v1/traces", live({ calls: [REFUND] }).request)
  await eventually(() => expect(server.log()).toContain(`:${lax.pid} refuses: its version differs in the policy.`))
  expect(await server.runs()).toEqual([])
  await worker(server.place, ["-p", "p.json"])
  await server.settled()
  expect(await server.runs()).toMatchObject([{ revision: 1, process: { broken: ["looked-first"] } }])
})

test.each([
  [["worker", "--store", "here"], {}, "Give --store a postgres:// URL"],
  [["serve", "--store", "here", "--no-grading"], {}, "--no-grading is for workers"],
  [["eval", "--store", "here", "--distributed"], {}, "Give --store a postgres:// URL"],
  [["worker"], { NOFLUKE_KEY: "" }, "openssl rand -hex 32"],
  [["worker"], { NOFLUKE_KEY: "short" }, "64 hex digits"],
  [["worker", "postgres://ann:hunter2@db.invalid/runs"], {}, "ann:[redacted:a]@"],
  [["worker", "--stor=postgres://ann:hunter2@db.invalid/runs"], {}, "unknown option"],
  [["worker", "--queue", "amqp://ann:hunter2@queue.invalid"], {}, "Give --queue a URL"],
])("%j is refused", async (args, env, words) => {
  const { code, stderr } = await workspace().nofluke(args, { env })
  expect([code, stderr.includes("hunter2"), stderr]).toEqual([2, false, expect.stringContaining(words)])
})

test("a Redis that refuses the password, or is down, is named at the start", async () => {
  const { redis } = await queueOn("Redis")
  const start = async (url) => (await workspace().nofluke(["worker", "--queue", url])).stderr
  expect(await start(redis.url.replace("hunter2", "hunter3"))).toMatch(/queue redis:\/\/127.* WRONGPASS/)
  await redis.crash()
  expect(await start(redis.url)).toMatch(/queue redis:\/\/127.* ECONNREFUSED/)
})
