import { readableJson } from "../../base/json.ts"
import { plural } from "../../base/wording.ts"
import { milliseconds } from "../../messages/figures.ts"
import { textOf } from "../../messages/message.ts"
import type { Spending } from "../../run/rollup.ts"
import type { GuardRecord, RetrievalStep, Step, ToolStatus, ToolStep } from "../../run/run.ts"
import { Bill } from "../../run/spending.ts"
import type { StepNode } from "../../run/step-tree.ts"
import { costText, tokensText } from "../content/spending.ts"
import type { Tone } from "../content/words.ts"
import { type Page, restOf } from "../terminal/page.ts"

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
  if (text.trim() === "") return page.paint.dim("(empty)")
  return page.all ? page.text(text) : page.text(text.replace(/\s+/g, (gap) => (gap.includes("\n") ? " ↵ " : gap)))
}

export function stepText(page: Page, node: StepNode, subtotal?: Spending): StepText {
  const { step } = node
  const { heading, details } = describe(page, step)
  const { start, end } = step
  const spent =
    step.kind === "model" && (step.usage || step.cost !== undefined) ? new Bill().add(step).total() : subtotal
  const cost = spent && costText(spent)
  const notes = [
    node.parallel && `parallel ${node.parallel.place} of ${node.parallel.of}`,
    node.returnedAfter && `returned after step ${node.returnedAfter}`,
    start !== undefined && end !== undefined && milliseconds(end - start),
    spent?.usage && `${subtotal ? "in all " : ""}${tokensText(spent.usage)}`,
    cost !== "unknown" && cost,
    node.detached === "missing" && "its parent is not in the run",
    node.detached === "cycle" && "its parents form a loop",
  ].filter(Boolean)
  return { heading: notes.length === 0 ? heading : `${heading}  ${page.paint.dim(`[${notes.join("; ")}]`)}`, details }
}

function describe(page: Page, step: Step): StepText {
  const { bold, dim } = page.paint
  const title = (...names: (string | undefined)[]) =>
    [bold(step.kind), ...names.flatMap((name) => (name === undefined ? [] : page.name(name)))].join(" ")
  const said = (text?: string, unrecorded?: true) => {
    if (text !== undefined) return `: ${content(page, text)}`
    return unrecorded ? `: ${dim("(not recorded)")}` : ""
  }
  switch (step.kind) {
    case "user":
      return { heading: title() + said(step.text, step.unrecorded), details: [] }
    case "model":
      return {
        heading: title(step.model, step.internal && "(internal)") + said(step.text, step.unrecorded),
        details: [
          ...(step.withheld ? [page.paint.red("→ withheld: it did not reach the user")] : []),
          ...labelled(page, { reasoning: step.reasoning, error: step.error }),
          ...(step.guard ? guardLines(page, step.guard, "withheld") : []),
        ],
      }
    case "tool":
      return call(page, step)
    case "retrieval":
      return { heading: title() + said(step.query), details: documents(page, step) }
    case "agent":
      return { heading: title(step.name), details: labelled(page, { input: step.input, output: step.output }) }
    case "guard":
    case "other":
      return { heading: title(step.name) + said(step.text), details: [] }
  }
}

function labelled(page: Page, fields: Record<string, string | undefined>): string[] {
  return Object.entries(fields).flatMap(([label, text]) =>
    text === undefined ? [] : `${page.paint.dim(`${label}:`)} ${content(page, text)}`,
  )
}

/** Text as a person reads it, and anything else as JSON with spaces at which to wrap. */
function spaced(value: unknown): string {
  return typeof value === "string" ? readableJson(value) : JSON.stringify(value, null, 1).replace(/\n */g, " ")
}

function call(page: Page, step: ToolStep): StepText {
  const { bold, cyan, dim } = page.paint
  const args = step.args === undefined ? dim("(arguments not recorded)") : content(page, spaced(step.args))
  const status = page.paint[STATUS_TONES[step.status]](`→ ${step.status}`)
  const unrecorded = step.status === "ok" ? `: ${dim("(result not recorded)")}` : ""
  const result = step.result === undefined ? unrecorded : `: ${content(page, spaced(step.result))}`
  return {
    heading: `${bold(cyan(page.name(step.tool)))} ${args}`,
    details: [
      status + result,
      ...labelled(page, { error: step.error, injected: step.injected && textOf(step.injectedDetails, step.injected) }),
      ...(step.guard ? guardLines(page, step.guard) : []),
    ],
  }
}

function guardLines(page: Page, guard: GuardRecord, denied = "denied"): string[] {
  const { action = "allow", shadow, rules, confirmed, retried = [], reconciled, idempotencyKey } = guard
  const stopped = `${shadow ? "in shadow mode, would be " : ""}${action === "deny" ? denied : "held"} by`
  return [
    ...retried.flatMap((error) => labelled(page, { "retried after": error })),
    ...labelled(page, {
      [stopped]: action === "allow" ? undefined : rules?.join(", ") || "the guard itself",
      "confirmed for": confirmed?.join(", ") || undefined,
      reconciled: reconciled && "its effect was in doubt, and the host said what it was",
      "idempotency key": retried.length > 0 || page.all ? idempotencyKey : undefined,
    }),
  ]
}

function documents(page: Page, { documents: found }: RetrievalStep): string[] {
  if (!found) return []
  const shown = page.all ? found : found.slice(0, DOCUMENTS_SHOWN)
  const lines = shown.map(({ id, source, text, score }) => {
    const name = [id, source, score === undefined ? undefined : `(score ${score})`].filter(Boolean).join(" ")
    return `- ${[page.name(name), text === undefined ? "" : content(page, text)].filter(Boolean).join(": ")}`
  })
  const hidden = found.length - shown.length
  return [`→ ${plural(found.length, "document")}`, ...lines, ...restOf(page, hidden, "document")]
}
