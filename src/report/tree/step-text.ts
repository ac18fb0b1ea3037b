import { readableJson } from "../../base/json.ts"
import { sayOf } from "../../messages/language.ts"
import type { Spending } from "../../run/rollup.ts"
import type { GuardRecord, RetrievalStep, Step, ToolStatus, ToolStep } from "../../run/run.ts"
import { Bill } from "../../run/spending.ts"
import type { StepNode } from "../../run/step-tree.ts"
import { aside, asides, nameList, titled } from "../content/punctuation.ts"
import { costText, tokensText } from "../content/spending.ts"
import type { Tone } from "../content/words.ts"
import { terms } from "../content/words.ts"
import { type Page, restOf } from "../terminal/page.ts"
import { w } from "./words.ts"

const DOCUMENTS_SHOWN = 5
const STATUS_TONES: Record<ToolStatus, Tone> = {
  ok: "green",
  failed: "red",
  denied: "red",
  held: "yellow",
  pending: "yellow",
  unknown: "yellow",
}

interface StepText {
  heading: string
  details: string[]
}

/** Recorded text. Unless all is asked for, its line breaks become a mark, so that a step stays a few lines high. */
export function content(page: Page, text: string): string {
  if (text.trim() === "") return page.paint.dim(w.empty)
  return page.all ? page.text(text) : page.text(text.replace(/\s+/g, (gap) => (gap.includes("\n") ? " ↵ " : gap)))
}

export function stepText(page: Page, node: StepNode, subtotal?: Spending): StepText {
  const { step } = node
  const { heading, details } = describe(page, step)
  const { start, end } = step
  const spent =
    step.kind === "model" && (step.usage || step.cost !== undefined) ? new Bill().add(step).total() : subtotal
  const tokens = spent?.usage && tokensText(spent.usage)
  const cost = spent && costText(spent)
  const notes = asides(
    node.parallel && w.parallel(node.parallel.place, node.parallel.of),
    node.returnedAfter && w.returnedAfter(node.returnedAfter),
    start !== undefined && end !== undefined && terms.milliseconds(end - start),
    tokens && subtotal ? w.inAll(tokens) : tokens,
    cost !== terms.unknown && cost,
    node.detached && w.detached[node.detached],
  )
  return { heading: notes === "" ? heading : `${heading}  ${page.paint.dim(`[${notes}]`)}`, details }
}

function describe(page: Page, step: Step): StepText {
  const { bold, dim } = page.paint
  const title = (...names: (string | undefined)[]) =>
    [bold(w.stepKind(step.kind)), ...names.flatMap((name) => (name === undefined ? [] : page.name(name)))].join(" ")
  const said = (text?: string, unrecorded?: true) => {
    if (text !== undefined) return titled("", content(page, text))
    return unrecorded ? titled("", dim(w.notRecorded)) : ""
  }
  switch (step.kind) {
    case "user":
      return { heading: title() + said(step.text, step.unrecorded), details: [] }
    case "model":
      return {
        heading: title(step.model, step.internal && w.internal) + said(step.text, step.unrecorded),
        details: [
          ...(step.withheld ? [page.paint.red(w.withheld)] : []),
          ...labelled(page, { [w.reasoning]: step.reasoning, [w.error]: step.error }),
          ...(step.guard ? guardLines(page, step.guard, "withheld") : []),
        ],
      }
    case "tool":
      return call(page, step)
    case "retrieval":
      return { heading: title() + said(step.query), details: documents(page, step) }
    case "agent":
      return { heading: title(step.name), details: labelled(page, { [w.input]: step.input, [w.output]: step.output }) }
    case "guard":
    case "other":
      return { heading: title(step.name) + said(step.text), details: [] }
  }
}

function labelled(page: Page, fields: Record<string, string | undefined>): string[] {
  return Object.entries(fields).flatMap(([label, text]) =>
    text === undefined ? [] : titled(page.paint.dim(label), content(page, text)),
  )
}

/** Text as a person reads it, and anything else as JSON with spaces at which to wrap. */
function spaced(value: unknown): string {
  return typeof value === "string" ? readableJson(value) : JSON.stringify(value, null, 1).replace(/\n */g, " ")
}

function call(page: Page, step: ToolStep): StepText {
  const { bold, cyan, dim } = page.paint
  const args = step.args === undefined ? dim(w.argumentsNotRecorded) : content(page, spaced(step.args))
  const status = page.paint[STATUS_TONES[step.status]](`→ ${w.toolStatus(step.status)}`)
  const unrecorded = step.status === "ok" ? titled("", dim(w.resultNotRecorded)) : ""
  const result = step.result === undefined ? unrecorded : titled("", content(page, spaced(step.result)))
  return {
    heading: `${bold(cyan(page.name(step.tool)))} ${args}`,
    details: [
      status + result,
      ...labelled(page, {
        [w.error]: step.error,
        [w.injected]: step.injected && sayOf(step.injectedDetails, step.injected),
      }),
      ...(step.guard ? guardLines(page, step.guard) : []),
    ],
  }
}

function guardLines(page: Page, guard: GuardRecord, denied: "denied" | "withheld" = "denied"): string[] {
  const { action = "allow", shadow, rules, confirmed, retried = [], reconciled, idempotencyKey } = guard
  const stoppedBy = w.stoppedBy(action === "deny" ? denied : "held", shadow)
  return [
    ...retried.flatMap((error) => labelled(page, { [w.retriedAfter]: error })),
    ...labelled(page, {
      [stoppedBy]: action === "allow" ? undefined : nameList(rules ?? []) || w.guardItself,
      [w.confirmedFor]: nameList(confirmed ?? []) || undefined,
      [w.reconciled]: reconciled && w.reconciledHow,
      [w.idempotencyKey]: retried.length > 0 || page.all ? idempotencyKey : undefined,
    }),
  ]
}

function documents(page: Page, { documents: found }: RetrievalStep): string[] {
  if (!found) return []
  const shown = page.all ? found : found.slice(0, DOCUMENTS_SHOWN)
  const lines = shown.map(({ id, source, text, score }) => {
    const name = [id, source, score === undefined ? undefined : aside(terms.score(String(score))).trim()]
      .filter(Boolean)
      .join(" ")
    return `- ${[page.name(name), text === undefined ? "" : content(page, text)].filter(Boolean).join(": ")}`
  })
  const hidden = found.length - shown.length
  return [`→ ${w.documents(found.length)}`, ...lines, ...restOf(page, hidden, "document")]
}
