import { asText } from "../base/json.ts"
import { resultData } from "../run/result-data.ts"
import type { History } from "./history.ts"
import { type CallView, type Data, NoEvidence, recorded, type Scope } from "./scope.ts"

export interface Subject {
  tool?: string
  args?: unknown
  result?: unknown
  reply?: string
}

/** The scope at one moment of a run: its history, and the call or reply in hand. */
export class Moment implements Scope {
  item: Data
  readonly #history: History
  readonly #subject: Subject
  #parsed: unknown

  constructor(history: History, subject: Subject) {
    this.#history = history
    this.#subject = subject
  }

  get tool(): string {
    return recorded(this.#subject.tool, "there is no call here")
  }

  get args(): Data {
    return recorded(this.#subject.args, "the call's arguments were not recorded")
  }

  get result(): Data {
    if (this.#parsed === undefined) this.#parsed = resultData(this.#rawResult)
    return this.#parsed
  }

  get text(): string {
    return asText(this.#rawResult)
  }

  get reply(): string {
    return recorded(this.#subject.reply, "the reply was not recorded")
  }

  get facts(): Record<string, Data> {
    return this.#history.facts
  }

  get seen(): Record<string, Data> {
    return this.#history.seen
  }

  get calls(): readonly CallView[] {
    return this.#history.calls
  }

  get unsettled(): boolean {
    const earlier = this.#history.unsettledLike(this.tool, this.#subject.args, this)
    if (earlier?.unrecorded) throw new NoEvidence(`how the same call ended at step ${earlier.step} was not recorded`)
    return earlier !== undefined
  }

  get user(): readonly string[] {
    return this.#history.user
  }

  get context(): Record<string, Data> {
    return this.#history.context
  }

  get fromUser(): Scope["fromUser"] {
    return this.#history.fromUser
  }

  get regex(): Scope["regex"] {
    return this.#history.regex
  }

  get leaks(): Scope["leaks"] {
    return this.#history.leaks
  }

  get #rawResult(): unknown {
    return recorded(this.#subject.result, "the call's result was not recorded")
  }
}
