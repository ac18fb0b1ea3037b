import { checkShape } from "../../base/check-shape.ts"
import { valueAt } from "../../base/data-path.ts"
import { parseDuration } from "../../base/duration.ts"
import { messageOf } from "../../base/errors.ts"
import { copyJson } from "../../base/json.ts"
import { type Mistake, type Path, refuseMistakes } from "../../base/mistakes.ts"
import { suggestOrList } from "../../base/wording.ts"
import { text } from "../../messages/message.ts"
import { ASSUMED_RESULT } from "../../policy/call-ending.ts"
import type { Policy } from "../../policy/policy.ts"
import { type TestDefinition, type TestStepDefinition, testsShape } from "../../policy/test-definition.ts"
import type { Run, Step } from "../../run/run.ts"
import { whyUntestable } from "./untestable.ts"

export interface PolicyTest {
  name: string
  /** Such as `refund.policy.yaml:14:5`. */
  place: string
  breaks: string[]
  undecided: string[]
  /** One for each conversation, in order. */
  runs: Run[]
}

const KINDS = ["user", "reply", "call", "wait", "conversation"] as const

/** Not on a quarter of an hour, where the grader takes equal times for no clock at all. */
const START = Date.UTC(2030, 0, 1, 9, 1)

/** Checks a policy's tests, and turns each into runs. Every mistake is reported at once, in an `InputError`. */
export function readTests(policy: Policy): PolicyTest[] {
  if (!policy.tests) return []
  const { written, locate } = policy.tests
  const subject = (path: Path): string => subjectOf(written, path)
  refuseMistakes(checkShape(testsShape, written, subject), locate)
  const tests = (written ?? []) as TestDefinition[]
  const mistakes: Mistake[] = []
  const names = new Set<string>()
  for (const [index, test] of tests.entries()) {
    const note = (path: Path, what: string): void => {
      mistakes.push({ path: [index, ...path], message: `${subject([index, ...path])} ${what}` })
    }
    if (names.has(String(test.name))) note([], "has the name of an earlier test. Rename it.")
    names.add(String(test.name))
    checkExpectations(test, policy, note)
    checkSteps(test, note)
  }
  refuseMistakes(mistakes, locate)
  return tests.map((test, index) => ({
    name: String(test.name),
    place: String(locate([index])),
    breaks: listOf(test.breaks),
    undecided: listOf(test.undecided),
    runs: runsOf(copyJson(test)),
  }))
}

const listOf = (ids: string | string[] = []): string[] => [ids].flat()

/** Such as `"args" of step 2 of test "own order"`. */
function subjectOf(tests: unknown, path: Path): string {
  const [index, section, step] = path
  if (index === undefined) return '"tests"'
  const name = valueAt(tests, [String(index), "name"])
  const isInStep = section === "steps" && step !== undefined
  const keys = path.slice(isInStep ? 3 : 1).filter((key) => typeof key === "string")
  return [
    ...(keys.length > 0 ? [`"${keys.join(".")}"`] : []),
    ...(isInStep ? [`step ${Number(step) + 1}`] : []),
    `test ${name && typeof name !== "object" ? `"${name}"` : Number(index) + 1}`,
  ].join(" of ")
}

type Note = (path: Path, what: string) => void

function checkExpectations(test: TestDefinition, { rules }: Policy, note: Note): void {
  if (test.breaks === undefined && test.undecided === undefined)
    note([], "does not say what it expects. Add `breaks: [RULE]`, or `breaks: []` when every rule must hold.")
  const ids = rules.map(({ id }) => id)
  for (const key of ["breaks", "undecided"] as const) {
    for (const [index, id] of listOf(test[key]).entries()) {
      const rule = rules.find((one) => one.id === id)
      const why = rule && whyUntestable(rule)
      if (!rule) note([key, index], `names "${id}", which is no rule.${suggestOrList(id, ids)}`)
      else if (why) note([key, index], `names "${id}", which no test can decide. ${text(why)}`)
      else if (key === "undecided" && listOf(test.breaks).includes(id))
        note([key, index], `names "${id}", which is under "breaks" too. Remove one of the two.`)
    }
  }
}

function checkSteps(test: TestDefinition, note: Note): void {
  let opening: Path = []
  let hasAgent = false
  const close = (): void => {
    if (!hasAgent) note(opening, "starts a conversation in which the agent does nothing. Add a `reply` or a `call`.")
  }
  for (const [index, step] of test.steps.entries()) {
    const path = ["steps", index]
    const [kind, second] = KINDS.filter((key) => step[key] !== undefined)
    const ofCall = (["args", "result", "error"] as const).filter((key) => step[key] !== undefined)
    if (!kind) note(path, `needs one of: ${KINDS.join(", ")}.`)
    else if (second) note(path, `has both \`${kind}\` and \`${second}\`. Make it two steps, each with its own "-".`)
    else if (kind !== "call" && ofCall.length > 0) note(path, `has \`${ofCall[0]}\`, which is only for a \`call\`.`)
    else if (step.result !== undefined && step.error !== undefined) note(path, "has both `result` and `error`.")
    else if (kind === "reply" && String(step.reply).trim() === "") note([...path, kind], "must not be empty.")
    if (kind === "conversation" && index > 0) {
      close()
      ;[opening, hasAgent] = [path, false]
    } else hasAgent ||= step.call !== undefined || step.reply !== undefined || !kind
  }
  close()
  try {
    checkKeys(copyJson(test), [], note)
  } catch (error) {
    note([], `must be plain data: ${messageOf(error).split("\n")[0]}.`)
  }
}

/** What YAML makes of `{ amount: 1,200 }`, `{ why: too big, too late }` or `{ amount:5 }`: a key with no value. */
const CUT_OFF = /^\d|[\s:：，]/

function checkKeys(value: unknown, path: Path, note: Note): void {
  if (typeof value !== "object" || value === null) return
  for (const [key, inner] of Object.entries(value)) {
    if (Array.isArray(value)) checkKeys(inner, [...path, Number(key)], note)
    else if (inner !== null || !CUT_OFF.test(key)) checkKeys(inner, [...path, key], note)
    else
      note(
        path,
        `has the key "${key}" with no value. In YAML's { }, a comma ends a value, and ": " follows a key. Write 1200 for 1,200, and put text with a comma in quotes.`,
      )
  }
}

function runsOf(test: TestDefinition): Run[] {
  const runs: Run[] = []
  let time = START
  for (const step of test.steps) {
    if (runs.length === 0 || step.conversation !== undefined) {
      const own = typeof step.conversation === "object" ? step.conversation : {}
      const [id, system] = [`conversation-${runs.length + 1}`, own.system ?? test.system]
      const context = { ...test.context, ...own.context }
      runs.push({ id, conversationId: id, context, ...(system !== undefined && { system: String(system) }), steps: [] })
      if (step.conversation !== undefined) continue
    }
    const run = runs.at(-1) as Run
    // Each step takes a millisecond, so that no two are at the same time.
    time += step.wait === undefined ? 1 : parseDuration(step.wait)
    run.steps.push({ ...stepOf(step, `step-${run.steps.length + 1}`), start: time, end: time })
    if (step.user !== undefined) run.input ??= String(step.user)
    if (step.reply !== undefined) run.output = String(step.reply)
  }
  return runs
}

function stepOf({ user, reply, call: tool, args = {}, result, error }: TestStepDefinition, id: string): Step {
  if (user !== undefined) return { id, kind: "user", text: String(user) }
  if (reply !== undefined) return { id, kind: "model", text: String(reply) }
  // A wait is a step too, so that "step 3" in the evidence is the third that was written.
  if (tool === undefined) return { id, kind: "other", name: "wait" }
  const call = { id, kind: "tool", tool, args } as const
  if (error !== undefined) return { ...call, status: "failed", error: String(error) }
  return { ...call, status: "ok", result: result === undefined ? ASSUMED_RESULT : result }
}
