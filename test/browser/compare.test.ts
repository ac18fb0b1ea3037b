import { expect, test } from "vitest"
import { card, countOf, ids, open, tau, textOf } from "./support/index.ts"

const compare = (baseline, candidate) =>
  open(`/#/compare?baseline=${ids.evaluations[baseline]}&candidate=${ids.evaluations[candidate]}`)
const rows = (page) => page.locator(".pairs li .row")
const links = (page) => page.locator("a[data-case]")

test("the cases that move from a pass to a failure are those whose reward fell", async () => {
  const [before, after] = ["gpt-4o-retail", "gpt-4o-mini-retail"].map(
    (name) => new Map(tau(name).map((one) => [one.task_id, one.reward])),
  )
  const fell = [...before]
    .filter(([task, reward]) => reward === 1 && after.get(task) !== 1)
    .map(([task]) => String(task))
  const page = await compare("retail-4o", "retail-4o-mini")
  await textOf(card(page, "Figures")).toContain("Pass rate 62.6% 42.6% −20.0 pt")
  const listed = []
  for (const cell of await page.getByRole("link", { name: /^\w+ pass → \w+ failure/ }).all()) {
    const cases = Number(await cell.innerText())
    await cell.click()
    await countOf(rows(page)).toBe(cases)
    listed.push(...(await links(page).evaluateAll((all) => all.map((link) => link.dataset.case))))
  }
  expect(listed.sort()).toEqual(fell.sort())
})

test("regressions come first, and fixes after them", async () => {
  const page = await compare("retail-4o", "retail-4o-mini")
  await rows(page).first().waitFor()
  const kinds = await rows(page).locator("> :first-child").allInnerTexts()
  expect([...new Set(kinds)]).toEqual(["Regressed", "May be worse", "Fixed"])
})

test("two runs stand side by side from the step where they part", async () => {
  const page = await compare("careful", "forgets-email")
  await links(page).first().click()
  await textOf(page.locator(".parting")).toBe("The runs part here Show the 4 steps before")
  const first = page.locator("li .sides").first()
  await textOf(first.locator("> :first-child")).toMatch(/^send_email/)
  await textOf(first.locator("> :last-child")).toMatch(/^Agent .*A1 is refunded/)
  await page.getByRole("link", { name: "Show the 4 steps before" }).click()
  await countOf(page.locator(".step", { hasText: "verify_identity" })).toBe(2)
})

test("the baseline is guessed, and the two can be swapped", async () => {
  const page = await open(`/#/compare?candidate=${ids.evaluations["skips-checks"]}`)
  await expect.poll(() => page.getByLabel("Baseline").inputValue()).toBe(ids.evaluations.shortcut)
  await textOf(rows(page)).toContain("Became lucky")
  await page.getByRole("link", { name: "Swap the two" }).click()
  await textOf(rows(page).first()).toMatch(/^Fixed/)
})
