import { expect, test } from "vitest"
import { card, countOf, filled, ids, open, textOf } from "./support/index.ts"

const rows = (page) => page.locator("[data-run]")

test("there are trends of verdicts, scores, cost and latency", async () => {
  const page = await open("/#/production?service=shop&span=30d")
  // The seeded traffic, and its three runs of markup.
  await textOf(card(page, "Verdicts").locator(".figure")).toBe("1,503")
  for (const [name, lines] of Object.entries({ Scores: 3, Cost: 1, Latency: 2 }))
    await countOf(card(page, name).locator(".recharts-line")).toBe(lines)
  await page.getByLabel("Period").selectOption("24h")
  await textOf(card(page, "Verdicts").locator(".figure")).toMatch(/^1\d\d$/)
})

test("a click on a bar lists the runs of that time", async () => {
  const page = await open("/#/production")
  await card(page, "Verdicts").locator(".recharts-bar-rectangle path").nth(20).click({ force: true })
  await countOf(page.getByRole("link", { name: /^Remove the filter: (From|Until)/ })).toBe(2)
  // 1,500 runs lie evenly over 56 bars.
  await countOf(rows(page)).toSatisfy((runs) => runs > 20 && runs < 35)
})

test("an incident leads to a run that shows it", async () => {
  const page = await open("/#/production")
  const incident = page.locator(`[data-incident="${ids.incidents["identity-first"]}"]`)
  await textOf(incident).toMatch(/^Regression .* Violations of the rule "identity-first" are up/)
  await incident.getByRole("link", { name: "List the runs" }).click()
  await textOf(rows(page).first()).toContain("identity-first")
  expect(page.url()).toContain("rule=identity-first&from=")
  await page.goBack()
  await incident.getByRole("link").first().click()
  await textOf(card(page, "Process")).toContain("identity-first")
})

test("the new version is marked as cheaper, and as breaking more rules", async () => {
  const page = await open("/#/production")
  const marks = (name, mark) => card(page, "Side by side").getByRole("row", { name }).getByRole("img", { name: mark })
  await countOf(marks("Mean cost", "Better")).toBe(1)
  await countOf(marks("Broke a rule", "Worse")).toBe(1)
  await page.getByLabel("Baseline").selectOption("1.5.0")
  await countOf(marks("Mean cost", "Worse")).toBe(1)
})

test("the judge's spend stands against its budget", async () => {
  const [{ amount, day }] = (await filled.get("/api/signals")).judge.spending
  const page = await open("/#/evaluations")
  await page.clock.setFixedTime(`${day}T23:00Z`)
  await page.getByRole("link", { name: "Production" }).click()
  await textOf(card(page, "The judge’s spend")).toContain(`$${amount.toFixed(2)} of $5.00 today`)
})

test("runs are searched, by two Chinese characters too, and filtered", async () => {
  const page = await open("/#/runs")
  const every = (pattern) => (texts) => texts.length > 0 && texts.every((text) => pattern.test(text))
  await page.getByRole("searchbox").fill("发票")
  await expect.poll(() => rows(page).allInnerTexts()).toSatisfy(every(/发票/))
  await page.reload()
  expect(await page.getByRole("searchbox").inputValue()).toBe("发票")
  await page.getByLabel("Verdict").selectOption("lucky_pass")
  await countOf(page.getByText("No run matches")).toBe(1)
  await page.getByRole("searchbox").fill("")
  await expect.poll(() => rows(page).allInnerTexts()).toSatisfy(every(/Lucky pass/))
})

test("scrolling brings older runs, and coming back finds the same place", async () => {
  const { runs } = await filled.get("/api/runs?limit=250")
  const page = await open("/#/runs")
  await rows(page).first().waitFor()
  const far = page.locator(`[data-run="${runs.at(-1).id}"]`)
  const scrolled = async () => {
    if ((await far.count()) === 0) await card(page, "Runs").evaluate((list) => list.scrollBy(0, 500))
    return far.count()
  }
  await expect.poll(scrolled).toBe(1)
  await far.click()
  await textOf(page.locator(".page-head")).toContain(runs.at(-1).id)
  await page.goBack()
  await countOf(far).toBe(1)
})
