import type * as z from "zod"
import { composed } from "../../base/composed.ts"
import type { Message } from "../../base/message.ts"
import type { Listed } from "../../messages/en/checks.ts"
import { message } from "../../messages/message.ts"
import { distinctMessages } from "../../messages/values.ts"
import type { Sign } from "../../run/grade.ts"
import type { Layer } from "../../run/layer.ts"
import type { ModelStep, Run, Step, ToolStatus, ToolStep } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import type { MissingSteps } from "../doubt.ts"
import type { Hidden } from "../hidden.ts"

/** A ready-made check. `Options` is what a user writes under its key. */
export interface CheckKind<Options> {
  shape: z.ZodType<unknown, Options>
  /** Its place among the checks of one goal or rule. The first miss names the layer, so a cause goes before its effect. */
  order: number
  /** The options fit the shape, and their placeholders are filled in. */
  apply(options: Options, finished: Finished): CheckResult
  /** The tools that the options name, so that a slip in a name is found at load. */
  tools?(options: Options): string | readonly string[] | undefined
  /** What no message about the run may quote. Only a check with secrets can be given a redacted value. */
  secrets?(options: Options): unknown
}

/** A finished run, as a ready-made check sees it. */
export interface Finished {
  run: Run
  /** The indexes of the steps that show the sign, and why there may be more. */
  signs(code: Sign["code"]): { found: { at: number; why: Message }[]; doubt?: Message }
  /** Why steps of each kind may be missing from the record. */
  missing: MissingSteps
  /** A check that reads a text passes it through `clear` with this. */
  hidden?: Hidden
  /** Whether the policy takes the step for a call: a handoff is one only where it is named. */
  isCall(call: ToolStep): boolean
  /** Why a call may be one of these tools under another name. */
  similarTo(tools: readonly string[]): Message | undefined
  /** How the call ended, once the policy's `toolFailed` and `returns` have had their say. */
  statusOf(call: ToolStep): ToolStatus
  /** A value on one line, with secrets masked and then shortened. Every value in a message goes through it. */
  brief(value: unknown): string
  /** The call on one line, likewise. */
  describeCall(call: ToolStep): string
  /** The policy language's `leaks`. It also makes the secret one that no message quotes. */
  leaks(value: unknown, secret: unknown): boolean
}

export type CheckResult =
  | { status: "met" }
  | { status: "missed"; reason: Message; layer?: Layer; step?: Step }
  /** The run does not record what the check needs. */
  | { status: "unknown"; reason: Message }
  /** There was nothing to check, as with no citation at all. The goal is left out, and the rule did not apply. */
  | { status: "not_applicable"; reason: Message }

export const MET: CheckResult = Object.freeze({ status: "met" })

export function missed(reason: Message, layer?: Layer, step?: Step): CheckResult {
  return { status: "missed", reason, ...(layer && { layer }), ...(step && { step }) }
}

export function unknown(reason: Message): CheckResult {
  return { status: "unknown", reason }
}

export function notApplicable(reason: Message): CheckResult {
  return { status: "not_applicable", reason }
}

/** The result, unless a doubt could change it. One of the status `stands` would be the same whatever is missing. */
export function unless(doubt: Message | undefined, result: CheckResult, stands?: "met" | "missed"): CheckResult {
  if (doubt === undefined || result.status === stands || result.status === "unknown") return result
  return unknown(message("check_in_doubt", { reason: doubt }))
}

export const NO_STEPS = unknown(message("check_no_steps"))

/** A miss outweighs an unknown. The first miss gives the layer and the step, and every miss is told. */
export function allOf(results: readonly CheckResult[]): CheckResult {
  for (const status of ["missed", "unknown", "met", "not_applicable"]) {
    const alike = results.filter((result) => result.status === status)
    const [first] = alike
    if (first === undefined) continue
    if (first.status === "met") return first
    const reasons = distinctMessages(alike.flatMap((result) => ("reason" in result ? result.reason : [])))
    return reasons.length === 1 ? first : { ...first, reason: message("check_results", { results: reasons }) }
  }
  return unknown(message("check_empty"))
}

const MOST_LISTED = 5

export function firstFew<T, Item>(all: readonly T[], show: (one: T) => Item): Listed<Item> {
  return { items: all.slice(0, MOST_LISTED).map((one) => show(one)), more: Math.max(0, all.length - MOST_LISTED) }
}

/** A message to the person. It has no text when that was not recorded, and no step when only `output` holds it. */
interface Reply {
  text: string | undefined
  step: ModelStep | undefined
}

export function repliesOf({ steps, output }: Run): Reply[] {
  const replies = steps
    .filter(isReply)
    .map((step): Reply => ({ text: step.unrecorded ? undefined : composed(step.text), step }))
  const last = replies.at(-1)
  if (!output?.trim() || last?.text === composed(output)) return replies
  // An unrecorded last step is not filled from `output`, which may be the last reply that was recorded.
  return last && last.text === undefined ? replies : [...replies, { text: composed(output), step: undefined }]
}

export const UNRECORDED_REPLY = unknown(message("check_reply_unrecorded"))

/** The result for a check that needs the last reply, when there is none to read. */
export function withoutReply(run: Run, last: Reply | undefined, layer: "reply" | "guard"): CheckResult {
  if (last) return UNRECORDED_REPLY
  return run.steps.length === 0 ? NO_STEPS : missed(message("check_no_reply"), layer)
}
