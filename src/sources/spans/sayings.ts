import { InputError } from "../../base/input-error.ts"
import { readModelInput, readModelOutput, type Said } from "./model-io.ts"

interface Holder {
  input?: unknown
  output?: unknown
}

type Side = keyof Holder

const NOTHING: Said = { system: undefined, steps: [], strays: new Map() }

/** Reads the input and output of spans as messages, once each. */
export class Sayings {
  readonly #read = { input: new Map<unknown, Said>(), output: new Map<unknown, Said>() }
  readonly #unreadable: ((holder: Holder) => void) | undefined

  /** With `unreadable`, bad messages are reported to it and count as not recorded. Without, they throw. */
  constructor(unreadable?: (holder: Holder) => void) {
    this.#unreadable = unreadable
  }

  input(holder: Holder): Said {
    return this.#side(holder, "input", readModelInput)
  }

  output(holder: Holder): Said {
    return this.#side(holder, "output", readModelOutput)
  }

  isRecorded(said: Said): boolean {
    return said !== NOTHING
  }

  #side(holder: Holder, side: Side, read: (recorded: unknown) => Said): Said {
    const recorded = holder[side]
    if (recorded === undefined) return NOTHING
    // V8 hashes long text by its length alone, so text is a poor key.
    const key = typeof recorded === "string" ? holder : recorded
    let said = this.#read[side].get(key)
    if (said) return said
    try {
      said = read(recorded)
    } catch (error) {
      if (!this.#unreadable || !(error instanceof InputError)) throw error
      this.#unreadable(holder)
      said = NOTHING
    }
    this.#read[side].set(key, said)
    return said
  }
}
