import { plural } from "../../base/plural.ts"
import type { Conclusion } from "../../grade/evaluation.ts"
import { type CaseList, changeCounts, changeLists, fragileList, sampleOf } from "../content/case-lists.ts"
import { differenceTable, tagDifferenceTable, testSentence } from "../content/differences.ts"
import { guardTable } from "../content/guard.ts"
import { intentTable, questionTable } from "../content/judges.ts"
import { goalTable, type Table, tagTable, variantTable } from "../content/tables.ts"
import { count } from "../content/words.ts"
import { code, paragraphs, table } from "./syntax.ts"

const ROWS_SHOWN = 15

/** What a baseline and a suite add to a report, the most urgent first. */
export function suiteBlocks({ summary, comparison }: Conclusion): string[] {
  const compared = comparison && [
    titledTable(differenceTable(comparison, code)) +
      paragraphs([`${testSentence(comparison)} ${changeCounts(comparison)}`]),
    ...changeLists(comparison).map(caseList),
  ]
  return [
    ...(compared ?? []),
    caseList(fragileList(summary)),
    titledTable(guardTable(summary, code)),
    titledTable(comparison ? tagDifferenceTable(comparison, code) : tagTable(summary, code)),
    titledTable(variantTable(summary, code)),
    titledTable(goalTable(summary, code)),
    titledTable(questionTable(summary, code)),
    titledTable(intentTable(summary, code)),
  ].filter(Boolean)
}

function titledTable({ title, note, rows }: Table): string {
  const [header = []] = rows
  if (rows.length < 2) return ""
  const hidden = rows.length - 1 - ROWS_SHOWN
  return paragraphs([
    `### ${title} (${note})`,
    table(rows.slice(0, 1 + ROWS_SHOWN), [...header.keys()].slice(1)),
    hidden > 0 && `… and ${plural(hidden, "more row")}.`,
  ])
}

function caseList({ title, meaning, mark, cases, items }: CaseList): string {
  if (items.length === 0) return ""
  const { explained, named, hidden } = sampleOf(items)
  const lines = explained.map(({ case: name, variant, figures, why }) => {
    const label = code(name) + (variant === undefined ? "" : ` under ${code(variant)}`)
    return `- ${label}${figures && `: ${figures}`}${why === undefined ? "" : `\n  - ${code(why)}`}`
  })
  if (named.length > 0) lines.push(`- Also ${named.map(code).join(", ")}.`)
  return paragraphs([
    `### ${mark} ${title} (${count(cases)})`,
    meaning,
    lines.join("\n"),
    hidden > 0 && `… and ${plural(hidden, "other")}.`,
  ])
}
