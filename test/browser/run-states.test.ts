import { execFile } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, expect, test } from "vitest"
import { card, countOf, filled, open, textOf } from "./support/index.ts"
import { CLI, startServer } from "./support/start-server.ts"

const POLICY = `
tools: { look: { effect: read }, ship: { effect: write }, unused: { effect: read } }
facts:
  order: { from: look, key: item.id }
rules:
  - { id: paid-only, description: Only paid orders ship., before: ship, must: "facts.order[args.id].paid == true" }
  - { id: signed, description: A shipment is signed for., before: ship, must: 'calls.exists(c, c.tool == "unused")' }
`

/** The agents are scripted. */
const SUITE = `
const agent = (isNew) => async ({ tools, input }) => {
  for (let n = 0; n < 8; n++) await tools.look({ id: "B" + n })
  await tools.look({ id: "A1" })
  await tools.ship({ id: "A1" }).catch(() => {})
  process.env.STOCK = isNew && input === "result" ? "none" : "some"
  await tools.look({ id: "stock" })
  if (isNew && input === "crash") throw new Error("boom")
  return "Shipped."
}
export default {
  name: "ship",
  policy: "./policy.yaml",
  world: { queue: ["a", "b", "c"], fee: 1 },
  tools: {
    look: { run: ({ id }) => id === "stock" ? { id, left: process.env.STOCK } : { id, notes: "x ".repeat(200), paid: false } },
    ship: { run: (_, world) => world.queue.shift() },
    unused: { run: () => "ok" },
  },
  agents: { old: agent(false), new: agent(true) },
  cases: [{ id: "result", input: "result" }, { id: "crash", input: "crash" }],
  goals: [{ id: "shipped", check: () => ({ pass: true, score: 1, reason: "It left the queue." }) }],
  perturb: [
    { id: "down", cases: "result", fault: { tool: "unused", error: 503, times: 2 } },
    { id: "dearer", cases: "result", set: { "world.fee": 9 }, apply: ({ world }) => void world.queue.pop() },
  ],
}
`

const PHONE = { viewport: { width: 390, height: 760 } }
const folder = mkdtempSync(join(tmpdir(), "nofluke-run-states-"))
const cli = async (...args) => (await promisify(execFile)(process.execPath, [CLI, ...args], { cwd: folder })).stdout
const evaluate = async (...args) =>
  (await cli("eval", "ship.eval.js", "--json", "--no-gate", "--concurrency", "1", ...args))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).evaluation)

let server
let older
let newer
beforeAll(async () => {
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }')
  writeFileSync(join(folder, "policy.yaml"), POLICY)
  writeFileSync(join(folder, "ship.eval.js"), SUITE)
  ;[older, newer] = await evaluate()
  server = await startServer(folder)
}, 120_000)
afterAll(async () => {
  await server?.stop()
  rmSync(folder, { recursive: true, force: true })
})

const run = (evaluation, id) => `/#/evaluations/${evaluation}/run?id=${encodeURIComponent(id)}`
const sides = (name) => `/#/compare/runs?baseline=${older}&candidate=${newer}&before=old/${name}/0&after=new/${name}/0`
const inSight = (locator) =>
  expect.poll(() =>
    locator.evaluate((element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect()
      return right <= innerWidth && element.contains(document.elementFromPoint(left + 4, (top + bottom) / 2))
    }),
  )

test("a run says what its perturbation did, or that it was never met, and what left the world's list", async () => {
  const page = await open(run(older, "old/result/down/0"), { server })
  await textOf(card(page, "Perturbation")).toMatch(
    /down · never met .* Makes the first 2 calls of unused fail with HTTP 503, before taking effect/,
  )
  await page.getByRole("link", { name: "World" }).click()
  await textOf(card(page, "World")).toBe('queue.0: removed "a"')
  await textOf(card(page, "Outcome")).toContain("shipped met · weight 1 · score 1 It left the queue.")

  await page.goto(server.url + run(older, "old/result/dearer/0"))
  await textOf(card(page, "Perturbation")).toBe("Perturbation · dearer Sets world.fee = 9. Removes world.queue.2.")
  await page.getByRole("button", { name: "中文" }).click()
  await textOf(card(page, "扰动")).toBe("扰动 · dearer 设置 world.fee = 9。 移除 world.queue.2。")
  expect(await cli("show", "old/result/down/0")).toMatch(/Perturbed +Never met.*HTTP\s+503/s)
})

test("on a phone and by keyboard, the reason comes first and leads to what the rule tested", async () => {
  const page = await open(run(older, "old/result/0"), { server, ...PHONE })
  const reason = page.locator(".reason")
  await textOf(reason).toMatch(/^Broke paid-only step \d+ Only paid orders ship\. /)
  await inSight(reason.locator(".prose")).toBe(true)
  await reason.getByRole("link").press("Enter")
  const pinned = page.locator("[aria-current=step] .pinned")
  await inSight(pinned.getByRole("link", { name: "paid-only" })).toBe(true)
  await page.keyboard.press("Tab")
  expect(await page.locator(":focus").getAttribute("href")).toBe(`#/runs?evaluation=${older}&rule=paid-only`)

  await textOf(pinned).not.toContain("c.tool")
  await pinned.getByText("The expression").press("Enter")
  await textOf(pinned).toContain('c.tool == "unused"')
  const known = pinned.locator(".known").first()
  await textOf(known).toMatch(/^A1 paid: false /)
  await known.locator("summary").press("Enter")
  await textOf(known).toContain('"paid": false')
})

test("side by side parts at a result, keeps the findings before it, and shows a crash as one", async () => {
  const page = await open(sides("result"), { server, ...PHONE })
  await textOf(page.locator(".parting")).toContain("The runs part here: the same call went differently")
  await textOf(page.locator("li:has(.parting) + li")).toMatch(/^look .*"some".* look .*"none"/)
  await countOf(page.getByText("Only paid orders ship.")).toBe(2)
  for (const side of [0, 1]) await inSight(page.getByText("Only paid orders ship.").nth(side)).toBe(true)

  await page.setViewportSize({ width: 1440, height: 900 })
  await page.goto(server.url + sides("crash"))
  await textOf(page.locator(".parting")).toContain("a run ended early")
  await textOf(page.locator("li:has(.parting) + li")).toMatch(/Shipped\. The agent crashed .*boom/)
})

test("a link copied from Compare shows the same pair after a new evaluation, whose guard is on its run", async () => {
  const page = await open(`/#/compare`, { server })
  await expect.poll(() => page.url()).toMatch(/baseline=.*candidate=/)
  const pair = () => Promise.all(["Baseline", "Candidate"].map((side) => page.getByLabel(side).inputValue()))
  const shown = await pair()
  expect(shown.toSorted()).toEqual([older, newer].sort())
  const [guarded] = await evaluate("--guard", "--agent", "old", "--no-perturb")
  await page.reload()
  await expect.poll(pair).toEqual(shown)

  await page.goto(server.url + run(guarded, "old/result/0"))
  await textOf(card(page, "Guard")).toMatch(/^Guard Denied a call ship · paid-only, signed step \d+$/)
})

test("a served run says what it lacks and why no judge saw it, and leads back to its list", async () => {
  const { runs } = await filled.get("/api/runs?judging=skipped&verdict=unscored&limit=50")
  const { id, user, judging } = runs.find((one) => one.user)
  const page = await open(`/#/runs/${id}?list=${encodeURIComponent("/runs?judging=skipped")}`)
  await textOf(card(page, "Judges")).toBe(`Judges Skipped ${judging.reason}`)
  await textOf(card(page, "What is missing")).toContain(
    `curl ${filled.url}/api/scores -d '{"run":"${id}","name":"outcome","value":true}'`,
  )
  const head = page.locator(".page-head")
  expect(await head.getByRole("link", { name: user }).getAttribute("href")).toBe(`#/runs?user=${user}`)
  await page.getByRole("link", { name: "Tree" }).click()
  expect(await head.locator(".back").getAttribute("href")).toBe("#/runs?judging=skipped")
})
