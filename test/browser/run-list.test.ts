import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { chat, lines } from "../support/judging.ts"
import { judgedRuns, judgingServer, LOOKUP, live, POLICY, REFUND } from "../support/monitored.ts"
import { countOf, expectAccessible, filled, ids, open, textOf } from "./support/index.ts"

const listed = (page) =>
  expect.poll(() => page.locator("[data-run]").evaluateAll((rows) => rows.map((row) => row.dataset.run).sort()))
const counted = (page) => textOf(page.locator(".run-list h2").first())
const control = (page, name) => page.locator(".filter-controls").getByLabel(new RegExp(`^${name}`))
const PHONE = { viewport: { width: 390, height: 844 } }

test("the empty list fills by itself, and each control and the search find their runs", async () => {
  const judging = { sample: 0, always: "broken-rule" }
  const server = await judgingServer(judging, { script: () => "No verdict.", args: ["--redact", "1[3-9]\\d{9}"] })
  const page = await open("/#/runs", { server })
  await page.getByText("No run has arrived yet").waitFor()
  const runs = [
    live({ user: "ann", conversation: "chat-77", calls: [LOOKUP, REFUND] }),
    live({ user: "13812345678", calls: [LOOKUP] }),
    live({ user: "ann", calls: [REFUND] }),
  ]
  const [careful, hidden, rash] = runs.map(({ id }) => id)
  await server.send(...runs.map(({ request }) => request))
  await server.post("/api/scores", { run: hidden, name: "feedback", value: 0 })
  await judgedRuns(server)
  await expect.poll(() => page.locator("[data-run]").count(), { timeout: 10_000 }).toBeGreaterThan(0)
  await page.getByTitle("Refresh").click()
  await counted(page).toBe("3 runs")
  await textOf(control(page, "Feedback").locator("option")).toBe("All Thumbs-down")
  await expectAccessible(page)

  for (const [name, value, wanted] of [
    ["Feedback", "down", hidden],
    ["Judge", "failed", rash],
    ["Rule", "looked-first", rash],
  ]) {
    await control(page, name).selectOption(value)
    await listed(page).toEqual([wanted])
    await control(page, name).selectOption("")
    await counted(page).toBe("3 runs")
  }
  for (const [text, wanted] of [
    ["13812345678", hidden],
    ["looked-first", rash],
    ["chat-77", careful],
    [` ${rash.slice(0, 8)}`, rash],
  ]) {
    await page.getByRole("searchbox").fill(text)
    await listed(page).toEqual([wanted])
  }
  await control(page, "User").fill("13812345678")
  await textOf(page.locator(".empty")).toMatch(/No run matches Filters on: Search .*; User 13812345678\./)
  await page.getByRole("link", { name: "Clear the filters" }).click()
  await counted(page).toBe("3 runs")

  await page.locator(`[data-run="${careful}"]`).getByRole("link", { name: "ann", exact: true }).click()
  await listed(page).toEqual([careful, rash].sort())
  await page.getByRole("link", { name: "looked-first", exact: true }).click()
  await listed(page).toEqual([rash])
  const address = page.url()
  expect(address).toMatch(/rule=looked-first/)
  expect(address).toMatch(/user=ann/)
  await page.locator(".cover").click()
  await page.locator(".page-head .back").click()
  await expect.poll(() => page.url()).toBe(address)
})

test("a long list is counted whole, is one Tab stop, and fits a phone", async () => {
  const { runs } = await filled.get("/api/runs?verdict=clean_pass&limit=1000")
  const first = await filled.get("/api/runs?limit=1000")
  const rest = await filled.get(`/api/runs?limit=1000&cursor=${first.next}`)
  const page = await open("/#/runs", PHONE)
  await counted(page).toBe(`${(1000 + rest.runs.length).toLocaleString("en")} runs`)
  const focused = () => expect.poll(() => page.evaluate("document.activeElement.closest('[data-run]')?.dataset.run"))
  await page.getByRole("button", { name: "Filters" }).focus()
  await page.keyboard.press("Tab")
  await focused().toBe(first.runs[0].id)
  for (const key of ["PageDown", "PageDown", "PageDown", "ArrowDown", "ArrowDown", "ArrowUp"])
    await page.keyboard.press(key)
  await focused().toBe(first.runs[31].id)
  await countOf(page.locator(".long-list a:not([tabindex='-1'])")).toBe(1)
  expect(await page.locator(".long-list").evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0)
  await page.keyboard.press("Home")
  await focused().toBe(first.runs[0].id)

  await page.getByRole("button", { name: "Filters" }).click()
  await control(page, "Run id").fill(runs[5].id.slice(0, 12))
  await listed(page).toEqual([runs[5].id])
  await control(page, "Run id").fill("")
  await control(page, "Verdict").selectOption("lucky_pass")
  await expect.poll(() => page.url()).toMatch(/runs\?verdict=lucky_pass$/)
  await page.getByLabel("Runs from").selectOption(ids.evaluations["retail-4o"])
  await counted(page).toBe("3 runs")
  // No row holds this, but a run's steps do.
  await page.getByRole("searchbox").fill("get_order_details")
  await page.waitForResponse(/api\/runs\?.*q=get_order_details/)
  await counted(page).toBe("3 runs")
  await textOf(page.locator(".top [aria-current=page]")).toBe("Evaluations")
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390)
})

test("a report has the list, with no server", async () => {
  const call = ([tool, args]) => [tool, args, "ok"]
  const chats = [chat("careful", "Hi", "Done", [LOOKUP, REFUND].map(call)), chat("rash", "Hi", "Done", [call(REFUND)])]
  const { folder, nofluke } = workspace({ "chats.jsonl": lines(chats), "p.json": POLICY })
  await nofluke(["grade", "chats.jsonl", "--policy", "p.json", "--html", "report.html"])
  const page = await open(`${pathToFileURL(join(folder, "report.html")).href}#/runs`, { offline: true })
  await counted(page).toBe("2 runs")
  await page.getByRole("link", { name: "looked-first", exact: true }).click()
  await listed(page).toEqual(["rash"])
  await control(page, "Rule").selectOption("")
  await control(page, "Run id").fill("car")
  await listed(page).toEqual(["careful"])
})
