import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, test } from "vitest"
import { corpus } from "../corpus/data.ts"
import { ROOT, workspace } from "../support/cli.ts"
import { traces, turn } from "../support/spans.ts"
import { markupChats } from "./support/contents/chats.ts"
import { card, countOf, expectAccessible, MARKUP, open, textOf } from "./support/index.ts"

const grade = (name) => ["grade", corpus("tau", `${name}.json`), "--policy", corpus("tau", "retail.policy.yaml")]

async function reportOf({ folder, nofluke }, args) {
  await nofluke([...args, "--html", "report.html"])
  return open(pathToFileURL(join(folder, "report.html")).href, { offline: true })
}

test("the report of grade works alone and offline, down to a finding's step", async () => {
  const page = await reportOf(workspace(), grade("gpt-4o-retail"))
  await textOf(card(page, "Rates")).toContain("Pass rate 62.6%")
  await textOf(page.locator(".top nav")).toBe("Evaluations")
  await expectAccessible(page)
  await page.locator(".quadrant", { hasText: "Lucky pass" }).click()
  await countOf(page.locator("[data-run]")).toBe(3)
  await page.locator("[data-run]").first().click()
  await card(page, "Process").getByRole("link", { name: /^step/ }).click()
  await page.reload()
  await textOf(page.locator("[aria-current=step]")).toContain("Broke delivered-only")
  await countOf(page.getByRole("button", { name: "Promote to a case" })).toBe(0)
})

test("the report of eval lists each agent, and draws its curve", async () => {
  const page = await reportOf(workspace(), ["eval", join(ROOT, "examples/refund"), "--trials", "2"])
  await countOf(page.locator("tbody tr")).toBe(7)
  await page.getByRole("link", { name: "skips-checks" }).click()
  await textOf(card(page, "Rates")).toContain("100.0% of the passes were luck")
  await countOf(card(page, "pass^k").locator(".recharts-line")).toBe(2)
})

test("the report of compare opens at the comparison, and holds both sides' runs", async () => {
  const space = workspace()
  const [before, after] = [await space.json(grade("gpt-4o-retail")), await space.json(grade("gpt-4o-mini-retail"))]
  const page = await reportOf(space, ["compare", before.evaluation, after.evaluation])
  await textOf(card(page, "Figures")).toContain("Pass rate 62.6% 42.6%")
  await page.locator("a[data-case]").first().click()
  await textOf(page.locator("li .sides").first()).toMatch(/^get_product_details .* Agent/)
})

test("a report made of JSON reports says that it has no steps", async () => {
  const space = workspace()
  for (const name of ["gpt-4o-retail", "gpt-4o-mini-retail"])
    space.write(`${name}.json`, (await space.nofluke([...grade(name), "--json", "--store", "elsewhere"])).stdout)
  const page = await reportOf(space, ["compare", "gpt-4o-retail.json", "gpt-4o-mini-retail.json"])
  await page.locator("a[data-case]").first().click()
  await countOf(page.locator(".empty", { hasText: "holds the run’s grade, but not its steps" })).toBe(2)
})

test("beside a baseline that has no steps, the candidate still shows its own", async () => {
  const space = workspace()
  space.write("old.json", (await space.nofluke([...grade("gpt-4o-retail"), "--json", "--store", "elsewhere"])).stdout)
  const page = await reportOf(space, [...grade("gpt-4o-mini-retail"), "--baseline", "old.json"])
  await page.getByRole("link", { name: "Compare" }).first().click()
  await page.locator("a[data-case]").first().click()
  await page.locator("[data-step]").first().waitFor()
  await countOf(page.locator(".empty")).toBe(1)
})

test("runs without outcomes are told apart by their process", async () => {
  const said = (id, content) => JSON.stringify({ id, messages: [{ role: "assistant", content }] })
  const space = workspace({
    "chats.jsonl": [said("polite", "Thank you"), said("rude", "No")].join("\n"),
    "p.yaml": 'rules:\n  - id: thanks\n    at: reply\n    must: reply.contains("Thank")\n',
  })
  const page = await reportOf(space, ["grade", "chats.jsonl", "--policy", "p.yaml"])
  const runs = () => page.locator("[data-run]").evaluateAll((links) => links.map((link) => link.dataset.run))
  await expect.poll(runs).toEqual(["rude", "polite"])
  await countOf(page.locator('[data-run="rude"] .glyph.hollow.warn')).toBe(1)
  await countOf(page.locator('[data-run="polite"] .glyph.hollow.good')).toBe(1)
})

test("a report opens in the language that it was written in, and does not link to a user's runs", async () => {
  const space = workspace({ "traces.json": JSON.stringify(traces(turn({ user: "ann" }))) })
  const page = await reportOf(space, ["grade", "traces.json", "--lang", "zh"])
  await textOf(page.locator(".top nav")).toBe("评测")
  await page.locator("[data-run]").click()
  await textOf(page.locator(".page-head")).toContain("用户 ann")
  await countOf(page.getByRole("link", { name: "ann" })).toBe(0)
})

test("markup in a run stays text in a report too", async () => {
  const page = await reportOf(workspace({ "chats.jsonl": markupChats() }), ["grade", "chats.jsonl"])
  await page.locator('[data-run="breakout"]').click()
  await expect.poll(() => page.locator(".said").allTextContents()).toEqual([MARKUP.breakout, MARKUP.breakout])
  expect(await page.evaluate("window.injected")).toBeUndefined()
})
