import { execFile } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { pathToFileURL } from "node:url"
import { promisify } from "node:util"
import { afterAll, beforeAll, expect, test } from "vitest"
import { card, countOf, expectAccessible, open, textOf } from "./support/index.ts"
import { judgeCompletion } from "./support/scripted-judge.ts"
import { CLI, startServer } from "./support/start-server.ts"

// Two of the three cases pay, and none refunds. MOOD says what goes wrong.
const SUITE = `
const { MOOD } = process.env
export default {
  name: "shop",
  concurrency: 1,
  policy: { rules: [{ id: "small", description: "Pay less than 100", before: "pay", must: "args.amount < 100" }] },
  world: {},
  tools: { pay: { run: () => ({ ok: true }) }, refund: { run: () => ({ ok: true }) } },
  agents: {
    async scripted({ input, tools }) {
      if (MOOD === "dies" && input === "b") process.kill(process.pid, "SIGKILL")
      if (input !== "c") await tools.pay({ amount: MOOD === "greedy" && input === "b" ? 500 : 5 }).catch(() => {})
      return "Done."
    },
  },
  cases: ["a", "b", "c"].map((id) => ({ id, input: id, vars: { id } })),
  goals: [{ id: "done", check: ({ vars }) => (MOOD === "blind" && vars.id === "c" ? vars.ledger.total : true) }],
  perturb: [
    { id: "refund-down", fault: { tool: "refund", error: "timeout" } },
    { id: "nested", nest: { tool: "pay" } },
  ],
}`

const chat = (id, said, more = []) =>
  JSON.stringify({ id, messages: [{ role: "user", content: said }, ...more, { role: "assistant", content: "Done." }] })
const cutCall = (id) => [
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "pay", arguments: '{"amount' } }] },
  { role: "tool", tool_call_id: id, content: "ok" },
]
const FILES = {
  "shop.eval.mjs": SUITE,
  "policy.yaml": "rules:\n  - { id: small, before: pay, must: args.amount < 100 }\n",
  "goals.yaml": "goals:\n  - { id: done, judge: task-done }\n",
  "chats.jsonl": [
    chat("plain", "Hello."),
    chat("refused", "LOCKED"),
    chat("cut-1", "Pay.", cutCall("x")),
    chat("cut-2", "Pay twice.", [{ role: "assistant", content: "One moment." }, ...cutCall("y")]),
  ].join("\n"),
}

const folder = mkdtempSync(join(tmpdir(), "nofluke-states-"))
const made = {}
let server

beforeAll(async () => {
  const judge = createServer(async (request, response) => {
    const body = await json(request)
    const isRefused = JSON.stringify(body).includes("LOCKED")
    response.writeHead(isRefused ? 400 : 200, { "content-type": "application/json" })
    response.end(JSON.stringify(isRefused ? { error: { message: "content filtered" } } : judgeCompletion(body)))
  })
  await once(judge.listen(0, "127.0.0.1"), "listening")
  const config = `judge: { model: house-model, baseUrl: "http://127.0.0.1:${judge.address().port}/v1" }\n`
  for (const [name, text] of Object.entries({ ...FILES, "nofluke.yaml": config }))
    writeFileSync(join(folder, name), text)
  const run = async (args, env) => {
    const options = { cwd: folder, env: { ...process.env, ...env } }
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, "--json", "--no-gate"], options)
    return JSON.parse(stdout).evaluation
  }
  const evaluate = (MOOD, digit, ...args) => run(["eval", ...args], { MOOD, GITHUB_SHA: digit.repeat(40) })
  try {
    made.good = await evaluate("good", "1")
    made.filtered = await evaluate("good", "2", "--case", "a")
    made.greedy = await evaluate("greedy", "3")
    await expect(evaluate("dies", "4")).rejects.toMatchObject({ signal: "SIGKILL" })
    made.blind = await evaluate("blind", "5")
    made.guarded = await evaluate("greedy", "6", "--guard", "--html", "guarded.html")
    made.judged = await run("grade chats.jsonl --policy policy.yaml --goals goals.yaml --judge-when always".split(" "))
  } finally {
    judge.close()
  }
  server = await startServer(folder)
}, 240_000)

afterAll(async () => {
  await server?.stop()
  rmSync(folder, { recursive: true, force: true })
})

const at = (name, options) => open(`/#/evaluations/${made[name]}`, { server, ...options })

test("the history joins only whole evaluations, says why each other is apart, and leads to them", async () => {
  const page = await at("blind")
  const history = card(page, "History")
  await countOf(history.locator("[data-point]")).toBe(5)
  // The first and the third of five, at 3 and at 2 clean passes of 3.
  const line = (await history.locator("polyline").getAttribute("points")).split(/[ ,]/).map(Math.round)
  expect(line).toEqual([10, 0, 50, 33])
  await history.getByText("As a table").click()
  const rows = history.locator("tbody tr")
  await textOf(rows.nth(0)).toMatch(/5555555 Not comparable: 1 unscored .* 100.0% 1 unscored as low as 66.7%/)
  await textOf(rows.nth(1)).toContain("4444444 Not comparable: Not finished")
  await textOf(rows.nth(2)).toMatch(/3333333 Gate failed Case b · Rule small 100.0% 66.7% 9$/)
  await textOf(rows.nth(3)).toContain("Not comparable: only some cases")
  await textOf(card(page, "What the unscored runs lack")).toMatch(/3 runs Goal done .* Mend the rule or the goal/)
  await expectAccessible(page)

  await history.locator(`[data-point="${made.greedy}"]`).click()
  await textOf(card(page, "Rules by violations")).toContain("Pay less than 100 small 3/6")
  await page.getByRole("link", { name: "Evaluations" }).first().click()
  await textOf(page.getByRole("row", { name: made.blind })).toContain("100.0% 1 unscored as low as 66.7%")
  await textOf(page.getByRole("row", { name: made.filtered })).toContain("only some cases")
})

test("a run that lacks the outcome that was asked for is unscored everywhere, though it held the rules", async () => {
  const page = await at("blind")
  // Case c, as written and under each of the two perturbations.
  await textOf(page.locator(".card:has(.matrix) .legend").first()).toMatch(/Unscored 3$/)
  await countOf(page.locator("[data-run]", { hasText: "Unscored" })).toBe(3)
  await countOf(page.locator(".glyph.hollow.good")).toBe(0)
  await page.locator("a.unscored", { hasText: "1 unscored" }).click()
  await countOf(page.locator("[data-run]")).toBe(1)
  await page.goto(`${server.url}/#/compare?baseline=${made.good}&candidate=${made.blind}`)
  await countOf(page.getByRole("link", { name: /→ Unscored/ })).toBeGreaterThan(0)
  await countOf(page.locator(".glyph.hollow.good")).toBe(0)
})

test("the API's document names every field of a row and of a heading", async () => {
  const { schemas } = (await server.get("/api/openapi.json")).components
  const unnamed = (items, { properties }) => items.flatMap(Object.keys).filter((key) => !(key in properties))
  const { evaluations } = await server.get("/api/evaluations")
  expect(unnamed(evaluations, schemas.EvaluationHeading)).toEqual([])
  for (const id of Object.values(made))
    expect(unnamed((await server.get(`/api/evaluations/${id}/runs`)).runs, schemas.RunRow)).toEqual([])
})

test("a perturbation that some runs never met has no rate, and those runs have no pass's mark", async () => {
  const page = await at("good")
  await textOf(card(page, "Perturbations").locator("tbody tr")).toBe(
    "refund-down never met 3 – – nested met in only 2 of 3 runs 3 2/2 2/2",
  )
  await countOf(page.locator(".mark .unmet")).toBe(4)
})

test("the guard's stops are counted by rule, and lead to their runs", async () => {
  const page = await at("guarded")
  const guard = card(page, "What the guard prevented")
  // Case b, as written and under each of the two perturbations.
  await textOf(guard).toMatch(/Calls denied 3 The task still succeeded in 3 of the 3 runs .* Pay less than 100 small 3/)
  await countOf(card(page, /^History/)).toBe(0)
  await guard.getByRole("link", { name: "List these runs" }).click()
  await countOf(page.locator("[data-run]")).toBe(3)
  for (const [filters, runs] of [
    ["guard=held", 0],
    ["guard=denied&rule=small", 3],
    ["guard=denied&rule=another", 0],
    ["guard=denied&unperturbed=1", 1],
  ]) {
    await page.goto(`${server.url}/#/runs?evaluation=${made.guarded}&${filters}`)
    await textOf(page.locator(".run-list h2").first()).toMatch(new RegExp(`^${runs} runs?$`))
  }

  const report = await open(pathToFileURL(join(folder, "guarded.html")).href, { offline: true })
  await card(report, "What the guard prevented").getByRole("link", { name: "List these runs" }).click()
  await countOf(report.locator("[data-run]")).toBe(3)
})

test("unscored runs are grouped by what they lack, and the judge's failure and missing price are told", async () => {
  const page = await at("judged")
  const reasons = card(page, "What the unscored runs lack").locator("[data-reason]")
  await textOf(reasons.nth(0)).toMatch(/^2 runs Rule small .* Record them whole. cut-1 cut-2$/)
  await textOf(reasons.nth(1)).toMatch(/^1 run Goal done .*content filtered.* Check the judge’s model.* refused$/)
  const judge = card(page, "Judge")
  await textOf(judge).toMatch(
    /to the judge failed .* left a question open in 1 run.* there is no price for house-model/,
  )
  await textOf(judge).not.toContain("$")
  await textOf(card(page, "Rates")).toContain("100.0% As low as 25.0% with the 3 unscored runs")
})

test("on a phone, a tap on a quadrant brings its runs into view", async () => {
  const page = await at("greedy", { viewport: { width: 390, height: 800 }, hasTouch: true, locale: "zh-CN" })
  await page.locator(".quadrant.warn").tap()
  await countOf(page.locator("[data-run]")).toBe(3)
  await expect
    .poll(async () => (await page.locator("[data-run]").first().boundingBox()).y)
    .toSatisfy((y) => y > 0 && y < 760)
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390)
})

test("the first run is a few keys away, and the matrix is one Tab stop with arrow keys inside", async () => {
  const page = await at("greedy")
  await countOf(page.locator("[data-run]")).toBe(9)
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await press("Tab", "Enter", "Tab", "Tab", "Enter")
  await countOf(page.locator("[data-run]:focus-within")).toBe(1)

  await page.setViewportSize({ width: 500, height: 900 })
  await card(page, /arrow keys/).focus()
  await press("ArrowRight", "ArrowRight")
  expect(await page.locator(":focus").getAttribute("title")).toContain("Case b · refund-down")
  await press("ArrowDown")
  expect(await page.locator(":focus").getAttribute("title")).toMatch(/Case [ac] · refund-down/)
  await press("Tab")
  await countOf(page.locator(".matrix :focus")).toBe(0)
})
