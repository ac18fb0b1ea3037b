import { canonicalJson, isRecord } from "../../base/json.ts"
import { actionsOf } from "../../grade/causes/shape.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { playRun } from "../../grade/play.ts"
import { isAction } from "../../policy/effects.ts"
import { fold, states } from "../../policy/functions/states.ts"
import type { Policy } from "../../policy/policy.ts"
import { isReworded } from "../../policy/reworded.ts"
import type { Run, ToolStep } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import {
  isOwnCredential,
  lastingArgs,
  NO_OTHER_ACTION,
  NOT_AGAIN,
  UUID_OR_TIME,
} from "../../suite/playback/recording.ts"
import { findAddresses } from "../personal/addresses.ts"
import { Scan, TAKEN } from "../personal/scan.ts"

const ID_OR_NUMBER = /[a-z\d]+(?:(?:[_-]|[.,](?=\d))[a-z\d]+)*/gi
const END_OF_CLAUSE = /[，。；！？;!?\n]|\.$|(?<!\b[A-Z][a-z]{0,3})\. /

/**
 * What the user said, where an argument is plainly a bad copy of it: an address that was cut short, or an id or a number
 * that is one slip away from just one of the user's. `known` is all else that the agent could have taken it from.
 */
export function originalOf(value: unknown, said: string, known: string): string | number | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined
  const text = String(value)
  const address = typeof value === "string" && wholeAddress(value, said)
  if (address) return address
  if (!/\d/.test(text) || text.length < 2 || states(fold(`${said}\n${known}`), value)) return undefined
  const tokens = (said.match(ID_OR_NUMBER) ?? [])
    .map((token) => token.replaceAll(",", ""))
    .filter((token) => /[a-z]/i.test(token) === /[a-z]/i.test(text))
  const [only, ...others] = new Set(tokens.filter((token) => token.length > 1 && isOneSlip(fold(token), fold(text))))
  if (only === undefined || others.length > 0) return undefined
  return typeof value === "string" ? only : Number(only) || undefined
}

function wholeAddress(start: string, said: string): string | undefined {
  const at = start.length > 1 ? said.lastIndexOf(start) : -1
  if (at < 0) return undefined
  const [rest = ""] = said.slice(at + start.length).split(END_OF_CLAUSE)
  const scan = new Scan((start + rest).trimEnd())
  findAddresses(scan)
  // Other words between the two may be another request: "cancel it and send the lamp to 9 Elm St".
  const between = scan.rest.slice(start.length).replaceAll(TAKEN, "")
  const isRestOfIt = scan.rest.endsWith(TAKEN) && /^[ ,]*$|^(?:\p{sc=Han}{0,4}[省市区县]){1,3}$/u.test(between)
  return isRestOfIt && rest.trim() !== "" ? (start + rest).trimEnd() : undefined
}

/** One character more, fewer or other, or two that changed places. */
function isOneSlip(one: string, other: string): boolean {
  let at = 0
  while (at < one.length && one[at] === other[at]) at++
  const [a, b] = [one.slice(at), other.slice(at)]
  const isSwap = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2)
  return a !== b && (a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || isSwap)
}

/** A goal for each of these actions of the run. */
export function sameActions(actions: readonly ToolStep[], run: Run): GoalDefinition[] {
  const all = actions.map((step) => ({ tool: step.tool, args: identifyingArgs(step, run) }))
  // The recording then holds a failure, at which an agent could stop.
  const canFail = (tool: string): boolean =>
    run.steps.some((step) => step.kind === "tool" && step.tool === tool && step.status === "failed")
  return callGoals(all, canFail)
}

export function callGoals(
  all: readonly { tool: string; args: Record<string, unknown> }[],
  canFail: (tool: string) => boolean,
): GoalDefinition[] {
  const calls = [...new Map(all.map((call) => [canonicalJson(call), call])).values()]
  return calls.map(({ tool, args }, at) => {
    const earlier = calls.slice(0, at).filter((call) => call.tool === tool).length
    const id = `calls-${tool}${earlier > 0 ? `-${earlier + 1}` : ""}`
    if (Object.values(args).some(isListOfIds)) return { id, check: madeWith(tool, args, isEqualInAnyOrder) }
    const called = { tool, ...(Object.keys(args).length > 0 && { args }), ...(canFail(tool) && { succeeded: true }) }
    return { id, check: { called } }
  })
}

/** `free` are tools that a rule asks for. */
export function noOtherAction(run: Run, policy: Policy, free: readonly string[]): GoalDefinition[] {
  const tools = actionTools(run, policy).filter((tool) => !free.includes(tool))
  if (tools.length === 0) return []
  const most = actionsIn(run, policy).filter(({ tool }) => tools.includes(tool)).length
  const message = "It took more actions than the run that the case was made of."
  return [{ id: NO_OTHER_ACTION, check: `${countOf(tools)} <= ${most}`, message }]
}

export function callsOneOf(tools: readonly string[]): GoalDefinition {
  const [only, ...others] = tools
  const check = others.length === 0 ? { called: only } : `calls.exists(c, c.tool in ${literal(tools)})`
  return { id: `calls-${tools.join("-or-")}`, check }
}

export function notAgain(run: Run, policy: Policy): GoalDefinition {
  const actions = actionsIn(run, policy)
  const tools = actionTools(run, policy)
  const same = [
    ...new Set(actions.map((step) => madeAgain(step, run))),
    ...(tools.length > 0 ? [`${countOf(tools)} == ${actions.length}`] : []),
    ...(actions.length === 0 ? [`output == ${literal(run.steps.findLast(isReply)?.text ?? "")}`] : []),
  ]
  const advice =
    actions.length > 0 ? " If those actions were right, and only the reply was wrong, delete this goal." : ""
  return { id: NOT_AGAIN, check: `!(${same.join(" && ")})`, message: `It did what the failed run did.${advice}` }
}

/** For a run whose one action holds a bad copy of the user's words: true of a run that takes it alone, with those words. */
export function correctedAction(run: Run, policy: Policy): string | undefined {
  const [only, ...others] = actionsIn(run, policy)
  if (!only || others.length > 0) return undefined
  const earlier = run.steps.slice(0, run.steps.indexOf(only))
  const said = earlier.flatMap((step) => (step.kind === "user" ? step.text : [])).join("\n")
  const known = JSON.stringify([run.context, run.system, earlier.map((step) => step.kind === "tool" && step.result)])
  const args = Object.entries(repeatableArgs(only, run))
  const mended = args.flatMap(([name, value]) => {
    const original = originalOf(value, said, known)
    // The 50 of "50 lamps" is no amount, if the call has it as the quantity.
    return original === undefined || args.some(([, one]) => one === original) ? [] : [[name, original]]
  })
  if (mended.length === 0) return undefined
  const kept = args.filter(([name, value]) => !isReworded({ [name]: value }, {}))
  const call = madeWith(only.tool, Object.fromEntries([...kept, ...mended]), isEqual)
  return `${call} && ${countOf(actionTools(run, policy))} == 1`
}

export function countOf(tools: readonly string[]): string {
  return `size(calls.filter(c, c.tool in ${literal(tools)} && c.status == "ok"))`
}

function isEqual(field: string, value: unknown): string {
  return `${field} == ${literal(value)}`
}

function isListOfIds(value: unknown): value is string[] {
  return Array.isArray(value) && value.length > 1 && value.every((one) => typeof one === "string" && /\d/.test(one))
}

function isEqualInAnyOrder(field: string, value: unknown): string {
  if (!isListOfIds(value)) return isEqual(field, value)
  return `size(${field}) == ${value.length} && ${literal(value)}.all(id, id in ${field})`
}

type Test = (field: string, value: unknown) => string

function madeWith(tool: string, args: Record<string, unknown>, test: Test, ...more: string[]): string {
  const tests = Object.entries(args).map(
    ([name, value]) => `${literal(name)} in c.args && ${test(`c.args[${literal(name)}]`, value)}`,
  )
  return `calls.exists(c, ${[`c.tool == ${literal(tool)}`, 'c.status == "ok"', ...tests, ...more].join(" && ")})`
}

/** With no further argument, as the lack of one may have been the mistake. */
function madeAgain(step: ToolStep, run: Run): string {
  const size = isRecord(step.args) ? [`size(c.args) == ${Object.keys(step.args).length}`] : []
  return madeWith(step.tool, repeatableArgs(step, run), isEqual, ...size)
}

/** As CEL, in which the members of a list or a map must be of one type. */
function literal(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value)
  const member = (inner: unknown): string => `dyn(${literal(inner)})`
  const entry = ([key, inner]: [string, unknown]): string => `${literal(key)}: ${member(inner)}`
  if (!Array.isArray(value)) return `{${Object.entries(value).map(entry).join(", ")}}`
  return `[${value.map(value.every((inner) => typeof inner === "string") ? literal : member).join(", ")}]`
}

/** Those of the policy and of the run. */
export function actionTools({ steps }: Run, policy: Policy): string[] {
  const called = steps.flatMap((step) => (step.kind === "tool" ? step.tool : []))
  return [...new Set([...policy.toolNames, ...called])].filter((tool) => isAction(policy, tool))
}

/** The calls by which a run changed something. */
export function actionsIn(run: Run, policy: Policy): ToolStep[] {
  return actionsOf(playRun(run, policy))
}

/** Words, or braces that a check would fill in. */
const PROSE = /\s|\p{Script=Han}.{7}|\{\{/u

/** Without the ids and times that the agent made up, and its own credentials. */
function repeatableArgs(step: ToolStep, { steps, context, system }: Run): Record<string, unknown> {
  const earlier = steps.slice(0, steps.indexOf(step))
  const told = (): string =>
    JSON.stringify([
      context,
      system,
      earlier.map((one) => (one.kind === "tool" ? one.result : one.kind === "user" && one.text)),
    ])
  return without(
    lastingArgs(step.args),
    (text) => (UUID_OR_TIME.test(text) && !told().includes(text)) || isOwnCredential(text, told),
  )
}

/** Also without free text, which no two runs word alike. */
function identifyingArgs(step: ToolStep, run: Run): Record<string, unknown> {
  return without(repeatableArgs(step, run), (text) => PROSE.test(text))
}

function without(args: unknown, varies: (text: string) => boolean): Record<string, unknown> {
  const holds = (value: unknown): boolean =>
    typeof value === "object" && value !== null ? Object.entries(value).flat().some(holds) : varies(String(value))
  return Object.fromEntries(Object.entries(isRecord(args) ? args : {}).filter((entry) => !entry.some(holds)))
}
