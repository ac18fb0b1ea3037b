import { randomBytes } from "node:crypto"
import { NO_POLICY } from "../../policy/policy.ts"
import type { Run } from "../../run/run.ts"
import { Redactor } from "./redactor.ts"

/** For a run that leaves the store. The key is thrown away, so its tokens match nothing elsewhere. */
export function credentialRedactor(): (run: Run) => Run {
  const redactor = new Redactor({ key: randomBytes(32), patterns: [], values: [] }, NO_POLICY)
  return (run) => redactor.all([run])[0] as Run
}
