import { plural } from "./plural.ts"

/** A count, with the first few names. */
export class Sample {
  count = 0
  readonly #names: string[] = []

  add(name: string): void {
    if (this.count++ < 3) this.#names.push(JSON.stringify(name))
  }

  /** One sentence, or none when the count is 0. */
  describe(noun: string, what: string): string[] {
    const names = `${this.#names.join(", ")}${this.count > this.#names.length ? ", …" : ""}`
    return this.count === 0 ? [] : [`${plural(this.count, noun)} ${what} (${names}).`]
  }
}
