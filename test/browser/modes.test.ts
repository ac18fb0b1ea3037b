import { expect, test } from "vitest"
import { card, countOf, filled, ids, open, textOf } from "./support/index.ts"

const evaluation = (name) => `/#/evaluations/${ids.evaluations[name]}`
const modes = (page) => card(page, "What to fix first").locator("[data-mode]")

test("a mode lists the runs that were counted under it, and its example opens at the cause", async () => {
  const page = await open(evaluation("retail-503"))
  const mode = modes(page).filter({ hasText: "The environment" }).first()
  const counted = Number.parseInt(await mode.locator(".number").innerText(), 10)
  await mode.getByRole("link").first().click()
  await countOf(page.locator("[data-run]")).toBe(counted)
  await mode.getByRole("link", { name: "Clearest example" }).click()
  await textOf(card(page, "Cause")).toContain("From the run’s record")
  await textOf(page.locator("[aria-current=step]")).toContain("the agent never got past it")
})

test("passes with a sign are worth a look, and the sign stands at its step", async () => {
  const page = await open(evaluation("airline"))
  await card(page, "Worth a look").getByRole("link", { name: "Refused write" }).click()
  await textOf(page.locator(".evaluated-runs .filters")).toContain("Refused write")
  await page.locator("[data-run]").first().click()
  await card(page, "Signs").locator("li", { hasText: "Refused write" }).getByRole("link").first().click()
  await textOf(page.locator("[aria-current=step]")).toContain("Sign · Refused write")
})

test("a comparison names the modes that are new", async () => {
  const { "retail-4o": baseline, "retail-4o-mini": candidate } = ids.evaluations
  const page = await open(`/#/compare?baseline=${baseline}&candidate=${candidate}`)
  await card(page, "Failure modes that changed")
    .getByRole("row", { name: /New|Grew/ })
    .first()
    .getByRole("link")
    .click()
  await countOf(card(page, "Cause")).toBe(1)
  expect(page.url()).toContain(candidate)
})

test("a mode of production lists its runs", async () => {
  const page = await open("/#/production")
  await page.locator('[data-mode="rule_broken:identity-first"]').getByRole("link").first().click()
  const [newest] = (await filled.get("/api/runs?mode=rule_broken:identity-first&limit=1")).runs
  await expect.poll(() => page.locator("[data-run]").first().getAttribute("data-run")).toBe(newest.id)
  await textOf(page.locator("[data-run]").first()).toContain("identity-first")
})
