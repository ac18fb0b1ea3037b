import { messageOf } from "../base/input-error.ts"
import type { GuardOptions, SavedSession } from "./types.ts"

/** Saves one session, a save at a time, so that an older state never lands on top of a newer one. */
export class Checkpoints {
  readonly #checkpoint: GuardOptions["checkpoint"]
  readonly #snapshot: () => SavedSession
  #last: Promise<unknown> = Promise.resolve()

  constructor(checkpoint: GuardOptions["checkpoint"], snapshot: () => SavedSession) {
    this.#checkpoint = checkpoint
    this.#snapshot = snapshot
  }

  async save(): Promise<void> {
    const checkpoint = this.#checkpoint
    if (!checkpoint) return
    const saved = this.#last.then(() => checkpoint(this.#snapshot()))
    this.#last = saved.catch(() => {})
    await saved
  }

  /** For a state whose loss is safe. To reject would take from the caller the result of a write that has happened. */
  async saveOrWarn(): Promise<void> {
    if (this.#checkpoint) await this.save().catch((error) => warn("checkpoint", error))
  }
}

export function warn(callback: string, error: unknown): void {
  process.emitWarning(`The guard's \`${callback}\` failed: ${messageOf(error)}`, "NoflukeWarning")
}
