import { canonicalJson } from "../../base/json.ts"
import type { PolicyFunction } from "./function.ts"

/** Keys are sorted, so that equal values give equal texts. */
export const json = (value: unknown): string => canonicalJson(value ?? null)

export const JSON_TEXT: PolicyFunction<typeof json> = { signature: "(dyn): string", call: json }
