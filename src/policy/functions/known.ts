import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { Step } from "../../run/run.ts"
import { ATTACHMENT, PICTURE, resultData } from "../../run/steps.ts"
import { spendStep } from "../budget.ts"
import { NoEvidence, unlessItFails } from "../doubt.ts"
import { isRedacted, Redacted } from "../hidden.ts"
import type { PolicyFunction, Returned, RunSoFar } from "./function.ts"
import { HeldValues, type Sought, soughtOf } from "./held-values.ts"
import { textsIn } from "./leaks.ts"

/** Data is read value by value, since [100,200] as text would be one number. */
const wordsIn = (value: unknown): string => textsIn(resultData(value), true).join("\n")

const MANY_DIGITS = /(?:\d\D{0,2}){7}/

/** All that the agent has been given by those whom the policy trusts. Each step is read once. */
class Given {
  readonly #run: RunSoFar
  readonly #held = new HeldValues()
  /** What results said that may have been failures, and so may only echo the call. */
  readonly #unsure = new HeldValues()
  /** In a redacted run, the texts as they are stored, to which the server's notes refer. */
  readonly #stored: { text: string; args?: unknown }[] = []
  #steps = 0
  #returns = 0
  /** Why the agent may have been given more than is on record. */
  #unread?: Message

  constructor(run: RunSoFar) {
    this.#run = run
    this.#add(run.system)
    this.#add(run.context)
  }

  has(value: string | number): boolean {
    const { steps, returned, mixed, missing, userUnrecorded } = this.#run
    if (mixed) throw new NoEvidence(mixed)
    for (; this.#steps < steps.length; this.#steps++) this.#take(steps[this.#steps] as Step)
    for (; this.#returns < returned.length; this.#returns++) this.#takeResult(returned[this.#returns] as Returned)
    const sought = soughtOf(value)
    if (this.#held.has(sought) || this.#isHidden(value)) return true
    const doubt = missing.calls ?? userUnrecorded ?? this.#unread ?? this.#whyUnsure(sought)
    if (doubt) throw new NoEvidence(message("known_in_doubt", { value: String(value), reason: doubt }))
    return false
  }

  #whyUnsure(sought: Sought): Message | undefined {
    return this.#unsure.has(sought) ? message("known_only_by_echo") : undefined
  }

  #isHidden(value: string | number): boolean {
    const { hidden } = this.#run
    if (!hidden) return false
    const texts = this.#stored
      .filter(({ args }) => args === undefined || !hidden.isStated(value, textsIn(args)))
      .map(({ text }) => text)
    if (hidden.isStated(value, texts)) return true
    // The notes know a value only as it was spelled, and a phone number has many spellings.
    const mayBeRespelled = isRedacted(value) || MANY_DIGITS.test(String(value))
    if (mayBeRespelled && texts.some(isRedacted)) throw new Redacted()
    return false
  }

  #take(step: Step): void {
    if (step.kind === "user") this.#add(step.text)
    else if (step.kind === "other" && ATTACHMENT.test(step.name ?? "")) this.#unread ??= message("known_from_picture")
    else if (step.kind === "retrieval" && !this.#run.policy.allowlist) {
      if (!step.documents) this.#unread ??= message("known_from_lost_result", { step: this.#steps + 1 })
      this.#add(step.documents?.map(({ id, source, text }) => [id, source, text]))
    }
  }

  #takeResult({ call, step, status, unsure, trusted }: Returned): void {
    if (!trusted || status === "denied" || status === "held") return
    const { args, result, error, cut } = call
    const isLost = result === undefined && error === undefined && status !== "failed"
    if (isLost || cut?.result) this.#unread ??= message("known_from_lost_result", { step })
    if (unsure) this.#unsure.add(wordsIn(result))
    // "No order O9999" does not make O9999 known.
    const echoed = status === "ok" && !unsure ? undefined : args
    this.#add(result, echoed)
    this.#add(error, echoed)
  }

  #add(value: unknown, args?: unknown): void {
    if (value === undefined) return
    const text = wordsIn(value)
    if (text.includes("image") && PICTURE.test(typeof value === "string" ? value : JSON.stringify(value)))
      this.#unread ??= message("known_from_picture")
    this.#held.add(text, args === undefined ? undefined : new HeldValues().add(wordsIn(args)))
    if (this.#run.hidden) for (const one of textsIn(value, true)) this.#stored.push({ text: one, args })
  }
}

function valuesIn(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(valuesIn)
  return isRecord(value) ? Object.values(value).flatMap(valuesIn) : [value]
}

export const KNOWN: PolicyFunction<(value: unknown) => boolean> = {
  signature: "(dyn): bool",
  readsRedacted: true,
  readsConversation: true,

  forRun(run) {
    const given = new Given(run)
    return (whole) => {
      let doubt: unknown
      for (const value of valuesIn(whole)) {
        spendStep()
        if (value === null || value === undefined || value === "") return false
        try {
          if (!given.has(typeof value === "number" ? value : String(value))) return false
        } catch (error) {
          doubt ??= error // A value that is surely not known outweighs one in doubt.
        }
      }
      if (doubt) throw doubt
      return true
    }
  },

  explain({ result, argument, source, brief, call }) {
    const decisive = valuesIn(argument(0)).filter((one) => unlessItFails(() => call(one)) === result)
    if (decisive.every((one) => one === "" || one === null))
      return message("value_was", { source: source(0), value: "" })
    return message(result ? "value_known" : "value_not_known", { stated: [...new Set(decisive.map(brief))] })
  },
}
