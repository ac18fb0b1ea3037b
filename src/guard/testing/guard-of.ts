import { policyOf } from "../../grade/testing/script.ts"
import { createGuard } from "../create-guard.ts"

/** A guard on a clock that only sleeps and `clock.time` move. */
export function guardOf(yaml, options = {}) {
  const clock = {
    time: 1_000_000,
    waits: [],
    now: () => clock.time,
    sleep: async (milliseconds) => {
      clock.waits.push(milliseconds)
      clock.time += milliseconds
    },
  }
  const policy = policyOf(yaml)
  const guard = createGuard({ policy, clock, ...options })
  return { guard, policy, clock, session: guard.session({ id: "s1" }) }
}

/** A tool that gives these answers in turn, throwing those that are errors, and keeps what it was called with. */
export function toolOf(...answers) {
  const tool = (args, attempt) => {
    const answer = answers[Math.min(tool.calls.length, answers.length - 1)]
    tool.calls.push({ args, ...attempt })
    if (answer instanceof Error) throw answer
    return answer
  }
  tool.calls = []
  return tool
}
