import { spawnSync } from "node:child_process"
import { appendFileSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { corpus } from "../corpus/data.ts"
import { card, countOf, expectAccessible, ids, open, ownServer, tau, textOf } from "./support/index.ts"
import { CLI } from "./support/start-server.ts"

const ORIGINAL = readFileSync(corpus("tau", "retail.policy.yaml"), "utf8")
const NEVER_CANCEL = 'rules:\n  - id: never-cancel\n    before: cancel_pending_order\n    must: "false"\n'

async function workbench(options) {
  const page = await open(`/#/policy?source=${ids.evaluations["retail-4o"]}`, options)
  await textOf(card(page, "Rules")).toContain("Tried on 115 of 115 runs")
  return { page, editor: page.getByRole("textbox") }
}

test("as it was graded, the policy flags the same runs and no others", async () => {
  const { page, editor } = await workbench()
  expect(await editor.inputValue()).toBe(ORIGINAL)
  await textOf(page.locator(".tabs")).toBe("Flagged 10 Newly flagged 0 No longer flagged 0 Undecided 0")
})

test("an edited rule flags exactly the runs that call its tool", async () => {
  const cancels = ({ tool_calls }) => tool_calls?.some((call) => call.function.name === "cancel_pending_order")
  const expected = tau("gpt-4o-retail")
    .filter(({ traj }) => traj.some(cancels))
    .map(({ task_id }) => `gpt-4o-retail:${task_id}:0`)
  const { page, editor } = await workbench()
  await editor.fill(NEVER_CANCEL)
  const listed = () => page.locator("[data-run]").evaluateAll((links) => links.map((link) => link.dataset.run).sort())
  await expect.poll(listed).toEqual(expected.sort())
  await page.getByRole("link", { name: "No longer flagged" }).click()
  await textOf(page.locator("[data-run]")).toContain("Case 85")
})

test("a mistake is named with its line", async () => {
  const { page, editor } = await workbench()
  await editor.fill(NEVER_CANCEL.replace("must", "mist"))
  await textOf(page.getByRole("alert")).toMatch(/Line 4 .*mist.*must/)
  await textOf(page.locator(".editor .bad")).toContain("mist")
  await expectAccessible(page)
})

test("an edit outlasts a reload, can be copied and saved, and can be undone", async () => {
  const { page, editor } = await workbench({ permissions: ["clipboard-read", "clipboard-write"] })
  await editor.fill(NEVER_CANCEL)
  await page.reload()
  await page.getByRole("button", { name: "Copy" }).click()
  await countOf(page.getByRole("button", { name: "Copied" })).toBe(1)
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(NEVER_CANCEL)
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ])
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
    "retail.policy.yaml",
    NEVER_CANCEL,
  ])
  await page.getByRole("button", { name: "Undo all edits" }).click()
  await expect.poll(() => editor.inputValue()).toBe(ORIGINAL)
  await page.getByRole("button", { name: "Bring the edits back" }).click()
  await expect.poll(() => editor.inputValue()).toBe(NEVER_CANCEL)
})

test("an edit says when the file has changed under it", async () => {
  const server = await ownServer()
  const page = await open(`/#/policy?source=${ids.evaluations.judged}`, { server })
  await page.getByRole("textbox").fill(NEVER_CANCEL)
  await countOf(page.getByText("The file has changed")).toBe(0)
  appendFileSync(join(server.folder, "shop.policy.yaml"), "# changed\n")
  // An evaluation keeps the text that graded it, so only a later one has the change.
  const grade = [CLI, "grade", "markup.jsonl", "--policy", "shop.policy.yaml", "--json"]
  const { stdout } = spawnSync(process.execPath, grade, { cwd: server.folder, encoding: "utf8" })
  await page.goto(`${server.url}/#/policy?source=${JSON.parse(stdout).evaluation}`)
  await page.reload()
  await countOf(page.getByText("The file has changed")).toBe(1)
})
