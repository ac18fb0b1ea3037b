import { formatDuration } from "../../base/duration.ts"
import type { Outcome, Process } from "../../grade/grade.ts"
import type { StoredRun } from "../../store/store.ts"
import { beforeVetoText, causeText, ruleIds } from "../content/evidence.ts"
import { guardActs } from "../content/guard.ts"
import { caseAndTrial, count, dollars, score, shellWord, VERDICTS } from "../content/words.ts"
import type { Page } from "../terminal/page.ts"
import { content } from "./step-text.ts"

const LABEL_WIDTH = 12
/** Narrower than this, a value goes under its label. */
const SIDE_BY_SIDE = 40

export function heading(page: Page, { evaluation, run, result }: StoredRun): string {
  const { mark, tone, one } = VERDICTS[result.verdict]
  const { bold, dim } = page.paint
  const { cause, process } = result
  const name = page.name(caseAndTrial(result))
  const title = [bold(page.paint[tone](`${mark} ${one}`)), name, `${dim("run")} ${page.name(shellWord(run.id))}`]
  const fields: [string, string | undefined][] = [
    ["Outcome", outcomeText(result.outcome)],
    ["Process", processText(process)],
    ["Cause", cause && `${cause.kind}: ${causeText(cause)}`],
    ["Ended", run.error && `${run.error.kind}: ${run.error.message}`],
    ...(process.unchecked ?? []).map((what): [string, string] => ["Not checked", what]),
    ["Agent", run.agent],
    ["Guard", result.guard && (guardActs(result.guard) ?? "The guard was on, and stopped nothing.")],
    ["Tags", run.tags?.join(", ") || undefined],
    ["Vars", filled(run.vars)],
    [
      "Renamed",
      run.renames &&
        Object.entries(run.renames)
          .map((names) => names.join(" → "))
          .join(", "),
    ],
    ["Cost", run.cost === undefined ? undefined : dollars(run.cost)],
    ["Time", run.duration === undefined ? undefined : formatDuration(run.duration)],
    ["Tokens", run.usage && `${count(run.usage.input)} in, ${count(run.usage.output)} out`],
    ["Read from", run.origin],
    ["Evaluation", evaluation],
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

function filled(values: object = {}): string | undefined {
  return Object.keys(values).length > 0 ? JSON.stringify(values) : undefined
}

function outcomeText({ status, score: value, partial, reason, beforeVeto }: Outcome): string {
  const word = { pass: "right", fail: "wrong", unknown: "unknown" }[status]
  const scored = value === undefined ? "" : ` (${partial ? "partial, " : ""}score ${score(value)})`
  const why = [reason, beforeVeto && beforeVetoText(beforeVeto)].filter(Boolean).join(" ")
  return `${word}${scored}${why && `: ${why}`}`
}

function processText({ status, findings, undecided, applied }: Process): string {
  const rules = Object.keys(applied)
  if (status === "fail") return `broken: ${ruleIds(findings).join(", ")}`
  if (status === "pass") return rules.length === 0 ? "held, but no rule applied" : `held: ${rules.join(", ")}`
  return undecided?.length ? `undecided: ${ruleIds(undecided).join(", ")}` : "not graded"
}
