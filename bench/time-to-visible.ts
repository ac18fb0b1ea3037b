import type { Browser } from "playwright-core"

const LIMIT_MS = 60_000

/**
 * Milliseconds from the start of navigation, with an empty cache, until a frame that shows `selector` has been drawn.
 * The page keeps the time, since Playwright looks for an element only every half second after a while.
 */
export async function timeToVisible(browser: Browser, url: string, selector: string): Promise<number> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } })
  try {
    await context.addInitScript(`window.shown = new Promise((resolve) => {
      const look = () => {
        const isShown = document.querySelector(${JSON.stringify(selector)})?.checkVisibility()
        requestAnimationFrame(isShown ? () => resolve(performance.now()) : look)
      }
      requestAnimationFrame(look)
      setTimeout(resolve, ${LIMIT_MS})
    })`)
    const page = await context.newPage()
    await page.goto(url, { waitUntil: "commit" })
    const time = await page.evaluate<number | undefined>("window.shown")
    if (time === undefined) throw new Error(`${url} showed no ${selector} in ${LIMIT_MS / 1000} s.`)
    return time
  } finally {
    await context.close()
  }
}
