import PQueue from "p-queue"
import { DAY } from "../../base/duration.ts"
import type { Message } from "../../base/message.ts"
import { grade } from "../../grade/grade-run.ts"
import type { JudgeAnswer } from "../../grade/judging/question.ts"
import type { Failure, KnownMode } from "../../judge/causes/cause-task.ts"
import { MODES_OFFERED, modesToOffer, unaskable } from "../../judge/causes/explain-failures.ts"
import { Judge, type Receipt } from "../../judge/judge.ts"
import { DEFAULT_CONCURRENCY } from "../../judge/judge-definition.ts"
import type { JudgeMemory } from "../../judge/memory.ts"
import { errorMessage } from "../../messages/errors.ts"
import { hasCode, message, messageIn, reasoned } from "../../messages/message.ts"
import type { Outgoing } from "../../store/alerts/outbox.ts"
import type { JobResult, JudgeJob } from "../../store/judge/jobs.ts"
import { SERVED } from "../../store/runs/graded-run.ts"
import { SCORES } from "../alerts/destination.ts"
import { scoreEvents } from "../alerts/score-events.ts"
import { servedModes } from "../measures/modes.ts"
import type { Monitor } from "../monitor.ts"
import { DailyBudget, NotJudged } from "./budget.ts"
import type { JudgingPlan } from "./plan.ts"
import { causeKey, hasContent, isAnswered, jobSubject, judgedGrading, keptAnswers } from "./questions.ts"

/** The jobs of a server that died are free again after this long. */
const HOLD_MS = 20_000
const RETRY_AFTER_MS = [60_000, 600_000, 3_600_000]
const MODES_WITHIN_MS = 7 * DAY
const NO_CONTENT: JobResult = {
  status: "skipped",
  reason: message("judging_nothing_to_read"),
  fault: message("judging_text_unrecorded"),
  answers: {},
}

/** Judges some of the runs that are queued, and says how many. It is safe to stop at any point. */
export async function judgeSome(monitor: Monitor, now: () => number = Date.now): Promise<number> {
  const { plan, store, prices } = monitor
  if (!plan) return 0
  const concurrency = plan.judge.concurrency ?? DEFAULT_CONCURRENCY
  const jobs = await store.judgeJobs.take(now(), 4 * concurrency, now() + HOLD_MS)
  if (jobs.length === 0) return 0
  // If a hold cannot be written, nor can the answers, which is reported.
  const holding = setInterval(() => store.judgeJobs.hold(jobs, now() + HOLD_MS).catch(() => {}), HOLD_MS / 4)
  try {
    // Opened anew each time, as a judge gives up for good on an endpoint that keeps failing.
    const judge = await Judge.open(plan.judge, {
      queue: new PQueue({ concurrency }),
      memory: withoutAnswers(store.judgeMemory),
      cache: true,
      meter: new DailyBudget(store.judgeSpending, prices, plan.budget, now),
    })
    // One run at a time in each lane, so that the end of the budget leaves few runs half judged.
    const lanes = new PQueue({ concurrency })
    const explain = explainer(judge, async () => {
      const { modes } = await servedModes(store, { from: now() - MODES_WITHIN_MS }, 2 * MODES_OFFERED)
      return modesToOffer(modes)
    })
    const work = jobs.map((job) => lanes.add(() => carryOut(monitor, plan, { judge, explain }, job, now)))
    await Promise.allSettled(work)
    await Promise.all(work)
  } finally {
    clearInterval(holding)
  }
  return jobs.length
}

/** Answers quote their runs, so they are kept with the job, which is deleted with its run. */
function withoutAnswers(memory: JudgeMemory): JudgeMemory {
  return {
    recall: async (key) => (key.startsWith("answer:") ? undefined : memory.recall(key)),
    keep: async (key, value) => (key.startsWith("answer:") ? undefined : memory.keep(key, value)),
  }
}

type Explain = (failure: Failure) => Promise<JudgeAnswer>

/** One failure at a time, so that each is offered the modes that those before it got. */
function explainer(judge: Judge, stored: () => Promise<KnownMode[]>): Explain {
  const inTurn = new PQueue({ concurrency: 1 })
  let modes: KnownMode[] | undefined
  return (failure) =>
    inTurn.add(async () => {
      modes ??= await stored()
      const receipt: Receipt = { paid: [], cached: [], failedAttempts: 0 }
      const answer = unaskable(failure.run) ?? (await judge.explain(failure, modes, receipt))
      if (receipt.outage) throw new NotJudged(messageIn(answer, answer.reason))
      const { mode } = answer
      if (mode && !modes.some(({ id }) => id === mode.id)) modes.push(mode)
      return answer
    })
}

async function carryOut(
  { store, settings }: Monitor,
  plan: JudgingPlan,
  { judge, explain }: { judge: Judge; explain: Explain },
  job: JudgeJob,
  now: () => number,
): Promise<void> {
  const { run, judging, damaged } = (await store.getRun(job.run, SERVED)) ?? {}
  // Finishing has the run made again from its telemetry, so the next try can read it.
  if (damaged) {
    const fault = message("judging_run_damaged")
    return store.judgeJobs.finish(job, { ...unfinished(fault, job, now()), fault, answers: job.answers }, [], now())
  }
  if (!run || (judging?.status !== "queued" && judging?.status !== "failed")) return store.judgeJobs.drop(job)
  if (!hasContent(run)) return store.judgeJobs.finish(job, NO_CONTENT, [], now())
  const known = keptAnswers(job, jobSubject(plan, run))
  const answers: JobResult["answers"] = {}
  let [isUnsaved, hasAsked] = [false, false]
  let result: JobResult
  let messages: Outgoing[] = []
  try {
    const asking = judgedGrading(plan, run, async (question, key) => {
      const receipt: Receipt = { paid: [], cached: [], failedAttempts: 0 }
      if (isUnsaved) await store.judgeJobs.keep(job, { ...known, ...answers })
      isUnsaved = !known[key]
      hasAsked ||= isUnsaved
      const answer = known[key] ?? (await judge.answer(question, 0, receipt))
      if (receipt.outage) throw new NotJudged(messageIn(answer, answer.reason))
      answers[key] = answer
      return answer
    })
    const graded = await grade(run, asking)
    const { judgements = [] } = graded.grade
    const [first] = judgements
    const key = causeKey(plan, run, graded)
    if (key) {
      answers[key] =
        known[key] ??
        (await explain({ run, grade: graded.grade }).catch((error) => {
          // The answers to the questions count without an explanation, so they do not wait for another try.
          if (first && error instanceof NotJudged) return reasoned(error.why)
          throw error
        }))
    }
    const isJudged = first
      ? judgements.some(({ score }) => score !== undefined)
      : Object.values(answers).some(isAnswered)
    result = isJudged
      ? { status: "judged", answers }
      : {
          status: "failed",
          reason: first && messageIn(first, first.reason ?? ""),
          fault: message("judging_no_verdict", {}),
          answers,
        }
    const onlyExplained = key !== undefined && !hasAsked
    if (!onlyExplained && settings.destinations?.some(({ name }) => name === SCORES))
      messages = [{ destination: SCORES, run: run.id, message: scoreEvents(run, judgements, judging.chosen, now()) }]
  } catch (error) {
    const why = error instanceof NotJudged ? error.why : errorMessage(error)
    result = { ...unfinished(why, job, now()), answers: { ...known, ...answers } }
  }
  await store.judgeJobs.finish(job, result, messages, now())
}

function unfinished(why: Message, { attempts }: JudgeJob, now: number): Omit<JobResult, "answers"> {
  if (hasCode(why, "judging_budget_spent")) return { status: "skipped", reason: why, fault: why }
  const retryMs = RETRY_AFTER_MS[attempts]
  return {
    status: "failed",
    fault: message("judging_endpoint_failed"),
    reason: message("judging_attempt_failed", { why, tries: attempts + 1, retryMs }),
    retryAt: retryMs && now + retryMs,
  }
}
