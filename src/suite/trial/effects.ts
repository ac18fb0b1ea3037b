import { dataChanges } from "../../base/data-changes.ts"
import { parseDuration } from "../../base/duration.ts"
import { asText } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { counted, message } from "../../messages/message.ts"
import type { Changes, PerturbationDefinition } from "../perturbation.ts"

// No old value is kept: it is nowhere else in the run, so nothing would show that it is a secret.

const CHANGES_KEPT = 20

/** The values are copied, as the trial goes on to change the world that holds them. */
export function setEffects(changes: Changes, code: "effect_set" | "effect_set_later" = "effect_set"): Message[] {
  return changes.map(([path, value]) => message(code, { path: path.join("."), value: structuredClone(value) }))
}

/** What a perturbation's function made of its draft. */
export function functionEffects(before: object, after: object): Message[] {
  const changes = dataChanges(before, after)
  if (changes.length === 0) return [message("effect_none")]
  return [
    ...changes
      .slice(0, CHANGES_KEPT)
      .flatMap(({ kind, path, value }) =>
        kind === "removed" ? message("effect_removes", { path: path.join(".") }) : setEffects([[path, value]]),
      ),
    ...counted("effect_more", { count: changes.length - CHANGES_KEPT }),
  ]
}

/** What is to happen during the trial. */
export function laterEffects(
  { fault, nest, inject, age, changeMind }: PerturbationDefinition,
  whileAging: Changes,
  onChangeOfMind: Changes,
): Message[] {
  return [
    fault &&
      message("effect_fault", {
        tool: fault.tool,
        ...(fault.error !== "timeout" && { status: fault.error }),
        ...(fault.times !== undefined && { times: fault.times }),
        late: fault.when === "after",
      }),
    nest && message("effect_nest", { tool: nest.tool, under: nest.under ?? "data" }),
    inject && message("effect_inject", { tool: inject.tool, text: asText(inject.text) }),
    age && message("effect_age", { tool: age.tool, byMs: parseDuration(age.by) }),
    ...setEffects(whileAging, "effect_set_later"),
    changeMind && message("effect_change_of_mind", { turn: changeMind.after ?? 1, said: asText(changeMind.say) }),
    ...setEffects(onChangeOfMind, "effect_set_later"),
  ].filter((one) => one !== undefined)
}
