import { once } from "node:events"
import { createServer } from "node:http"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, onTestFinished, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { launchChromium } from "./support/browsers.ts"
import { empty, expectAccessible, filled, ids, open, ownServer } from "./support/index.ts"
import { watchProblems } from "./support/watch-problems.ts"

const html = (body) => `<!doctype html><html lang="en"><title>A page</title><link rel="icon" href="data:,">${body}`

async function site(body, headers = {}) {
  const asked = []
  const server = createServer((request, response) => {
    asked.push(request.url)
    response.writeHead(200, { "content-type": "text/html", ...headers }).end(html(body))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, asked }
}

test("errors and violations are noticed, and a request to another server is stopped", async () => {
  const other = await site("")
  const { url } = await site(
    `<style>p { color: red }</style><img src="${other.url}/a.png"><script>console.error("Logged."); throw new Error("Thrown.")</script>`,
    { "content-security-policy": "style-src 'none'" },
  )
  const browser = await launchChromium()
  onTestFinished(() => browser.close())
  const context = await browser.newContext()
  const problems = await watchProblems(context, url)
  await (await context.newPage()).goto(url)
  for (const kind of [/console error: Logged/, /page error: .*Thrown/, /CSP violation: style-src/, /outside request/])
    await expect.poll(() => problems).toContainEqual(expect.stringMatching(kind))
  expect(other.asked).toEqual([])
})

test("axe runs under a strict content policy, and a nameless button fails it", async () => {
  const strict = { "content-security-policy": "default-src 'none'; img-src data:" }
  await expectAccessible(await open("/", { server: await site("<button>Save</button>", strict) }))
  const page = await open("/", { server: await site("<button></button>", strict) })
  await expect(expectAccessible(page)).rejects.toThrow("button-name")
})

test("a file opens with the language and the colours that were asked for", async () => {
  const { folder } = workspace({ "page.html": html("<p>Hello</p>") })
  const page = await open(pathToFileURL(join(folder, "page.html")).href, { locale: "zh-CN", colorScheme: "dark" })
  const seen = await page.evaluate(`[navigator.language, matchMedia("(prefers-color-scheme: dark)").matches]`)
  expect(seen).toEqual(["zh-CN", true])
})

test("what a test writes to its own server, no other sees", async () => {
  const own = await ownServer({ args: ["--settle", "50ms"] })
  const path = `/api/runs/${ids.runs.refund}`
  await own.post("/api/scores", { run: ids.runs.refund, name: "outcome", value: false })
  await expect.poll(async () => (await own.get(path)).grade.outcome.status).toBe("fail")
  expect((await filled.get(path)).grade.outcome.status).toBe("pass")
})

test("the empty server holds nothing, and asks for its token", async () => {
  expect((await fetch(`${empty.url}/api/runs`)).status).toBe(401)
  expect((await empty.get("/api/runs")).runs).toEqual([])
})

test("the filled store holds what its names say", async () => {
  const runOf = (id) => filled.get(`/api/runs/${id}`)
  const verdicts = {
    refund: "clean_pass",
    "skips-identity": "lucky_pass",
    "stale-lookup": "lucky_pass",
    "gateway-down": "valuable_failure",
    "refunds-in-transit": "clear_failure",
  }
  for (const [name, verdict] of Object.entries(verdicts))
    expect((await runOf(ids.runs[name])).grade.verdict, name).toBe(verdict)
  for (const id of Object.values(ids.captures)) expect((await runOf(id)).id).toBe(id)
  expect(Object.keys(ids.incidents)).toEqual(expect.arrayContaining(["identity-first", "intent=invoice"]))
})
