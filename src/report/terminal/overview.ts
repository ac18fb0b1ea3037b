import { plural } from "../../base/wording.ts"
import type { Summary } from "../../grade/evaluation.ts"
import { count } from "../../messages/figures.ts"
import {
  grid,
  halfCounts,
  layers,
  noRuleNote,
  PASS_HAT_K_MEANING,
  PASS_HAT_K_SHOWN,
  passHatKRows,
  rateNotes,
  rates,
  type TonedText,
} from "../content/figures.ts"
import { guardNote } from "../content/guard.ts"
import { judgeNotes } from "../content/judges.ts"
import { unpricedNote } from "../content/spending.ts"
import { countsOf, retestNote, runsText } from "../content/tables.ts"
import { showAllCommand } from "../content/words.ts"
import type { Report } from "../report.ts"
import type { Page } from "./page.ts"
import { table } from "./table.ts"

/** How much the policy had to say. Every rule is listed, since one that never applied matters as much as any. */
export function ruleTable(page: Page, summary: Summary): string {
  if (summary.rules.length === 0) return ""
  const { bold, dim, red, yellow } = page.paint
  const isDescribed = summary.rules.some(({ description }) => description)
  const rows = summary.rules.map(({ id, description = "", applied, broken, undecided }) => [
    page.name(id),
    applied + undecided === 0 ? yellow("never") : count(applied),
    broken === 0 ? "0" : red(count(broken)),
    undecided === 0 ? "0" : yellow(count(undecided)),
    ...(isDescribed ? [page.text(description)] : []),
  ])
  const requirements = summary.rules
    .filter(({ broken }) => broken > 0)
    .map(({ id, requires }) => page.lines(page.name(id), "  ") + page.lines(dim(page.text(requires)), "    "))
  const note = noRuleNote(summary)
  return [
    page.lines(`${bold("Rules")} ${dim(`(${countsOf(summary.variants)})`)}`) +
      table(page, [["rule", "applied", "broken", "undecided", ...(isDescribed ? ["description"] : [])], ...rows], {
        header: true,
        right: [1, 2, 3],
      }),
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

export function overview(
  page: Page,
  { id, name, agent, policy, guarded, conclusion: { summary } }: Report["evaluation"],
): string {
  const against = policy === undefined ? "" : `, graded against ${page.name(policy)}`
  const by = agent === undefined ? "" : `, agent ${page.paint.bold(page.name(agent))}`
  const title = page.lines(
    `${page.paint.bold(page.name(name))}${by}${guarded ? ", guarded" : ""}: ${runsText(summary)}${against}`,
  )
  const guard = guardNote(summary)
  return [
    title,
    counts(page, summary),
    headline(page, summary),
    guard && page.lines(guard, "  "),
    trials(page, summary, id),
  ]
    .filter(Boolean)
    .join("\n")
}

function counts(page: Page, summary: Summary): string {
  const painted = ({ text, tone }: TonedText) => (tone ? page.paint[tone](text) : text)
  const quadrants = grid(summary)?.map((row) => row.map(painted))
  if (quadrants) return table(page, quadrants, { header: true })
  const half = halfCounts(summary).map(painted)
  return half.length === 0 ? "" : table(page, [half])
}

function headline(page: Page, summary: Summary): string {
  const { bold, dim, yellow } = page.paint
  // The last rate is the headline: the clean one, where there is one.
  const rows = rates(summary).map(([name, rate, interval, isInDoubt], index, { length }) => [
    ...[name, rate].map((cell) => (index === length - 1 ? bold(cell) : cell)),
    interval && (isInDoubt ? yellow : dim)(interval),
  ])
  const notes = [
    rateNotes(summary),
    retestNote(summary) ?? [],
    unpricedNote(summary.unpriced, page.name) ?? [],
    judgeNotes(summary, page.name),
  ]
    .flat()
    .map((note) => page.lines(note, "  "))
  return table(page, rows, { right: [1] }) + notes.join("")
}

function trials(page: Page, summary: Summary, evaluation: string): string {
  const rows = passHatKRows(summary)
  if (rows.length === 0) return ""
  const shown = page.all ? rows : rows.slice(0, 1 + PASS_HAT_K_SHOWN)
  const hidden = rows.length - shown.length
  const more = `… and ${plural(hidden, "more value")} of k: ${page.name(showAllCommand(evaluation))}`
  return (
    table(page, shown, { header: true, right: [0, 1, 2] }) +
    (hidden > 0 ? page.lines(more, "  ") : "") +
    page.lines(page.paint.dim(PASS_HAT_K_MEANING), "  ")
  )
}
