import { expect, test } from "vitest"
import { countOf, empty, expectAccessible, ids, open, ownServer, textOf } from "./support/index.ts"

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token)
  await page.getByRole("button", { name: "Sign in" }).click()
}

test("a server with a token asks for it, keeps the address, and forgets it on signing out", async () => {
  const server = await ownServer({ token: "0123456789abcdef0123456789abcdef" })
  const page = await open(`/#/runs/${ids.runs.refund}`, { server, allow: [/401/] })
  await signIn(page, "a wrong token 令牌")
  await textOf(page.getByRole("alert")).toContain("does not accept that token")
  await expectAccessible(page)
  await signIn(page, ` ${server.token} `)
  await textOf(page.locator(".page-head")).toContain(ids.runs.refund)
  await page.reload()
  await page.getByRole("button", { name: "Sign out" }).click()
  await textOf(page.locator("h1")).toBe("Sign in")
  await countOf(page.locator("[data-step]")).toBe(0)
})

test("with nothing stored, each page shows the command to run next", async () => {
  const page = await open("/", { server: empty, allow: [/401/] })
  await signIn(page, empty.token)
  const next = async (link, command) => {
    await page.getByRole("link", { name: link, exact: true }).click()
    if (link === "Review")
      await page
        .getByLabel("Your name")
        .fill("reviewer")
        .then(() => page.keyboard.press("Enter"))
    await textOf(page.locator("main")).toContain(command)
    await expectAccessible(page)
  }
  await next("Evaluations", "nofluke grade runs.jsonl --policy")
  await next("Compare", "nofluke eval")
  await next("Production", `OTEL_EXPORTER_OTLP_ENDPOINT=${empty.url}`)
  await next("Runs", "OTEL_EXPORTER_OTLP_ENDPOINT")
  await next("Review", "--goals")
  await next("Policy", "nofluke grade")
})

test("the language and the theme are switched in place, and remembered", async () => {
  const page = await open(`/#/evaluations/${ids.evaluations["retail-4o"]}?verdict=lucky_pass`)
  const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
  const light = await background()
  await page.getByRole("button", { name: "Switch to the dark theme" }).click()
  await page.getByRole("button", { name: "中文" }).click()
  await textOf(page.locator(".quadrant[aria-current=true]")).toMatch(/^蒙对 3/)
  await page.reload()
  await textOf(page.locator(".chip")).toBe("蒙对")
  expect(await background()).not.toBe(light)
})

test("what is not there, and a server that has stopped, each say what to do", async () => {
  const server = await ownServer()
  const page = await open("/#/no/such/page", { server, allow: [/404/, /ERR_CONNECTION_REFUSED/] })
  await textOf(page.locator("main")).toContain("Check the address")
  await page.goto(`${server.url}/#/evaluations/ev-0000000000`)
  await textOf(page.getByRole("alert")).toMatch(/no .*evaluation/)
  await server.stop()
  await page.getByRole("link", { name: "Production" }).click()
  await textOf(page.getByRole("alert").first()).toContain("Check that nofluke serve is still running")
})
