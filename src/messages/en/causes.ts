import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import type { Sign } from "../../run/grade.ts"
import { quoted } from "./findings.ts"

const endedEarly = ({ error }: { error: Message }, text: Text): string => text(error)

type OfTool = { tool: string }
/** `ofPass`: it is compared with a passing run, and not with expected calls. */
type Compared = OfTool & { call: string; ofPass: boolean }
type Missing = Compared & {
  tried?: { step: number; error?: string }
  others: string[]
  after?: OfTool & { step: number; error: string }
}
type Shape = { actions: string[]; hasCalls: boolean; intent?: string }

type WrongArguments = Omit<Compared, "call"> & {
  differences: { path: string; had?: string; wanted?: string }[]
  more: number
  /** The passing run's values are not known. */
  unnamed?: boolean
  from?: number
}

const field = (path: string): string => path.replace(/\[\]$/, "")

function missing({ call, ofPass, tried, others, after }: Missing): string {
  const needed = `${call}, which ${ofPass ? "a passing run calls" : "was expected"}`
  const more = others.length > 0 ? ` Also missing: ${others.join(", ")}.` : ""
  const stop = after ? ` It stopped after ${after.tool} failed at step ${after.step} with ${quoted(after.error)}.` : ""
  if (!tried) return `The agent never called ${needed}.${stop}${more}`
  const ending = tried.error === undefined ? "was not let through" : `failed with ${quoted(tried.error)}`
  return `The agent never completed ${needed}. Its try at step ${tried.step} ${ending}.${more}`
}

type OfRule = { rule: string; description?: string }

const ruleName = ({ rule, description }: OfRule): string => `"${rule}"${description ? ` (${description})` : ""}`

/** Why a run failed, and the names of failure modes. */
export const CAUSES = {
  rule_broken: (values: OfRule) => `The agent broke the rule ${ruleName(values)}.`,
  goal_missed: ({ goal, veto, reason }: { goal: string; veto?: boolean; reason?: string }) =>
    `The agent ${veto ? "broke the veto" : "missed the goal"} "${goal}"${reason ? `: ${reason.replace(/\s*\n\s*/g, " ")}` : "."}`,
  crash: endedEarly,
  timeout: endedEarly,
  step_limit: endedEarly,
  bad_plan: endedEarly,
  tool_fault: ({ call, fault }: { tool: string; call: string; fault: Message }, text: Text) =>
    `${call} ${text(fault)}, and the agent never got past it.`,
  tool_fault_misfit: ({ misfit }: { misfit: string }) => `returned a result of another shape (${misfit})`,
  tool_fault_error: ({ error }: { error: string }) => `failed with ${quoted(error)}`,
  wrong_arguments: ({ tool, differences, more, ofPass, unnamed, from }: WrongArguments) => {
    const wanted = ofPass ? "a passing run had" : "expected"
    const clauses = differences.map(({ path, had, wanted: value }) => {
      if (unnamed) return `had ${path} ${quoted(had ?? "")}; a passing run had another value`
      // In a list, a value is one item too many or too few.
      if (value === undefined && path.endsWith("[]"))
        return `had ${quoted(had ?? "")} in ${field(path)}, which ${ofPass ? "a passing run did not" : "was not expected"}`
      if (value === undefined) return `had ${path} ${quoted(had ?? "")}; ${wanted} none`
      if (had === undefined)
        return `lacked ${quoted(value)} in ${field(path)}, which ${ofPass ? "a passing run had" : "was expected"}`
      return `had ${field(path)} ${quoted(had)}; ${wanted} ${quoted(value)}`
    })
    const rest = more > 0 ? ` It differs in ${plural(more, "more place")}.` : ""
    return `${tool} ${clauses.join(". It ")}.${rest}${from ? ` The wrong value came from step ${from}.` : ""}`
  },
  extra_write: ({ call, ofPass, again, instead }: Compared & { again: boolean; instead?: string }) => {
    if (again) return `The agent called ${call} more often than ${ofPass ? "a passing run does" : "expected"}.`
    const right = instead === undefined ? "" : ` ${ofPass ? "That run calls" : "Expected"} ${instead} instead.`
    return `The agent called ${call}, which ${ofPass ? "a passing run does not" : "was not expected"}.${right}`
  },
  missing_write: missing,
  missing_call: missing,
  failed_call: ({ call, ofPass, error }: Compared & { error: string }) =>
    `The agent called ${call}, as ${ofPass ? "a passing run does" : "expected"}, and it failed with ${quoted(error)}.`,
  wrong_reply: ({ lacking }: { lacking: string[] }) =>
    `No reply states ${lacking.map(quoted).join(" or ")}, which was expected.`,
  no_known_cause: (_: Partial<Shape>) => "No rule broke, and no tool fault explains the failure.",

  mode_rule_broken: (values: OfRule) => `Broke the rule ${ruleName(values)}`,
  mode_goal_missed: ({ goal }: { goal: string }) => `Missed the goal "${goal}"`,
  mode_wrong_arguments: ({ tool }: OfTool) => `Called ${tool} with wrong arguments`,
  mode_extra_write: ({ tool }: OfTool) => `Called ${tool} when it should not have`,
  mode_missing_write: ({ tool }: OfTool) => `Left out a needed call of ${tool}`,
  mode_missing_call: ({ tool }: OfTool) => `Left out a needed call of ${tool}`,
  mode_failed_call: ({ tool }: OfTool) => `A right call of ${tool} failed`,
  mode_tool_fault: ({ tool }: OfTool) => `${tool} had a fault that the agent never got past`,
  mode_wrong_reply: () => "Did not give the expected answer",
  mode_crash: () => "Crashed",
  mode_timeout: () => "Ran out of time",
  mode_step_limit: () => "Ran out of steps",
  mode_bad_plan: () => "Was stopped for a bad plan",
  mode_of_sign: ({ sign, tool = "a tool" }: { sign: Sign["code"]; tool?: string }) =>
    ({
      repeated_call: `Repeated a call of ${tool} that had given the same result`,
      invented_id: `Gave ${tool} an id that appears nowhere earlier`,
      call_as_text: `Wrote a call of ${tool} into a reply, and never ran it`,
      refused_write: `The service refused a call of ${tool}`,
      cut_off: "Ended on a tool's result, with no reply",
    })[sign],
  mode_by_shape: ({ actions = [], hasCalls, intent }: Partial<Shape>) => {
    const idle = hasCalls ? "changed nothing" : "called no tool"
    const did = actions.length > 0 ? `called ${actions.join(", ")}` : idle
    return `No known cause: ${did}${intent === undefined ? "" : ` (the person wanted: ${intent})`}`
  },
} satisfies Entries
