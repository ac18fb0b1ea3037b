import { score, shellWord } from "../../messages/figures.ts"
import { say } from "../../messages/language.ts"
import { message, text, textOf } from "../../messages/message.ts"
import type { Outcome, Process } from "../../run/grade.ts"
import type { Rollup } from "../../run/rollup.ts"
import type { Run, Score } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import { basisText, beforeVetoText, causeText, isInferred, ruleIds } from "../content/evidence.ts"
import { guardActs, STOPPED_NOTHING } from "../content/guard.ts"
import { costGaps, costText, timeText, tokensText } from "../content/spending.ts"
import { caseAndTrial, VERDICTS } from "../content/words.ts"
import type { Page } from "../terminal/page.ts"
import { content } from "./step-text.ts"

const LABEL_WIDTH = 12
/** Narrower than this, a value goes under its label. */
const SIDE_BY_SIDE = 40

export function heading(page: Page, stored: GradedRun, rollup: Rollup): string {
  const { evaluation, revision, judging, run, result, cause = result.cause } = stored
  const { mark, tone, one } = VERDICTS[result.verdict]
  const { bold, dim } = page.paint
  const { process } = result
  const name = page.name(caseAndTrial(result))
  const title = [bold(page.paint[tone](`${mark} ${one}`)), name, `${dim("run")} ${page.name(shellWord(run.id))}`]
  // A transcript that records nothing of its model calls has no cost to explain.
  const cost = rollup.usage || run.usage || rollup.knownCost ? costText(rollup) : costText(run)
  const renames = run.renames && Object.entries(run.renames)
  const fields: [string, string | undefined][] = [
    ["Outcome", outcomeText(result.outcome)],
    ["Process", processText(process)],
    ["Cause", cause && `${cause.kind}: ${causeText(cause)}`],
    ["Basis", cause && !isInferred(cause) ? basisText(cause) : undefined],
    ["Mode", cause?.mode],
    ["Ended", run.error && `${run.error.kind}: ${text(run.error)}`],
    ...(process.unchecked ?? []).map((what): [string, string] => ["Not checked", what]),
    ["Waiting", process.waiting && `${process.waiting.join(", ")}: checked once the conversation is idle`],
    ["Judge", judging && `${judging.status}: ${textOf(judging, judging.reason)}`],
    ...(run.gaps ?? []).map((gap): [string, string] => ["Gap", text(gap)]),
    ...(run.scores ?? []).map((one): [string, string] => ["Score", scoreText(one)]),
    ["Service", run.service],
    ["Agent", run.agent],
    ["Version", run.version],
    ["User", run.user],
    ["Session", revision === undefined ? undefined : run.conversationId],
    ["Guard", result.guard && (guardActs(result.guard) ?? STOPPED_NOTHING)],
    ["Tags", run.tags?.join(", ") || undefined],
    ["Vars", filled(run.vars)],
    ["Perturbed", effectsText(run)],
    ["Renamed", renames?.map((names) => names.join(" → ")).join(", ")],
    ["Time", timeText(rollup)],
    ["Cost", cost && [cost, costGaps(rollup).join(" ")].filter(Boolean).join(". ")],
    ["Tokens", run.usage && tokensText(run.usage)],
    ["Read from", run.origin],
    ["Evaluation", evaluation?.id],
    ["Revision", revision?.toString()],
    ["Context", filled(run.context)],
    ["Metadata", run.metadata && JSON.stringify(run.metadata)],
    ["System", run.system],
  ]
  const rows = fields.map(([label, value]) => {
    if (value === undefined) return ""
    if (page.width < SIDE_BY_SIDE) return page.lines(dim(label)) + page.lines(content(page, value), "  ")
    return page.lines(content(page, value), `  ${dim(label.padEnd(LABEL_WIDTH))}`, " ".repeat(2 + LABEL_WIDTH))
  })
  return `${page.lines(title.filter(Boolean).join("  "))}\n${rows.join("")}`
}

function effectsText({ variantUnmet, variantEffects = [] }: Run): string | undefined {
  return [...(variantUnmet ? [message("effect_never_met")] : []), ...variantEffects].map(say).join(" ") || undefined
}

function scoreText({ name, value, label, comment }: Score): string {
  return `${name}: ${[value, label, comment].filter((part) => part !== undefined).join(", ")}`
}

function filled(values: object = {}): string | undefined {
  return Object.keys(values).length > 0 ? JSON.stringify(values) : undefined
}

function outcomeText(outcome: Outcome): string {
  const { status, score: value, partial, reason, beforeVeto } = outcome
  const word = { pass: "right", fail: "wrong", unknown: "unknown" }[status]
  const scored = value === undefined ? "" : ` (${partial ? "partial, " : ""}score ${score(value)})`
  const why = [reason && textOf(outcome, reason), beforeVeto && beforeVetoText(beforeVeto)].filter(Boolean).join(" ")
  return `${word}${scored}${why && `: ${why}`}`
}

function processText({ status, findings, undecided, waiting, applied }: Process): string {
  const rules = Object.keys(applied)
  if (status === "fail") return `broken: ${ruleIds(findings).join(", ")}`
  if (status === "pass") return rules.length === 0 ? "held, but no rule applied" : `held: ${rules.join(", ")}`
  if (undecided?.length) return `undecided: ${ruleIds(undecided).join(", ")}`
  return waiting ? "nothing broken so far" : "not graded"
}
