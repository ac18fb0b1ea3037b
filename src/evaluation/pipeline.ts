import type { Message } from "../base/message.ts"
import { configFile } from "../config/config-file.ts"
import { ModeTally } from "../grade/causes/modes.ts"
import { Concluder, type LastInputs } from "../grade/conclude.ts"
import type { Coverage } from "../grade/coverage.ts"
import type { Conclusion, GateOptions, Problem } from "../grade/evaluation.ts"
import { type Grading, grade } from "../grade/grade-run.ts"
import type { Playthrough } from "../grade/play.ts"
import type { Retest } from "../grade/retest.ts"
import { resultOf } from "../grade/run-result.ts"
import type { JudgeDefinition } from "../judge/judge-definition.ts"
import type { Prices } from "../judge/price.ts"
import type { Policy } from "../policy/policy.ts"
import { withSecrets } from "../redaction/secrets.ts"
import type { Report } from "../report/report.ts"
import type { RunResult } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"
import type { Baseline } from "./baseline.ts"
import { Explainer } from "./explain.ts"
import type { JudgeFlags, Judges, Judging } from "./judges.ts"
import type { Recorder } from "./recorder.ts"

const PROBLEMS_KEPT = 1000

interface PipelineParts {
  recorder: Recorder
  /** With every rule that any run may be held to. */
  policy: Policy
  /** The user gave a policy, and so expects the process to be graded. */
  hasPolicy: boolean
  /** The agents of one suite share it, since a rule that one of them never meets is no sign of a typo. */
  coverage: Coverage
  gate?: GateOptions
  baseline?: Baseline
  judging?: Judging
}

export interface PlayedRun extends GradedRun {
  played: Playthrough
}

/** Makes one evaluation of runs, whether they were recorded, have just been tried, or are graded again. */
export class Pipeline {
  readonly #parts: PipelineParts
  readonly #concluder: Concluder
  readonly #explainer = new Explainer()
  /** The modes that code found, for a judge that explains the other failures. */
  readonly #modes = new ModeTally()
  readonly #forJudge: RunResult[] = []
  readonly #problems: Conclusion["problems"] = { count: 0, listed: [] }

  constructor(parts: PipelineParts) {
    const { policy, hasPolicy, gate, baseline, coverage, recorder } = parts
    this.#parts = parts
    this.#concluder = new Concluder({
      rules: policy.rules,
      hasPolicy,
      gate,
      baseline,
      appliedGoals: coverage.goals,
      evaluated: recorder.evaluation,
    })
  }

  /** Several runs may be graded at once. None is in a figure until it is counted. */
  async grade(run: Run, how: Omit<Grading, "judge">): Promise<PlayedRun> {
    const { judging } = this.#parts
    const graded = await grade(run, { ...how, judge: judging && (await judging.askerFor(run)) })
    return { run, result: resultOf(run, graded.grade), played: graded.played }
  }

  /** Gives what to store for the run. */
  count({ run, result, played }: PlayedRun): GradedRun {
    if (!result.retest) this.#parts.coverage.add(played, result)
    this.#concluder.add(result, true)
    if (!this.#explainer.add(result, played)) this.#countCause(result)
    return { run: withSecrets(run, played.state), result }
  }

  wantedRetests(): Retest[] {
    return this.#concluder.wantedRetests()
  }

  /** Notes a record that gave no run. The gate cannot pass then. */
  refuse(problem: Problem): void {
    if (this.#problems.count++ < PROBLEMS_KEPT) this.#problems.listed.push(problem)
  }

  async conclude(ending: Omit<LastInputs, "unreadable">): Promise<Report> {
    const { recorder, judging, baseline } = this.#parts
    await recorder.write()
    for await (const result of this.#explainer.finish(recorder.store, recorder.evaluation.id, baseline?.report))
      this.#countCause(result)
    const warnings = [...(ending.warnings ?? []), ...(await this.#explainByJudge(this.#forJudge))]
    for (const result of this.#forJudge) this.#concluder.addCause(result)
    const report = await recorder.conclude(judging !== undefined, (complete) => {
      const concluded = this.#concluder.finish({ ...ending, warnings, complete, unreadable: this.#problems.count })
      if (judging) concluded.summary.judge = judging.work()
      return { ...concluded, problems: this.#problems }
    })
    return { ...report, baseline: baseline?.report }
  }

  /** Takes a result of which code has said all that it can. */
  #countCause(result: RunResult): void {
    const { cause, retest } = result
    const mayAskJudge = this.#parts.judging?.explain && cause && !retest
    if (mayAskJudge) this.#modes.add(result, cause)
    if (mayAskJudge && !cause.basis) this.#forJudge.push(result)
    else this.#concluder.addCause(result)
  }

  /** Changes and stores the causes that the judge finds, and gives the warnings about the rest. */
  async #explainByJudge(results: readonly RunResult[]): Promise<Message[]> {
    const { recorder, judging, baseline } = this.#parts
    if (!judging?.explain) return []
    const { store, evaluation } = recorder
    const load = async (id: string): Promise<Run | undefined> => (await store.getRun(id, evaluation.id))?.run
    // With the baseline's names on offer, a mode that is still there is not taken for a new one.
    const earlier = baseline?.report.evaluation.conclusion.summary.modes ?? []
    const modes = [...this.#modes.modes(), ...earlier.filter(({ code }) => code === "judge_view")]
    const { causes, warnings } = await judging.explain({ results, modes, load })
    for (const result of results) {
      const cause = causes.get(result.id)
      const run = cause && (await load(result.id))
      if (!run) continue
      result.cause = cause
      await store.replaceRuns(evaluation.id, [{ run, result }])
    }
    return warnings
  }
}

/**
 * Gives the function that opens a judge for each evaluation of a command. Only its first call loads the model clients.
 * `hasQuestions`: some goal or rule may have a question for one.
 */
export function judgeOpener(
  store: Store,
  flags: JudgeFlags,
  prices?: Prices,
): (hasQuestions: boolean, own?: JudgeDefinition) => Promise<Judging | undefined> {
  let judges: Judges | undefined
  return async (hasQuestions, own) => {
    if (flags.judge === undefined && !(hasQuestions && flags.judgeUrl !== undefined)) {
      const named = own ?? (await configuredJudge(flags.config))
      if (!named || !(hasQuestions || named.explain)) return undefined
    }
    judges ??= new (await import("./judges.ts")).Judges(store, flags, prices)
    return judges.open(own)
  }
}

async function configuredJudge(named?: string): Promise<JudgeDefinition | undefined> {
  const file = configFile(named)
  return file === undefined ? undefined : (await (await import("../config/project-config.ts")).loadConfig(file)).judge
}
