import { groupBy } from "../base/collections.ts"
import { rollUp } from "../grade/roll-up.ts"
import { say } from "../messages/language.ts"
import type { Cause } from "../run/grade.ts"
import type { Rollup } from "../run/rollup.ts"
import { arrange, type StepNode } from "../run/step-tree.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import {
  findingsOf,
  findingTitle,
  isInferred,
  isNote,
  ownSigns,
  retryText,
  type ShownFinding,
  signTitle,
} from "./content/evidence.ts"
import { findingParts } from "./content/finding-text.ts"
import type { Tone } from "./content/words.ts"
import type { TerminalOptions } from "./report.ts"
import { createPage, drawTraceback, type Page } from "./terminal/page.ts"
import { heading } from "./tree/heading.ts"
import { drawGoals, drawJudgements, drawParts, drawWorld } from "./tree/sections.ts"
import { stepText } from "./tree/step-text.ts"
import { w } from "./tree/words.ts"

const LEVEL_WIDTH = 3

type Pinned = Map<StepNode | undefined, ShownFinding[]>

/** A run for the terminal: its grade, then its steps with each finding under the step that it cites. */
export function runTree(stored: GradedRun, options: TerminalOptions): string {
  const page = createPage(options)
  const { steps } = stored.run
  const { roots, byId } = arrange(steps)
  const pinned = groupBy(findingsOf(stored.result), ({ step }) => (step === undefined ? undefined : byId.get(step)))
  const rollup = rollUp(stored.run, stored.result)
  const whole = [
    heading(page, stored, rollup),
    drawTraceback(stored.run.error?.traceback, "  "),
    drawParts(page, rollup),
    drawGoals(page, stored.result.outcome.goals),
    drawJudgements(page, stored.result.judgements),
    steps.length === 0 ? page.lines(w.noSteps) : drawSteps(page, stored, rollup, roots, pinned),
    (pinned.get(undefined) ?? []).map((finding) => drawFinding(page, finding, "")).join(""),
    drawWorld(page, stored.run.world),
  ]
    .filter(Boolean)
    .join("\n")
  if (page.all || !page.hasShortened) return whole
  return `${whole}\n${page.lines(page.paint.dim(w.isShortened))}`
}

function drawSteps(page: Page, stored: GradedRun, rollup: Rollup, roots: StepNode[], pinned: Pinned): string {
  const { run, result, cause = result.cause } = stored
  const retries = new Map(result.retries?.map((retry) => [retry.stepNumber, retry]))
  const subtotals = new Map(rollup.subtotals.map((subtotal) => [subtotal.step, subtotal]))
  const signs = groupBy(ownSigns({ ...result, cause }), ({ stepNumber }) => stepNumber)
  const digits = String(run.steps.length).length
  const margin = " ".repeat(digits + 2)
  // Indentation may take a third of the page. Deeper steps name their parent instead.
  const deepest = Math.max(1, Math.floor(page.width / 3 / LEVEL_WIDTH) - 1)
  const lines: string[] = []
  const stack = roots.map((node) => ({ node, depth: 0, rails: "", last: true })).reverse()
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { node, depth, rails, last } = top
    const { heading, details } = stepText(page, node, subtotals.get(node.step.id))
    const branch = depth === 0 ? "" : last ? "└─ " : "├─ "
    const below = depth === 0 ? "" : rails + (last ? "   " : "│  ")
    const under = depth > deepest ? page.paint.dim(`[${w.underStep(node.parent?.number)}] `) : ""
    const inner = `${margin}${below}${node.children.length > 0 && depth < deepest ? "│ " : "  "}`
    const number = page.paint.dim(String(node.number).padStart(digits))
    lines.push(page.lines(under + heading, `${number}  ${rails}${branch}`, inner))
    const retry = retries.get(node.number)
    if (retry) details.push(page.text(retryText(retry)))
    for (const detail of details) lines.push(page.lines(detail, inner, `${inner}  `))
    if (node.step.kind === "tool") lines.push(drawTraceback(node.step.traceback, `${inner}  `))
    for (const finding of pinned.get(node) ?? []) lines.push(drawFinding(page, finding, inner))
    if (cause) lines.push(drawCause(page, cause, node.number, inner))
    for (const sign of signs.get(node.number) ?? [])
      lines.push(drawRemark(page, isNote(sign) ? ["-", "gray"] : ["!", "yellow"], signTitle(sign), say(sign), inner))
    for (const [index, child] of node.children.toReversed().entries()) {
      stack.push({ node: child, depth: depth + 1, rails: depth < deepest ? below : rails, last: index === 0 })
    }
  }
  return lines.join("")
}

function drawFinding(page: Page, finding: ShownFinding, indent: string): string {
  const title = findingTitle(finding, page.name(finding.rule), page.text)
  const { advice, evidence } = findingParts(finding, true)
  const body = [advice, evidence].filter(Boolean).join("\n")
  return drawRemark(page, finding.undecided ? ["?", "yellow"] : ["✗", "red"], title, body, indent)
}

/** What the cause says of the step with this number. A broken rule and a failed call show for themselves. */
function drawCause(page: Page, cause: Cause, step: number, indent: string): string {
  if (cause.source?.stepNumber === step)
    return drawRemark(page, ["!", "yellow"], w.wrongValueFrom(cause.stepNumber), "", indent)
  if (cause.stepNumber !== step || !isInferred(cause)) return ""
  const title = cause.basis === "judge" ? w.judgedCause : w.cause
  return drawRemark(page, ["✗", "red"], title, say(cause), indent)
}

function drawRemark(page: Page, [mark, tone]: [string, Tone], title: string, body: string, indent: string): string {
  const paint = page.paint[tone]
  const head = page.lines(page.paint.bold(paint(title)), `${indent}${paint(mark)} `, `${indent}  `)
  return body === "" ? head : head + page.lines(page.text(body), `${indent}  `)
}
