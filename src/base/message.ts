/** What the product has to say, as data. `messages/` has the codes, the types of their values, and their text. */
export interface Message {
  code: string
  /** Plain JSON, which may hold other messages. */
  values?: Record<string, unknown>
}

/** A message beside its English text, as programs get it. What release 0.1.0 stored has the text alone. */
export interface Worded extends Partial<Message> {
  message: string
}

/** The text of a message that stands among another's values. */
export type Text = (message: Message) => string

/**
 * A part of the catalogue. The type of an entry's first parameter is the type of its code's values.
 * Backticks in an entry mark code.
 */
export type Entries = Record<string, (values: never, text: Text) => string>

/** A part of the catalogue in another language: the same codes, with the same values. */
export type Translation<Part extends Entries> = {
  [Code in keyof Part]: (values: Parameters<Part[Code]>[0], text: Text) => string
}

/** The values of a message about several things. */
export interface Sampled<Name = string> {
  count: number
  /** The first three. */
  names: Name[]
}

/** A count, with the first few names. */
export class Sample<Name = string> implements Sampled<Name> {
  count = 0
  readonly names: Name[] = []

  constructor(names: Iterable<Name> = []) {
    for (const name of names) this.add(name)
  }

  add(name: Name): void {
    if (this.count++ < 3) this.names.push(name)
  }
}
