import { RUNS_CODE } from "../../base/call-syntax.ts"
import type { CallsInText } from "./calls.ts"
import { SIGN, signOfResult } from "./result-signs.ts"

const TEACHES_SYNTAX = /<tool_call>|<function=|^Action Input:/m

/** The sign that a message needs to count as a result, while nothing else shows that the model's text is run. */
const NEEDED = {
  call: SIGN.status,
  bare: SIGN.output,
  announced: SIGN.output,
  unsaid: SIGN.heading,
  shown: SIGN.mark,
}

/** What one run has shown of the program around the model: which of its text it runs, and how it answers. */
export class Harness {
  readonly forms = new Set<CallsInText["form"]>()
  /** The weakest sign that a result has had. */
  #weakest: number | undefined

  /** Whether the message is the result of the calls. If it is, they count as run. */
  answers(written: CallsInText, message: string, system: string | undefined, recordsCalls: boolean): boolean {
    const { form, purpose } = written
    if (message === "") return this.forms.has(form) && purpose !== "shown"
    const isRun = this.#runs(written, system) && !recordsCalls
    let needed: number = Math.max(
      NEEDED[purpose],
      recordsCalls ? (form === "command" ? SIGN.mark : SIGN.output) : SIGN.none,
    )
    // People paste tracebacks, while programs that run code mostly put a heading above its output.
    if (form === "command" && message.startsWith("Traceback (")) needed = Math.max(needed, SIGN.heading)
    if (isRun) {
      // Where every result so far had a heading, plain words are the person's.
      const isUnmarked = (this.#weakest ?? SIGN.none) < SIGN.heading
      needed = Math.min(
        needed,
        purpose === "shown" ? (isUnmarked ? SIGN.output : SIGN.heading) : isUnmarked ? SIGN.unclear : SIGN.output,
      )
    }
    const sign = signOfResult(message, isRun || purpose === "call")
    if (sign >= needed) this.ran(written, sign)
    return sign >= needed
  }

  ran({ form }: CallsInText, sign: number): void {
    this.forms.add(form)
    this.#weakest = Math.min(sign, this.#weakest ?? sign)
  }

  /** Whether calls that end the record were on their way to be run. */
  wouldRun(written: CallsInText, system: string | undefined): boolean {
    const { form, purpose, words } = written
    if (form !== "command") return (purpose === "call" || purpose === "bare") && this.#runs(written, system)
    // A last reply often tells the person what to run.
    return this.forms.has(form) && purpose !== "shown" && !/\byou\b|[你您]/i.test(words)
  }

  #runs({ form }: CallsInText, system = ""): boolean {
    if (this.forms.has(form)) return true
    return (
      this.forms.size === 0 &&
      (form === "command" ? RUNS_CODE : TEACHES_SYNTAX).test(system) &&
      !(form === "command" && TEACHES_SYNTAX.test(system))
    )
  }
}
