import { expect, test } from "vitest"
import { expectAccessible, ids, open } from "./support/index.ts"
import { ourEnglishOn } from "./support/our-english.ts"

const { evaluations: ev, runs } = ids
const pair = `baseline=${ev.careful}&candidate=${ev.flaky}`

/** Each address, and what shows last on it. */
const PAGES = {
  evaluations: ["/evaluations", "tbody tr"],
  evaluation: [`/evaluations/${ev["refunds-shipped"]}?verdict=clear_failure`, ".recharts-line-dots circle"],
  conversation: [`/runs/${runs["stale-lookup-zh"]}?step=11`, ".knowledge"],
  tree: [`/runs/${runs["gateway-down"]}?view=tree&step=4`, ".opened"],
  judged: [`/evaluations/${ev.judged}/run?id=promises-1`, "[data-step]"],
  compare: [`/compare?${pair}`, "a[data-case]"],
  "side by side": [`/compare/runs?${pair}&before=careful/own-order/2&after=flaky/own-order/2`, "[data-step]"],
  production: ["/production", ".group-figure"],
  runs: ["/runs", "[data-run]"],
  review: ["/review", "[data-step]"],
  policy: ["/policy", "[aria-busy=false] [data-run]"],
}

async function openPage(name, options) {
  const [path, last] = PAGES[name]
  const page = await open(`/#${path}`, options)
  if (name === "review") {
    await page.getByRole("textbox").fill("reviewer")
    await page.keyboard.press("Enter")
  }
  await page.locator(last).first().waitFor()
  return page
}

const LOOKS = [
  { locale: "en-US", colorScheme: "light", lang: "en", first: "Evaluations" },
  { locale: "zh-CN", colorScheme: "dark", lang: "zh-CN", first: "评测" },
]

test.each(Object.keys(PAGES).flatMap((name) => LOOKS.map((look) => ({ name, ...look }))))(
  "$name in $lang and $colorScheme is in that language alone, has no serious violation, and fits a phone",
  async ({ name, lang, first, ...options }) => {
    const page = await openPage(name, options)
    expect(await page.locator("html").getAttribute("lang")).toBe(lang)
    expect(await page.locator(".top nav a").first().innerText()).toBe(first)
    // The English pages show that the search can find something.
    const english = await ourEnglishOn(page)
    if (lang === "en") expect(english).not.toEqual([])
    else expect(english).toEqual([])
    await expectAccessible(page)
    await page.setViewportSize({ width: 390, height: 800 })
    await expect.poll(() => page.evaluate("document.documentElement.scrollWidth")).toBe(390)
  },
)

test.each(["evaluation", "conversation", "side by side", "production", "runs", "policy"])(
  "%s opens in Firefox, in Chinese, and fits a phone",
  async (name) => {
    const page = await openPage(name, { browser: "firefox", locale: "zh-CN", viewport: { width: 390, height: 800 } })
    expect(await page.locator(".top nav a").first().innerText()).toBe("评测")
    await expect.poll(() => page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(390)
  },
)

test("in Firefox, a quadrant leads to a run, and Back to the same list", async () => {
  const page = await open(`/#/evaluations/${ev["refunds-shipped"]}`, { browser: "firefox" })
  await page.locator(".quadrant", { hasText: "Clear failure" }).click()
  await page.locator("[data-run]").first().click()
  await page.locator("[data-step]").first().waitFor()
  await page.evaluate("history.back()")
  await page.locator("[data-run]").first().waitFor()
  expect(await page.evaluate("location.hash")).toContain("verdict=clear_failure")
})
