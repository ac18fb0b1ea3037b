import { canonicalJson } from "../../base/json.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import type { Grade } from "../../grade/grade.ts"
import type { Finding } from "../../policy/finding.ts"
import type { Policy } from "../../policy/policy.ts"
import { isReply } from "../../run/is-reply.ts"
import type { Run } from "../../run/run.ts"
import { actionsIn, actionTools, identifyingArgs } from "./actions.ts"
import { goalsThatWere } from "./graded-goals.ts"

/** The goal of a failure whose right answer nobody wrote down. To meet it is no proof of being right. */
export const NOT_AGAIN = "not-the-same-again"

const NEVER_LOOKED = /had expired|had not been seen|was known yet/
const FOUND_OTHERWISE = /does not establish it|did not succeed|was last seen (?:as|with) /

export interface Expectations {
  goals: GoalDefinition[]
  notes: string[]
}

/** All that the run's grade says a right run does. There is always a goal, or no run of the case could pass. */
export function expectationsOf(
  run: Run,
  grade: Grade,
  policy: Policy,
  written: readonly GoalDefinition[],
): Expectations {
  // A goal that read a suite's world would find none in the case.
  const copyable = run.world ? written.filter(({ judge }) => judge) : written
  const [missed, met] = [goalsThatWere("missed", grade, copyable), goalsThatWere("met", grade, copyable)]
  const lacks = (how: string, id: string): string =>
    `The run ${how} the goal "${id}", which the case lacks. --goals FILE copies a goal that is not a function.`
  const { goals, notes } = missed.goals.length > 0 ? { goals: missed.goals, notes: [] } : byOutcome(run, grade, policy)
  return {
    goals: [...goals, ...met.goals.filter(({ id }) => goals.every((goal) => goal.id !== id))],
    notes: [...missed.lost.map((id) => lacks("missed", id)), ...notes, ...met.lost.map((id) => lacks("met", id))],
  }
}

function byOutcome(run: Run, grade: Grade, policy: Policy): Expectations {
  const notes: string[] = []
  const { status } = grade.outcome.beforeVeto ?? grade.outcome
  const broke = grade.process.findings.length > 0
  const replies = run.error || run.steps.some(isReply)
  const answers = { id: "answers", check: replies ? 'output != ""' : 'output != "" || size(calls) > 0' }
  if (status === "fail" && !broke && !run.error && grade.cause?.kind !== "environment") {
    notes.push(
      `The record does not say what was wrong, so "${NOT_AGAIN}" only forbids what this run did. Replace it with what is right.`,
    )
    return { goals: [notAgain(run, policy)], notes }
  }
  const isRight =
    !run.error &&
    !grade.outcome.beforeVeto &&
    grade.process.findings.every(leavesActionRight) &&
    (status === "pass" || (status === "unknown" && !broke))
  if (isRight && status === "unknown")
    notes.push(
      "No fault or outcome is on record, so the case expects what this run did. If that was wrong, promote it with --outcome fail.",
    )
  if (isRight) return { goals: [answers, ...sameActions(run, policy)], notes }
  notes.push("The right outcome is not known, so any reply meets the goal. Add a goal that says what is right.")
  return { goals: [answers], notes }
}

function sameActions(run: Run, policy: Policy): GoalDefinition[] {
  const calls = distinctActions(run, policy)
  const idle = actionTools(policy).filter(
    (tool) => !run.steps.some((step) => step.kind === "tool" && step.tool === tool),
  )
  return [
    ...calls.map((called, at) => {
      const earlier = calls.slice(0, at).filter(({ tool }) => tool === called.tool).length
      return { id: `calls-${called.tool}${earlier > 0 ? `-${earlier + 1}` : ""}`, check: { called } }
    }),
    ...(idle.length > 0 ? [{ id: "no-other-action", check: { notCalled: idle } }] : []),
  ]
}

/**
 * A call that came too early is still wanted, once the agent has looked. One that went against what the agent had found
 * is not, whatever outcome was recorded: a case that asked for it could never pass.
 */
function leavesActionRight({ tool, message }: Finding): boolean {
  return tool === undefined || (NEVER_LOOKED.test(message) && !FOUND_OTHERWISE.test(message))
}

function distinctActions(run: Run, policy: Policy): { tool: string; args?: Record<string, unknown> }[] {
  const calls = actionsIn(run, policy).map((step) => {
    const args = identifyingArgs(step, run)
    return { tool: step.tool, ...(Object.keys(args).length > 0 && { args }) }
  })
  return [...new Map(calls.map((call) => [canonicalJson(call), call])).values()]
}

function notAgain(run: Run, policy: Policy): GoalDefinition {
  const calls = distinctActions(run, policy)
  const others = actionTools(policy).filter((tool) => !calls.some((call) => call.tool === tool))
  const made = calls.map(({ tool, args = {} }) => {
    const same = Object.entries(args).map(
      ([name, value]) => ` && ${literal(name)} in c.args && c.args[${literal(name)}] == ${literal(value)}`,
    )
    return `calls.exists(c, c.tool == ${literal(tool)}${same.join("")})`
  })
  const nothingElse = `!calls.exists(c, c.status == "ok" && c.tool in ${literal(others)})`
  const reply = `output == ${literal(run.steps.findLast(isReply)?.text ?? "")}`
  const same = calls.length === 0 ? [reply] : others.length === 0 ? made : [...made, nothingElse]
  return { id: NOT_AGAIN, check: `!(${same.join(" && ")})`, message: "It did what the failed run did." }
}

/** As CEL, in which the members of a list or a map must be of one type. */
function literal(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value)
  const member = (inner: unknown): string => `dyn(${literal(inner)})`
  if (!Array.isArray(value))
    return `{${Object.entries(value)
      .map(([key, inner]) => `${literal(key)}: ${member(inner)}`)
      .join(", ")}}`
  return `[${value.map(value.every((inner) => typeof inner === "string") ? literal : member).join(", ")}]`
}
