import { groupBy } from "../base/collections.ts"
import { canonicalJson } from "../base/json.ts"
import { bilingual } from "../messages/language.ts"
import { SIGN_CODES } from "../policy/signs/index.ts"
import type { Sign } from "../run/grade.ts"
import { countRuns, type ExampleCall } from "./calls.ts"
import { has } from "./cel-text.ts"
import type { DraftFact, ExampleCheck, ExampleRun, Proposal } from "./draft.ts"
import { type Groundwork, tryProposals } from "./try-rules.ts"
import { LAST_CALL, slug } from "./usual-rules.ts"

const w = bilingual({
  lastCall: ["The latest call that succeeded since the user spoke.", "用户上次发言之后，最近一次成功的调用。"],
})

/** The good runs that it takes to say "never". Sound agents are refused now and then, so that takes more. */
const LEAST_GOOD_RUNS = { usual: 10, refused_write: 50 }
/** A mistake that is made this often with one tool gets a rule of its own. */
const LEAST_MISTAKES = 3

const withoutSign = (noSign: Sign["code"], tool?: string): Proposal => ({
  kind: "sign",
  id: `no-${slug(noSign)}`,
  tool,
  noSign,
})

export const LAST_CALL_FACT: DraftFact = {
  name: LAST_CALL,
  get about() {
    return w.lastCall
  },
  sources: [{ from: "*", value: "[tool, args]", expires: { turns: 1 } }],
}

function noRepeat(tool: string): Proposal {
  return {
    kind: "sign",
    id: "no-lookup-twice",
    tool,
    must: `!${has("facts", LAST_CALL)} || facts.${LAST_CALL} != [tool, args]`,
    message: "This was just looked up. Use that answer.",
  }
}

/** Whether asking again at once ever told something new, as it does for a job that is polled. */
function mayChange(calls: readonly ExampleCall[]): boolean {
  return calls.some(({ siblings, place, tool, step, result }) => {
    const last = siblings[place - 1]
    const isAgain = last?.ok && last.tool === tool && canonicalJson(last.step.args) === canonicalJson(step.args)
    return isAgain && canonicalJson(last.result) !== canonicalJson(result)
  })
}

/**
 * A rule for each sign that no good run shows. A pass may be lucky, though. So a narrower rule is proposed for a read
 * where the runs themselves prove the sign a mistake: the service refused each invented id, or a lookup that was
 * repeated at once never told anything new.
 */
export function aboutSigns(
  groundwork: Groundwork,
  examples: readonly ExampleRun[],
  calls: readonly ExampleCall[],
): Proposal[] {
  const good = examples.filter(({ good }) => good !== false)
  if (good.length < LEAST_GOOD_RUNS.usual) return []
  const byStep = new Map<ExampleCheck["step"], ExampleCall>(calls.map((call) => [call.step, call]))
  const byTool = groupBy(calls, ({ tool }) => tool)
  const reads = new Set(groundwork.tools.flatMap(({ name, effect }) => (effect === "read" ? name : [])))
  const writing = countRuns(calls.filter(({ tool, example }) => !reads.has(tool) && example.good !== false))
  const signs = SIGN_CODES.map((code) => withoutSign(code))
  return tryProposals(signs, { ...groundwork, facts: [] }, good).flatMap(({ proposal, checks }) => {
    const { noSign } = proposal
    const shown = checks.filter(({ status }) => status === "broken")
    if (shown.length === 0) {
      const isTried = noSign === "refused_write" ? writing >= LEAST_GOOD_RUNS.refused_write : checks.length > 0
      return isTried ? proposal : []
    }
    const atReads = shown.flatMap(({ step }) => byStep.get(step) ?? []).filter(({ tool }) => reads.has(tool))
    return [...groupBy(atReads, ({ tool }) => tool)].flatMap(([tool, some]) => {
      if (noSign === "invented_id")
        return countRuns(some) >= LEAST_MISTAKES && !some.some(({ ok }) => ok) ? withoutSign(noSign, tool) : []
      const atOnce = some.filter(({ siblings, place, ok }) => ok && siblings[place - 1]?.tool === tool)
      const isWaste = noSign === "repeated_call" && countRuns(atOnce) >= LEAST_MISTAKES
      return isWaste && !mayChange(byTool.get(tool) ?? []) ? noRepeat(tool) : []
    })
  })
}
