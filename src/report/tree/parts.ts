import type { Part, Rollup } from "../../grade/roll-up.ts"
import { costText, milliseconds } from "../content/spending.ts"
import { withoutZeros } from "../content/tables.ts"
import { count, percent } from "../content/words.ts"
import type { Page } from "../terminal/page.ts"
import { table } from "../terminal/table.ts"

const HEADER = ["spent on", "steps", "time", "share", "tokens in", "out", "cost"]
const NAMES = { waiting: "awaiting confirmation", other: "everything else" }

/** Where the time went, beside where the money went. */
export function drawParts(page: Page, { parts, duration: whole }: Rollup): string {
  if (!parts.some(({ duration, usage, cost, kind }) => kind !== "other" && (duration || usage || cost))) return ""
  const rows = parts.map((part) => [
    nameOf(page, part),
    part.steps === undefined ? "-" : count(part.steps),
    part.duration === undefined ? "-" : milliseconds(part.duration),
    part.duration === undefined || !whole ? "-" : percent(Math.min(1, part.duration / whole)),
    part.usage ? count(part.usage.input) : "-",
    part.usage ? count(part.usage.output) : "-",
    costText(part) ?? "-",
  ])
  return table(page, withoutZeros([HEADER, ...rows], HEADER.slice(2)), { header: true, right: [1, 2, 3, 4, 5, 6] })
}

function nameOf(page: Page, { kind, name }: Part): string {
  if (kind === "waiting" || kind === "other") return NAMES[kind]
  return name === undefined ? kind : `${kind} ${page.name(name)}`
}
