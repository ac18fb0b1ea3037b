import { hash } from "node:crypto"
import type { Graded, Grading } from "../../grade/grade-run.ts"
import type { JudgeAnswer, Question } from "../../grade/judging/question.ts"
import { recordedOutcome } from "../../grade/verdict.ts"
import { keyFor, versionOf } from "../../judge/memory.ts"
import type { Grade, RunJudging } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { isThumbsDown } from "../../run/steps.ts"
import type { JobResult, JudgeJob } from "../../store/judge/jobs.ts"
import { subjectOf } from "../../store/judge/labels.ts"
import { servedCause } from "../../store/runs/served-cause.ts"
import type { JudgingPlan } from "./plan.ts"

/** Why the run goes to the judge, if it does. `grade` is what code alone made of it. */
export function choose({ sample, always }: JudgingPlan, run: Run, grade: Grade): RunJudging["chosen"] {
  // The same on every server and in every revision, and a larger sample holds a smaller one.
  if (hash("sha256", run.id, "buffer").readUInt32BE() / 2 ** 32 < sample) return "sample"
  if (always.includes("broken-rule") && grade.process.findings.length > 0) return "broken-rule"
  return always.includes("thumbs-down") && isThumbsDown(run) ? "thumbs-down" : undefined
}

/** How to grade a run with all of the plan's questions. `key` names a question about this very content. */
export function judgedGrading(
  { standard, model }: JudgingPlan,
  run: Run,
  ask: (question: Question, key: string) => JudgeAnswer | Promise<JudgeAnswer>,
): Grading {
  const content = subjectOf(run)
  return {
    ...standard,
    // What the application knows of the outcome outweighs a model's opinion.
    outcome: run.score !== undefined || !standard.goals?.length ? recordedOutcome(run, 1) : undefined,
    judge: {
      // A trend needs each score, and not only those that decide a verdict.
      always: true,
      stamp: (criterion) => ({ version: versionOf(criterion), model }),
      async ask(question) {
        const { criterion, filled, given, moment } = question
        return ask(question, keyFor([content, model, versionOf(criterion), filled, given, moment]).slice(0, 24))
      },
      spare: () => {},
    },
  }
}

export function jobSubject(plan: JudgingPlan, run: Run): string {
  // An outcome or a thumbs-down may be posted after the questions were answered, and leave a failure to explain.
  const hasFailed = plan.explains && (recordedOutcome(run, 1).status === "fail" || isThumbsDown(run))
  return keyFor([subjectOf(run), plan.key, ...(hasFailed ? ["failed"] : [])]).slice(0, 24)
}

/** The key of the question why the run failed, where that is to be asked. */
export function causeKey({ explains, model }: JudgingPlan, run: Run, graded: Graded): string | undefined {
  const cause = explains && servedCause(graded)
  return cause && !cause.basis ? keyFor([subjectOf(run), model, "cause"]).slice(0, 24) : undefined
}

/** An answer with no verdict is not carried over from an earlier order of the job. */
export function keptAnswers(job: JudgeJob | undefined, subject: string): JobResult["answers"] {
  if (job?.subject === subject && job.status !== "queued") return job.answers
  return Object.fromEntries(Object.entries(job?.answers ?? {}).filter(([, answer]) => isAnswered(answer)))
}

export function isAnswered({ score, mode }: JudgeAnswer): boolean {
  return score !== undefined || mode !== undefined
}

export function hasContent({ steps }: Run): boolean {
  return steps.some(({ kind }) => kind !== "user") && !steps.some((step) => "unrecorded" in step && step.unrecorded)
}
