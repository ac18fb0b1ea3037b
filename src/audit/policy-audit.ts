import type { Message } from "../base/message.ts"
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
}

export function auditPolicy(policy: Policy, file: string): PolicyAudit {
  const { tests: results, unbroken, untestable } = runPolicyTests(policy)
  const played = results.flatMap(({ graded }) => graded.map((one) => one.played))
  const secrets = new Secrets(...played.flatMap(({ run, state }) => [foundIn(run), { guarded: guardedSecrets(state) }]))
  const tests = results.map(({ graded, name, place, mismatches, ...test }): AuditedTest => {
    const isIdle =
      test.passed && test.undecided.length === 0 && !graded.some(({ grade }) => hasKeys(grade.process.applied))
    return {
      name: secrets.text(name),
      place,
      ...test,
      mismatches: mismatches.map((one) => ({ ...one, findings: secrets.mask(one.findings) })),
      ...(isIdle && { idle: true }),
    }
  })
  const untried = tests.every(({ idle }) => idle)
    ? [message(tests.length > 0 ? "tests_all_idle" : "tests_missing")]
    : []
  const status = tests.some(({ passed }) => !passed) ? "failed" : untried.length > 0 ? "undecided" : "passed"
  return { file, status, tests, unbroken, untestable, untried }
}

const hasKeys = (map: object = {}): boolean => Object.keys(map).length > 0
