import { expect, test, vi } from "vitest"
import { card, countOf, ids, open, tau, textOf } from "./support/index.ts"

const at = (name, query = "") => open(`/#/evaluations/${ids.evaluations[name]}${query}`)
const quadrant = (page, name) => page.locator(".quadrant", { hasText: name })
const figure = async (page, name) => Number(await quadrant(page, name).locator(".figure").innerText())

test("the first page lists the evaluations, and each opens at its grid", async () => {
  const page = await open("/")
  await countOf(page.locator("tbody tr")).toBe(Object.keys(ids.evaluations).length)
  await page.getByRole("link", { name: "tau/gpt-4o-retail.json" }).click()
  await textOf(page.locator("h2").first()).toBe("Outcome × process")
  expect(await page.title()).toBe("tau/gpt-4o-retail.json · nofluke")
})

test("the grid and the rates agree with the rewards in the file", async () => {
  const records = tau("gpt-4o-retail")
  const right = records.filter(({ reward }) => reward === 1).length
  const page = await at("retail-4o")
  const [clean, lucky] = [await figure(page, "Clean pass"), await figure(page, "Lucky pass")]
  expect(clean + lucky).toBe(right)
  expect((await figure(page, "Valuable failure")) + (await figure(page, "Clear failure"))).toBe(records.length - right)
  // Wilson's intervals for 72 and for 69 of 115.
  await textOf(card(page, "Rates")).toContain("Pass rate 62.6% 53.5% to 70.9% Clean pass rate 60.0% 50.9% to 68.5%")
  await countOf(page.locator(".mark")).toBe(records.length)
})

test("a cell filters the list and the matrix, and the address keeps the filter", async () => {
  const page = await at("retail-4o")
  await quadrant(page, "Lucky pass").click()
  await countOf(page.locator("[data-run]")).toBe(3)
  await countOf(page.locator(".mark:not(.dim)")).toBe(3)
  await page.reload()
  await textOf(page.locator("[data-run]").first()).toContain("Lucky pass 78 trial 0 delivered-only order #W5056519")
  await page.getByRole("link", { name: "Remove the filter: Lucky pass" }).click()
  await countOf(page.locator("[data-run]")).toBe(115)
  await page.goBack()
  await countOf(page.locator("[data-run]")).toBe(3)
})

test("rules are ranked by violations, and a rule or a search narrows the list", async () => {
  const page = await at("retail-4o")
  const rules = card(page, "Rules by violations").getByRole("link")
  await textOf(rules).toMatch(/^delivered-only 8\/56 .* identity-first 0\/95$/)
  await rules.first().click()
  await countOf(page.locator("[data-run]")).toBe(8)
  await page.getByRole("searchbox").fill("w5056519")
  await countOf(page.locator("[data-run]")).toBe(1)
  await page.getByRole("searchbox").fill("nothing holds this")
  await textOf(card(page, "0 runs")).toContain("No run matches")
})

test("the curve of pass^k ends at the share of cases that passed all four trials", async () => {
  const cases = new Map()
  for (const { task_id, reward } of tau("gpt-4o-airline"))
    cases.set(task_id, (cases.get(task_id) ?? true) && reward === 1)
  const share = [...cases.values()].filter(Boolean).length / cases.size
  const page = await at("airline")
  const dot = card(page, "pass^k").locator(".recharts-line-dots").first().locator("circle").last()
  // The chart draws its dots anew once it has measured its axes, and a forced hover does not wait for that.
  await vi.waitFor(() => dot.hover({ force: true }), { timeout: 30_000 })
  await textOf(page.locator(".tooltip")).toContain(`k=4 Pass : ${(100 * share).toFixed(1)}%`)
  await countOf(page.locator("[data-case]")).toBe(cases.size)
})

test("a fragile case is marked under the perturbation that breaks it, and its mark opens the run", async () => {
  const page = await at("refunds-shipped")
  const first = page.locator("[data-case]").first()
  await countOf(first.getByRole("img", { name: "Fragile" })).toBe(1)
  await countOf(page.locator('[data-case="own-order-zh"]').getByRole("img", { name: "Fragile" })).toBe(0)
  await page.locator('[data-case="own-order"] .fragile .mark').first().click()
  await textOf(page.locator("h1")).toBe("Case own-order · not-refundable · trial 0")
})

test("without a policy there are no quadrants, and the page says what that leaves unknown", async () => {
  const page = await at("no-policy")
  await textOf(card(page, "Verdicts")).toMatch(/Pass 34 .* Failure 6 .* a pass may be luck/)
  await countOf(page.getByText("Clean pass rate")).toBe(0)
})

test("the four verdicts differ in shape, and not only in colour", async () => {
  const page = await at("retail-4o")
  await countOf(page.locator(".quadrant")).toBe(4)
  const shapes = await page
    .locator(".quadrant .glyph > :first-child")
    .evaluateAll((paths) => paths.map((path) => path.getAttribute("d")))
  expect(new Set(shapes).size).toBe(4)
})
