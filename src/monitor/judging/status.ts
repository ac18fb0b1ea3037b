import type { Message } from "../../base/message.ts"
import { grade } from "../../grade/grade-run.ts"
import { causeIn } from "../../judge/causes/explain-failures.ts"
import { message, messageIn, text } from "../../messages/message.ts"
import type { Grade, RunJudging } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import type { JobOrder, JudgeJob } from "../../store/judge/jobs.ts"
import type { JudgingPlan } from "./plan.ts"
import { causeKey, choose, hasContent, jobSubject, judgedGrading, keptAnswers } from "./questions.ts"

export interface JudgeStatus {
  judging: RunJudging
  /** With the judge's answers, once they are all there. */
  grade?: Grade
  order?: JobOrder
}

const CHOSEN = {
  sample: message("judging_in_sample"),
  "broken-rule": message("judging_broke_rule"),
  "thumbs-down": message("judging_thumbs_down"),
}

/** Where a run stands with the judge. No model is called here: the answers are those that its job has stored. */
export async function judgeStatus(
  plan: JudgingPlan | undefined,
  run: Run,
  byCode: Grade,
  { isOver, isCut, job }: { isOver: boolean; isCut: boolean; job?: JudgeJob },
): Promise<JudgeStatus> {
  const chosen = plan && choose(plan, run, byCode)
  const is = (status: RunJudging["status"], why: Message): JudgeStatus => ({
    judging: { status, reason: text(why), chosen, ...why },
  })
  if (!plan) return is("skipped", message("judging_off"))
  if (!chosen)
    return is("skipped", message("judging_outside_sample", { percent: Number((plan.sample * 100).toPrecision(6)) }))
  const why = CHOSEN[chosen]
  if (isCut) return is("skipped", message("judging_too_large"))
  if (!isOver) return is("waiting", message("judging_waits", { why }))

  const subject = jobSubject(plan, run)
  const answers = keptAnswers(job, subject)
  // One with no content is queued too, so that a judge with nothing to read is found to be silent.
  let isOpen = !hasContent(run)
  const stored = judgedGrading(plan, run, (_, key) => {
    isOpen ||= !answers[key]
    return answers[key] ?? { reason: "" }
  })
  const graded = await grade(run, stored)
  const judged = graded.grade
  const order = { run: run.id, subject, sampled: chosen === "sample" }
  if (isOpen) {
    if (job?.subject !== subject || job.status === "queued") return { ...is("queued", why), order }
    return is(job.status === "skipped" ? "skipped" : "failed", job.reason ?? message("judging_questions_changed"))
  }
  const key = causeKey(plan, run, graded)
  const view = key === undefined ? undefined : answers[key]
  // The verdict does not wait for its explanation.
  if (key && !view && (job?.subject !== subject || job.status === "queued"))
    return { ...is("queued", why), grade: judged, order }
  const cause = view && causeIn(view, run)
  if (cause) judged.cause = cause
  const doubt = cause ? undefined : view ? messageIn(view, view.reason) : key && job?.reason
  const told = doubt ? message("judging_cause_unexplained", { why, reason: doubt }) : why
  const { judgements = [] } = judged
  const [first] = judgements
  if (!first && !key) return is("skipped", message("judging_no_question"))
  if (!first) return { ...is(cause ? "judged" : job?.status === "skipped" ? "skipped" : "failed", told), grade: judged }
  const [open, asked] = [judgements.filter(({ score }) => score === undefined).length, judgements.length]
  if (open === asked)
    return {
      ...is("failed", message("judging_no_verdict", { why: messageIn(first, first.reason ?? "") })),
      grade: judged,
    }
  return {
    ...is("judged", open > 0 ? message("judging_partly_answered", { why: told, open, asked }) : told),
    grade: judged,
  }
}
