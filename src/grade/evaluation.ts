import * as z from "zod"
import { LAYER } from "../run/finding.ts"
import { BASIS, CAUSE, GOAL_RESULT, GUARD_COUNTS, JUDGEMENT, RUN_RESULT, SIGN, STATUS, VERDICT } from "../run/grade.ts"
import { CODED, FLAG, MESSAGE, USAGE } from "../run/run.ts"
import type { PairedTest } from "../stats/paired-test.ts"

// Loading this file builds its schemas. Where only a type is needed, `import type` keeps that out of the start-up.

const [count, figure] = [z.int(), z.number().optional()]
const optionalText = z.string().optional()
const interval = z.tuple([z.number(), z.number()]).describe("A 95% interval.")
const caseCount = z.object({ trials: count, passes: count })
const byCurrency = z.record(z.string(), z.number())
const worded = z.object({ ...CODED, message: z.string() })
/** What went wrong in a run, on one line and as a message. Release 0.1.0 stored the line alone. */
const why = { why: z.string(), whyDetails: worded.optional() }

const AMOUNT = z.object({ total: z.number(), runs: count })
/** A total over the runs for which it is known. */
export type Amount = z.infer<typeof AMOUNT>

export const RULE_SUMMARY = z.object({
  id: z.string(),
  description: z.string().optional(),
  /** The condition as written, such as `must: has(facts.customer)`, with secrets masked. */
  requires: z.string(),
  applied: count,
  broken: count,
  undecided: count,
})
/** `applied`, `broken` and `undecided` count runs. */
export type RuleSummary = z.infer<typeof RULE_SUMMARY>

const GOAL_SUMMARY = GOAL_RESULT.pick({ id: true, veto: true }).extend({
  ...{ met: count, missed: count, unknown: count, left_out: count },
})
/** Runs by the goal's status. */
export type GoalSummary = z.infer<typeof GOAL_SUMMARY>

const rates = { runs: count, scored: count, passRate: figure, cleanPassRate: figure }
const TAG_SUMMARY = z.object({ tag: z.string(), ...rates })
export type TagSummary = z.infer<typeof TAG_SUMMARY>

const VARIANT_SUMMARY = z.object({
  variant: z.string(),
  ...rates,
  verdicts: z.partialRecord(VERDICT, count),
  /** Runs that failed because of the environment, which is not held against the agent. */
  environment: count,
  /** Runs that never met the perturbation. Absent when there is none. */
  unmet: count.optional(),
})
export type VariantSummary = z.infer<typeof VARIANT_SUMMARY>

const FRAGILE = z.object({
  case: z.string(),
  variant: z.string(),
  /** The runs that met the perturbation. */
  runs: count,
  /** The runs that failed, or broke a rule that the unperturbed runs held, and those among them whose outcome was wrong. */
  broken: count,
  failed: count,
  /** One of them. */
  run: z.string(),
  ...why,
  /** Too few trials have been run to tell it from chance. */
  suspect: FLAG,
  /** The runs that did right on each side, retests included. */
  withRetests: z.object({ asWritten: caseCount, perturbed: caseCount }).optional(),
})
export type Fragile = z.infer<typeof FRAGILE>

const GUARD_SUMMARY = GUARD_COUNTS.extend({
  /** The runs in which the guard denied, held or withheld something, by their outcome before any veto. */
  stopped: z.record(STATUS, count),
})
export type GuardSummary = z.infer<typeof GUARD_SUMMARY>

const JUDGE_WORK = z.object({
  model: z.string(),
  /** One for each step, requirement and repeat. */
  questions: count,
  /** Those never asked, as the verdict was known. */
  spared: count,
  /** Those answered wholly from the cache. */
  cached: count,
  /** Those that went to the agent judge. */
  escalated: count,
  /** Requests that were answered, and those of them that the agent judge made. */
  calls: count,
  agentCalls: count,
  /** One for each question spared, and those that the cached answers once took. */
  callsSaved: count,
  /** Requests that failed, tried again or not. */
  failedAttempts: count,
  usage: USAGE.optional(),
  /** Absent unless every call has a price. */
  cost: byCurrency.optional(),
  /** What the cached answers cost, and the mean cost of a call for each question spared. */
  saved: byCurrency.optional(),
  unpriced: z.array(z.string()).optional(),
})
/** What the judge of one evaluation was asked, and what that cost. */
export type JudgeWork = z.infer<typeof JUDGE_WORK>

const JUDGE_ACCURACY = z.object({
  /** `chance`: the labels do not show that it is better than a coin. */
  status: z.enum(["calibrated", "uncalibrated", "chance"]),
  /** The runs that people found met and missed, each with those on which the judge agreed. */
  met: caseCount,
  missed: caseCount,
  /** In an evaluation's summary: how many of them are its own runs. */
  shared: count.optional(),
})
export type JudgeAccuracy = z.infer<typeof JUDGE_ACCURACY>

const QUESTION_SUMMARY = JUDGEMENT.pick({ question: true, of: true, version: true, model: true, passAt: true }).extend({
  ...{ met: count, missed: count, unknown: count, skipped: count },
  /** Those of the missed that got a level above 0. */
  partial: count,
  /** The cases behind `met` and `missed`. */
  cases: count,
  intents: z.record(z.string(), count).optional(),
  /** The scored runs whose pass, and whose clean pass, turned on this answer alone. */
  decided: z.record(z.enum(["pass", "clean"]), z.object({ runs: count, met: count })),
  /** What people's labels say of this judge. */
  calibration: JUDGE_ACCURACY.optional(),
  /** The share met, corrected for the judge's error rates. */
  correctedRate: figure,
  correctedRateInterval: interval.optional(),
})
/** Unperturbed runs by how one version of one question came out. */
export type QuestionSummary = z.infer<typeof QUESTION_SUMMARY>

const RETESTS = z.object({
  runs: count,
  cases: count,
  /** The bound on `runs`. */
  most: count,
  cost: AMOUNT.describe("In US dollars.").optional(),
  duration: AMOUNT.describe("In milliseconds.").optional(),
})
export type Retests = z.infer<typeof RETESTS>

export const MODE = z.object({
  /** The same in every evaluation, such as `wrong_arguments:refund`. */
  id: z.string(),
  /** Of its causes. Absent where no cause is known, and the runs only have the same shape. */
  code: optionalText,
  tool: optionalText,
  kind: CAUSE.shape.kind,
  basis: z.array(BASIS),
  runs: count,
  /** Its name on one line, and the same as a code with values. */
  message: z.string(),
  messageDetails: MESSAGE,
  /** The first 50 of `caseCount`. */
  cases: z.array(z.string()),
  caseCount: count,
  /** The ids of up to five runs, the clearest first. */
  examples: z.array(z.string()),
  /** The cause of the clearest. */
  cause: CAUSE,
})
/** Failures that have the same cause. */
export interface Mode extends z.infer<typeof MODE> {}

export const SIGN_SUMMARY = z.object({
  code: SIGN.shape.code,
  /** The runs that show it, and those of them whose outcome passed. */
  runs: count,
  passes: count,
  /** The ids of the first five of those passes. */
  examples: z.array(z.string()),
})
export interface SignSummary extends z.infer<typeof SIGN_SUMMARY> {}

export const SUMMARY = z.object({
  ...rates,
  /** Cases with a scored run. A run that names no case is a case of its own. */
  cases: count,
  /** A half that was not asked for is not held against the evaluation. */
  asked: z.object({ outcome: z.boolean(), process: z.boolean() }),
  passRateInterval: interval.optional(),
  cleanPassRateInterval: interval.optional(),
  /** pass^1, pass^2, … up to the most scored trials of a case, or 100. */
  passHatK: z.array(z.number()),
  cleanPassHatK: z.array(z.number()).optional(),
  /** The four quadrants and `unscored`; runs with no rule are a `pass`, a `failure` or `unscored`. */
  verdicts: z.partialRecord(VERDICT, count),
  /** Each half alone, over all runs: the known half of an unscored run counts here. */
  outcomes: z.record(STATUS, count),
  processes: z.record(STATUS, count),
  /** Failed outcomes with a score above 0. */
  partial: count,
  /** The causes of valuable failures, and of the failures of runs that had no rule. */
  causes: z.record(CAUSE.shape.kind, count),
  /** Every failure is in one, and the largest is first. Absent only where release 0.1.0 wrote the summary. */
  modes: z.array(MODE).optional(),
  /** The commonest first. Absent where no run has a sign. */
  signs: z.array(SIGN_SUMMARY).optional(),
  /** Runs with a broken rule or a failed outcome, by each layer that was named. */
  layers: z.partialRecord(LAYER, count),
  /** In the policy's order. */
  rules: z.array(RULE_SUMMARY),
  /** Runs to which no rule applied. */
  noRuleApplied: count,
  /** Runs of cases that have no rule, where other cases have some. */
  withoutRules: count.optional(),
  /** A policy was given, and it has no rule. */
  emptyPolicy: FLAG,
  /** This and those below are absent where the runs have none. */
  goals: z.array(GOAL_SUMMARY).optional(),
  tags: z.array(TAG_SUMMARY).optional(),
  variants: z.array(VARIANT_SUMMARY).optional(),
  /** An entry for each case and each perturbation that made it worse. */
  fragile: z.array(FRAGILE).optional(),
  cost: AMOUNT.describe("In US dollars.").optional(),
  /** Of the runs that are not in `cost`, as they are priced in a currency that has no rate. */
  unconverted: z.object({ total: byCurrency, runs: count }).optional(),
  /** The first 20 models that have no price. */
  unpriced: z.array(z.string()).optional(),
  duration: AMOUNT.describe("In milliseconds.").optional(),
  guard: GUARD_SUMMARY.optional(),
  /** Further trials of what looked worse. Of the other figures, only `fragile` and `judge` count them. */
  retests: RETESTS.optional(),
  /** The questions put to a judge, and what asking them took. */
  questions: z.array(QUESTION_SUMMARY).optional(),
  judge: JUDGE_WORK.optional(),
  /** Where a rate rests on one question whose judge is calibrated: the rate corrected for the judge's errors. */
  correctedPassRate: figure,
  correctedPassRateInterval: interval.optional(),
  correctedCleanPassRate: figure,
  correctedCleanPassRateInterval: interval.optional(),
})
/**
 * Rates are over scored runs, and absent where there is none. Clean figures cover only the runs that had a rule.
 * Perturbed runs count only in `variants`, `fragile`, `layers`, `rules`, `goals`, `guard`, `cost` and `duration`.
 */
export interface Summary extends z.infer<typeof SUMMARY> {}

export const GATE_OPTIONS = z.object({
  risk: z.enum(["high", "standard", "explore"]).optional(),
  minCleanPassRate: figure,
  minPassHatK: figure,
  /** For `minPassHatK`. The default is the most scored trials that a case has. */
  k: count.optional(),
  minCasePassRate: figure,
  maxUnscored: figure,
})
/** Shares are from 0 to 1. */
export interface GateOptions extends z.infer<typeof GATE_OPTIONS> {}

export const GATE = z.object({
  /** Exit codes 0, 1 and 3. */
  status: z.enum(["passed", "failed", "undecided"]),
  reasons: z.array(z.string()).describe('Phrases such as "4 runs broke a rule". Empty when the gate passed.'),
  reasonDetails: z.array(worded).describe("The same reasons, each with its code and values."),
  /** The risk level and thresholds, where any was given. */
  options: GATE_OPTIONS.optional(),
})
export interface Gate extends z.infer<typeof GATE> {}

const CASE_FIGURES = z.object({
  runs: count,
  /** Runs with the right outcome, runs that held every rule, and runs with both. */
  outcome: caseCount,
  process: caseCount,
  clean: caseCount,
  /** The lowest and the highest score. */
  scores: z.tuple([z.number(), z.number()]).optional(),
})
/** The runs of a case on one side. Unknowns and the environment's failures are in `runs` alone. */
export type CaseFigures = z.infer<typeof CASE_FIGURES>

const CASE_CHANGE = z.object({
  /** A `suspect` looks worse, on too few trials to tell. `undecided` had a known outcome or process, and now has none. */
  kind: z.enum(["regressed", "became_lucky", "suspect", "fixed", "flaky", "undecided", "new", "removed"]),
  case: z.string(),
  variant: optionalText,
  before: CASE_FIGURES.optional(),
  after: CASE_FIGURES.optional(),
  /** `after`, with the case's retests. */
  withRetests: CASE_FIGURES.optional(),
  /** What the gate holds against the case. Absent when that is nothing. */
  faults: z.array(z.enum(["veto", "rule", "outcome"])).optional(),
  /** A run that went wrong. */
  run: optionalText,
  ...why,
  why: optionalText,
})
export type CaseChange = z.infer<typeof CASE_CHANGE>
export type ChangeKind = CaseChange["kind"]

const pairedTest = z
  .object({
    ...{ cases: count, before: z.number(), after: z.number(), difference: z.number(), interval, p: z.number() },
    finding: z.enum(["worse", "better", "same", "too_few"]),
  })
  .optional() satisfies z.ZodType<PairedTest | undefined>
const rateTests = { passRate: pairedTest, cleanPassRate: pairedTest }
const means = z.object({ before: z.number(), after: z.number(), cases: count }).optional()
const MEAN_SPENDING = z.object({ cost: means, duration: means })
/** Means for a run, over the unperturbed cases where both sides know it. In US dollars and milliseconds. */
export type MeanSpending = z.infer<typeof MEAN_SPENDING>

const GROUP_FALL = z.object({
  rate: z.enum(["cleanPassRate", "heldRate", "passRate", "perturbedPassRate"]),
  /** With neither, it is the rate of all cases. */
  tag: optionalText,
  rule: optionalText,
  /** Over the planned trials. */
  ...{ before: z.number(), after: z.number() },
  p: z.number().describe("One-sided, and with the retests of the whole group."),
  finding: z.enum(["worse", "suspect"]),
})
export type GroupFall = z.infer<typeof GROUP_FALL>

const modeShare = z.object({
  runs: count,
  share: z.number().describe("Of a case's runs, on average over the cases that both sides have."),
})
const MODE_CHANGE = MODE.pick({ id: true, kind: true, message: true, messageDetails: true }).extend({
  change: z.enum(["new", "grew", "gone"]),
  before: modeShare,
  after: modeShare,
  /** One of its runs. For a mode that is gone, the baseline's. */
  run: z.string(),
})
export type ModeChange = z.infer<typeof MODE_CHANGE>

export const COMPARISON = MEAN_SPENDING.extend({
  baseline: z.object({ evaluation: z.string(), name: z.string(), agent: optionalText }),
  /** Cases that both have. Each perturbation of a case counts as one more. */
  paired: count,
  /** Cases that go wrong just as they did before. */
  knownBad: count,
  /** Every case that is not as it was, or is flaky. */
  changes: z.array(CASE_CHANGE),
  /** `heldRate` is the share of runs that held every rule. Only `perturbedPassRate` covers perturbed runs. */
  tests: z.object({ ...rateTests, heldRate: pairedTest, perturbedPassRate: pairedTest }),
  /** The rates that fell, or may have: overall, under a tag, or of one rule. */
  groups: z.array(GROUP_FALL).optional(),
  /** New ones first. They are no part of the gate. Absent where either side has failures that release 0.1.0 graded. */
  modes: z.array(MODE_CHANGE).optional(),
  tags: z.array(MEAN_SPENDING.extend({ tag: z.string(), ...rateTests })),
})
/** An evaluation beside its baseline. No figure mixes the runs of the two. */
export interface Comparison extends z.infer<typeof COMPARISON> {}

const PROBLEM = worded.extend({ where: z.string().describe("Such as chats.jsonl:12.") })
export type Problem = z.infer<typeof PROBLEM>

export const CONCLUSION = z.object({
  summary: SUMMARY,
  gate: GATE,
  /** Present when there was a baseline. */
  comparison: COMPARISON.optional(),
  warnings: z.array(z.string()),
  warningDetails: z.array(worded).describe("The same warnings, each with its code and values."),
  /** Records that could not be read, and so are in no figure. `listed` holds the first 1,000 of `count`. */
  problems: z.object({ count, listed: z.array(PROBLEM) }),
})
export interface Conclusion extends z.infer<typeof CONCLUSION> {}

export const EVALUATION = z.object({
  id: z.string(),
  createdAt: z.string().describe("ISO 8601."),
  /** What was graded, as the user named it. */
  name: z.string(),
  /** The policy's file, as the user named it. */
  policy: optionalText,
  /** For a suite: its file, relative to where the command ran, and the agent. `name` is then the suite's name. */
  suite: optionalText,
  agent: optionalText,
  /** The policy was enforced while the agent ran. */
  guarded: FLAG,
  /** Only some of the suite's cases were asked for. */
  filtered: FLAG,
  label: optionalText,
  /** From git: the commit, the branch, and whether tracked files had changes that were not committed. */
  commit: optionalText,
  branch: optionalText,
  dirty: z.boolean().optional(),
  ciUrl: optionalText.describe("The CI job's page."),
  /** It is a baseline that was read from this file, and so has the grades of its runs but not their steps. */
  keptFrom: optionalText,
  /** The evaluation whose finished trials this one took over. */
  resumes: optionalText,
  /** The evaluation whose runs this one graded again. */
  regrades: optionalText,
  conclusion: CONCLUSION.describe("Absent until it has finished, and for good if it was interrupted.").optional(),
})
/** A stored set of graded runs, without the runs. */
export interface Evaluation extends z.infer<typeof EVALUATION> {}

export const EVALUATION_RESULT = z.object({
  evaluation: z.string(),
  ...EVALUATION.omit({ id: true, resumes: true, regrades: true, keptFrom: true, conclusion: true }).shape,
  ...CONCLUSION.shape,
  runs: z.array(RUN_RESULT),
  retests: z.array(RUN_RESULT).optional(),
})
/** What `--json` prints for one evaluation. */
export interface EvaluationResult extends z.infer<typeof EVALUATION_RESULT> {}
