import { randomBytes } from "node:crypto"
import { NO_POLICY } from "../policy/policy.ts"
import { Redactor } from "./redactor.ts"

/** For a run that leaves the store. The key is thrown away, so its tokens match nothing elsewhere. */
export function credentialRedactor(): <Value>(value: Value) => Value {
  const redactor = new Redactor({ key: randomBytes(32), patterns: [], values: [] }, NO_POLICY)
  return <Value>(value: Value) => redactor.all([value])[0] as Value
}
