import { valueAt } from "./data-path.ts"
import { InputError } from "./errors.ts"
import type { Message, Worded } from "./message.ts"
import { baseMessage, baseText, baseWorded, ENTRIES, type Offered, type PathSubject } from "./mistake-texts.ts"
import { nearest } from "./wording.ts"

export { type PathSubject, subjectText } from "./mistake-texts.ts"

export function subjectAt(root: unknown, path: Path): PathSubject {
  const owners: PathSubject["owners"] = []
  let at = 0
  for (; at + 1 < path.length && ENTRIES.has(String(path[at])); at += 2) {
    const key = path[at + 1]
    const id = typeof key === "string" ? key : valueAt(root, [...path.slice(0, at + 2).map(String), "id"])
    const name = typeof id === "string" || typeof id === "number" ? String(id) : Number(key) + 1
    owners.unshift({ section: String(path[at]), name })
  }
  return { keys: path.slice(at).filter((part) => typeof part === "string"), owners }
}

/** Names what is at a path, such as `rule "x"`. */
export type Subject = (path: Path) => Worded | string

export function subjectIn(root: unknown, whole: string): Subject {
  return (path) => baseWorded("mistake_place", { ...subjectAt(root, path), whole })
}

export type Path = readonly PropertyKey[]

/** Something wrong at one place of a policy or another document that a user wrote. */
export interface Mistake extends Worded {
  path: Path
}

/** It has a code only when both of its parts have one, so that no sentence is in two languages. */
export function mistakeOf(path: Path, ...parts: [subject: Worded | string, reason: Worded | string]): Mistake {
  const whole = parts.map((part): Worded => (typeof part === "string" ? { message: part } : part))
  const message = whole.map((part) => part.message).join(" ")
  if (whole.some(({ code }) => code === undefined)) return { path, message }
  const [subject, reason] = whole.map(bare)
  return { path, message, code: "mistake", values: { subject, reason } }
}

/** The values of a message that offers the choice that was meant, or else lists them. */
export function offered(word: string, choices: readonly string[]): Offered {
  const near = nearest(word, choices)
  return near === undefined ? { choices } : { nearest: near, choices: [] }
}

/** A place in a file, from line 1 and column 1. As text it is such as `refund.policy.yaml:14:5`. */
export class FilePlace {
  readonly file: string
  readonly line: number
  readonly column: number

  constructor(file: string, line: number, column: number) {
    this.file = file
    this.line = line
    this.column = column
  }

  toString(): string {
    return `${this.file}:${this.line}:${this.column}`
  }
}

/** Gives the place of a path, or else a name for the user, where the document has no lines. */
export type Locate = (path: Path) => FilePlace | string

interface PlacedMistake extends Worded {
  place: FilePlace | string
}

/** Its message has a line for each mistake. An editor can show them from `mistakes`. */
export class MistakesError extends InputError {
  readonly mistakes: (Worded & { line?: number; column?: number })[]
  /** The same as data, for `errorMessage`. */
  declare readonly why: Message

  constructor(mistakes: readonly PlacedMistake[], unlisted = 0) {
    const listed = (said: (one: Worded) => Message): Message =>
      baseMessage("mistakes_found", {
        lines: mistakes.map((one) => ({ place: String(one.place), mistake: said(one) })),
        unlisted,
      })
    super(baseText(listed(asItIs)))
    Object.defineProperty(this, "why", { value: listed((one) => (one.code ? bare(one) : asItIs(one))) })
    this.mistakes = mistakes.map(({ place, ...mistake }) =>
      typeof place === "string" ? mistake : { line: place.line, column: place.column, ...mistake },
    )
  }
}

const asItIs = ({ message }: Worded): Message => baseMessage("as_written", { shown: message })

const bare = ({ code = "", values }: Worded): Message => (values ? { code, values } : { code })

/** All mistakes are reported at once, up to `most`, so that mending a file takes one round. */
export function refuseMistakes(mistakes: readonly Mistake[], locate: Locate, most = Infinity): void {
  const listed = mistakes.slice(0, most).map(({ path, ...mistake }) => ({ place: locate(path), ...mistake }))
  if (listed.length > 0) throw new MistakesError(listed, mistakes.length - listed.length)
}
