import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { chat, says } from "../support/judging.ts"
import { judgedRuns, judgingServer, live, POLICY, REFUND } from "../support/monitored.ts"
import { jsonServer } from "../support/scripted-model.ts"
import { eventually, serve } from "../support/server.ts"
import { bytesIn } from "../support/stores.ts"

const MARK = "zebra-7391"
const NEEDS_NO_TOKEN = ["/healthz", "/readyz"]

async function tokenFor({ nofluke }, project, scope = "write") {
  return (await nofluke(["token", "create", "--project", project, "--scope", scope])).stdout.trim()
}

async function withProjects(place, ...names) {
  for (const name of names) expect(await place.nofluke(["project", "create", name])).toMatchObject({ code: 0 })
  return place
}

/** A call for every route that the server documents, naming what `ids` name. A new route fails here until it has one. */
async function everyRoute(client, { run, evaluation, session }) {
  const guard = { session, requestId: "r" }
  const given = {
    "/api/runs": "",
    "delete /api/runs": `conversation=${MARK}`,
    "/api/export": "",
    "/api/runs/{id}": "",
    "/api/evaluations/{id}/run": "id=r1",
    "/api/evaluations/{id}/comparison": `baseline=${evaluation}`,
    "/api/policy": `evaluation=${evaluation}`,
    "/api/guard/session": `session=${session}`,
    "/v1/traces": {},
    "/v1/logs": {},
    "/v1/metrics": {},
    "/api/policy/trial": { policy: "rules: [{ id: none, before: refund, never: true }]" },
    "/api/labels": { run, question: "done", score: 1, by: "test" },
    "/api/promote": { run },
    "/api/scores": { conversation: MARK, name: "stars", value: 1 },
    "/api/guard/begin": { session: "another" },
    "/api/guard/offer": { session, tools: ["refund"] },
    "/api/guard/user": { ...guard, text: "Hi" },
    "/api/guard/call": { ...guard, tool: "get_order", args: {} },
    "/api/guard/check": { ...guard, tool: "get_order", args: {} },
    "/api/guard/result": { ...guard, call: "c", result: 1 },
    "/api/guard/confirm": { ...guard, confirmation: "c" },
    "/api/guard/decline": { ...guard, confirmation: "c" },
    "/api/guard/settle": { ...guard, operation: "c", committed: false },
    "/api/guard/reply": { ...guard, text: "Hi" },
  }
  const answers = {}
  const routes = Object.entries(client.paths).flatMap(([path, all]) => Object.keys(all).map((one) => [one, path]))
  for (const [method, path] of routes.sort(([a], [b]) => (a === "delete") - (b === "delete"))) {
    const own =
      given[`${method} ${path}`] ?? given[path] ?? (method === "get" ? "" : expect.fail(`No call for ${path}`))
    const url = path.replace("{id}", path.startsWith("/api/runs") ? run : evaluation)
    const response = await (method === "post" ? client.post(url, own) : client.request(`${url}?${own}`, { method }))
    answers[`${method} ${path}`] = { status: response.status, text: await response.text() }
  }
  return answers
}

const routesWith = (answers, test) => Object.keys(answers).filter((route) => test(answers[route]))

test("a token reads and changes nothing of another project, on every route", async () => {
  const signals = { every: "100ms", rules: { limit: "40%", minRuns: 1 } }
  const files = { [`${MARK}.jsonl`]: JSON.stringify(chat("r1", MARK, MARK)) }
  const server = await judgingServer({ sample: 1 }, { script: () => says("no", MARK), monitor: { signals }, files })
  const { paths } = await server.get("/api/openapi.json")
  const place = await withProjects(server.place, "shop", "bank")
  const as = async (project) => ({ ...server.as(await tokenFor(place, project)), paths })
  const [shop, bank, home] = [await as("shop"), await as("bank"), await as("default")]

  const graded = ["grade", `${MARK}.jsonl`, "-p", "policy.json", "--outcome", "pass", "--project", "shop"]
  const { evaluation } = await place.json(graded)
  const resource = { "service.name": MARK, "service.version": MARK }
  const { id, request } = live({ say: MARK, calls: [REFUND, [MARK, {}, {}]], user: MARK, resource })
  await shop.send(request, live({ say: MARK, conversation: MARK }).request)
  await shop.post("/api/guard/begin", { session: "s1" })
  await eventually(async () => expect((await shop.get(`/api/runs/${id}`)).judging.status).toBe("judged"))
  await eventually(async () => expect((await shop.get("/api/signals")).open).toHaveLength(1))
  const ids = { run: id, evaluation, session: "s1" }
  const nobodys = { run: "f".repeat(32), evaluation: "e".repeat(evaluation.length), session: "s2" }
  const telling = new RegExp(`${MARK}|${id}|${evaluation}`)

  for (const stranger of [bank, home]) {
    const [aimed, blind] = [await everyRoute(stranger, ids), await everyRoute(stranger, nobodys)]
    const plain = (text, { run, evaluation }) => text.replaceAll(run, "R").replaceAll(evaluation, "E")
    for (const [route, { status, text }] of Object.entries(aimed)) {
      // What it asks for is answered just as what does not exist.
      expect([route, status, plain(text, ids).replace(/\d{13}/g, "")]).toEqual([
        route,
        blind[route].status,
        plain(blind[route].text, nobodys).replace(/\d{13}/g, ""),
      ])
      expect([route, blind[route].text]).toEqual([route, expect.not.stringMatching(telling)])
    }
    expect(JSON.parse(aimed["get /api/signals"].text).judge.spending).toEqual([])
  }

  const own = await everyRoute(shop, ids)
  expect(routesWith(own, ({ status }) => status === 400)).toEqual([])
  expect(routesWith(own, ({ text }) => telling.test(text)).length).toBeGreaterThanOrEqual(14)
  expect(JSON.parse(own["delete /api/runs"].text)).toEqual({ deleted: 1 })
  const written = ["regressions.shop.yaml", "regressions.yaml"].map((name) => existsSync(join(place.folder, name)))
  expect(written).toEqual([true, false])
})

test("a scope opens only its own routes, and no token opens only the probes", async () => {
  const server = await serve(["-p", "p.json"], { files: { "p.json": POLICY } })
  const { paths } = await server.get("/api/openapi.json")
  const ids = { run: "f".repeat(32), evaluation: "e", session: "s" }
  const opened = async (token) => {
    const answers = await everyRoute({ ...server.as(token), paths }, ids)
    const open = routesWith(answers, ({ status }) => ![401, 403].includes(status))
    return open.filter((route) => !NEEDS_NO_TOKEN.includes(route.slice(4))).sort()
  }
  const all = await opened(await tokenFor(server.place, "default"))
  expect(all.length).toBe(Object.values(paths).flatMap(Object.keys).length - NEEDS_NO_TOKEN.length)
  expect(await opened(await tokenFor(server.place, "default", "ingest"))).toEqual(
    ["/api/scores", "/v1/logs", "/v1/metrics", "/v1/traces"].map((path) => `post ${path}`),
  )
  expect(await opened(await tokenFor(server.place, "default", "read"))).toEqual(
    all.filter((route) => (route.startsWith("get") && !route.includes("guard")) || route.endsWith("trial")),
  )
  expect([await opened(""), await opened("nfk_guess")]).toEqual([[], []])
  expect(await server.get("/readyz")).toEqual({ status: "ready" })
})

test("a token is stored only as a hash, and revoking the last one leaves the server shut", async () => {
  const place = await withProjects(workspace(), "shop")
  const { token, id } = await place.json(["token", "create", "--project", "shop", "--scope", "write", "--name", "看板"])
  const server = await serve([], { place })
  const shop = server.as(token)
  await shop.send(live({ say: `My token is ${token}` }).request)
  expect(await shop.get("/api/status")).toMatchObject({ project: "shop" })
  expect((await shop.runs())[0].input).toMatch(/^My token is \[redacted/)
  expect((await bytesIn(place.store)).includes(token.slice(-20))).toBe(false)

  expect(await place.nofluke(["token", "revoke", token])).toMatchObject({ code: 0 })
  await eventually(async () => expect((await shop.request("/api/runs")).status).toBe(401))
  expect((await server.request("/api/runs")).status).toBe(401)
  expect((await place.nofluke(["token", "list"])).stdout).toMatch(
    new RegExp(`^${id}  shop  write   revoked .*  看板\n$`),
  )
  expect(await place.nofluke(["token", "revoke", "nfk_0_secret"])).toMatchObject({
    code: 2,
    stderr: expect.not.stringContaining("secret"),
  })
})

test("a project's section takes the place of `monitor`, and its alerts name it", async () => {
  const hook = await jsonServer(() => ({}))
  const signals = { every: "100ms", rules: { limit: "40%", minRuns: 1 } }
  const config = { projects: { shop: { policy: "p.json", signals, alerts: [{ url: hook.url }] } } }
  const files = { "p.json": POLICY, "nofluke.yaml": JSON.stringify(config) }
  const place = await withProjects(workspace(files), "shop", "constructor")
  const tokens = [await tokenFor(place, "shop"), await tokenFor(place, "constructor")]
  const clients = tokens.map((await serve([], { place })).as)
  const { id, request } = live({ calls: [REFUND], say: "password=swordfish-123" })
  for (const client of clients) await client.send(request)
  const [[shop], [other]] = await Promise.all(clients.map(judgedRuns))
  expect([shop.process.status, other.process.status]).toEqual(["fail", "unknown"])
  expect(shop.input).not.toBe(other.input)
  const begun = await Promise.all(clients.map(({ post }) => post("/api/guard/begin", { session: "s" })))
  expect(begun.map(({ status }) => status)).toEqual([200, 409])

  await eventually(() => expect(hook.requests).toHaveLength(1))
  expect(hook.requests[0].body).toMatchObject({
    project: "shop",
    text: expect.stringContaining(`${id} --project shop`),
  })
  expect(await place.nofluke(["show", id], { env: { NOFLUKE_PROJECT: "shop" } })).toMatchObject({ code: 0 })
  expect(await place.nofluke(["show", id])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^(?!.*hunter2).*with --project/),
  })
})

test.each([
  ["projects: { Shop: {} }", /nofluke.yaml:1:\d+ .*lower-case/],
  ["projects: { shop: { judging: { sample: 1 } } }", /nofluke.yaml:1:2\d .*needs a model/],
])("the server does not start on %j", async (config, words) => {
  expect(await workspace({ "nofluke.yaml": config }).nofluke(["serve", "--port", "0"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(words),
  })
})
