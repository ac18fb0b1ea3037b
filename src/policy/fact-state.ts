import type { Fact, FactSource } from "./policy.ts"
import { NoEvidence } from "./scope.ts"
import { TextKeyedMap } from "./text-keyed-map.ts"

/** The call behind a piece of knowledge. `step` is its place in the run, from 1. */
export interface Origin {
  step: number
  tool: string
}

export interface Lesson extends Origin {
  /** "" for a fact with no key. */
  key: string
  value: unknown
  /** The step that first taught this key. */
  firstStep: number
  time?: number
  turn: number
  expired?: true
}

export interface Clock {
  /** The latest time that the run has recorded. */
  time?: number
  /** How many messages the user has sent. */
  turn: number
}

/** A result that was not recorded may have held any key, so no key is known to be absent after it. */
class Entries extends TextKeyedMap {
  gap?: string

  override get(key: unknown): unknown {
    const value = super.get(key)
    if (value === undefined && this.gap !== undefined) throw new NoEvidence(this.gap)
    return value
  }
}

// The CEL library knows a map by `constructor === Map`.
Entries.prototype.constructor = Map

/** What the agent knows of one fact. It keeps its own entry of `facts` and of `seen` up to date. */
export class FactState {
  readonly fact: Fact
  /** The latest lesson for each key, expired or not. */
  readonly lessons = new Map<string, Lesson>()
  /** The latest call of a named source that has not taught the fact, and how it went. */
  miss?: Origin & { how: "pending" | "failed" | "empty"; result?: unknown }
  readonly #facts: Record<string, unknown>
  readonly #seen: Record<string, unknown>
  readonly #live = new Entries()
  readonly #ever = new Entries()
  /** A source's lessons all last equally long, so they expire in the order learned. */
  readonly #queues = new Map<FactSource, { lessons: Lesson[]; next: number }>()
  #inDoubt = false

  constructor(fact: Fact, facts: Record<string, unknown>, seen: Record<string, unknown>) {
    this.fact = fact
    this.#facts = facts
    this.#seen = seen
    this.#publish()
  }

  get inDoubt(): boolean {
    return this.#inDoubt
  }

  learn(source: FactSource, key: string, value: unknown, { step, tool }: Origin, { time, turn }: Clock): void {
    const lesson = { step, tool, key, value, firstStep: this.lessons.get(key)?.firstStep ?? step, time, turn }
    this.lessons.set(key, lesson)
    this.#live.set(key, value)
    this.#ever.set(key, value)
    if (source.expires && (source.expires.unit === "turns" || time !== undefined)) {
      const queue = this.#queues.get(source) ?? { lessons: [], next: 0 }
      this.#queues.set(source, queue)
      queue.lessons.push(lesson)
    }
    if (this.#inDoubt) {
      delete this.#facts[this.fact.name]
      delete this.#seen[this.fact.name]
      this.#inDoubt = false
    }
    this.#publish()
  }

  /** Until the fact is taught again, reading it throws, and so gives `unknown`. */
  doubt(reason: string, unrecorded = false): void {
    const message = `the fact "${this.fact.name}" is in doubt, as ${reason}`
    this.#inDoubt = true
    if (unrecorded && this.fact.keyed) this.#live.gap = this.#ever.gap = message
    const get = (): never => {
      throw new NoEvidence(message)
    }
    for (const view of [this.#facts, this.#seen]) {
      Object.defineProperty(view, this.fact.name, { get, enumerable: true, configurable: true })
    }
  }

  expire(clock: Clock): void {
    for (const [{ expires }, queue] of this.#queues) {
      for (let lesson = queue.lessons[queue.next]; lesson && expires; lesson = queue.lessons[++queue.next]) {
        const age = expires.unit === "turns" ? clock.turn - lesson.turn : (clock.time ?? 0) - (lesson.time ?? 0)
        if (age < expires.after) break
        if (this.lessons.get(lesson.key) !== lesson) continue
        lesson.expired = true
        this.#live.delete(lesson.key)
        if (!this.#inDoubt) this.#publish()
      }
    }
  }

  #publish(): void {
    const { name, keyed } = this.fact
    if (keyed || this.#ever.size > 0) this.#seen[name] = keyed ? this.#ever : this.#ever.get("")
    if (keyed || this.#live.size > 0) this.#facts[name] = keyed ? this.#live : this.#live.get("")
    else delete this.#facts[name]
  }
}
