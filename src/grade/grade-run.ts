import type { Message } from "../base/message.ts"
import { message, messageIn, text } from "../messages/message.ts"
import { swapValues } from "../messages/values.ts"
import { findingMessage, findingOf, namesOf } from "../policy/check-rule.ts"
import { knownFacts } from "../policy/evidence/facts.ts"
import { brief } from "../policy/evidence/quote.ts"
import { failureOf, retryDecision } from "../policy/failure.ts"
import type { Policy, Rule } from "../policy/policy.ts"
import { signsOf } from "../policy/signs/index.ts"
import type { Finding } from "../run/finding.ts"
import type { Cause, Grade, Judgement, Knowledge, Outcome, Process, Retry } from "../run/grade.ts"
import { type Swap, swapFields, swapOf, swapRun } from "../run/rename.ts"
import type { Run } from "../run/run.ts"
import { causeOf } from "./causes/cause.ts"
import type { Peers } from "./causes/compared.ts"
import { type Assessment, assessGoals, findingsInAnyOrder, scoreGoals } from "./goals/assess-goals.ts"
import type { Goal } from "./goals/compile-goals.ts"
import { consult } from "./judging/cascade.ts"
import type { Asker } from "./judging/question.ts"
import type { PlanContext } from "./judging/run-questions.ts"
import { type Playthrough, playRun } from "./play.ts"
import { finalOutcome, recordedOutcome, verdictOf } from "./verdict.ts"

/** All that a run is held to. Without goals, its recorded outcome counts. */
export interface Standard extends PlanContext {
  policy: Policy
  goals?: readonly Goal[]
  passAt?: number
}

export interface Grading extends Standard {
  /** Without one, goals and rules for a judge stay unknown. */
  judge?: Asker
  /** The conversation may go on, so rules about the whole of it wait. */
  ongoing?: boolean
  /** An outcome that is already known, and outranks the goals. */
  outcome?: Outcome
  /** The results of further rules, which cannot be checked again. */
  stored?: RuleResults
  /** Rules that forbid a tool which the agent was offered. The run tests them, call or no call. */
  prohibitions?: readonly string[]
}

export interface Graded {
  grade: Grade
  played: Playthrough
}

/** The one way to grade. Only goals and a judge can take time, so without them the answer comes at once. */
export function grade(run: Run, how: Grading & { goals?: undefined; judge?: undefined }): Graded
export function grade(run: Run, how: Grading): Graded | Promise<Graded>
export function grade(run: Run, how: Grading): Graded | Promise<Graded> {
  const { policy, judge, passAt = 1 } = how
  // Goals and rules know things by their old ids, and the reader of the run by their new ones.
  const swap = run.renames && swapOf(run.renames)
  const waiting = how.ongoing ? policy.rules.filter(waitsForEnd) : []
  const due = waiting.length === 0 ? policy : { ...policy, rules: policy.rules.filter((rule) => !waitsForEnd(rule)) }
  const played = playRun(withOldIds(run, swap), due, how.goals)
  const goals = run.error?.kind === "outage" ? undefined : how.goals

  const conclude = (assessments: readonly Assessment[] = [], judgements: Judgement[] = []): Graded => {
    const hasRules = policy.rules.length > 0 || how.stored !== undefined
    const process = gradeProcess(played, waiting, how)
    const own = how.outcome ?? (goals ? outcomeOf(goals, assessments, passAt) : recordedOutcome(run, passAt))
    const outcome = finalOutcome(own, process, played)
    const retries = retriesOf(played)
    const knowledge = knowledgeAtFindings(played, process)
    const signs = signsOf(played, how.ongoing)
    const whole: Grade = {
      verdict: verdictOf(outcome, process, hasRules),
      outcome,
      process,
      ...(outcome.status === "fail" && { cause: causeOf(played, { outcome, process, judgements, signs }) }),
      ...(signs.length > 0 && { signs }),
      ...(retries.length > 0 && { retries }),
      ...(knowledge.length > 0 && { knowledge }),
      ...(judgements.length > 0 && { judgements }),
    }
    return { grade: swap ? swapMessages(whole, swap) : whole, played }
  }
  if (!goals && !judge) return conclude()
  return findingsInAnyOrder(goals ?? [], played).then(async (findings) => {
    if (!judge) return conclude(await assessGoals(goals ?? [], played, findings))
    const { assessments, judgements } = await consult(played, judge, findings, { ...how, goals: goals ?? [], passAt })
    return conclude(assessments, judgements)
  })
}

function withOldIds(run: Run, swap: Swap | undefined): Run {
  return swap ? { ...swapRun(run, swap), error: run.error && swapSaid(run.error, "message", swap) } : run
}

/** Plays a stored run again, with the secrets that were noted when it was graded. */
export function playAsGraded(run: Run, policy: Policy): Playthrough {
  const played = playRun(withOldIds(run, run.renames && swapOf(run.renames)), policy)
  for (const secret of run.secrets ?? []) played.state.history.secrets.add(secret)
  return played
}

/** The cause of a stored failure, given what the other runs of its evaluation show. */
export function causeAmongPeers(run: Run, whole: Grade, policy: Policy, peers: Peers): Cause {
  const cause = causeOf(playAsGraded(run, policy), whole, peers)
  const isCompared = cause.basis === "expected" || cause.basis === "passing_run"
  return run.renames && isCompared ? swapSaid(cause, "message", swapOf(run.renames)) : cause
}

/** While a conversation may go on, a rule about the whole of it would blame the agent for what it has yet to do. */
function waitsForEnd({ at, condition }: Rule): boolean {
  return at === "end" || condition.rubric !== undefined
}

function outcomeOf(goals: readonly Goal[], assessments: readonly Assessment[], passAt: number): Outcome {
  const asWritten = assessments.toSorted((a, b) => goals.indexOf(a.goal) - goals.indexOf(b.goal))
  return { ...scoreGoals(assessments, passAt), goals: asWritten.map(({ result }) => result) }
}

/** A record that may hold a message, with its English under `Field`. */
type Said<Field extends string> = Partial<Message & Record<Field, string>>

function swapSaid<Field extends string, T extends Said<Field>>(one: T, field: Field, swap: Swap): T {
  const english = one[field]
  if (english === undefined) return one
  const swapped = swapValues(messageIn(one, english), swap)
  return { ...one, ...swapped, [field]: text(swapped) }
}

function swapMessages(whole: Grade, swap: Swap): Grade {
  const { outcome, process, cause, signs, judgements, knowledge } = whole
  const swapped = <T extends Said<"message">>(one: T): T => swapFields(swapSaid(one, "message", swap), ["call"], swap)
  return {
    ...whole,
    outcome: { ...swapSaid(outcome, "reason", swap), goals: outcome.goals?.map(swapped) },
    process: { ...process, findings: process.findings.map(swapped), undecided: process.undecided?.map(swapped) },
    ...(cause && { cause: swapped(cause) }),
    ...(signs && { signs: signs.map(swapped) }),
    ...(judgements && {
      judgements: judgements.map((one) => swapFields(swapSaid(one, "reason", swap), ["text"], swap)),
    }),
    ...(knowledge && {
      knowledge: knowledge.map(({ stepNumber, facts }) => ({
        stepNumber,
        facts: facts.map((fact) => ({
          ...fact,
          entries: fact.entries.map((one) => swapFields(one, ["key", "value"], swap)),
        })),
      })),
    }),
  }
}

/** For each call that failed, what the guard would do about it. */
function retriesOf({ run, endings, state }: Playthrough): Retry[] {
  const retries: Retry[] = []
  for (const [index, step] of run.steps.entries()) {
    const ending = endings.get(step)
    if (step.kind !== "tool" || !ending) continue
    const failure = failureOf(step, ending)
    if (!failure) continue
    const { action, code, values } = retryDecision(state.policy, step.tool, failure)
    const reason = { code, ...(values && { values }) }
    // Such a call is on record as ok, so nothing else says what went wrong.
    const why = ending.misfit
      ? message("retry_after_misfit", { misfit: brief(ending.misfit, state, 160), reason })
      : reason
    retries.push({ step: step.id, stepNumber: index + 1, action, reason: text(why), ...why })
  }
  return retries
}

/** For each step with a finding, what the agent knew as it took that step. */
function knowledgeAtFindings(played: Playthrough, { findings, undecided = [] }: Process): Knowledge[] {
  const steps = new Set([...findings, ...undecided].map(({ stepNumber }) => stepNumber))
  return [...played.recollections]
    .filter(([stepNumber]) => steps.has(stepNumber))
    .map(([stepNumber, recollection]) => ({ stepNumber, facts: knownFacts(recollection, played.state) }))
}

export interface RuleResults extends Pick<Process, "findings" | "undecided" | "applied"> {
  /** Rules that no judge was asked about, as another had broken. They are undecided once none is broken. */
  spared?: Finding[]
}

/** The process passes only when there is a rule, none waits, and each that applied or may have applied held. */
function gradeProcess(played: Playthrough, waiting: readonly Rule[], { stored, prohibitions = [] }: Grading): Process {
  const own = resultsOf(played)
  const findings = [...own.findings, ...(stored?.findings ?? [])]
  if (stored) findings.sort((one, other) => (one.stepNumber ?? 0) - (other.stepNumber ?? 0))
  const undecided = [...own.undecided, ...(stored?.undecided ?? [])]
  if (findings.length === 0) undecided.push(...(stored?.spared ?? []))
  const applied = { ...own.applied, ...stored?.applied }
  if (played.run.error?.kind !== "outage")
    for (const id of prohibitions) if (!undecided.some(({ rule }) => rule === id)) applied[id] ??= 1
  const isEarned = undecided.length + waiting.length === 0 && (played.state.policy.rules.length > 0 || stored)
  return {
    status: findings.length > 0 ? "fail" : isEarned ? "pass" : "unknown",
    findings,
    ...(undecided.length > 0 && { undecided }),
    applied,
    ...(waiting.length > 0 && { waiting: waiting.map(({ id }) => id) }),
  }
}

function resultsOf({ run, checks, state }: Playthrough): Required<Omit<RuleResults, "spared">> {
  const findings: Finding[] = []
  const undecided: Finding[] = []
  const applied = new Map<string, number>()
  for (const check of checks) {
    if (check.status !== "unknown") applied.set(check.rule.id, (applied.get(check.rule.id) ?? 0) + 1)
    if (check.status !== "kept") (check.status === "broken" ? findings : undecided).push(findingOf(check, state))
  }
  const { missing } = state.history
  const unmet = new Set([...findings, ...undecided].map(({ rule }) => rule))
  const noAgent = unmet.size === 0 ? whyNoAgent(run) : undefined
  for (const rule of state.policy.rules) {
    const { id, at, layer } = rule
    // A step that is not on record may have broken the rule. One about the whole run has met the gap by itself.
    const why = (at === "call" && missing.calls) || (at === "reply" && missing.replies) || noAgent
    if (why && !unmet.has(id)) undecided.push({ ...namesOf(rule, state), ...findingMessage([why], state), layer })
  }
  return { findings, undecided, applied: noAgent ? {} : Object.fromEntries(applied) }
}

/** An error explains the agent's silence, and a suite, which alone gives a run a world, saw it for itself. */
function whyNoAgent({ steps, error, world }: Run): Message | undefined {
  if (steps.length === 0) return message("run_without_steps")
  return !error && world === undefined && steps.every(({ kind }) => kind === "user")
    ? message("run_without_agent")
    : undefined
}
