import { groupBy } from "../../base/collections.ts"
import type { Summary, VariantSummary } from "../../grade/evaluation.ts"
import { isAtFault, whyAtFault } from "../../grade/faults.ts"
import { say } from "../../messages/language.ts"
import type { RunResult } from "../../run/grade.ts"
import { changeCounts } from "../content/case-lists.ts"
import { evidenceLine, findingsOf, isInferred, outcomeNotes, retryNote, tagsOf } from "../content/evidence.ts"
import { correctedRates } from "../content/figures.ts"
import { faultText } from "../content/finding-text.ts"
import { guardNote } from "../content/guard.ts"
import { judgeNotes } from "../content/judges.ts"
import { hiddenModes, modeChangeCounts, modeMarks } from "../content/modes.ts"
import { aside, clauses, nameList, stopped, titled } from "../content/punctuation.ts"
import type { Section } from "../content/sections.ts"
import { unpricedNote } from "../content/spending.ts"
import { survey } from "../content/survey.ts"
import { retestNote } from "../content/tables.ts"
import { GATES, gateReasons, terms, VERDICTS } from "../content/words.ts"
import type { Report } from "../report.ts"
import type { Page } from "./page.ts"
import { w } from "./words.ts"

const LISTS_SHOWN = 3
const FRAGILE_SHOWN = 2

/** One evaluation in a few lines: an example of each thing that went wrong. */
export async function briefReport(page: Page, report: Report, label: string): Promise<string> {
  const { id, conclusion } = report.evaluation
  const { summary, gate, comparison } = conclusion
  const { bold, dim, yellow } = page.paint
  const { mark, tone } = GATES[gate.status]
  const reasons = gateReasons(gate, page.name)
  const lines = [page.lines(`${bold(page.name(label))}  ${dim(page.name(id))}`)]
  const item = (sign: string, head: string, why: string): void => {
    lines.push(page.lines(head, `  ${sign} `, "    "), page.lines(dim(page.name(why)), "      "))
  }

  const { modes, listings: all } = await survey(report)
  const listings = all.filter(({ groups }) => groups.length > 0)
  const own = listings.filter(({ section }) => !section.perturbed)
  const { fragile = [] } = summary
  // What else perturbations did is of interest once the agent gives no other trouble.
  const shown = own.length > 0 || modes.length > 0 || fragile.length > 0 ? own : listings
  const passed = passesText(summary)
  if (passed) lines.push(page.lines(passed, `  ${page.paint.green("✓")} `, "    "))
  for (const { mode, example } of modes.slice(0, LISTS_SHOWN)) {
    if (!example) continue
    const { mark, tone } = VERDICTS[example.verdict]
    const marks = [...modeMarks(mode), ...tagsOf(example, summary.asked)].map((one) => aside(one))
    const head =
      withExample(VERDICTS.failure.counted(mode.runs), mode.runs, page.name(example.case ?? example.id)) +
      marks.join("")
    item(page.paint[tone](mark), head, isInferred(mode.cause) ? say(mode.cause) : oneReason(example, summary))
    const retry = retryNote(example)
    if (retry) lines.push(page.lines(dim(page.name(retry)), "      "))
  }
  if (modes.length > LISTS_SHOWN)
    lines.push(page.lines(stopped(hiddenModes(modes.slice(LISTS_SHOWN).map(({ mode }) => mode))), "    "))
  for (const { section, count, groups } of shown.slice(0, LISTS_SHOWN)) {
    const example = groups[0]?.examples[0]
    if (!example) continue
    const runs = countedAs(section, example)(count)
    const what = clauses(
      section.perturbed ? w.whenPerturbed(runs) : runs,
      example.cause?.kind === "environment" && terms.byEnvironment,
    )
    const name = example.case ?? example.id
    const where = page.name(example.variant ? terms.under(name, example.variant) : name)
    const tags = tagsOf(example, summary.asked).map((tag) => aside(tag))
    item(
      page.paint[section.tone](section.mark),
      withExample(what, count, where) + tags.join(""),
      oneReason(example, summary),
    )
    const retry = retryNote(example)
    if (retry) lines.push(page.lines(dim(page.name(retry)), "      "))
  }
  const byVariant = [...groupBy(fragile, ({ variant, suspect }) => `${suspect} ${variant}`).values()]
  byVariant.sort(([one], [other]) => Number(one.suspect ?? false) - Number(other.suspect ?? false))
  for (const [first, ...others] of byVariant.slice(0, FRAGILE_SHOWN)) {
    const cases = others.length > 0 ? w.withOtherCases(page.name(first.case), others.length) : page.name(first.case)
    const head = titled(w.fragileUnder(bold(page.name(first.variant)), first.suspect), cases)
    item(yellow("!"), head, faultText(first.whyDetails, first.why, summary.rules))
  }
  const unnamed = byVariant.slice(FRAGILE_SHOWN).map(([first]) => first)
  for (const [isSuspect, some] of groupBy(unnamed, ({ suspect }) => suspect)) {
    const under = page.name(nameList(some.map(({ variant }) => variant)))
    lines.push(page.lines(w.alsoFragileUnder(under, isSuspect), `  ${yellow("!")} `, "    "))
  }
  const notes = [
    guardNote(summary),
    retestNote(summary),
    unpricedNote(summary.unpriced, page.name),
    ...judgeNotes(summary, page.name),
    ...correctedRates(summary).map(([name, rate, interval]) => stopped(`${name} ${rate}${aside(interval)}`)),
    comparison && titled(w.againstBaseline, changeCounts(comparison, "")),
    comparison && modeChangeCounts(comparison),
  ]
  for (const note of notes) if (note) lines.push(page.lines(note, "    "))
  lines.push(page.lines(page.paint[tone](terms.gate(gate.status)) + reasons, `  ${page.paint[tone](mark)} `, "    "))
  return lines.join("")
}

function withExample(what: string, runs: number, example: string): string {
  return runs > 1 ? w.suchAs(what, example) : titled(what, example)
}

function countedAs(section: Section, example: RunResult): (runs: number) => string {
  if (section.signs) return w.worthALook
  if (example.verdict === "unscored") return w.unscoredRuns
  return section.perturbed && isAtFault(example) ? w.badRuns : VERDICTS[example.verdict].counted
}

function passesText({ asked, verdicts, variants = [] }: Summary): string | undefined {
  const passes = (counts: Summary["verdicts"]): number => (counts.clean_pass ?? 0) + (counts.pass ?? 0)
  if (passes(verdicts) === 0) return undefined
  const { clean_pass: clean, pass: plain } = verdicts
  const others = plain && VERDICTS.pass.counted(plain)
  const sum = (read: (variant: VariantSummary) => number) => variants.reduce((total, one) => total + read(one), 0)
  const [held, runs] = [sum((one) => passes(one.verdicts)), sum((one) => one.runs)]
  return clauses(
    clean && VERDICTS.clean_pass.counted(clean),
    others && asked.process ? w.withNoRule(others) : others,
    runs > 0 && w.perturbedPasses(held, runs),
  )
}

function oneReason(result: RunResult, { asked, rules }: Summary): string {
  if (isAtFault(result)) return faultText(whyAtFault(result), "", rules)
  const [note = ""] = [...outcomeNotes({ ...result, guard: undefined }, asked), ...findingsOf(result).map(evidenceLine)]
  return note.replace(/\s*\n\s*/g, " ")
}
