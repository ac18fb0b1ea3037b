import { AsyncLocalStorage } from "node:async_hooks"
import { setTimeout } from "node:timers/promises"
import { pairKey } from "../grade/compare/ledger.ts"
import type { Gate } from "../grade/evaluation.ts"
import { hasFault } from "../grade/faults.ts"
import { forbiddenFaults } from "../grade/gate.ts"
import { grade } from "../grade/grade-run.ts"
import { errorMessage } from "../messages/errors.ts"
import { hasCode } from "../messages/message.ts"
import { gateReasons, terms } from "../report/content/words.ts"
import { maskedReports } from "../report/masked.ts"
import { printable } from "../report/printable.ts"
import type { Report, TerminalOptions } from "../report/report.ts"
import { isCleanPass, type TestResult, TestResults } from "../report/test-results.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import type { TrialHost } from "../suite/agent-trials.ts"
import { runSuites, suiteJudges } from "../suite/evaluate.ts"
import type { Suite } from "../suite/suite.ts"
import { lostRun } from "../suite/trial/run-trial.ts"
import type { Slot } from "../suite/trial/set-up.ts"

export interface HostedJob {
  suite: Suite
  agent: string
  /** The first trial of each test. */
  tests: Slot[]
  baseline?: string
  store: Store
  terminal: TerminalOptions
}

export interface Ending {
  evaluation: string
  gate: Gate["status"]
  /** What the gate's test says where it did not pass. */
  failure: string
  tests: (TestResult | undefined)[]
}

/** What is sure of a test before the evaluation has ended. */
export type Early = "passed" | "failed" | undefined

const STOP_WAIT_MS = 1000

/** What Python's goals said of the run that is being graded, by their number. It is kept only for a run that waits. */
export const goalAnswers = new AsyncLocalStorage<Map<number, Promise<unknown>> | undefined>()

/** A promise with its own `resolve` and `reject`. */
class Signal<Value> {
  resolve!: (value: Value | Promise<Value>) => void
  reject!: (error: unknown) => void
  readonly promise = new Promise<Value>((resolve, reject) => Object.assign(this, { resolve, reject }))
}

/** The trial that the evaluation waits for. */
interface Wanted {
  slot: Slot
  trial(): Promise<Run>
  run: Signal<Run>
  taken: Signal<Early>
}

/**
 * One agent's evaluation, made as `eval` makes it, but each trial waits for pytest to set up its test's fixtures.
 * Pytest asks for the `next` test, and then has its `trial` run, until it is given the ending.
 */
export class HostedEvaluation implements TrialHost {
  readonly slots: Slot[]
  readonly #job: HostedJob
  readonly #places: Map<string, number>
  /** For each test: its clean passes, whether one met the perturbation, and the runs that fail the gate for sure. */
  readonly #soFar: { passes: number; met: boolean; failed: string[] }[]
  readonly #report: Promise<Report>
  readonly #answers = new Map<string, Map<number, Promise<unknown>>>()
  /** Python can answer only while it asks, so after each trial the evaluation waits for that. */
  #resumed = new Signal<void>()
  #asked = new Signal<Wanted | undefined>()
  #wanted?: Wanted
  #evaluation = ""
  #isStopped = false

  constructor(job: HostedJob) {
    const { suite, agent, tests, baseline, store } = job
    this.#job = job
    this.#places = new Map(tests.map((test, at) => [keyOf(test), at]))
    this.#soFar = tests.map(() => ({ passes: 0, met: false, failed: [] }))
    this.slots = tests.flatMap((test) =>
      Array.from({ length: suite.settings.trials }, (_, trial) => ({ ...test, trial })),
    )
    const cases = new Set(tests.map((test) => test.case.id))
    this.#report = runSuites([suite], {
      ...{ store, baseline, gate: {}, perturb: true, retest: true, host: this, agent: [agent] },
      case: cases.size < suite.cases.length ? [...cases] : undefined,
      openJudge: suiteJudges(store, {}),
      listener: { note() {}, progress() {} },
    }).then(([report]) => report as Report)
    const end = (): void => {
      this.#asked.resolve(undefined)
      // It may have failed over a trial that was asked for, which must not be given out again.
      this.#asked = new Signal()
      this.#asked.resolve(undefined)
      this.#wanted?.taken.resolve(undefined)
    }
    this.#report.then(end, end)
  }

  run(slot: Slot, trial: () => Promise<Run>): Promise<Run> {
    this.#wanted = { slot, trial, run: new Signal(), taken: new Signal() }
    this.#asked.resolve(this.#wanted)
    return this.#wanted.run.promise
  }

  async took(slot: Slot, { run, result }: GradedRun, evaluation: string): Promise<void> {
    const { suite, baseline } = this.#job
    this.#evaluation = evaluation
    if (hasCode(result.outcome, "outcome_awaits_trials")) await this.#askGoalsNow(run, slot)
    const test = this.#soFar[this.#placeOf(slot)]
    if (test && !slot.retest) {
      if (isCleanPass(result)) test.passes++
      test.met ||= !result.variantUnmet
      // A baseline may excuse any fault, which is known only after the retests.
      if (baseline === undefined && forbiddenFaults(suite.gate).some((fault) => hasFault(result, fault)))
        test.failed.push(run.id)
    }
    const hasPassed = test?.passes === suite.settings.trials && test.met
    this.#asked = new Signal()
    this.#resumed = new Signal()
    this.#wanted?.taken.resolve(test?.failed.length ? "failed" : hasPassed ? "passed" : undefined)
    if (!this.#isStopped) await this.#resumed.promise
    if (this.#isStopped) throw new Error("Stopped.")
  }

  /** The fixtures that a goal reads are gone by the time that the run is graded. Doubts that may clear up are set aside. */
  async #askGoalsNow(run: Run, { case: { standard } }: Slot): Promise<void> {
    this.#answers.set(run.id, new Map())
    const world = run.world && { before: run.world.before, after: run.world.after }
    await goalAnswers.run(this.#answers.get(run.id), () => grade({ ...run, world, gaps: undefined }, standard))
  }

  grading(run: Run, work: () => Promise<GradedRun>): Promise<GradedRun> {
    return goalAnswers.run(this.#answers.get(run.id), work)
  }

  /** The place of the test whose trial comes next, or how it all ended. */
  async next(): Promise<{ test: number } | Ending> {
    this.#resumed.resolve()
    const wanted = await this.#asked.promise
    if (wanted) return { test: this.#placeOf(wanted.slot) }
    try {
      const report = await this.#report
      const results = await this.#results(report.evaluation.id).all(report)
      const [{ evaluation } = report] = await maskedReports([report])
      const { gate } = evaluation.conclusion
      const failure = `${terms.gate(gate.status)}${gateReasons(gate, printable)}\nnofluke show ${evaluation.id}`
      const tests = this.#job.tests.map((test) => results.get(keyOf(test)))
      return { evaluation: evaluation.id, gate: gate.status, failure, tests }
    } finally {
      await this.#job.store.close()
    }
  }

  /** With `lost`, the trial could not be prepared or finished, and is stored as an outage. */
  trial(lost?: string): Promise<Early> {
    const { suite, agent } = this.#job
    const { slot, trial, run, taken } = this.#wanted as Wanted
    if (lost === undefined) trial().then(run.resolve, run.reject)
    else run.resolve(lostRun(suite, agent, slot, errorMessage(new Error(lost))))
    return taken.promise
  }

  /** Leaves the evaluation as an interrupted one, and gives the tests that have failed for sure. */
  async stop(): Promise<(TestResult | undefined)[]> {
    this.#isStopped = true
    this.#resumed.resolve()
    this.#wanted?.run.reject(new Error("Stopped."))
    // After Ctrl-C, it may be waiting for a goal that Python will never answer.
    await Promise.race([this.#report.catch(() => {}), setTimeout(STOP_WAIT_MS)])
    try {
      const results = this.#results(this.#evaluation)
      const tests: (TestResult | undefined)[] = []
      for (const { failed } of this.#soFar)
        tests.push(failed.length > 0 ? await results.failure(failed, this.#job.suite.settings.trials) : undefined)
      return tests
    } finally {
      await this.#job.store.close()
    }
  }

  #results(evaluation: string): TestResults {
    return new TestResults(this.#job.store, evaluation, this.#job.terminal)
  }

  #placeOf(slot: Slot): number {
    return this.#places.get(keyOf(slot)) as number
  }
}

function keyOf(slot: Slot): string {
  return pairKey(slot.case.id, slot.perturbation?.id)
}
