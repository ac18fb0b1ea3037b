import { score, shellWord } from "../../messages/figures.ts"
import { say, sayOf } from "../../messages/language.ts"
import { message } from "../../messages/message.ts"
import type { Outcome, Process } from "../../run/grade.ts"
import type { Rollup } from "../../run/rollup.ts"
import type { Run, Score } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import { basisText, beforeVetoText, causeText, isInferred, ruleIds } from "../content/evidence.ts"
import { guardText } from "../content/guard.ts"
import { aside, clauses, nameList, sentences, stopped, titled } from "../content/punctuation.ts"
import { costGaps, costText, timeText, tokensText } from "../content/spending.ts"
import { caseAndTrial, terms, VERDICTS } from "../content/words.ts"
import type { Page } from "../terminal/page.ts"
import { padEnd } from "../terminal/wrap.ts"
import { content } from "./step-text.ts"
import { labels, w } from "./words.ts"

const LABEL_WIDTH = 12
/** Narrower than this, a value goes under its label. */
const SIDE_BY_SIDE = 40

export function heading(page: Page, stored: GradedRun, rollup: Rollup): string {
  const { evaluation, revision, judging, run, result, cause = result.cause } = stored
  const { mark, tone, one } = VERDICTS[result.verdict]
  const { bold, dim } = page.paint
  const { process } = result
  const name = page.name(caseAndTrial(result))
  const title = [bold(page.paint[tone](`${mark} ${one}`)), name, `${dim(terms.run)} ${page.name(shellWord(run.id))}`]
  // A transcript that records nothing of its model calls has no cost to explain.
  const cost = rollup.usage || run.usage || rollup.knownCost ? costText(rollup) : costText(run)
  const gaps = costGaps(rollup)
  const renames = run.renames && Object.entries(run.renames)
  const fields: [string, string | undefined][] = [
    [labels.outcome, outcomeText(result.outcome)],
    [labels.process, processText(process)],
    [labels.cause, cause && titled(w.causeKind(cause.kind), causeText(cause))],
    [labels.basis, cause && !isInferred(cause) ? basisText(cause) : undefined],
    [labels.mode, cause?.mode],
    [labels.ended, run.error && titled(w.ending(run.error.kind), say(run.error))],
    ...(process.unchecked ?? []).map((what): [string, string] => [labels.notChecked, what]),
    [labels.waiting, process.waiting && titled(nameList(process.waiting), w.onceIdle)],
    [labels.judge, judging && titled(w.judging(judging.status), sayOf(judging, judging.reason))],
    ...(run.gaps ?? []).map((gap): [string, string] => [labels.gap, say(gap)]),
    ...(run.scores ?? []).map((one): [string, string] => [labels.score, scoreText(one)]),
    [labels.service, run.service],
    [labels.agent, run.agent],
    [labels.version, run.version],
    [labels.user, run.user],
    [labels.session, revision === undefined ? undefined : run.conversationId],
    [labels.guard, result.guard && guardText(result.guard)],
    [labels.tags, nameList(run.tags ?? []) || undefined],
    [labels.vars, filled(run.vars)],
    [labels.perturbed, effectsText(run)],
    [labels.renamed, renames && clauses(...renames.map((names) => names.join(" → ")))],
    [labels.time, timeText(rollup)],
    [labels.cost, cost && (gaps.length > 0 ? sentences(stopped(cost), ...gaps) : cost)],
    [labels.tokens, run.usage && tokensText(run.usage)],
    [labels.readFrom, run.origin],
    [labels.evaluation, evaluation?.id],
    [labels.revision, revision?.toString()],
    [labels.context, filled(run.context)],
    [labels.metadata, run.metadata && JSON.stringify(run.metadata)],
    [labels.system, run.system],
  ]
  const rows = fields.map(([label, value]) => {
    if (value === undefined) return ""
    if (page.width < SIDE_BY_SIDE) return page.lines(dim(label)) + page.lines(content(page, value), "  ")
    return page.lines(content(page, value), `  ${dim(padEnd(label, LABEL_WIDTH))}`, " ".repeat(2 + LABEL_WIDTH))
  })
  return `${page.lines(title.filter(Boolean).join("  "))}\n${rows.join("")}`
}

function effectsText({ variantUnmet, variantEffects = [] }: Run): string | undefined {
  return sentences(variantUnmet && say(message("effect_never_met")), ...variantEffects.map(say)) || undefined
}

function scoreText({ name, value, label, comment }: Score): string {
  return titled(name, clauses(value?.toString(), label, comment))
}

function filled(values: object = {}): string | undefined {
  return Object.keys(values).length > 0 ? JSON.stringify(values) : undefined
}

function outcomeText(outcome: Outcome): string {
  const { status, score: value, partial, reason, beforeVeto } = outcome
  const scored = aside(value !== undefined && clauses(partial && terms.partial, terms.score(score(value))))
  const why = sentences(reason && sayOf(outcome, reason), beforeVeto && beforeVetoText(beforeVeto))
  return titled(terms.outcome[status] + scored, why)
}

function processText({ status, findings, undecided, waiting, applied }: Process): string {
  const rules = Object.keys(applied)
  if (status === "fail") return titled(w.broken, nameList(ruleIds(findings)))
  if (status === "pass") return rules.length === 0 ? w.noRuleApplied : titled(w.held, nameList(rules))
  if (undecided?.length) return titled(w.undecided, nameList(ruleIds(undecided)))
  return waiting ? w.nothingBrokenYet : w.notGraded
}
