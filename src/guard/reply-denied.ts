import type { Denied } from "./types.ts"

const MARK = Symbol.for("nofluke.reply-denied")

/** A reply broke a rule, and the rest of it was not sent. The message is the reason, and quotes no secret. */
export class ReplyDenied extends Error {
  override name = "ReplyDenied"
  readonly [MARK] = true
  readonly rules: string[]

  constructor({ reason, rules }: Pick<Denied, "reason" | "rules">) {
    super(reason)
    this.rules = rules
  }

  /** A program may hold two copies of the package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && MARK in value
  }
}
