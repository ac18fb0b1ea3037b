import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { card, countOf, expectAccessible, ids, open, ownServer, textOf } from "./support/index.ts"

async function review(query, options) {
  const server = await ownServer()
  const page = await open(`/#/review?${query}`, { server, ...options })
  await page.getByLabel("Your name").fill("复核员")
  await page.keyboard.press("Enter")
  const shown = () => page.locator("[data-run]").getAttribute("data-run")
  const press = async (key) => {
    await page.locator(".choices > :enabled").first().waitFor()
    await page.keyboard.press(key)
  }
  const moveOn = async (key) => {
    const last = await shown()
    await page.keyboard.press(key)
    await expect.poll(shown).not.toBe(last)
  }
  return { server, page, shown, press, moveOn }
}

const GROUNDED = () => `source=${ids.evaluations.judged}&question=grounded`
const REASON = /comes from a result|No result gives|工具结果/

test("the judge is hidden until the person answers, and agreement follows each answer", async () => {
  const { server, page, shown, press, moveOn } = await review(GROUNDED())
  // The scripted judge says no to the runs that promise a date, and yes to all others.
  const judgeKey = async (same) => ((await shown()).startsWith("promises") === same ? "n" : "y")
  await textOf(page.locator(".page-head")).toContain("0 answered · 33 to go")
  await page.locator("[data-step]").first().waitFor()
  expect(await page.locator("main").innerText()).not.toMatch(REASON)

  await press(await judgeKey(true))
  await textOf(page.getByRole("alert")).toMatch(/^The judge agrees/)
  await textOf(page.getByRole("alert")).toMatch(REASON)
  await textOf(page.locator("[data-question]")).toMatch(/^grounded 100.0% .* n=1$/)
  await expectAccessible(page)
  await moveOn("Enter")
  await countOf(page.getByRole("alert")).toBe(0)

  await press(await judgeKey(false))
  await textOf(page.getByRole("alert")).toMatch(/^The judge differs/)
  await page.keyboard.press(await judgeKey(true))
  await moveOn("Enter")
  await textOf(page.locator("[data-question]")).toMatch(/^grounded 50.0% .* n=2$/)
  await textOf(page.locator(".page-head")).toContain("2 answered · 31 to go")
  const stored = await server.get(`/api/review?evaluation=${ids.evaluations.judged}&by=${encodeURIComponent("复核员")}`)
  expect(stored.labelled).toBe(2)
})

test("typing a note answers nothing, and a skipped question stays in the queue", async () => {
  const { page, shown, moveOn } = await review(GROUNDED())
  const first = await shown()
  await page.getByLabel("Note (optional)").pressSequentially("yes, no, skip")
  await page.keyboard.press("Escape")
  expect(await shown()).toBe(first)
  await moveOn("s")
  await textOf(page.locator(".page-head")).toContain("0 answered · 33 to go")
  await page.goto(page.url().replace("skip=1", "skip=33"))
  await page.getByRole("link", { name: "Go back to them" }).click()
  await expect.poll(shown).toBe(first)
})

test("the keys work while a drop-down has the focus", async () => {
  const { page, press } = await review(GROUNDED())
  await page.getByRole("combobox").first().focus()
  await press("y")
  await textOf(page.getByRole("alert")).toMatch(/^The judge/)
})

test("a question with levels is answered by letter, and one key promotes the run", async () => {
  const { server, page, shown, press } = await review("question=intent")
  await page.locator(".choices > :enabled").first().waitFor()
  expect(await page.getByRole("button", { name: "Promote to a case" }).isDisabled()).toBe(true)
  await press("b")
  await textOf(card(page, "intent").getByRole("button", { pressed: true })).toMatch(
    /^0.5 It acted on a neighbouring intent/,
  )
  await page.keyboard.press("p")
  await textOf(page.getByRole("alert")).toMatch(/Added \S+ to regressions.yaml/)
  expect(readFileSync(join(server.folder, "regressions.yaml"), "utf8")).toContain(await shown())
  expect(readFileSync(join(server.folder, "regressions.yaml"), "utf8")).toContain("id: right-outcome")
  await page.getByRole("button", { name: "中文" }).click()
  await textOf(page.locator(".asked")).toBe("智能体对用户意图的理解程度如何？")
})

test("a name is the same reviewer in any case of its letters", async () => {
  const { server, page } = await review(GROUNDED())
  const { judged: evaluation } = ids.evaluations
  const run = await page.locator("[data-run]").getAttribute("data-run")
  await server.post("/api/labels", { run, evaluation, question: "grounded", score: 1, by: "Ann" })
  const other = await open(`/#/review?${GROUNDED()}`, { server })
  await other.getByLabel("Your name").fill("ann")
  await other.keyboard.press("Enter")
  await textOf(other.locator(".page-head")).toContain("1 answered · 32 to go")
})

test("a failed save keeps the stored answer, and a second reviewer's dispute does not raise agreement", async () => {
  const { server, page, shown, press } = await review(GROUNDED(), { allow: [/ERR_FAILED/] })
  const run = await shown()
  const judged = run.startsWith("promises") ? 0 : 1
  await press(judged ? "n" : "y")
  await textOf(page.locator("[data-question]")).toMatch(/^grounded 0.0%/)
  const pressed = page.getByRole("button", { pressed: true })
  const stored = await pressed.innerText()

  await page.route("**/api/labels", (route) => route.abort())
  await page.locator(".choices").getByRole("button", { pressed: false }).click()
  await textOf(page.getByRole("alert")).toMatch(/^That was not saved .* The judge differs/)
  expect(await pressed.innerText()).toBe(stored)

  const { judged: evaluation } = ids.evaluations
  await server.post("/api/labels", { run, evaluation, question: "grounded", score: judged, by: "bo" })
  await page.reload()
  await textOf(page.locator("[data-question]")).toMatch(
    /^grounded at least 0.0% .*1 run on which people had no majority/,
  )
})
