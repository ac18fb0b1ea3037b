import { plural } from "../../base/plural.ts"
import { Sample } from "../../base/sample.ts"
import { mask, type Witness } from "../../policy/evidence/quote.ts"
import type { Run } from "../../run/run.ts"
import { ADD_STUB, playbackOf } from "./playback.ts"

const DIVERGENCES_LISTED = 20

const SEE_THE_REST = "`nofluke show RUN` gives the stub for each."

export function isAboutDivergence(warning: string): boolean {
  return warning.includes(ADD_STUB) || warning.endsWith(SEE_THE_REST)
}

/** What the run diverged at, with the stub that would answer it and without any secret. */
export function divergenceIn(run: Run, witness: Witness): string | undefined {
  return playbackOf(run)?.diverged && run.error && mask(run.error.message, witness)
}

/** Gives each stub in full, since a report shortens the reason that holds it. */
export class PlaybackWarnings {
  readonly #divergences = new Set<string>()
  readonly #assumed = new Sample()
  readonly #ownTools = new Sample()

  add(run: Run, witness: Witness): void {
    const counts = playbackOf(run)
    if (counts?.own) this.#ownTools.add(run.id)
    if (counts?.assumed) this.#assumed.add(run.id)
    const divergence = divergenceIn(run, witness)
    if (divergence) this.#divergences.add(`Case "${run.case}": ${divergence}`)
  }

  list(): string[] {
    const rest = this.#divergences.size - DIVERGENCES_LISTED
    return [
      ...[...this.#divergences].slice(0, DIVERGENCES_LISTED),
      ...(rest > 0 ? [`And ${plural(rest, "more divergence")}. ${SEE_THE_REST}`] : []),
      ...this.#assumed.describe(
        "run",
        "made a call that the record lacks, which was assumed to go as a similar one did, or to succeed",
      ),
      ...this.#ownTools.describe(
        "run",
        "called tools of the agent's own, which no recording answers: those calls really ran",
      ),
    ]
  }
}
