import { asText, isRecord } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import { spendStep } from "../budget.ts"
import { kindOf } from "../cel/values.ts"
import { ExpressionError } from "../doubt.ts"
import { decimalOf } from "./decimal.ts"
import type { PolicyFunction } from "./function.ts"

const WITH_EXPONENT = /^-?\d+(?:\.\d+)?e[+-]?\d+$/i

/** Adds in decimal, so that 0.1 and 0.2 make 0.3 and a total that is exactly at a cap stays within it. */
export function sum(list: readonly unknown[] | Record<string, unknown>): number {
  const items = isRecord(list) ? Object.values(list) : list
  if (!Array.isArray(items)) throw new ExpressionError(message("sum_needs_list", { kind: kindOf(list) }))
  let [total, places] = [0n, 0]
  for (const [at, item] of items.entries()) {
    spendStep()
    const [whole, fraction = ""] =
      decimalOf(typeof item === "string" && WITH_EXPONENT.test(item) ? Number(item) : item)?.split(".") ?? []
    if (whole === undefined) throw new ExpressionError(message("sum_needs_numbers", { at: at + 1, kind: kindOf(item) }))
    if (fraction.length > places) [total, places] = [total * 10n ** BigInt(fraction.length - places), fraction.length]
    total += BigInt(whole + fraction.padEnd(places, "0"))
  }
  return Number(`${total}e-${places}`)
}

export const SUM: PolicyFunction<typeof sum> = {
  signature: "(dyn): double",
  call: sum,
  lint([list]) {
    const name = list?.op === "id" ? list.args : undefined
    if (list?.op !== "value" && !["calls", "user", "said", "reply"].includes(asText(name))) return undefined
    return message("mistake_sum_of_no_list")
  },
}
