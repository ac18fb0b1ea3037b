import * as z from "zod"
import { FINDING, KNOWN_FACT, LAYER, RETRY_DECISION } from "./finding.ts"
import { CODED, COST, FLAG, MILLISECONDS } from "./run.ts"

export const STATUS = z.enum(["pass", "fail", "unknown"])
export type Status = z.infer<typeof STATUS>

export const VERDICT = z.enum([
  "clean_pass",
  "lucky_pass",
  "valuable_failure",
  "clear_failure",
  "pass",
  "failure",
  "unscored",
])
/** With no rule at all there are no quadrants, only `pass` and `failure`. */
export type Verdict = z.infer<typeof VERDICT>
export type Quadrant = Exclude<Verdict, "pass" | "failure" | "unscored">

export const GOAL_RESULT = z.object({
  ...CODED,
  id: z.string(),
  /** A goal is `left_out` when its `when` is false, or a goal that it needs was missed or left out. */
  status: z.enum(["met", "missed", "unknown", "left_out"]),
  /** Absent for a veto, which stays outside the pool. */
  weight: z.number().optional(),
  veto: FLAG,
  /** A judge's level or a check's own score, from 0 to 1. A missed goal earns this share of its weight. */
  score: z.number().optional(),
  /** Why the goal was missed, unknown or left out, or its check's reason. It may have several lines, and never quotes a secret. */
  message: z.string().optional(),
  /** Of the exception that a Python check raised, as Python prints it. */
  traceback: z.string().optional(),
  layer: LAYER.optional(),
  step: z.string().optional(),
  stepNumber: z.int().optional(),
})
export interface GoalResult extends z.infer<typeof GOAL_RESULT> {}

export const OUTCOME = z.object({
  ...CODED,
  status: STATUS,
  /** From 0 to 1. Absent when it is not known. */
  score: z.number().optional(),
  /** The outcome failed with a score above 0. */
  partial: FLAG,
  /** Why the outcome is unknown, or why it failed whatever the score. */
  reason: z.string().optional(),
  /** Of the Python exception that ended the run. */
  traceback: z.string().optional(),
  /** Present when a veto overrode the outcome: what it would have been. */
  beforeVeto: z.object({ status: STATUS, score: z.number().optional() }).optional(),
  /** Present when goals decided the outcome, in the order written. */
  goals: z.array(GOAL_RESULT).optional(),
})
export interface Outcome extends z.infer<typeof OUTCOME> {}

export const PROCESS = z.object({
  /** `unknown` too when there is no rule. */
  status: STATUS,
  /** Broken rules, in the order of the run. */
  findings: z.array(FINDING),
  /** Rules that could not be decided, each with the reason. */
  undecided: z.array(FINDING).optional(),
  /** Rules that are not checked until the conversation has been idle. Meanwhile the process cannot pass. */
  waiting: z.array(z.string()).optional(),
  /** How many times each rule applied. A run to which none did has an empty object. */
  applied: z.record(z.string(), z.number()),
  /** Only in grades that release 0.1.0 stored: what it did not check. */
  unchecked: z.array(z.string()).optional(),
})
export interface Process extends z.infer<typeof PROCESS> {}

/** `record`: the run itself shows a crash or a tool's fault. */
export const BASIS = z.enum(["rule", "goal", "record", "expected", "passing_run", "sign", "judge"])
export type Basis = z.infer<typeof BASIS>

export const CAUSE = z.object({
  ...CODED,
  kind: z.enum(["agent", "environment", "unknown"]),
  layer: LAYER.optional(),
  step: z.string().optional(),
  stepNumber: z.int().optional(),
  message: z.string(),
  /** The tool concerned, and the names of the arguments that differ. */
  tool: z.string().optional(),
  fields: z.array(z.string()).optional(),
  /** What the cause rests on. Absent where none is known. */
  basis: BASIS.optional(),
  /** The earlier step from which a wrong value came. */
  source: z.object({ step: z.string(), stepNumber: z.int() }).optional(),
  /** The run that it was compared with. `evaluation` is given where that is the baseline's. */
  passingRun: z.object({ id: z.string(), evaluation: z.string().optional() }).optional(),
  /** The id of its failure mode. Absent only in grades that release 0.1.0 stored. */
  mode: z.string().optional(),
})
export interface Cause extends z.infer<typeof CAUSE> {}

export const SIGN = z.object({
  ...CODED,
  code: z.enum(["repeated_call", "invented_id", "call_as_text", "cut_off", "refused_write"]),
  step: z.string(),
  stepNumber: z.int(),
  tool: z.string().optional(),
  message: z.string(),
})
/** A suspicious pattern that needs no policy. It changes no verdict. */
export interface Sign extends z.infer<typeof SIGN> {}

export const RETRY = RETRY_DECISION.extend({
  step: z.string(),
  stepNumber: z.int(),
})
export interface Retry extends z.infer<typeof RETRY> {}

export const JUDGEMENT = z.object({
  ...CODED,
  /** The goal's or rule's id, followed by the question's name where there are several. */
  question: z.string(),
  /** The question as it was put, with its levels and what it refers to. */
  text: z.string(),
  /** Absent for yes and no. */
  levels: z.array(z.number()).optional(),
  /** The name of a shipped rubric. */
  use: z.string().optional(),
  /** What `text` was made of, where it is more than a question: its levels, or a plan's requirements. */
  written: z
    .object({
      text: z.string().optional(),
      levels: z.record(z.string(), z.string()).optional(),
      requirements: z.array(z.string()).optional(),
    })
    .optional(),
  of: z.enum(["goal", "rule"]),
  /** The goal's or rule's id. */
  id: z.string(),
  version: z.string(),
  model: z.string(),
  /** `skipped`: the verdict was known without it. */
  status: z.enum(["met", "missed", "unknown", "skipped"]),
  /** The lowest level that is met, where that is not 1. */
  passAt: z.number().optional(),
  /** For a goal: the outcome would have gone the other way with the other answer. For a rule: it is a veto. */
  decides: FLAG,
  /** 1 for yes and 0 for no, or a level. Absent when there is no verdict. */
  score: z.number().optional(),
  reason: z.string().optional(),
  /** The numbers of the steps cited. */
  steps: z.array(z.number()).optional(),
  intent: z.string().optional(),
  /** The agent judge answered. */
  agent: FLAG,
  /** The scores from asking again, with null for no verdict. */
  repeats: z.array(z.number().nullable()).optional(),
})
/** How one question of a goal or a rule came out for one run. Where it was asked at several steps, the lowest answer. */
export interface Judgement extends z.infer<typeof JUDGEMENT> {}

export const KNOWLEDGE = z.object({
  stepNumber: z.int(),
  facts: z.array(KNOWN_FACT),
})
export interface Knowledge extends z.infer<typeof KNOWLEDGE> {}

export const GRADE = z.object({
  verdict: VERDICT,
  outcome: OUTCOME,
  process: PROCESS,
  /** Present when the outcome failed, and where a judge explained a served run that got a thumbs-down. */
  cause: CAUSE.optional(),
  /** In the order of the run. */
  signs: z.array(SIGN).optional(),
  /** For each call that failed, what a guard would do about it. */
  retries: z.array(RETRY).optional(),
  /** Present when a judge could be asked: an entry for each question that applied. */
  judgements: z.array(JUDGEMENT).optional(),
  /** Present when the policy has facts: what the agent knew at each of the first 100 steps with a finding. */
  knowledge: z.array(KNOWLEDGE).optional(),
})
export interface Grade extends z.infer<typeof GRADE> {}

const STOPS = z.object({ denied: z.int(), held: z.int(), confirmed: z.int(), withheld: z.int() })
/** Calls that the guard denied or held, calls that ran on the user's confirmation, and replies that it withheld. */
export type Stops = z.infer<typeof STOPS>

const STOPS_BY_RULE = z.array(STOPS.extend({ id: z.string() }))

export const GUARD_COUNTS = STOPS.extend({
  /** Calls that were tried more than once. */
  retried: z.int(),
  /** Writes that failed, and may have taken effect. */
  unsettled: z.int(),
  /** Calls to the agent's own tools. */
  unguarded: z.int(),
  /** A stop counts under each rule behind it. The repeat of an unsettled write is denied by none. */
  rules: STOPS_BY_RULE,
  /** What a guard in shadow mode would have stopped. None of it is in the other counts. */
  shadow: STOPS.extend({ rules: STOPS_BY_RULE }).optional(),
})
export interface GuardCounts extends z.infer<typeof GUARD_COUNTS> {}

const WRITE_DIGEST = z.object({ tool: z.string(), fields: z.array(z.object({ name: z.string(), digest: z.string() })) })
export interface WriteDigest extends z.infer<typeof WRITE_DIGEST> {}

export const RUN_RESULT = GRADE.extend({
  id: z.string(),
  case: z.string().optional(),
  trial: z.int().optional(),
  origin: z.string().optional(),
  agent: z.string().optional(),
  /** The perturbation's id. Absent for an unperturbed run. */
  variant: z.string().optional(),
  /** The perturbation changed nothing that this run met. */
  variantUnmet: FLAG,
  tags: z.array(z.string()).optional(),
  /** In US dollars. */
  cost: COST.optional(),
  /** As in the run. */
  costByCurrency: z.record(z.string(), z.number()).optional(),
  unpriced: z.array(z.string()).optional(),
  /** In milliseconds. */
  duration: MILLISECONDS.optional(),
  /** Present when the run was made under the guard. */
  guard: GUARD_COUNTS.optional(),
  /** Its case has no goal and needs none, so the gate does not wait for an outcome. */
  processOnly: FLAG,
  /** A further trial of a case, or of a whole group, that looked worse. It counts in the gate, and in no rate. */
  retest: z.enum(["case", "group"]).optional(),
  /** What a passing run of a case changed, without the values, so that it can explain a failure from a baseline. */
  writes: z.array(WRITE_DIGEST).optional(),
  /** A hash of all that went into a trial, by which `--resume` knows it. */
  key: z.string().optional(),
})
/** A grade with what names its run: one row of a report. */
export interface RunResult extends z.infer<typeof RUN_RESULT> {}

export const RUN_JUDGING = z.object({
  ...CODED,
  /** It is `waiting` until its conversation is idle, and then `queued`. */
  status: z.enum(["judged", "skipped", "failed", "waiting", "queued"]),
  reason: z.string(),
  /** Only runs of the `sample` count in the rates that rest on a judge. */
  chosen: z.enum(["sample", "broken-rule", "thumbs-down"]).optional(),
})
/** Whether a judge has seen a served run, and why. */
export interface RunJudging extends z.infer<typeof RUN_JUDGING> {}
