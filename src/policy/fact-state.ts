import { cached } from "../base/cached.ts"
import { MAY_HAVE_FAILED } from "./call-ending.ts"
import type { Fact, FactSource } from "./policy.ts"
import { NoEvidence } from "./scope.ts"
import { keyText, TextKeyedMap } from "./text-keyed-map.ts"
import { UnreadTexts } from "./unread-texts.ts"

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
  /** Absent where no step of its turn had a time. */
  time?: number
  turn: number
  /** It expires after a time, and not after some turns. */
  isTimed: boolean
  /** The call that taught it may have failed. */
  unsure?: true
  /** Why its value cannot be read. */
  doubt?: string
  expired?: true
}

export interface Clock {
  /** The latest time that the run has recorded. */
  time?: number
  /** How many messages the user has sent. */
  turn: number
  /** The turn in which a step last had a time. */
  timedTurn?: number
}

/** A fact's values. It throws where the record cannot tell whether the agent knew a key. */
class Entries extends TextKeyedMap {
  /** Why it may have more keys than it holds. */
  incomplete?: string
  readonly #whyUnknown: (key: string | undefined, isThere: boolean) => string | undefined

  constructor(whyUnknown: (key: string | undefined, isThere: boolean) => string | undefined) {
    super()
    this.#whyUnknown = whyUnknown
  }

  override get(key: unknown): unknown {
    const value = super.get(key)
    this.#require(keyText(key), value !== undefined)
    return value
  }

  override get size(): number {
    this.#requireAny()
    return super.size
  }

  override keys(): MapIterator<string> {
    this.#requireAny()
    return super.keys()
  }

  #requireAny(): void {
    if (this.incomplete !== undefined) throw new NoEvidence(this.incomplete)
    if (super.size === 0) this.#require(undefined, false)
    for (const key of super.keys()) if (this.#whyUnknown(key, true) === undefined) return
    this.#require(super.keys().next().value, true)
  }

  #require(key: string | undefined, isThere: boolean): void {
    const why = this.#whyUnknown(key, isThere)
    if (why !== undefined) throw new NoEvidence(why)
  }
}

// The CEL library knows a map by `constructor === Map`.
Entries.prototype.constructor = Map

/** What the agent knows of one fact. */
export class FactState {
  readonly fact: Fact
  /** The latest lesson for each key, expired or not. */
  readonly lessons = new Map<string, Lesson>()
  /** The latest call of a named source that has not taught the fact, and how it went. */
  miss?: Origin & { how: "pending" | "failed" | "empty"; result?: unknown }
  readonly unread = new UnreadTexts()
  readonly #clock: Clock
  readonly #live = new Entries((key, isThere) =>
    isThere ? (this.#whyMayBeUntold(key) ?? this.#whyMayBeStale(key)) : this.#whyMayBeKnown(key),
  )
  readonly #ever = new Entries((key, isThere) => (isThere ? this.#whyMayBeUntold(key) : this.#whyMayBeKnown(key)))
  /** A source's lessons all last equally long, so they expire in the order learned. */
  readonly #queues = new Map<FactSource, { lessons: Lesson[]; next: number }>()
  /** Why nothing about the fact can be read until it is taught again. */
  #doubt?: string
  /** A result that was lost may have held any key, so no key is known to be absent after it. */
  #lost?: string
  /** The lessons that suppositions have replaced, by key. */
  #replaced?: Map<string, Lesson | undefined>

  constructor(fact: Fact, clock: Clock) {
    this.fact = fact
    this.#clock = clock
  }

  get inDoubt(): boolean {
    return this.#doubt !== undefined
  }

  learn(source: FactSource, key: string, value: unknown, { step, tool }: Origin, unsure?: true): void {
    const earlier = this.lessons.get(key)
    const { turn, timedTurn } = this.#clock
    const time = timedTurn === turn ? this.#clock.time : undefined
    const isTimed = source.expires?.unit === "ms"
    const lesson = { step, tool, key, value, firstStep: earlier?.firstStep ?? step, time, turn, isTimed, unsure }
    this.#put(key, lesson)
    if (source.expires && (!isTimed || time !== undefined)) {
      const queue = this.#queues.get(source) ?? { lessons: [], next: 0 }
      this.#queues.set(source, queue)
      queue.lessons.push(lesson)
    }
    this.#doubt = undefined
  }

  /** Takes the key to have this value, or one that cannot be read, until `dropSuppositions`. */
  suppose(
    key: string,
    { value = null, doubt }: Partial<Pick<Lesson, "value" | "doubt">>,
    { step, tool }: Origin,
  ): void {
    this.#replaced ??= new Map()
    if (!this.#replaced.has(key)) this.#replaced.set(key, this.lessons.get(key))
    this.#put(key, { step, tool, key, value, doubt, firstStep: step, turn: this.#clock.turn, isTimed: false })
  }

  /** Takes the fact to have keys that cannot be listed, until `dropSuppositions`. */
  supposeOtherKeys(doubt: string | undefined): void {
    this.#live.incomplete = doubt
    this.#ever.incomplete = doubt
  }

  dropSuppositions(): void {
    for (const [key, lesson] of this.#replaced ?? []) this.#put(key, lesson)
    this.#replaced = undefined
    this.supposeOtherKeys(undefined)
  }

  /** Until the fact is taught again, reading it throws, and so gives `unknown`. */
  doubt(reason: string, isLost: boolean): void {
    this.#doubt = this.#inDoubtAs(reason)
    if (isLost && this.fact.keyed) this.#lost = this.#doubt
  }

  expire(): void {
    const clock = this.#clock
    for (const [{ expires }, queue] of this.#queues) {
      for (let lesson = queue.lessons[queue.next]; lesson && expires; lesson = queue.lessons[++queue.next]) {
        const age = expires.unit === "turns" ? clock.turn - lesson.turn : (clock.time ?? 0) - (lesson.time ?? 0)
        if (age < expires.after) break
        if (this.lessons.get(lesson.key) !== lesson) continue
        lesson.expired = true
        this.#live.delete(lesson.key)
      }
    }
  }

  read(variable: FactVariable): unknown {
    const entries = variable === "facts" ? this.#live : this.#ever
    if (this.#doubt !== undefined) throw new NoEvidence(this.#doubt)
    return this.fact.keyed ? entries : entries.get("")
  }

  #put(key: string, lesson: Lesson | undefined): void {
    if (!lesson) {
      for (const map of [this.lessons, this.#live, this.#ever]) map.delete(key)
      return
    }
    this.lessons.set(key, lesson)
    this.#ever.set(key, lesson.value)
    if (lesson.expired) this.#live.delete(key)
    else this.#live.set(key, lesson.value)
  }

  #whyMayBeUntold(key: string | undefined): string | undefined {
    const lesson = key === undefined ? undefined : this.lessons.get(key)
    if (lesson?.doubt) return lesson.doubt
    return lesson?.unsure && this.#inDoubtAs(`${lesson.tool} was called at step ${lesson.step} and ${MAY_HAVE_FAILED}`)
  }

  /** An agent works in seconds, but a user may come back after days. */
  #whyMayBeStale(key: string | undefined): string | undefined {
    const lesson = key === undefined ? undefined : this.lessons.get(key)
    const { turn, timedTurn } = this.#clock
    if (!lesson?.isTimed || lesson.turn === turn || (lesson.time !== undefined && timedTurn === turn)) return undefined
    return `the fact "${this.fact.name}" may have expired: the user spoke after step ${lesson.step} taught it, and the record does not say how much later. Give each message a \`timestamp\`, or write \`expires: { turns: N }\``
  }

  #whyMayBeKnown(key = ""): string | undefined {
    if (this.#lost !== undefined || !this.unread.latest) return this.#lost
    const origin = this.unread.mentioning(key)
    if (!origin || origin.step <= (this.lessons.get(key)?.step ?? 0)) return undefined
    return this.#inDoubtAs(notJson(origin))
  }

  #inDoubtAs(reason: string): string {
    return `the fact "${this.fact.name}" is in doubt, as ${reason}`
  }
}

export function notJson({ step, tool }: Origin): string {
  return `the result of ${tool} at step ${step} may have told it, but is text, with no fields to read. Have the tool return JSON, or give the fact a source that reads \`text\` or \`args\``
}

type FactVariable = "facts" | "seen"

const STATES = Symbol("states")

/** Runs share these. V8 keeps a getter in its old heap, and one of a run's own would hold the whole run there. */
const getterOf = (variable: FactVariable): ((name: string) => PropertyDescriptor) =>
  cached((name) => ({
    get(this: { [STATES]: ReadonlyMap<string, FactState> }): unknown {
      return this[STATES].get(name)?.read(variable)
    },
    enumerable: true,
    configurable: true,
  }))
const GETTERS = { facts: getterOf("facts"), seen: getterOf("seen") }

/** The value of `facts` or of `seen`, which follows the states as they change. */
export function viewOfFacts(variable: FactVariable, states: ReadonlyMap<string, FactState>): Record<string, unknown> {
  const view = Object.create(null)
  view[STATES] = states
  for (const name of states.keys()) Object.defineProperty(view, name, GETTERS[variable](name))
  return view
}
