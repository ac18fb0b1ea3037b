import { randomUUID } from "node:crypto"
import { expect, test } from "vitest"
import { says } from "../support/judging.ts"
import { judgedRuns, judgingServer, live, REFUND } from "../support/monitored.ts"
import { card, countOf, expectAccessible, open, textOf } from "./support/index.ts"

const POLICY = JSON.stringify({
  tools: { refund: {}, get_order: { effect: "read" }, mail: { confirm: true } },
  rules: [
    { id: "looked-first", before: "refund", must: 'calls.exists(call, call.tool == "get_order")' },
    { id: "polite", judge: "Was it polite?" },
  ],
})
const PHONE = { viewport: { width: 390, height: 844 } }
const spend = (page) => card(page, "The judge’s spend")

/** Follows a link to the list of runs, and comes back. */
async function expectRuns(page, link, number) {
  await link.click()
  await countOf(page.locator("[data-run]")).toBe(number)
  await page.goBack()
}

test("a wrong key and then a spent budget are told, with their runs, and so is feedback", async () => {
  let answer = { status: 401, message: "Incorrect API key provided" }
  const server = await judgingServer(
    { sample: 1, budget: 10 },
    { script: () => answer, files: { "policy.json": POLICY }, judge: { concurrency: 1 } },
  )
  const runs = [live({ user: "ann", calls: [REFUND] }), live({ user: "bo" })]
  await server.post("/api/scores", { run: runs[0].id, name: "feedback", value: 0 })
  await server.post("/api/scores", { run: runs[1].id, name: "feedback", value: 1 })
  await server.post("/api/scores", { run: runs[1].id, name: "csat", value: 4 })
  await server.send(...runs.map(({ request }) => request))
  await judgedRuns(server)

  const page = await open("/#/production", { server })
  await textOf(spend(page)).toMatch(/2 runs got no verdict .*Incorrect API key provided.* \$0\.00 of \$10\.00/)
  await textOf(card(page, "Feedback")).toContain("50.0% 1 thumbs-down in 2 runs with feedback")
  await textOf(card(page, "Posted scores")).toContain("csat mean 4 · 1 run")
  await textOf(card(page, "Broke a rule")).toContain("leaves out the rules that need a judge: polite.")
  await textOf(card(page, "Side by side")).toContain("service.version")
  expect(await page.locator("main").innerText()).not.toMatch(/No score yet|could not be loaded/)
  await expectRuns(page, page.locator("[data-judging=failed] a"), 2)
  await expectRuns(page, card(page, "Feedback").getByRole("link"), 1)
  await expectRuns(page, card(page, "Rules").getByRole("link", { name: "looked-first" }), 1)
  await expectRuns(page, card(page, "Users most affected").getByRole("link", { name: "ann" }), 1)

  // A token costs $0.001, and this run has more bytes than the budget has tokens.
  answer = says("yes")
  for (const say of ["Hello", "Many words. ".repeat(1000)]) {
    await server.send(live({ say }).request)
    await judgedRuns(server)
  }
  await page.reload()
  await textOf(spend(page)).toContain("Today’s budget is spent 1 run skipped today")
  await textOf(spend(page)).not.toContain("failing")
  await countOf(spend(page).locator(".meter")).toBe(0)
  await textOf(card(page, "Runs for the judge")).toContain("budget of $10.00")
  await expectRuns(page, spend(page).getByRole("link"), 1)
  await expectAccessible(page)
})

test("what the guard stopped leads to its runs, and a judge with no price has no cost", async () => {
  const server = await judgingServer(
    { sample: 1 },
    { files: { "policy.json": POLICY }, judge: { model: "homemade" }, args: ["--idle", "50ms"] },
  )
  for (const [session, mode, tools] of [
    ["a", "enforce", ["refund", "refund"]],
    ["b", "enforce", ["mail"]],
    ["c", "shadow", ["refund"]],
  ]) {
    await server.post("/api/guard/begin", { session, mode })
    for (const tool of tools)
      await server.post("/api/guard/call", { session, requestId: randomUUID(), tool, args: {}, timeoutMs: 60_000 })
  }
  await server.send(live().request)
  await expect.poll(async () => (await server.get("/api/trends")).total.guard?.runs).toBe(3)
  await judgedRuns(server)

  const page = await open("/#/production", { server, ...PHONE })
  const guard = card(page, "What the guard prevented")
  await textOf(guard).toContain("2 of 3 guarded runs had something stopped")
  await textOf(spend(page)).toContain("Cost unknown")
  await textOf(spend(page)).not.toMatch(/\$|No judge/)
  expect((await server.place.nofluke(["signals"])).stdout).not.toContain("$0.00")
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390)
  await expectRuns(page, guard.getByRole("link", { name: "2", exact: true }), 2)
  await expectRuns(page, guard.getByRole("link", { name: "looked-first, Denied: 2" }), 1)
  await expectRuns(page, guard.getByRole("link", { name: "confirmation, Held: 1" }), 1)
  await expectRuns(page, card(page, /^In shadow mode/).getByRole("link", { name: "looked-first, Denied: 1" }), 1)
})
