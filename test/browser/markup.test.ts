import { expect, test } from "vitest"
import { countOf, filled, ids, MARKUP, open, textOf } from "./support/index.ts"

async function expectOnlyText(page) {
  expect(await page.evaluate("window.injected")).toBeUndefined()
  expect(await page.locator("main").locator("img, iframe, script, a:not([href^='#/'])").count()).toBe(0)
}

test.each(Object.entries(MARKUP))("%s in a run stays text, in every view", async (kind, text) => {
  const page = await open(`/#/runs/${ids.runs[`markup-${kind}`]}`)
  await expect.poll(() => page.locator(".said").allTextContents()).toEqual([text, text])
  while ((await page.locator("details:not([open])").count()) > 0)
    await page.locator("details:not([open]) > summary").first().click()
  await expectOnlyText(page)
  await page.getByRole("link", { name: "Tree" }).click()
  await page.getByRole("link", { name: /^<b>lookup<\/b>/ }).click()
  await expect.poll(() => page.locator(".opened .code.text").allTextContents()).toEqual([text])
  await expectOnlyText(page)
  await page.goto(`${filled.url}/#/runs?rule=allowlist`)
  await textOf(page.locator("[data-run]")).toContain(text.slice(0, 11))
  await expectOnlyText(page)
})

test("a run whose id holds markup and the signs of an address opens from its row", async () => {
  const page = await open(`/#/evaluations/${ids.evaluations.markup}`)
  await countOf(page.locator("[data-run]")).toBe(4)
  await expectOnlyText(page)
  await page.locator("[data-run]", { hasText: "<i>case</i>" }).click()
  await page.reload()
  await textOf(page.locator(".page-head")).toContain("Case <i>case</i> Clear failure <b>a/b?c=d&e#f 退款%</b>")
})
