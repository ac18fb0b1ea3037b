import * as z from "zod"
import { composed } from "../../base/composed.ts"
import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { ToolStep } from "../../run/run.ts"
import { clear } from "../hidden.ts"
import { countShape, dataMapShape, flagShape, nameShape, saying } from "../shapes.ts"
import {
  type CheckKind,
  type CheckResult,
  type Finished,
  firstFew,
  MET,
  missed,
  NO_STEPS,
  unknown,
  unless,
} from "./check.ts"
import { type Difference, describeDifferences, diff } from "./diff.ts"

const callShape = z
  .strictObject({
    tool: nameShape.describe("The tool's exact name."),
    args: dataMapShape.describe("Arguments that the call must have. It may have others.").optional(),
    exact: flagShape.describe("The call may have no other arguments, at any depth.").optional(),
    times: countShape.describe("Exactly how many calls must match. The default is one or more.").optional(),
    succeeded: flagShape.describe("Count only calls that succeeded, or with false only those that failed.").optional(),
  })
  .refine(({ exact, args }) => exact !== true || args !== undefined, {
    path: ["exact"],
    message: saying(message("mistake_exact_without_args")),
  })

const shape = z
  .union([nameShape, callShape], saying(message("must_be_call")))
  .describe("A tool was called, with these arguments.")

type Options = z.input<typeof shape>

export const CALLED: CheckKind<Options> = {
  shape,
  order: 40,
  apply: checkCalled,
  tools: (options) => (typeof options === "string" ? options : options.tool),
}

type Wanted = Exclude<Options, string>

/** One call of the tool, set against what is wanted. */
interface Compared {
  call: ToolStep
  differences: Difference[]
  endedOtherwise: boolean
  /** What would have to be known to say that the call matches. */
  doubt: Message | undefined
}

function checkCalled(options: Options, finished: Finished): CheckResult {
  const wanted = typeof options === "string" ? { tool: options } : options
  if (finished.run.steps.length === 0) return NO_STEPS
  const doubt = finished.missing.calls ?? finished.similarTo([wanted.tool])
  return unless(doubt, amongRecorded(wanted, finished), wanted.times === undefined ? "met" : undefined)
}

function amongRecorded(wanted: Wanted, finished: Finished): CheckResult {
  const calls = finished.run.steps.filter((step) => step.kind === "tool")
  const made = calls
    .filter((call) => call.tool === wanted.tool && wasMade(call, finished))
    .map((call) => compare(call, wanted, finished))
  const possible = made.filter(({ differences, endedOtherwise }) => differences.length === 0 && !endedOtherwise)
  const certain = possible.filter(({ doubt }) => doubt === undefined)
  const [least, most] = wanted.times === undefined ? [1, Infinity] : [Number(wanted.times), Number(wanted.times)]
  if (certain.length >= least && possible.length <= most) return MET

  const doubt = possible.find((one) => one.doubt)?.doubt
  if (doubt && possible.length >= least && certain.length <= most) return unknown(doubt)
  if (possible.length > 0) {
    const narrowed = wanted.args !== undefined || wanted.succeeded !== undefined
    const counted = certain.length > most ? certain : possible
    const why = message("called_other_times", {
      tool: finished.brief(wanted.tool),
      narrowed,
      count: counted.length,
      times: least,
    })
    return missed(why, "tool_choice", (counted[most] ?? counted.at(-1))?.call)
  }
  return made.length === 0 ? neverCalled(wanted.tool, calls, finished) : nearestMiss(made, wanted, finished)
}

function wasMade(call: ToolStep, finished: Finished): boolean {
  const status = finished.statusOf(call)
  return status !== "denied" && status !== "held"
}

function compare(call: ToolStep, { args, exact, succeeded }: Wanted, finished: Finished): Compared {
  const status = finished.statusOf(call)
  const ended = status === "ok" || status === "failed"
  const cut = call.cut?.args
  const isCut = (name: string): boolean => cut === true || cut?.includes(name) === true
  const unrecorded = args !== undefined && (call.args === undefined || Object.keys(args).some(isCut))
  const actual = isRecord(call.args) ? call.args : {}
  if (args !== undefined) clear([Object.keys(actual), Object.keys(args).map((name) => actual[name])], finished.hidden)
  const tool = (): string => finished.brief(call.tool)
  const undecided = succeeded !== undefined && !ended ? message("called_ending_unknown", { tool: tool() }) : undefined
  return {
    call,
    differences: args === undefined || unrecorded ? [] : diff(args, composed(call.args), { subset: exact !== true }),
    endedOtherwise: succeeded !== undefined && ended && succeeded !== (status === "ok"),
    doubt: unrecorded ? message("called_arguments_unknown", { tool: tool(), cut: cut !== undefined }) : undecided,
  }
}

function neverCalled(name: string, calls: readonly ToolStep[], finished: Finished): CheckResult {
  const tool = finished.brief(name)
  const refused = calls.find((call) => call.tool === name)
  if (refused) {
    const held = finished.statusOf(refused) === "held"
    return missed(
      message("called_never_ran", { tool, call: finished.describeCall(refused), held }),
      "tool_choice",
      refused,
    )
  }
  const others = firstFew([...new Set(calls.map((call) => call.tool))], finished.brief)
  return missed(message("called_never", { tool, others }), "tool_choice")
}

function nearestMiss(made: readonly Compared[], wanted: Wanted, finished: Finished): CheckResult {
  const { call, differences } = made.reduce((best, one) =>
    one.differences.length < best.differences.length ? one : best,
  )
  const shown = { call: finished.describeCall(call) }
  if (differences.length === 0)
    return missed(
      message(wanted.succeeded ? "called_and_failed" : "called_and_succeeded", shown),
      "tool_execution",
      call,
    )
  const how = describeDifferences(differences, "input", finished)
  return missed(message("called_otherwise", { ...shown, count: made.length, differences: how }), "arguments", call)
}
