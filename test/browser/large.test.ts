import { readFileSync } from "node:fs"
import { expect, onTestFinished, test } from "vitest"
import { workspace } from "../support/cli.ts"
import { card, countOf, open, textOf } from "./support/index.ts"
import { startServer } from "./support/start-server.ts"

const POLICY = "rules:\n  - { id: small, before: pay, must: args.amount < 100 }\n"

const call = (id, name, args, result) => [
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(args) } }] },
  { role: "tool", tool_call_id: id, content: result },
]
const chat = (id, messages, more) =>
  JSON.stringify({ id, outcome: true, messages: [{ role: "user", content: "Go." }, ...messages], ...more })

async function openGraded(chats, path = "") {
  const { folder, json } = workspace({ "chats.jsonl": chats.join("\n"), "policy.yaml": POLICY })
  const { evaluation } = await json(["grade", "chats.jsonl", "--policy", "policy.yaml"])
  const server = await startServer(folder)
  onTestFinished(server.stop)
  return open(`/#/evaluations/${evaluation}${path}`, { server })
}

test("in a run of 5,000 steps, a finding near the end and all of a 5 MB result can be reached", async () => {
  const result = `${"0123456789".repeat(500_000)}the end`
  const calls = Array.from({ length: 2499 }, (_, at) => call(`c${at}`, "pay", { amount: at === 2400 ? 500 : 1 }, "ok"))
  const page = await openGraded([chat("long", [...call("big", "read", {}, result), ...calls.flat()])], "/run?id=long")
  await page.locator(".step summary").first().click()
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ])
  expect(readFileSync(await download.path(), "utf8") === result).toBe(true)

  for (const view of ["Conversation", "Tree"]) {
    await page.getByRole("link", { name: view }).click()
    await card(page, "Process").getByRole("link", { name: "step 4,805" }).click()
    const step = page.locator('[data-step="4805"]')
    await textOf(step).toContain("Broke small")
    await expect.poll(async () => (await step.boundingBox()).y).toSatisfy((top) => top > 150 && top < 800)
    expect(await page.locator("[data-step]").count()).toBeLessThan(100)
  }
})

test("an evaluation of several pages of runs shows them all, the lucky one first", async () => {
  const chats = Array.from({ length: 4500 }, (_, at) =>
    chat(`run-${at}`, call("c", "pay", { amount: at === 4400 ? 500 : 1 }, "ok")),
  )
  const page = await openGraded(chats)
  await countOf(card(page, "4,500 runs")).toBe(1)
  await textOf(page.locator("[data-run]").first()).toContain("Lucky pass run-4400")
  await page.locator("[data-run] a").first().press("End")
  await countOf(page.locator('[data-run="run-4499"]')).toBe(1)
})
