import { formatDuration } from "../../base/duration.ts"
import { plural } from "../../base/plural.ts"
import type { FactState, Lesson } from "../fact-state.ts"
import { brief, quote, type Witness } from "./quote.ts"

export interface Evidence {
  text: string
  /** Knowledge that the agent lacked, so that a finished run can add whether it came later. */
  missing?: { fact: string; key: string }
  /** The agent had not looked the fact up, or not lately. Absent where it had looked in vain. */
  skipped?: { fact: string; expired: boolean }
}

const KEYS_SHOWN = 3

function nameOf({ fact }: FactState, key: string, witness: Witness): string {
  return fact.keyed ? `${fact.name} ${brief(key, witness)}` : fact.name
}

/** Whether the agent knew the fact, and where it learned it or why it had not. */
export function describePresence(state: FactState, key: string, countsExpired: boolean, witness: Witness): Evidence {
  const name = nameOf(state, key, witness)
  const lesson = state.lessons.get(key)
  if (lesson && (countsExpired || !lesson.expired)) return { text: `${name} was known from ${placeOf(lesson)}` }
  const skipped = { fact: state.fact.name, expired: lesson !== undefined }
  if (lesson)
    return {
      text: `${name} was last seen at ${placeOf(lesson)}, ${ageOf(lesson, witness)} earlier, and had expired`,
      skipped,
    }
  const reasons = [otherKeys(state, witness), whyNotTaught(state, witness)].filter(Boolean).join("; ")
  const lack = state.fact.keyed ? `${name} had not been seen` : `no ${name} was known yet`
  return {
    text: reasons ? `${lack}: ${reasons}` : lack,
    missing: { fact: state.fact.name, key },
    ...((state.miss?.how ?? "pending") === "pending" && { skipped }),
  }
}

/** The value that the agent last saw in a fact, or in one of its fields. */
export function describeValue(
  state: FactState,
  lesson: Lesson,
  field: string,
  value: unknown,
  witness: Witness,
): Evidence {
  const isState = field === "" || (/^(?:status|state)$/i.test(field) && typeof value === "string")
  const seen = `${isState ? "as" : `with ${brief(field, witness)}`} ${quote(value, witness)}`
  return { text: `${nameOf(state, lesson.key, witness)} was last seen ${seen}, at ${placeOf(lesson)}` }
}

function placeOf({ step, tool }: Lesson): string {
  return `step ${step} (${tool})`
}

function ageOf(lesson: Lesson, { history: { clock } }: Witness): string {
  const elapsed = lesson.time === undefined ? 0 : (clock.time ?? lesson.time) - lesson.time
  const turns = clock.turn - lesson.turn
  return [elapsed > 0 && formatDuration(elapsed), turns > 0 && plural(turns, "turn")].filter(Boolean).join(" and ")
}

function otherKeys({ lessons }: FactState, witness: Witness): string {
  const keys: string[] = []
  for (const key of lessons.keys()) if (keys.push(brief(key, witness)) === KEYS_SHOWN) break
  const more = lessons.size - keys.length
  return keys.length === 0 ? "" : `the agent had seen only ${keys.join(", ")}${more > 0 ? ` and ${more} more` : ""}`
}

function whyNotTaught({ fact, miss, lessons }: FactState, witness: Witness): string {
  if (miss) {
    const call = `${miss.tool} at step ${miss.step}`
    if (miss.how === "empty") return `${call} returned ${quote(miss.result, witness)}, which does not establish it`
    return miss.how === "pending" ? `${call} had not returned yet` : `${call} did not succeed`
  }
  if (fact.sources.some(({ from }) => from === "*")) {
    const pending = witness.history.pending.get(witness.history.lastCall)
    return pending ? `${brief(pending.tool, witness)} at step ${pending.step} had not returned yet` : ""
  }
  return lessons.size > 0 ? "" : `the agent had not called ${[...fact.tools].join(" or ")}`
}
