import { message } from "../../messages/message.ts"
import { toPlain } from "../cel/values.ts"
import type { Agreement } from "../consent/consent.ts"
import type { PolicyFunction } from "./function.ts"

type Agreed = (...values: unknown[]) => boolean

const deciders = new WeakMap<Agreed, (values: unknown[]) => Agreement>()

export const AGREED: PolicyFunction<Agreed> = {
  signature: "(dyn): bool",
  variadic: true,
  readsConversation: true,

  forRun({ consent }) {
    const agreed: Agreed = (...values) => consent.toValues(values).agreed
    deciders.set(agreed, (values) => consent.toValues(values))
    return agreed
  },

  lint: (parts) => (parts.length === 0 ? message("mistake_agreed_to_nothing") : undefined),

  explain({ argument, call }) {
    const values: unknown[] = []
    for (let value = argument(0); value !== undefined; value = argument(values.length)) values.push(toPlain(value))
    return (deciders.get(call) as (values: unknown[]) => Agreement)(values).evidence
  },
}
