import { dirname } from "node:path"
import { inOrder } from "../../base/collections.ts"
import type { Message, Worded } from "../../base/message.ts"
import type { Judging } from "../../evaluation/judges.ts"
import { originOf } from "../../evaluation/origin.ts"
import { Recorder } from "../../evaluation/recorder.ts"
import { shownId } from "../../evaluation/stored-runs.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { grade as gradeAgain } from "../../grade/grade-run.ts"
import { rubricsOf } from "../../grade/judging/check-plan.ts"
import { hasSharedLimit, SharedLimits } from "../../grade/limit-uses.ts"
import { playRun } from "../../grade/play.ts"
import { message, text } from "../../messages/message.ts"
import { mayAskAboutAgreement } from "../../policy/agreements.ts"
import type { UsedElsewhere } from "../../policy/limits/usage.ts"
import type { Policy } from "../../policy/policy.ts"
import { foundIn, Secrets } from "../../redaction/secrets.ts"
import { maskedReports } from "../../report/masked.ts"
import type { Grade } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import type { Store } from "../../store/store.ts"
import { SuiteGrading } from "../../suite/grading.ts"
import { type PlaybackCounts, playbackOf } from "../../suite/playback/playback.ts"
import { divergenceIn } from "../../suite/playback/warnings.ts"
import { openNamedAgent } from "../../suite/runner.ts"
import type { Case, Suite } from "../../suite/suite.ts"
import { AgentEvidence } from "../../suite/trial/agent-evidence.ts"
import { runTrial } from "../../suite/trial/run-trial.ts"
import { draftCase, whyUnusable, withParsedResults } from "../cases/draft-case.ts"
import { claim } from "../promote/case-book.ts"
import { compareSides, type Faults, type RunChange, sideOf } from "./change.ts"

interface ReplayJob {
  store: Store
  suite: Suite
  agent: string
  runs: AsyncIterable<GradedRun>
  /** The goals that the runs may have been graded on. */
  goals: readonly GoalDefinition[]
  openJudge(): Promise<Judging | undefined>
  progress(done: number, total: number): void
}

export interface ReplayedRun extends Partial<Message> {
  change: RunChange["change"]
  /** The English of `code` and `values`. */
  why?: string
  /** The stored run's. */
  id: string
  /** The suite's case that was made of this run, and so was played in its place. */
  case?: string
  /** The id of the candidate's run. This and what follows are absent for a run that could not be played. */
  replay?: string
  before?: Faults
  after?: Faults
  calls?: PlaybackCounts
  /** The call that nothing answered, with a stub for it. */
  divergence?: string
  divergenceDetails?: Message
}

export interface Replayed {
  /** Holds the candidate's runs. Absent when none could be played. */
  evaluation?: string
  runs: ReplayedRun[]
  warnings: Worded[]
}

interface Plan {
  stored: Run
  /** What the stored run is held to, and what the candidate plays. They differ for a run that was promoted. */
  drafted: Case
  played: Case
}

interface Tried extends Plan {
  run: Run
  policy: Policy
}

/** Plays each stored conversation to the candidate once, and grades both sides by the suite's policy. */
export async function replay(job: ReplayJob): Promise<Replayed> {
  const { plans, refused } = await plan(job)
  if (plans.length === 0) return { runs: refused, warnings: [] }
  const hasRubrics = plans.some(({ drafted, played }) =>
    [drafted, played].some(({ standard }) => rubricsOf(standard).length > 0),
  )
  const suite = { ...job.suite, cases: plans.map(({ played }) => played), hasGoals: true, hasRubrics }
  const judging = hasRubrics || mayAskAboutAgreement(job.suite.wholePolicy) ? await job.openJudge() : undefined
  const agent = await openNamedAgent(suite, job.agent)
  try {
    // It names no suite, so that `eval --failed` and `--resume` never take it for the suite's last evaluation.
    const recorder = new Recorder(job.store, {
      name: `${suite.name} (replay)`,
      agent: agent.name,
      policy: suite.policyFile,
      ...(await originOf(dirname(suite.file))),
    })
    const grading = new SuiteGrading(suite, {})
    const { grade } = grading.open(recorder, undefined, agent.telemetry?.warnings, judging)
    const play = async (one: Plan): Promise<Tried> => {
      const run = await runTrial(suite, agent, { case: one.played, trial: 0 }, judging?.asker)
      return { ...one, run, policy: one.played.standard.policy }
    }
    // Both sides find used what the other stored runs had used, so that a limit is not "fixed" by playing a run alone.
    const limits = hasSharedLimit(suite.standard.policy) ? new SharedLimits(suite.standard.policy) : undefined
    for (const { stored, played } of plans) limits?.add({ ...stored, id: played.id })
    const compare = async ({ stored, drafted, played, run }: Tried): Promise<ReplayedRun> => {
      const past = { ...stored, context: drafted.scenario.context }
      const { policy } = played.standard
      const under = (elsewhere: UsedElsewhere | undefined): Policy =>
        elsewhere ? { ...policy, usedBeside: () => elsewhere } : policy
      const known = { ...stored, id: played.id }
      const standard = { ...drafted.standard, policy: under(limits?.beside(known)) }
      const regraded = await gradeAgain(past, { ...standard, judge: await judging?.askerFor(past) })
      const before = sideOf(regraded.grade, past.error)
      const graded = await grade(run, { ...played.standard, policy: under(limits?.inPlaceOf(known)) })
      await recorder.commit({ ...graded, run: { ...graded.run, ...ownerOf(stored) } })
      const calls = playbackOf(graded.run)
      const after = sideOf(graded.result, graded.run.error)
      const divergence = calls?.diverged && divergenceIn(graded.run, playRun(graded.run, standard.policy).state)
      return new Secrets(foundIn(stored), foundIn(graded.run)).mask({
        id: stored.id,
        ...inWords(compareSides(before, after)),
        ...(played !== drafted && { case: played.id }),
        replay: graded.run.id,
        before: before.faults,
        after: after.faults,
        calls,
        divergence: divergence && text(divergence),
        divergenceDetails: divergence,
      })
    }
    const { concurrency } = suite.settings
    const trials: Tried[] = []
    for await (const trial of inOrder(plans, concurrency, play)) job.progress(trials.push(trial), plans.length)
    await AgentEvidence.markAll(suite, agent, trials)
    const runs: ReplayedRun[] = []
    for await (const run of inOrder(trials, concurrency, compare)) runs.push(run)
    const [report] = await maskedReports(await grading.conclude())
    return {
      evaluation: recorder.evaluation.id,
      runs: [...runs, ...refused],
      warnings: report?.evaluation.conclusion.warningDetails ?? [],
    }
  } finally {
    await agent.close?.()
  }
}

/** A copy of a served run names its user and conversation, so that deleting either finds it. */
function ownerOf({ service, user, conversationId }: Run): Partial<Run> {
  return (service ?? user) === undefined ? {} : { service, user, conversationId }
}

function inWords({ change, why }: RunChange): Omit<ReplayedRun, "id"> {
  return { change, why: why && text(why), ...why }
}

async function plan({ suite, runs, goals }: ReplayJob): Promise<{ plans: Plan[]; refused: ReplayedRun[] }> {
  const plans: Plan[] = []
  const refused: ReplayedRun[] = []
  const ids = new Set<string>()
  const { policy } = suite.standard
  for await (const { run, result: stored, evaluation } of runs) {
    const reason = whyUnusable(run)
    if (reason) {
      const why = message("replay_unplayable", { why: reason })
      refused.push({ id: shownId(run), ...inWords({ change: "undecided", why }) })
      continue
    }
    const { process } = gradeAgain(run, { policy }).grade
    const judged = stored.process.findings.filter(({ rule }) =>
      policy.rules.some(({ id, condition }) => id === rule && condition.rubric),
    )
    const today: Grade = { ...stored, process: { ...process, findings: [...process.findings, ...judged] } }
    const { definition } = draftCase(withParsedResults(run), today, policy, goals)
    const shown = shownId(run)
    // Two files may give the same id to different runs.
    const own = suite.cases.find(
      ({ source, scenario }) =>
        scenario.recording &&
        String(source?.run) === shown &&
        (source?.evaluation === evaluation?.id || scenario.turns.length === definition.turns?.length),
    )
    const id = claim(own?.id ?? shown, ids)
    const drafted = suite.caseOf({ id, ...definition })
    plans.push({ stored: run, drafted, played: own ? { ...own, id } : drafted })
  }
  return { plans, refused }
}
