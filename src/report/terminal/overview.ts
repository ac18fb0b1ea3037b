import type { Summary } from "../../grade/evaluation.ts"
import { count } from "../../messages/figures.ts"
import { requirementOf } from "../../messages/requirement.ts"
import {
  grid,
  halfCounts,
  layers,
  noRuleNote,
  PASS_HAT_K_SHOWN,
  passHatKMeaning,
  passHatKRows,
  rateNotes,
  rates,
  type TonedText,
} from "../content/figures.ts"
import { guardNote } from "../content/guard.ts"
import { judgeNotes } from "../content/judges.ts"
import { clauses, titled } from "../content/punctuation.ts"
import { unpricedNote } from "../content/spending.ts"
import { countsOf, retestNote, runsText } from "../content/tables.ts"
import { showAllCommand, terms } from "../content/words.ts"
import type { Report } from "../report.ts"
import type { Page } from "./page.ts"
import { table, titleLine } from "./table.ts"
import { w } from "./words.ts"

/** How much the policy had to say. Every rule is listed, since one that never applied matters as much as any. */
export function ruleTable(page: Page, summary: Summary): string {
  if (summary.rules.length === 0) return ""
  const { bold, dim, red, yellow } = page.paint
  const isDescribed = summary.rules.some(({ description }) => description)
  const rows = summary.rules.map(({ id, description = "", applied, broken, undecided }) => [
    page.name(id),
    applied + undecided === 0 ? yellow(terms.never) : count(applied),
    broken === 0 ? "0" : red(count(broken)),
    undecided === 0 ? "0" : yellow(count(undecided)),
    ...(isDescribed ? [page.text(description)] : []),
  ])
  const requirements = summary.rules
    .filter(({ broken }) => page.all && broken > 0)
    .map(
      ({ id, requires }) =>
        page.lines(page.name(id), "  ") + page.lines(dim(page.text(requirementOf(requires))), "    "),
    )
  const note = noRuleNote(summary)
  return [
    titleLine(page, terms.rules, countsOf(summary.variants)) +
      table(page, [[...terms.ruleColumns, ...(isDescribed ? [w.description] : [])], ...rows], {
        header: true,
        right: [1, 2, 3],
      }),
    note && page.lines(note, "  "),
    requirements.length === 0 ? "" : page.lines(bold(w.requirements)) + requirements.join(""),
  ]
    .filter(Boolean)
    .join("\n")
}

export function layerTable(page: Page, summary: Summary): string {
  const rows = layers(summary).map(([layer, runs]) => [layer, count(runs)])
  if (rows.length === 0) return ""
  return titleLine(page, w.layers, w.layersMeaning) + table(page, rows, { right: [1] })
}

export function overview(
  page: Page,
  { id, name, agent, policy, guarded, conclusion: { summary } }: Report["evaluation"],
): string {
  const { bold } = page.paint
  const who = clauses(
    bold(page.name(name)),
    agent !== undefined && terms.agent(bold(page.name(agent))),
    guarded && terms.guarded,
  )
  const title = page.lines(
    titled(who, clauses(runsText(summary), policy !== undefined && terms.gradedAgainst(page.name(policy)))),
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
  const more = titled(terms.moreOfK(hidden), page.name(showAllCommand(evaluation)))
  return (
    table(page, shown, { header: true, right: [0, 1, 2] }) +
    (hidden > 0 ? page.lines(more, "  ") : "") +
    page.lines(page.paint.dim(passHatKMeaning()), "  ")
  )
}
