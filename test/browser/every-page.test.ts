import { expect, test } from "vitest"
import { expectAccessible, ids, open } from "./support/index.ts"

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

const LOOKS = [
  { locale: "en-US", colorScheme: "light", lang: "en", first: "Evaluations" },
  { locale: "zh-CN", colorScheme: "dark", lang: "zh-CN", first: "评测" },
]

test.each(Object.keys(PAGES).flatMap((name) => LOOKS.map((look) => ({ name, ...look }))))(
  "$name in $lang and $colorScheme has no serious violation, and fits a phone",
  async ({ name, lang, first, ...options }) => {
    const [path, last] = PAGES[name]
    const page = await open(`/#${path}`, options)
    if (name === "review")
      await page
        .getByRole("textbox")
        .fill("reviewer")
        .then(() => page.keyboard.press("Enter"))
    await page.locator(last).first().waitFor()
    expect(await page.locator("html").getAttribute("lang")).toBe(lang)
    expect(await page.locator(".top nav a").first().innerText()).toBe(first)
    await expectAccessible(page)
    await page.setViewportSize({ width: 390, height: 800 })
    await expect.poll(() => page.evaluate("document.documentElement.scrollWidth")).toBe(390)
  },
)
