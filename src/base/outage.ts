const MARK = Symbol.for("nofluke.outage")

/** The model or the harness failed, not the agent. Thrown from an agent, it leaves the run unscored. */
export class Outage extends Error {
  override name = "Outage"
  readonly [MARK] = true

  /** A suite may load another copy of the package than the command did. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && MARK in value
  }
}
