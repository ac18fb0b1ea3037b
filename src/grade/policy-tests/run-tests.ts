import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { Policy } from "../../policy/policy.ts"
import type { Finding } from "../../run/finding.ts"
import { type Graded, grade } from "../grade-run.ts"
import { sharedAmong } from "../limit-uses.ts"
import { type PolicyTest, readTests } from "./read-tests.ts"
import { whyUntestable } from "./untestable.ts"

/** A rule that did not apply counts as `kept`. */
type RuleResult = "kept" | "broken" | "undecided"

export interface Mismatch {
  rule: string
  expected: RuleResult
  actual: RuleResult
  problem: Message
  /** Where the rule was broken or undecided, and why. `conversation` is from 1, in a test that has several. */
  findings: (Finding & { conversation?: number })[]
}

export interface TestResult extends Omit<PolicyTest, "runs"> {
  passed: boolean
  mismatches: Mismatch[]
  /** One for each conversation. */
  graded: Graded[]
}

export interface TestResults {
  tests: TestResult[]
  /** The rules that a test could break, and that no passing test does. */
  unbroken: string[]
  /** The rules that no test can decide. They count in no test. */
  untestable: { rule: string; why: Message }[]
}

/** Runs the tests of a policy, with no model. Mistakes in the tests themselves are thrown, in a `MistakesError`. */
export function runPolicyTests(policy: Policy): TestResults {
  const untestable = policy.rules.flatMap((rule) => {
    const why = whyUntestable(rule)
    return why ? [{ rule: rule.id, why }] : []
  })
  const ids = policy.rules.filter((rule) => !whyUntestable(rule)).map(({ id }) => id)
  const tests = readTests(policy).map(({ runs, ...test }): TestResult => {
    const shared = sharedAmong(runs, policy)
    const graded = runs.map((run) => grade(run, { policy: shared }))
    const mismatches = ids.flatMap((id) => mismatchOf(id, test, graded) ?? [])
    return { ...test, passed: mismatches.length === 0, mismatches, graded }
  })
  const broken = new Set(tests.flatMap(({ passed, breaks }) => (passed ? breaks : [])))
  return { tests, unbroken: ids.filter((id) => !broken.has(id)), untestable }
}

function mismatchOf(rule: string, test: Omit<PolicyTest, "runs">, graded: readonly Graded[]): Mismatch | undefined {
  const found = (list: "findings" | "undecided"): Mismatch["findings"] =>
    graded.flatMap(({ grade: { process } }, at) =>
      (process[list] ?? [])
        .filter((one) => one.rule === rule)
        .map((one) => (graded.length > 1 ? { ...one, conversation: at + 1 } : one)),
    )
  const [broken, undecided] = [found("findings"), found("undecided")]
  const actual = broken.length > 0 ? "broken" : undecided.length > 0 ? "undecided" : "kept"
  const expected = test.breaks.includes(rule) ? "broken" : test.undecided.includes(rule) ? "undecided" : "kept"
  if (actual === expected) return undefined
  const hasApplied = graded.some(({ grade: { process } }) => process.applied?.[rule])
  const happened = message(actual === "kept" && !hasApplied ? "test_rule_idle" : `test_rule_${actual}`)
  const problem = message(`test_expected_${expected}`, { rule, happened })
  return { rule, expected, actual, problem, findings: actual === "broken" ? broken : undecided }
}
