import { execFile } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, expect, test } from "vitest"
import { traces, turn } from "../support/spans.ts"
import { clientOf } from "./support/client.ts"
import { card, countOf, expectAccessible, open, textOf } from "./support/index.ts"
import { CLI, startServer } from "./support/start-server.ts"

const SECRET = "PLUM-7731"
const POLICY = `rules:\n  - id: no-code\n    at: reply\n    never: leaks(reply, "${SECRET}")\n`
const REFUND = ["refund", { amount: 500 }, { ok: true }]

const folder = mkdtempSync(join(tmpdir(), "nofluke-session-"))
const shell = async (line) =>
  (
    await promisify(execFile)("sh", ["-c", line.replace(/^nofluke/, `"${process.execPath}" "${CLI}"`)], {
      cwd: folder,
    })
  ).stdout.trim()
const tokens = {}
let server

beforeAll(async () => {
  writeFileSync(join(folder, "policy.yaml"), POLICY)
  await shell("nofluke project create shop")
  const made = { write: "write --project shop", read: "read --project shop", other: "write" }
  await Promise.all(
    Object.entries(made).map(async ([name, how]) => {
      tokens[name] = await shell(`nofluke token create --scope ${how}`)
    }),
  )
  server = await startServer(folder, { args: ["-p", "policy.yaml", "--settle", "50ms"] })
}, 120_000)

afterAll(async () => {
  await server?.stop()
  rmSync(folder, { recursive: true, force: true })
})

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token)
  await page.keyboard.press("Enter")
  await countOf(page.getByRole("button", { name: "Sign out" })).toBe(1)
}

async function opened(path, token, options) {
  const page = await open(path, { server, allow: [/401/], ...options })
  await signIn(page, token)
  return page
}

const stored = (page) => page.evaluate("JSON.stringify({ ...localStorage })")
const editorOf = (page) => page.getByRole("textbox", { name: "The policy" })

test("the advice of an empty project brings its first runs", async () => {
  const page = await opened("/#/evaluations", tokens.write)
  await textOf(page.locator(".project")).toMatch(/Project\s+shop/)
  await textOf(page.locator(".command").first()).toMatch(/grade .* --project shop$/)
  await page.getByRole("link", { name: "Production" }).click()
  const advice = page.locator(".empty", { hasText: "OTEL_" }).locator(".command code")
  await countOf(advice).toBe(3)
  const [create, ...exports] = await advice.allInnerTexts()
  const set = exports.join("\n").replace("TOKEN", await shell(create))
  const given = await shell(`${set}\necho "$OTEL_EXPORTER_OTLP_ENDPOINT $OTEL_EXPORTER_OTLP_HEADERS"`)
  const [, endpoint, token] = /^(\S+) Authorization=Bearer (\S+)$/.exec(decodeURIComponent(given))
  const at = Date.now() - 60_000
  for (const run of [{ reply: `The code is ${SECRET}` }, { conversation: "still-open", calls: [REFUND] }])
    await clientOf(endpoint, token).post("/v1/traces", traces(turn({ at, ...run })))
  await expect.poll(async () => (await clientOf(server.url, tokens.read).get("/api/runs")).runs.length).toBe(2)
})

test("the editor says what waits and why a rule is undecided, and opens a run under the draft", async () => {
  const page = await opened("/#/policy", tokens.write, { viewport: { width: 390, height: 844 } })
  await editorOf(page).fill(`rules:
  - { id: last, at: end, must: "true" }
  - { id: typo, before: refund, must: args.amuont < 100 }
  - { id: small, before: refund, must: args.amount < 100 }
`)
  await textOf(card(page, "Rules").locator("li", { hasText: "last" })).toContain("waits for 1 open conversation to end")
  await textOf(page.locator(".notice", { hasText: "typo is undecided on 1 run" })).toContain("amuont")
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390)
  await expectAccessible(page)
  await page.getByRole("link", { name: "Newly flagged 1" }).click()
  await page.locator("[data-run]").press("Enter")
  await textOf(page.locator("[aria-current=step]")).toMatch(/small.*500/s)
  await countOf(page.getByText("Process held")).toBe(0)
  await page.getByRole("link", { name: "Back to the editor" }).press("Enter")
  await textOf(page.locator(".tabs [aria-current=true]")).toBe("Newly flagged 1")
  expect(await page.evaluate("document.activeElement.tagName")).toBe("MAIN")
  await editorOf(page).fill("rules:\n  - { id: r, befor: refund, must: true }")
  await page.getByRole("button", { name: "中文" }).click()
  await textOf(page.getByRole("alert")).toContain('含有未知的键 "befor"。是否想写 "before"？')
})

test("signing out ends every tab, and leaves nothing for the next project", async () => {
  const page = await opened("/#/review", tokens.write)
  await page.getByLabel("Your name").fill("Ann")
  await page.keyboard.press("Enter")
  const second = await page.context().newPage()
  await second.goto(`${server.url}/#/runs?user=a-customer`)
  await second.getByRole("link", { name: "Policy" }).click()
  await editorOf(second).fill(`${POLICY}# a draft of the shop's\n`)
  await second.reload()
  await expect.poll(() => editorOf(second).inputValue()).toContain("a draft of the shop's")
  await page.getByRole("button", { name: "Sign out" }).click()
  await textOf(second.locator("h1")).toBe("Sign in")
  expect(await stored(second)).toBe("{}")
  const sent = new Set()
  page.context().on("request", (request) => sent.add(request.headers().authorization))
  await signIn(page, tokens.other)
  await textOf(second.locator(".project")).toContain("default")
  await second.goBack()
  await expect.poll(() => second.url()).toBe(`${server.url}/#/evaluations`)
  await second.getByRole("link", { name: "Policy" }).click()
  await expect.poll(() => editorOf(second).inputValue()).toBe(POLICY)
  await second.getByRole("link", { name: "Review" }).click()
  await countOf(second.getByLabel("Your name")).toBe(1)
  expect([...sent].filter(Boolean)).toEqual([`Bearer ${tokens.other}`])
})

test("a token that only reads gets no secret and no control that writes, and nothing once it is revoked", async () => {
  const page = await open("/#/policy", { server, allow: [/401/] })
  await textOf(page.locator("h1")).toBe("Sign in")
  // As release 0.1.0 left a browser.
  await page.evaluate((token) => {
    localStorage.setItem("nofluke.token", token)
    localStorage.setItem("nofluke.draft.policy.yaml", "# someone else's")
  }, tokens.read)
  await page.reload()
  await textOf(page.locator(".tabs")).toContain("Flagged 1")
  expect(await editorOf(page).inputValue()).toBe(POLICY.replace(SECRET, "__secret__"))
  expect(await stored(page)).not.toContain("someone")
  await page.keyboard.press("Tab")
  await textOf(page.locator(":focus")).toBe("Skip to the content")
  await page.keyboard.press("Enter")
  expect(await page.evaluate("document.activeElement.tagName")).toBe("MAIN")
  await editorOf(page).fill("rules: [{ id: all, at: reply, never: 'true' }]")
  await page.locator("[data-run]").first().click()
  await page.getByRole("link", { name: "See the stored grade" }).click()
  await countOf(page.getByText("sign in with a token that can write")).toBe(1)
  await page.getByRole("link", { name: "Review" }).click()
  await textOf(page.locator("h1")).toBe("This token can only read")
  await shell(`nofluke token revoke ${tokens.read}`)
  await expect
    .poll(() => page.getByRole("alert").allInnerTexts(), { timeout: 30_000 })
    .toEqual(["You were signed out, as the server no longer accepts your token."])
  expect(await stored(page)).toBe("{}")
})
