import { plural } from "../base/wording.ts"
import type { Judging } from "../evaluation/judges.ts"
import type { Recorder } from "../evaluation/recorder.ts"
import { pairKey } from "../grade/compare/ledger.ts"
import { mostRetests, type Retest, retestUntilSure } from "../grade/retest.ts"
import { bilingual } from "../messages/language.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import type { FinishedTrials } from "./earlier-runs.ts"
import type { FileRecord } from "./files/file-record.ts"
import { type AgentGrading, TrialGrader } from "./grading.ts"
import { trialKeys } from "./plan-trials.ts"
import type { Runner } from "./runner.ts"
import type { Suite } from "./suite.ts"
import { canBeMarkedAgain } from "./trial/agent-evidence.ts"
import type { Slot } from "./trial/set-up.ts"
import { asOwnWork } from "./trial/stopwatch.ts"

const w = bilingual({
  why: [
    { group: "as their rate may have fallen", case: "to tell a change from chance" },
    { group: "因为它们的比率可能下降了", case: "以区分真实变化和偶然波动" },
  ],
  retesting: [
    (cases: number, agent: string, why: string, most: number) =>
      `Retesting ${plural(cases, "case")} of "${agent}", ${why}. There are at most ${most} retests; --no-retest runs none.`,
    (cases, agent, why, most) =>
      `正在复测“${agent}”的 ${cases} 个用例，${why}。最多复测 ${most} 次；加上 --no-retest 则不复测。`,
  ],
})

/** A test runner, which chooses the trials and says when each may run. They then run one at a time. */
export interface TrialHost {
  slots: Slot[]
  /** Calls `trial` when it is ready, or gives a lost run. */
  run(slot: Slot, trial: () => Promise<Run>): Promise<Run>
  /** The run is stored, and graded unless it has to wait for the others. */
  took(slot: Slot, graded: GradedRun, evaluation: string): Promise<void>
  /** Is around the grading of each run, which for one that waited is long after its trial. */
  grading(run: Run, grade: () => Promise<GradedRun>): Promise<GradedRun>
}

interface Parts {
  suite: Suite
  agent: Runner
  store: Store
  recorder: Recorder
  grading: AgentGrading
  judging?: Judging
  files: FileRecord
  /** Of the evaluation that is resumed. */
  finished?: FinishedTrials
  host?: TrialHost
  note(message: string): void
  /** Is told of trials that were not planned, and of each that ends. */
  onMore(trials: number): void
  onRun(): void
}

/** Runs, grades and stores the trials of one agent on one suite. */
export class AgentTrials {
  readonly #parts: Parts
  readonly #grader: TrialGrader
  readonly #keyOf: (slot: Slot) => string

  constructor(parts: Parts) {
    this.#parts = parts
    const { host, grading } = parts
    this.#grader = new TrialGrader(
      parts.suite,
      host ? (run, ...rest) => host.grading(run, () => grading.grade(run, ...rest)) : grading.grade,
    )
    this.#keyOf = trialKeys(parts.suite, parts.agent.name)
  }

  /** Takes over those that the resumed evaluation finished, and gives the others. */
  async keep(slots: readonly Slot[]): Promise<readonly Slot[]> {
    const { store, recorder, finished, onRun } = this.#parts
    if (!finished) return slots
    const waiting: Slot[] = []
    for (const slot of slots) {
      const place = finished.get(this.#keyOf(slot))
      const run = place && (await store.getRun(place.id, place.evaluation))?.run
      if (!run || !canBeKept(run)) waiting.push(slot)
      else await recorder.add(await this.#take({ ...run, tags: slot.case.tags }, slot)).then(onRun)
    }
    await recorder.flush()
    return waiting
  }

  async run(slots: readonly Slot[]): Promise<void> {
    const { agent, recorder, judging, files, host, onRun } = this.#parts
    // The lanes share one iterator. When one fails, the generator closes, and no further trial starts.
    const queue = (function* (): Generator<Slot> {
      yield* slots
    })()
    const work = async (): Promise<void> => {
      for (const slot of queue) {
        const trial = (): Promise<Run> => agent.run(slot, judging?.asker)
        const graded = await this.#take(await (host ? host.run(slot, trial) : trial()), slot)
        await files.save(recorder.evaluation.id)
        await recorder.commit(graded)
        await host?.took(slot, graded, recorder.evaluation.id)
        onRun()
      }
    }
    const lanes = Array.from({ length: host ? 1 : agent.lanes }, () => asOwnWork(work))
    await Promise.allSettled(lanes)
    // A host that has stopped the trials reads those so far from the store.
    if (host) await recorder.write()
    await Promise.all(lanes)
  }

  /** Grades the trials that had to wait for the others. */
  async gradeWaiting(): Promise<void> {
    const { suite, agent, store, recorder, judging } = this.#parts
    const losses = await agent.takeLosses?.()
    await recorder.write()
    const width = Math.max(suite.settings.concurrency, judging?.width ?? 1)
    await this.#grader.finish(store, recorder.evaluation.id, losses, width)
  }

  /** Gives further trials to what looks worse among the `planned` ones, which must all be graded. */
  async retest(planned: readonly Slot[]): Promise<void> {
    const { agent, grading, note, onMore } = this.#parts
    let last: Map<string, Slot> | undefined
    const told = new Set<Retest["of"]>()
    await retestUntilSure(planned.length, grading.wantedRetests, async (round) => {
      last ??= new Map(planned.map((slot) => [pairKey(slot.case.id, slot.perturbation?.id), slot]))
      const slots = round.flatMap(({ case: id, variant, trials, of }) => {
        const key = pairKey(id, variant)
        const slot = last?.get(key) as Slot
        last?.set(key, { ...slot, trial: slot.trial + trials })
        return Array.from({ length: trials }, (_, at): Slot => ({ ...slot, trial: slot.trial + at + 1, retest: of }))
      })
      const of = round.some((one) => one.of === "group") ? "group" : "case"
      const cases = new Set(round.map((one) => one.case)).size
      if (!told.has(of)) note(w.retesting(cases, agent.name, w.why[of], mostRetests(planned.length)))
      told.add(of)
      onMore(slots.length)
      await this.run(await this.keep(slots))
      await this.gradeWaiting()
    })
  }

  #take(run: Run, slot: Slot): ReturnType<TrialGrader["take"]> {
    return this.#grader.take(run, slot.case.standard, { key: this.#keyOf(slot), retest: slot.retest })
  }
}

function canBeKept(run: Run): boolean {
  return run.error?.kind !== "outage" && run.error?.kind !== "plan" && canBeMarkedAgain(run)
}
