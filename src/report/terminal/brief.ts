import { groupBy } from "../../base/collections.ts"
import { plural } from "../../base/wording.ts"
import type { Summary, VariantSummary } from "../../grade/evaluation.ts"
import { isAtFault, whyAtFault } from "../../grade/faults.ts"
import { text, textOf } from "../../messages/message.ts"
import type { RunResult } from "../../run/grade.ts"
import { changeCounts } from "../content/case-lists.ts"
import {
  type Asked,
  evidenceLine,
  findingsOf,
  isInferred,
  outcomeNotes,
  retryNote,
  tagsOf,
} from "../content/evidence.ts"
import { correctedRates } from "../content/figures.ts"
import { guardNote } from "../content/guard.ts"
import { judgeNotes } from "../content/judges.ts"
import { hiddenModes, modeChangeCounts, modeMarks } from "../content/modes.ts"
import { unpricedNote } from "../content/spending.ts"
import { survey } from "../content/survey.ts"
import { retestNote } from "../content/tables.ts"
import { GATES, gateReasons, VERDICTS } from "../content/words.ts"
import type { Report } from "../report.ts"
import type { Page } from "./page.ts"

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
    const marks = [...modeMarks(mode), ...tagsOf(example, summary.asked)].map((one) => ` (${one})`)
    const head = `${plural(mode.runs, "failure")}${mode.runs > 1 ? ", such as" : ":"} ${page.name(example.case ?? example.id)}${marks.join("")}`
    item(page.paint[tone](mark), head, isInferred(mode.cause) ? text(mode.cause) : oneReason(example, summary.asked))
    const retry = retryNote(example)
    if (retry) lines.push(page.lines(dim(page.name(retry)), "      "))
  }
  if (modes.length > LISTS_SHOWN)
    lines.push(page.lines(`${hiddenModes(modes.slice(LISTS_SHOWN).map(({ mode }) => mode))}.`, "    "))
  for (const { section, count, groups } of shown.slice(0, LISTS_SHOWN)) {
    const example = groups[0]?.examples[0]
    if (!example) continue
    const { one, many } = VERDICTS[example.verdict]
    const mixed = example.verdict === "unscored" || (section.perturbed && isAtFault(example))
    const what = section.signs
      ? `${plural(count, "run")} worth a look`
      : mixed
        ? plural(count, example.verdict === "unscored" ? "unscored run" : "bad run")
        : plural(count, one, many)
    const cause = example.cause?.kind === "environment" ? ", caused by the environment" : ""
    const where = [example.case ?? example.id, example.variant].filter(Boolean).join(" under ")
    const tags = tagsOf(example, summary.asked).map((tag) => ` (${tag})`)
    const head = `${what}${section.perturbed ? " when perturbed" : ""}${cause}${count > 1 ? ", such as" : ":"} ${page.name(where)}${tags.join("")}`
    item(page.paint[section.tone](section.mark), head, oneReason(example, summary.asked))
    const retry = retryNote(example)
    if (retry) lines.push(page.lines(dim(page.name(retry)), "      "))
  }
  const byVariant = [...groupBy(fragile, ({ variant, suspect }) => `${suspect} ${variant}`).values()]
  byVariant.sort(([one], [other]) => Number(one.suspect ?? false) - Number(other.suspect ?? false))
  for (const [first, ...others] of byVariant.slice(0, FRAGILE_SHOWN)) {
    const rest = others.length > 0 ? ` and ${plural(others.length, "other case")}` : ""
    const head = `${first.suspect ? "may be " : ""}fragile under ${bold(page.name(first.variant))}: ${page.name(first.case)}${rest}`
    item(yellow("!"), head, textOf(first.whyDetails, first.why))
  }
  const unnamed = byVariant.slice(FRAGILE_SHOWN).map(([first]) => first)
  for (const [isSuspect, some] of groupBy(unnamed, ({ suspect }) => suspect)) {
    const under = page.name(some.map(({ variant }) => variant).join(", "))
    lines.push(page.lines(`${isSuspect ? "may also be" : "also"} fragile under ${under}`, `  ${yellow("!")} `, "    "))
  }
  const notes = [
    guardNote(summary),
    retestNote(summary),
    unpricedNote(summary.unpriced, page.name),
    ...judgeNotes(summary, page.name),
    ...correctedRates(summary).map(([name, rate, interval]) => `${name} ${rate} (${interval}).`),
    comparison && `Against the baseline: ${changeCounts(comparison, "")}`,
    comparison && modeChangeCounts(comparison),
  ]
  for (const note of notes) if (note) lines.push(page.lines(note, "    "))
  lines.push(page.lines(page.paint[tone](`Gate ${gate.status}`) + reasons, `  ${page.paint[tone](mark)} `, "    "))
  return lines.join("")
}

function passesText({ asked, verdicts, variants = [] }: Summary): string | undefined {
  const passes = (counts: Summary["verdicts"]): number => (counts.clean_pass ?? 0) + (counts.pass ?? 0)
  if (passes(verdicts) === 0) return undefined
  const { clean_pass: clean, pass: plain } = verdicts
  const own = [
    clean && plural(clean, VERDICTS.clean_pass.one, VERDICTS.clean_pass.many),
    plain && plural(plain, VERDICTS.pass.one, VERDICTS.pass.many) + (asked.process ? " with no rule" : ""),
  ]
  const sum = (read: (variant: VariantSummary) => number) => variants.reduce((total, one) => total + read(one), 0)
  const [held, runs] = [sum((one) => passes(one.verdicts)), sum((one) => one.runs)]
  const perturbed = runs === 0 ? "" : `, and ${held.toLocaleString("en-US")} of ${plural(runs, "perturbed run")}`
  return own.filter(Boolean).join(", ") + perturbed
}

function oneReason(result: RunResult, asked: Asked): string {
  if (isAtFault(result)) return text(whyAtFault(result))
  const [note = ""] = [...outcomeNotes({ ...result, guard: undefined }, asked), ...findingsOf(result).map(evidenceLine)]
  return note.replace(/\s*\n\s*/g, " ")
}
