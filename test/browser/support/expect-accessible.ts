import axe from "axe-core"
import { expect } from "vitest"

const GRAVE = ["serious", "critical"]
const SHOWN = 5

export async function expectAccessible(page) {
  // The page's content policy refuses a script tag, but has no say in what the debugger evaluates.
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate(`axe.run({ resultTypes: ["violations"], preload: false })`)
  const found = violations
    .filter(({ impact }) => GRAVE.includes(impact))
    .flatMap(({ id, nodes }) =>
      nodes
        .slice(0, SHOWN)
        .map(({ target, failureSummary }) => `${id} (${nodes.length}) at ${target}: ${failureSummary}`),
    )
  if (found.length > 0) expect.fail(`axe found these at ${page.url()}:\n\n${found.join("\n\n")}`)
}
