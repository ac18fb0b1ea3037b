import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { parse } from "yaml"
import { card, countOf, filled, ids, open, ownServer, tau, textOf } from "./support/index.ts"

const served = (name, query = "", options = {}) =>
  open(`/#/runs/${ids.runs[name] ?? ids.captures[name]}${query}`, options)
const evaluated = (name, id, query = "") =>
  open(`/#/evaluations/${ids.evaluations[name]}/run?id=${encodeURIComponent(id)}${query}`)
const current = (page) => page.locator("[data-step][aria-current]")

test("the conversation holds every message of the user", async () => {
  const said = tau("gpt-4o-retail")
    .find(({ task_id }) => task_id === 78)
    .traj.filter(({ role }) => role === "user")
  const page = await evaluated("retail-4o", "gpt-4o-retail:78:0")
  await expect.poll(() => page.locator(".user .said").allTextContents()).toEqual(said.map(({ content }) => content))
})

test("a finding leads to its step, and what the agent knew leads to where it learned it", async () => {
  const page = await evaluated("retail-4o", "gpt-4o-retail:78:0")
  await card(page, "Process").getByRole("link", { name: "step 29" }).click()
  await textOf(current(page)).toMatch(/^exchange_delivered_order_items .* Broke delivered-only .* What the agent knew/)
  await expect.poll(async () => (await current(page).boundingBox()).y).toBeLessThan(600)
  await textOf(current(page).locator(".known mark")).toBe("status: pending")
  await textOf(current(page).locator(".knowledge")).toContain(
    "customer yara_muller_8652 from find_user_id_by_email, step 5",
  )
  await current(page).getByRole("link", { name: "step 5" }).click()
  await page.reload()
  await textOf(current(page)).toMatch(/^find_user_id_by_email .* yara_muller_8652/)
})

test("a fact that had expired is said to have", async () => {
  const page = await served("stale-lookup")
  await textOf(page.locator(".knowledge")).toMatch(/order A\d+ .* expired from get_order/)
})

test("the waterfall shows time, tokens and cost, with each call after the last", async () => {
  const { steps } = await filled.get(`/api/runs/${ids.runs.refund}`)
  const page = await served("refund", "?view=tree")
  await countOf(page.locator("[data-step]")).toBe(steps.length)
  await textOf(page.locator(".model[data-step]").first()).toMatch(/ m?s [\d,]+ → \d+ \$0\.\d+$/)
  const lefts = await page
    .locator(".tool .track > span")
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().left))
  expect(lefts.length).toBeGreaterThan(2)
  expect(lefts).toEqual([...new Set(lefts)].sort((one, other) => one - other))

  await page.getByRole("link", { name: /^get_order/ }).click()
  await textOf(current(page)).toContain('"status": "delivered"')
  await page.locator(".agent").first().getByRole("button").click()
  await countOf(page.getByRole("link", { name: /^get_order/ })).toBe(0)
})

test("every OTLP capture opens with all of its steps", async () => {
  const page = await open("/#/runs")
  for (const id of Object.values(ids.captures)) {
    const { steps } = await filled.get(`/api/runs/${id}`)
    await page.goto(`${filled.url}/#/runs/${id}?view=tree`)
    await textOf(page.locator(".page-head")).toContain(id)
    await countOf(page.locator("[data-step]")).toBe(steps.length)
  }
})

test("goals show their weight and score, and why one was left out", async () => {
  const page = await evaluated("forgets-email", "forgets-email/own-order/0")
  const outcome = card(page, "Outcome")
  await textOf(outcome).toContain(
    "Outcome wrong · score 0.7 refunded met · weight 0.7 · score 1 emailed missed · weight 0.3 · score 0",
  )
  await textOf(outcome).toMatch(/declined left out · weight 1 Its when is false/)
  await page.getByRole("link", { name: "World" }).click()
  await textOf(card(page, "World")).toContain('refunds.0: added "A1"')
})

test("a judge gives its reason and the step that it cites", async () => {
  const page = await evaluated("judged", "promises-1")
  const grounded = card(page, "Judges").getByRole("listitem").filter({ hasText: "grounded" })
  await textOf(grounded).toMatch(/No · scripted-judge step \d+ .*(No result gives the day|工具结果中没有)/)
  await grounded.getByRole("link").click()
  await textOf(current(page)).toMatch(/^Agent/)
})

test("a write that timed out is not safe to retry", async () => {
  const page = await evaluated("careful", "careful/own-order/gateway-timeout/0")
  await textOf(page.locator(".step.tool", { hasText: "timed out" })).toContain(
    "A retry was not safe the write may have taken effect",
  )
})

test("one click promotes a run, and a second adds nothing", async () => {
  const server = await ownServer()
  const page = await served("skips-identity", "", { server })
  const cases = () => parse(readFileSync(join(server.folder, "regressions.yaml"), "utf8"))
  await page.getByRole("button", { name: "Promote to a case" }).click()
  await textOf(page.getByRole("alert")).toMatch(/^Added \S+ to regressions.yaml/)
  expect(cases()).toHaveLength(1)
  await textOf(page.getByRole("alert")).toContain(`before you commit it. ${cases()[0].turns[0]}`)
  await page.getByRole("button", { name: "Promote to a case" }).click()
  await textOf(page.getByRole("alert")).toContain("regressions.yaml already has it")
  expect(cases()).toHaveLength(1)
})
