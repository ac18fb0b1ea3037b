import type { Message } from "../base/message.ts"
import { nearest } from "../base/wording.ts"
import { runPolicyTests, type TestResult, type TestResults } from "../grade/policy-tests/run-tests.ts"
import { message } from "../messages/message.ts"
import { guardedSecrets } from "../policy/evidence/quote.ts"
import type { Policy } from "../policy/policy.ts"
import { foundIn, Secrets } from "../redaction/secrets.ts"

export interface PolicyAudit extends Omit<TestResults, "tests"> {
  file: string
  /** `undecided`: no test failed, but none tried a rule. */
  status: "passed" | "failed" | "undecided"
  tests: AuditedTest[]
  /** Why it is undecided. */
  untried: Message[]
}

export interface AuditedTest extends Omit<TestResult, "graded"> {
  /** No rule applied to its steps, as when a tool's name is mistyped. */
  idle?: true
  /** Tools that it calls and the policy does not name, though it names one much like each. */
  mistyped?: { tool: string; nearest: string }[]
}

export function auditPolicy(policy: Policy, file: string): PolicyAudit {
  const { tests: results, unbroken, untestable } = runPolicyTests(policy)
  const played = results.flatMap(({ graded }) => graded.map((one) => one.played))
  const secrets = new Secrets(...played.flatMap(({ run, state }) => [foundIn(run), { guarded: guardedSecrets(state) }]))
  const tests = results.map(({ graded, name, place, mismatches, ...test }): AuditedTest => {
    const isIdle =
      test.passed && test.undecided.length === 0 && !graded.some(({ grade }) => hasKeys(grade.process.applied))
    const mistyped = secrets.mask(mistypedIn(graded, policy))
    return {
      name: secrets.text(name),
      place,
      ...test,
      mismatches: mismatches.map((one) => ({ ...one, findings: secrets.mask(one.findings) })),
      ...(isIdle && { idle: true }),
      ...(mistyped.length > 0 && { mistyped }),
    }
  })
  const untried = tests.every(({ idle }) => idle)
    ? [message(tests.length > 0 ? "tests_all_idle" : "tests_missing")]
    : []
  const status = tests.some(({ passed }) => !passed) ? "failed" : untried.length > 0 ? "undecided" : "passed"
  return { file, status, tests, unbroken, untestable, untried }
}

/** Such a call escapes the rules about the tool that was meant, while other rules may still apply to the test. */
function mistypedIn(graded: TestResult["graded"], policy: Policy): NonNullable<AuditedTest["mistyped"]> {
  const named = new Set([...policy.toolNames, ...(policy.tools?.keys() ?? [])])
  const steps = graded.flatMap(({ played }) => played.run.steps)
  return [...new Set(steps.flatMap((step) => (step.kind === "tool" ? step.tool : [])))].flatMap((tool) => {
    const near = named.has(tool) ? undefined : nearest(tool, named)
    return near ? { tool, nearest: near } : []
  })
}

const hasKeys = (map: object = {}): boolean => Object.keys(map).length > 0
