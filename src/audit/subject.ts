import { isRecord } from "../base/json.ts"
import { loadPolicy } from "../config/policy-file.ts"
import { compilePolicy } from "../policy/compile-policy.ts"
import type { Policy } from "../policy/policy.ts"
import { SUITE_FILE } from "../suite/load/find-suites.ts"
import { loadSuite } from "../suite/load/load-suite.ts"
import { readSuiteDocument } from "../suite/python/suite-document.ts"
import type { Suite } from "../suite/suite.ts"

/** A policy alone, or a suite with its policy if that has tests. */
export interface Subject {
  suite?: Suite
  policy?: Policy
  policyFile: string
}

const ONLY_IN_SUITES = ["agents", "cases", "goals", "world", "policy"]
const IN_POLICIES = ["rules", "facts", "tests", "tools"]

export async function readSubject(file: string): Promise<Subject> {
  const document = await readSuiteDocument(file)
  const value = isRecord(document.value) ? document.value : {}
  const hasAny = (keys: string[]): boolean => keys.some((key) => key in value)
  // Where the content says nothing, the name decides whose errors are given.
  if (!hasAny(ONLY_IN_SUITES) && (hasAny(IN_POLICIES) || !SUITE_FILE.test(file)))
    return { policy: await loadPolicy(file), policyFile: file }
  const suite = await loadSuite(file, document)
  const { policy } = suite.standard
  if (!policy.tests) return { suite, policyFile: file }
  // The tests are about the policy alone, without the rules that the suite adds.
  const alone = suite.policyFile
    ? await loadPolicy(suite.policyFile)
    : compilePolicy(value.policy, (path) => document.locate(["policy", ...path]))
  return { suite, policy: alone, policyFile: suite.policyFile ?? file }
}
