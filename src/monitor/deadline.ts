/** The work that `Deadline.begin` announces was tried before, and had to be stopped. The message says why. */
export class GivenUp extends Error {
  override name = "GivenUp"
  readonly ranOutOf: "time" | "memory"

  constructor(ranOutOf: "time" | "memory", limitMs: number) {
    super(ranOutOf === "time" ? `was stopped after ${Math.round(limitMs / 1000)}s` : "ran out of memory")
    this.ranOutOf = ranOutOf
  }
}

/** Guards work that does no I/O and may never end, as when it calls a policy's own functions. */
export interface Deadline {
  /**
   * What follows, up to `end`, is the work of this name. If it outlasts the limit or the memory, its thread is replaced
   * and all of its jobs start again. This then throws `GivenUp` for that name alone.
   */
  begin(name: string, limitMs: number): Promise<void>
  end(): void
}

export const NO_DEADLINE: Deadline = { begin: async () => {}, end() {} }
