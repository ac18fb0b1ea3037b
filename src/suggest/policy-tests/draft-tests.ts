import { runPolicyTests } from "../../grade/policy-tests/run-tests.ts"
import { bilingual } from "../../messages/language.ts"
import { compilePolicy } from "../../policy/compile-policy.ts"
import type { Policy, Rule } from "../../policy/policy.ts"
import type { TestDefinition, TestStepDefinition } from "../../policy/test-definition.ts"
import type { Step } from "../../run/run.ts"
import type { ExampleCall } from "../calls.ts"
import { LITERAL } from "../cel-text.ts"
import type { WholeDraft } from "../toolbox.ts"
import { madeUp, type Vocabulary } from "./made-up.ts"
import { commonMistakes, fromRuns, fromTools, spoiled } from "./seeds.ts"
import { atomsOf, type Sketch, shortened, stepsOf, withoutIdleFields } from "./sketch.ts"

const w = bilingual({
  breaks: [(id: string) => `a run that breaks ${id}`, (id) => `违反 ${id} 的运行`],
  sound: ["a sound run breaks no rule", "正常的运行不违反任何规则"],
})

const TRIED_TOOLS = 3

interface Tried {
  sketch: Sketch
  applied: string[]
  broken: string[]
  undecided: string[]
}

const flaws = ({ broken, undecided }: Tried): number => broken.length + 2 * undecided.length

/** Of the sketches that serve, the first with the fewest flaws. None can have fewer than `least`. */
function cleanest(
  sketches: Iterable<Sketch>,
  attempt: (sketch: Sketch) => Tried,
  serves: (one: Tried) => boolean,
  least: number,
): Tried | undefined {
  let best: Tried | undefined
  for (const sketch of sketches) {
    const one = attempt(sketch)
    if (serves(one) && (!best || flaws(one) < flaws(best))) best = one
    if (best && flaws(best) <= least) break
  }
  return best
}

/**
 * A test in which the rules hold, and one that breaks each rule. What each expects is what the grader found of it, so
 * they pass as written. `definition` is the draft as a policy.
 */
export function draftTests(draft: WholeDraft, definition: object): TestDefinition[] {
  const policy = compilePolicy(definition, () => "the draft")
  const vocabulary = vocabularyOf(draft)
  const { readers, writers } = draft.toolbox
  const calls = new Map<Step, ExampleCall>(
    [...readers.values(), ...writers.values()].flatMap((tool) => tool.calls.map((call) => [call.step, call] as const)),
  )
  // Rules share their seeds, and shortening comes to the same steps again and again.
  const known = new Map<string, Omit<Tried, "sketch">>()
  const attempt = (sketch: Sketch): Tried => {
    const steps = stepsOf(sketch)
    const key = JSON.stringify(steps)
    const found = known.get(key) ?? tried(steps, policy)
    known.set(key, found)
    return { ...found, sketch }
  }
  const fresh = (sketch: Sketch): Tried => attempt(madeUp(sketch, vocabulary))
  const shorten = (start: Tried, keeps: (one: Tried) => boolean): Tried => {
    const fits = (one: Tried): boolean =>
      keeps(one) &&
      one.broken.every((id) => start.broken.includes(id)) &&
      one.undecided.every((id) => start.undecided.includes(id))
    const lean = withoutIdleFields(start.sketch, vocabulary.names)
    const short = attempt(shortened(fits(attempt(lean)) ? lean : start.sketch, (sketch) => fits(attempt(sketch))))
    // Made up once more, the values are numbered from 1 again.
    const renumbered = fresh(short.sketch)
    return fits(renumbered) ? renumbered : short
  }
  const seedsOf = ({ id }: Rule, status: "kept" | "broken"): Sketch[] =>
    draft.rules.flatMap((rule) => (rule.id === id ? fromRuns(rule, status, calls) : []))
  const toolsOf = ({ before }: Rule): string[] => (before === "*" ? [] : [...before])

  const sound = new Map<Rule, Tried>()
  for (const rule of policy.rules) {
    const holds = (one: Tried): boolean => one.applied.includes(rule.id) && !one.broken.includes(rule.id)
    const tools = toolsOf(rule).length > 0 ? toolsOf(rule) : [...writers.keys()]
    const seeds = [...seedsOf(rule, "kept"), ...tools.slice(0, TRIED_TOOLS).map((tool) => fromTools(tool, draft))]
    // Where the rule can never hold, a seed still shows how to break it.
    const best = cleanest(seeds, fresh, holds, 0) ?? cleanest(seeds, fresh, () => true, 0)
    if (best) sound.set(rule, best)
  }
  const [widest] = [...sound.values()]
    .filter(({ broken, applied }) => broken.length === 0 && applied.length > 0)
    .sort((one, other) => flaws(one) - flaws(other) || other.applied.length - one.applied.length)
  const holding = widest
    ? shorten(widest, ({ applied }) => widest.applied.every((id) => applied.includes(id)))
    : attempt([{ mentions: [] }, { reply: "What can I do for you?" }])

  const breaking = policy.rules.flatMap((rule): TestDefinition[] => {
    const breaks = (one: Tried): boolean => one.broken.includes(rule.id)
    const [tool = ""] = [...toolsOf(rule), ...readers.keys(), ...writers.keys()]
    function* candidates(): Generator<Sketch> {
      if (rule.condition.key === "noSign" || rule.before === "*") yield* commonMistakes(tool)
      if (holding.applied.includes(rule.id)) yield* spoiled(holding.sketch)
      const own = sound.get(rule)
      if (own) yield* spoiled(shorten(own, ({ applied }) => applied.includes(rule.id)).sketch)
      for (const seed of seedsOf(rule, "broken")) yield madeUp(seed, vocabulary)
    }
    const best = cleanest(candidates(), attempt, breaks, 1)
    return best ? [testOf(w.breaks(rule.id), shorten(best, breaks))] : []
  })
  return policy.rules.length > 0 ? [testOf(w.sound, holding), ...breaking] : []
}

function testOf(name: string, { sketch, broken, undecided }: Tried): TestDefinition {
  return { name, breaks: broken, ...(undecided.length > 0 && { undecided }), steps: stepsOf(sketch) }
}

function tried(steps: TestStepDefinition[], policy: Policy): Omit<Tried, "sketch"> {
  if (steps.every(({ user }) => user !== undefined))
    return { applied: [], broken: [], undecided: policy.rules.map(({ id }) => id) }
  const tests = { written: [{ name: "draft", breaks: [], steps }], locate: () => "the draft" }
  const [{ mismatches = [], graded = [] } = {}] = runPolicyTests({ ...policy, tests }).tests
  const those = (actual: string): string[] => mismatches.flatMap((one) => (one.actual === actual ? one.rule : []))
  const applied = Object.keys(graded[0]?.grade.process.applied ?? {})
  return { applied, broken: those("broken"), undecided: those("undecided") }
}

function vocabularyOf({ tools, facts, rules, toolbox: { readers, writers } }: WholeDraft): Vocabulary {
  const code = atomsOf([
    facts.map(({ sources }) => sources.map(({ each, when, key, value }) => [each, when, key, value])),
    rules.map(({ when, must, once }) => [when, must, once]),
  ]).join("\n")
  const literals = (code.match(LITERAL) ?? []).map((literal): string => JSON.parse(literal))
  const args = [...readers.values(), ...writers.values()].flatMap((tool) =>
    tool.args.filter((name) => !/\d|@/.test(name)),
  )
  const required = atomsOf(tools.map(({ returns }) => returns)).map(String)
  return {
    names: new Set([...(code.match(/\w+/g) ?? []), ...literals, ...args, ...required]),
    literals: new Set(literals),
  }
}
