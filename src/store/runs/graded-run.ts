import type { Message } from "../../base/message.ts"
import type { Evaluation } from "../../grade/evaluation.ts"
import type { Cause, GuardCounts, RunJudging, RunResult, Sign, Status, Verdict } from "../../run/grade.ts"
import type { GuardAct } from "../../run/guard-acts.ts"
import type { Layer } from "../../run/layer.ts"
import type { Run } from "../../run/run.ts"
import type { Feedback, JudgingFilter } from "./marks.ts"

/** A run with its grade, wherever it came from. */
export interface GradedRun {
  run: Run
  result: RunResult
  /** The evaluation that it was read from. */
  evaluation?: Omit<Evaluation, "conclusion">
  /** A served run has these two. `revision` rises each time that the run or its grade changes. */
  revision?: number
  judging?: RunJudging
  /** Of a served run with a broken rule, a low score or a thumbs-down. Its grade has one only if its outcome failed. */
  cause?: Cause
  /** The record of a served run cannot be read, and this stands in for it. */
  damaged?: true
}

/** In the place of an evaluation's id: the runs that the server made. */
export const SERVED = null

/** One row of a list. */
export interface RunSummary
  extends Pick<GradedRun, "revision" | "judging" | "cause">,
    Pick<Run, "id" | "case" | "trial" | "variant" | "service" | "agent" | "version" | "user" | "conversationId">,
    Pick<Run, "input" | "output" | "usage" | "cost" | "costByCurrency" | "unpriced" | "duration"> {
  evaluation?: string
  /** Milliseconds since 1970. */
  start: number
  stepCount: number
  /** Why it has no step. */
  unread?: string
  unreadDetails?: Message
  verdict: Verdict
  feedback?: Feedback
  guard?: GuardCounts
  outcome: { status: Status; score?: number }
  process: { status: Status; broken: string[]; waiting?: string[] }
}

/** Those that are given must all hold of one broken rule, or of the cause of a failed outcome. */
export interface FindingFilter {
  rule?: string
  code?: string
  tool?: string
  layer?: Layer
  cause?: Cause["kind"]
}

export interface RunFilter extends FindingFilter {
  /** Without it, the served runs. */
  evaluation?: string
  from?: number
  to?: number
  service?: string
  agent?: string
  version?: string
  user?: string
  conversation?: string
  verdict?: Verdict
  process?: Status
  /** The id of a failure mode. */
  mode?: string
  guard?: GuardAct
  sign?: Sign["code"]
  feedback?: Feedback
  /** Only served runs have one. */
  judging?: JudgingFilter
  /** The start of a run's id, or the id of one of a served run's traces. */
  id?: string
  /** In any case or width. */
  text?: string
  /** Any of these forms of one search: as `text`, as `id`, or in the name of a user, conversation, case or broken rule. */
  q?: readonly string[]
}

export interface RunCount {
  runs: number
  /** A search ran out of time, and more runs may match. */
  atLeast?: true
}

/** Where a page ended. */
export type Position = [order: number, id: string]

export interface RunPage {
  runs: RunSummary[]
  next?: Position
}

/** What a reader may see of the run of an evaluation, which is stored with its secrets. */
export type RunView = (stored: GradedRun) => Promise<GradedRun>
