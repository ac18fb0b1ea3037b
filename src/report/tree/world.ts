import { plural } from "../../base/plural.ts"
import type { Run } from "../../run/run.ts"
import type { Page } from "../terminal/page.ts"
import { worldChanges } from "./world-changes.ts"

const CHANGES_SHOWN = 20

export function drawWorld(page: Page, world: Run["world"]): string {
  // A suite with no world has an empty one, which is not worth a line.
  if (!world || [world.before, world.after].every((state) => JSON.stringify(state ?? {}) === "{}")) return ""
  const changes = worldChanges(world.before, world.after)
  if (changes.length === 0) return page.lines("Nothing changed in the world.")
  const shown = page.all ? changes : changes.slice(0, CHANGES_SHOWN)
  const rest = shown.length < changes.length ? [`… [${plural(changes.length - shown.length, "more change")}]`] : []
  const lines = [...shown, ...rest].map((change) => page.lines(page.name(change), "  ", "    "))
  return page.lines(page.paint.bold("What changed in the world")) + lines.join("")
}
