import { MistakesError } from "../../base/mistakes.ts"
import { didYouMean, plural, suggestOrList } from "../../base/wording.ts"
import { sharedAmong } from "../../grade/limit-uses.ts"
import { playRun } from "../../grade/play.ts"
import { type Mismatch, runPolicyTests, type TestResult } from "../../grade/policy-tests/run-tests.ts"
import { whyUntestable } from "../../grade/policy-tests/untestable.ts"
import { hasCode, text } from "../../messages/message.ts"
import { awaitsJudge } from "../../policy/check-rule.ts"
import { compilePolicy } from "../../policy/compile-policy.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"
import type { Expression } from "../../policy/expression.ts"
import { expressionsOfRule, type Policy, type Rule } from "../../policy/policy.ts"
import type { RuleDefinition } from "../../policy/rules/index.ts"
import { namesTool, type ToolNames } from "../../policy/tools.ts"
import { callsOf } from "../calls.ts"
import type { ExampleRun, Support } from "../draft.ts"
import { atomsOf } from "../policy-tests/sketch.ts"
import type { KnownTool } from "./known-tools.ts"
import type { ClauseDraft } from "./read-draft.ts"

/** What a draft is checked against. */
export interface Grounds {
  tools: readonly KnownTool[]
  examples: readonly ExampleRun[]
  /** The words of the procedure that could be names. It may name a tool or an argument that no run shows. */
  words: ReadonlySet<string>
}

export interface RuleTrial {
  /** For a judge's question, only `applied` counts: the judge is not asked. */
  support: Support
  /** They do not name the rule, as its id may yet change. */
  warnings: string[]
}

export interface CheckedDraft {
  /** A draft with one of these is not used. */
  errors: string[]
  /** What the runs say against it. They may be at fault themselves, so it can be used all the same. */
  doubts: string[]
  /** In the order of the rules. */
  trials: RuleTrial[]
  /** Evidence from single runs, for the model alone: it may hold personal details, and a draft is for committing. */
  quotes: Quote[]
}

export interface Quote {
  text: string
  /** The values of the run that stand in it. */
  values: string[]
}

/** Fewer runs than this say nothing of what most runs do. */
const LEAST_RUNS = 3

export function definitionWith(tools: readonly KnownTool[], { facts, rules, tests }: ClauseDraft): PolicyDefinition {
  const effects = Object.fromEntries(tools.map(({ name, effect }) => [name, { effect }]))
  return {
    ...(tools.length > 0 && { allowlist: false, tools: effects }),
    ...(Object.keys(facts).length > 0 && { facts }),
    rules,
    ...(tests?.length && { tests }),
  }
}

/** The policy and how its tests came out, or else the mistakes that stop either from loading. */
export function loadDraft(
  tools: readonly KnownTool[],
  draft: ClauseDraft,
): { policy: Policy; tests: TestResult[] } | string[] {
  try {
    const policy = compilePolicy(definitionWith(tools, draft))
    return { policy, tests: runPolicyTests(policy).tests }
  } catch (error) {
    if (error instanceof MistakesError) return error.mistakes.map(({ message }) => message)
    throw error
  }
}

export function checkDraft(draft: ClauseDraft, grounds: Grounds): CheckedDraft {
  const loaded = loadDraft(grounds.tools, draft)
  if (Array.isArray(loaded)) return { errors: loaded, doubts: [], trials: [], quotes: [] }
  const { policy, tests } = loaded
  const errors = [
    ...inventedNames(policy, grounds),
    ...tests.flatMap(({ name, mismatches }) => mismatches.map((one) => testFailure(name, one))),
    ...policy.rules.flatMap((rule, at) => missingTests(rule, draft.rules[at] as RuleDefinition, tests)),
  ]
  return errors.length > 0 || draft.rules.length === 0
    ? { errors, doubts: [], trials: [], quotes: [] }
    : tryOnRuns(policy, grounds)
}

export function testFailure(test: string, { problem, findings: [finding] }: Mismatch): string {
  return `In the test "${test}", ${text(problem)} ${finding?.message ?? ""}`.trimEnd()
}

function missingTests(rule: Rule, { when, must, never }: RuleDefinition, tests: readonly TestResult[]): string[] {
  const { id } = rule
  if (rule.condition.rubric) return []
  if (whyUntestable(rule)) return [`No test can decide the rule "${id}". Write it with \`must\`, or ask a judge.`]
  const holding = tests.filter(({ breaks, undecided }) => !breaks.includes(id) && !undecided.includes(id))
  // A ban is broken wherever it applies. It is kept by a run that stays clear of it.
  const isBan = (String(never) === "true" || String(must) === "false") && (when !== undefined || isNamed(rule.before))
  const keeps = ({ graded }: TestResult): boolean =>
    graded.some(({ grade, played: { run } }) =>
      isBan
        ? when === undefined ||
          rule.at !== "call" ||
          run.steps.some((step) => step.kind === "tool" && namesTool(rule.before, step.tool))
        : grade.process.applied?.[id],
    )
  return [
    !tests.some(({ breaks }) => breaks.includes(id)) &&
      `No test breaks the rule "${id}". Add one with "breaks": ["${id}"]. A rule that nothing can break checks nothing.`,
    !holding.some(keeps) &&
      (isBan
        ? `No test keeps the rule "${id}". Add one that comes close to what it forbids.`
        : `No test keeps the rule "${id}". Add one in which it applies and holds.`),
  ].filter((error) => error !== false)
}

const isNamed = (tools: ToolNames): boolean => tools !== "*" && tools.size > 0

function inventedNames(policy: Policy, { tools, words }: Grounds): string[] {
  if (tools.length === 0) return []
  const names = tools.map(({ name }) => name)
  const read = (expressions: (Expression | undefined)[], ...variables: ("args" | "item" | "result")[]): string[] =>
    expressions.flatMap((one) => (one ? variables.flatMap((variable) => one.fields(variable)) : []))
  // Where one of the tools is not known in full, any name may be right.
  const offered = (named: ToolNames, of: (tool: KnownTool) => string[] | undefined): string[] | undefined => {
    const lists = (named === "*" ? names : [...named]).map((name) => {
      const tool = tools.find((one) => one.name === name)
      return tool && of(tool)
    })
    return lists.length === 0 || lists.includes(undefined) ? undefined : [...new Set(lists.flat() as string[])]
  }
  const absent = (used: string[], known: string[] | undefined, say: (name: string) => string): string[] =>
    [...new Set(used)].flatMap((name) =>
      !known || known.includes(name) || words.has(name) ? [] : say(name) + suggestOrList(name, known),
    )
  return [
    ...[...new Set([...policy.toolNames, ...(policy.checkedTools ?? [])])].flatMap((name) =>
      names.includes(name) || words.has(name) ? [] : `There is no tool "${name}".${didYouMean(name, names)}`,
    ),
    ...policy.rules.flatMap((rule) =>
      absent(
        read(expressionsOfRule(rule), "args"),
        offered(rule.before, ({ args }) => args),
        (name) => `The rule "${rule.id}" reads args.${name}, which its tools do not take.`,
      ),
    ),
    ...[...policy.facts.values()].flatMap((fact) =>
      fact.sources.flatMap(({ from, each, when, key, value }) => [
        ...absent(
          read([each, when, key, value], "args"),
          offered(from, ({ args }) => args),
          (name) => `The fact "${fact.name}" reads args.${name}, which its tools do not take.`,
        ),
        ...absent(
          // `each` may build items of its own.
          [
            ...read([each, when, key, value], "result"),
            ...read(each?.shown.includes("{") ? [] : [when, key, value], "item"),
          ],
          offered(from, ({ fields }) => (fields.size > 0 ? [...fields] : undefined)),
          (name) => `The fact "${fact.name}" reads the field "${name}", which no result of its tools has.`,
        ),
      ]),
    ),
  ]
}

const CODE_WORD = /`([^`\s]+)`|\w+(?:_\w+)+|\b[a-z]+(?:[A-Z][a-z]+)+/g

/** Names that a text writes as code. A plain word such as "refund" is no proof that a tool is called so. */
export function codeWords(written: string): Set<string> {
  return new Set([...written.matchAll(CODE_WORD)].map(([word, quoted]) => quoted ?? word))
}

export const aboutRule = (id: string, remark: string): string => `Rule "${id}": ${remark}`

/** A shorter value is in a text only by chance. */
const TELLING = /.{5}|\p{sc=Han}{2}/u

function valuesOf(example: ExampleRun): string[] {
  const data = [example.run.context, callsOf(example).map(({ step, result }) => [step.args, result])]
  return atomsOf(data)
    .map(String)
    .filter((value) => TELLING.test(value))
}

function tryOnRuns(policy: Policy, { examples, tools }: Grounds): CheckedDraft {
  const shared = sharedAmong(
    examples.map(({ run }) => run),
    policy,
  )
  const played = examples.map((example) => ({ example, checks: playRun(example.run, shared).checks }))
  const checked: CheckedDraft = { errors: [], doubts: [], trials: [], quotes: [] }
  for (const rule of policy.rules) {
    const runs = played.flatMap(({ example, checks }) => {
      const own = checks.filter((check) => check.rule.id === rule.id)
      const worst = own.find(({ status }) => status === "broken") ?? own.find(({ status }) => status === "unknown")
      return own.length > 0 ? { ...example, worst } : []
    })
    const broken = runs.filter(({ worst }) => worst?.status === "broken")
    const undecided = runs.filter(({ worst }) => worst?.status === "unknown" && !awaitsJudge(worst))
    const faulty = undecided.filter(({ worst }) => hasCode(worst?.evidence[0], "not_evaluated"))
    const [good = [], brokenGood = []] = [runs, broken].map((some) => some.filter((one) => one.good !== false))
    const most = (what: string, some: typeof runs, all: string): string => {
      const { worst, ...example } = some[0] as (typeof runs)[number]
      const evidence = worst?.evidence.map((one) => text(one)).join(" ") ?? ""
      checked.quotes.push({
        text: aboutRule(rule.id, `In one run where it ${what}: ${evidence}`),
        values: valuesOf(example).filter((value) => evidence.includes(value)),
      })
      return `It ${what} in ${some.length} of the ${all} that it applies to.`
    }

    if (faulty.length > runs.length / 2)
      checked.errors.push(aboutRule(rule.id, most("cannot be evaluated", faulty, plural(runs.length, "run"))))
    const doubts = [
      undecided.length > runs.length / 2 && most("is undecided", undecided, plural(runs.length, "run")),
      good.length >= LEAST_RUNS &&
        brokenGood.length > good.length / 2 &&
        most("is broken", brokenGood, plural(good.length, "good run")),
    ].filter((doubt) => doubt !== false)
    checked.doubts.push(...doubts.map((doubt) => aboutRule(rule.id, doubt)))
    const unseen = rule.before === "*" ? [] : [...rule.before].filter((name) => !tools.some((one) => one.name === name))
    const exceptions = [...brokenGood, ...broken.filter((one) => one.good === false)]
    checked.trials.push({
      support: {
        applied: runs.length,
        held: runs.filter(({ worst }) => !worst).length,
        exceptions: exceptions.map((one) => ({ id: one.run.id, good: one.good })),
      },
      warnings: [
        ...doubts,
        ...(tools.length > 0 ? unseen : []).map((name) => `Only the procedure shows that there is a tool "${name}".`),
      ],
    })
  }
  return checked
}
