import type { Origin } from "./fact-state.ts"
import { fold } from "./functions/states.ts"

const WORD = /\p{scx=Han}|(?:(?!\p{scx=Han})[\p{L}\p{N}])+/gu

/** Results in YAML or prose, from which a fact's expressions could read nothing, though the agent could. */
export class UnreadTexts {
  latest?: Origin
  /** They are split into words on first use, as most runs look for no key that is not known. */
  readonly #waiting: { text: string; origin: Origin }[] = []
  readonly #words = new Map<string, Origin>()

  add(text: string, origin: Origin): void {
    this.latest = origin
    this.#waiting.push({ text, origin })
  }

  /** The call whose text may have told of the key. Any text may have told of a fact with no key. */
  mentioning(key: string): Origin | undefined {
    for (const { text, origin } of this.#waiting.splice(0))
      for (const word of fold(text).match(WORD) ?? []) this.#words.set(word, origin)
    const origins = (fold(key).match(WORD) ?? []).map((word) => this.#words.get(word))
    if (origins.length === 0) return this.latest
    return origins.reduce((first, one) => (first && one && (one.step < first.step ? one : first)) || undefined)
  }
}
