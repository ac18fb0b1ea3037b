import type { Summary } from "../../grade/evaluation.ts"
import { layers, noRuleNote } from "../content/figures.ts"
import { countsOf } from "../content/tables.ts"
import { count } from "../content/words.ts"
import type { Page } from "./page.ts"
import { table } from "./table.ts"

/** How much the policy had to say. Every rule is listed, since one that never applied matters as much as any. */
export function ruleTable(page: Page, summary: Summary): string {
  if (summary.rules.length === 0) return ""
  const { bold, dim, red, yellow } = page.paint
  const rows = summary.rules.map(({ id, applied, broken, undecided }) => [
    page.name(id),
    applied + undecided === 0 ? yellow("never") : count(applied),
    broken === 0 ? "0" : red(count(broken)),
    undecided === 0 ? "0" : yellow(count(undecided)),
  ])
  const requirements = summary.rules
    .filter(({ broken }) => broken > 0)
    .map(({ id, requires }) => page.lines(page.name(id), "  ") + page.lines(dim(page.text(requires)), "    "))
  const note = noRuleNote(summary)
  return [
    page.lines(`${bold("Rules")} ${dim(`(${countsOf(summary.variants)})`)}`) +
      table(page, [["rule", "applied", "broken", "undecided"], ...rows], { header: true, right: [1, 2, 3] }),
    note && page.lines(note, "  "),
    requirements.length === 0 ? "" : page.lines(bold("What the broken rules require")) + requirements.join(""),
  ]
    .filter(Boolean)
    .join("\n")
}

export function layerTable(page: Page, summary: Summary): string {
  const rows = layers(summary).map(([layer, runs]) => [layer, count(runs)])
  if (rows.length === 0) return ""
  const title = `${page.paint.bold("Layers")} ${page.paint.dim("(runs that went wrong in each)")}`
  return page.lines(title) + table(page, rows, { right: [1] })
}
