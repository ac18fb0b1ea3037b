import { afterAll, expect, onTestFinished } from "vitest"
import { launchChromium, launchFirefox } from "./browsers.ts"
import { filled } from "./servers.ts"
import { watchProblems } from "./watch-problems.ts"

const DEFAULTS = { locale: "en-US", colorScheme: "light", viewport: { width: 1440, height: 900 }, timezoneId: "UTC" }

const LAUNCH = { chromium: launchChromium, firefox: launchFirefox }

const browsers = {}
afterAll(() => Promise.all(Object.values(browsers).map(async (browser) => (await browser).close())))

/**
 * A page in a fresh context, at a path of `server` or at a `file:` URL. The test fails on any console error, page error,
 * CSP violation or outside request that no pattern in `allow` matches. Chromium logs an answer such as 401 as an error.
 * Other options are those of Playwright's `newContext`.
 */
export async function open(path, { server = filled, allow = [], browser = "chromium", ...options } = {}) {
  browsers[browser] ??= LAUNCH[browser]()
  const context = await (await browsers[browser]).newContext({ ...DEFAULTS, ...options })
  const address = new URL(path, server.url).href
  const problems = await watchProblems(context, address)
  const page = await context.newPage()
  onTestFinished(async () => {
    // A round trip, so that what the page did last has been reported.
    await page.evaluate("0").catch(() => {})
    const unexpected = problems.filter((problem) => !allow.some((pattern) => pattern.test(problem)))
    await context.close()
    expect(unexpected, `What went wrong at ${path}`).toEqual([])
  })
  await page.goto(address)
  return page
}
