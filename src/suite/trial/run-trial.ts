import { randomUUID } from "node:crypto"
import { LONGEST_TIMER_MS } from "../../base/duration.ts"
import { asText, copyJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { tracebackOf } from "../../base/traceback.ts"
import { rubricsOf, whyStopAtPlan } from "../../grade/judging/check-plan.ts"
import type { Asker } from "../../grade/judging/question.ts"
import { BUNDLED_PRICES, priceRun } from "../../judge/price.ts"
import { warnOnce } from "../../judge/warn.ts"
import { errorMessage } from "../../messages/errors.ts"
import { addGap, makeGap } from "../../messages/gap.ts"
import { message } from "../../messages/message.ts"
import { swapValues } from "../../messages/values.ts"
import { swapExpected } from "../../run/rename.ts"
import type { ModelStep, Run, RunError } from "../../run/run.ts"
import { addUsage, modelCallsOf } from "../../run/spending.ts"
import { isReply } from "../../run/steps.ts"
import type { Agent, Telemetry } from "../agent.ts"
import { isOccasional } from "../agents/span-inbox.ts"
import { Playback } from "../playback/playback.ts"
import type { Suite } from "../suite.ts"
import { AgentEvidence, ownTools, type Routes, type TrialRun } from "./agent-evidence.ts"
import { converse, type Progress, stopWatch } from "./converse.ts"
import { LiveWorld } from "./live-world.ts"
import { unconfirmedValues } from "./seed-evidence.ts"
import { type Setup, type Slot, setUp } from "./set-up.ts"
import { asOwnWork } from "./stopwatch.ts"
import { currentTrial, runError, runErrorOf, Trial } from "./trial.ts"
import { unreadCalls } from "./unread-calls.ts"

export interface NamedAgent extends Agent {
  name: string
  system?: string
}

function namesOf(suite: Suite, agent: string, { case: { id, tags }, perturbation, trial }: Slot): Omit<Run, "steps"> {
  const parts = [agent, id, ...(perturbation ? [perturbation.id] : []), String(trial)]
  const runId = parts.map((part) => part.replace(/[%/]/g, encodeURIComponent)).join("/")
  return { id: runId, case: id, trial, agent, guarded: suite.settings.guard, variant: perturbation?.id, tags }
}

/** The run of a trial that shows nothing of its agent. */
export function lostRun(suite: Suite, agent: string, slot: Slot, why: Message): Run {
  return { ...namesOf(suite, agent, slot), steps: [], error: runError("outage", why) }
}

/**
 * Runs the agent once. Whatever goes wrong is in the run's `error`: this does not throw. The run is marked with what
 * this trial alone leaves in doubt, which an `AgentEvidence` of all the agent's trials may clear up.
 */
export function runTrial(suite: Suite, agent: NamedAgent, slot: Slot, asker?: Asker): Promise<TrialRun> {
  return asOwnWork(() => setUpAndPlay(suite, agent, slot, asker))
}

async function setUpAndPlay(suite: Suite, agent: NamedAgent, slot: Slot, asker?: Asker): Promise<TrialRun> {
  let setup: Setup
  try {
    setup = await setUp(suite, slot)
  } catch (error) {
    const why = runError("outage", message("perturbation_not_applied", { error: errorMessage(error) }))
    return { ...namesOf(suite, agent.name, slot), steps: [], error: { ...why, ...tracebackOf(error) } }
  }
  const conversationId = randomUUID()
  if (!suite.realWorld) return play(suite, agent, slot, { setup, conversationId }, asker)

  const world = new LiveWorld(suite.realWorld, suite.settings.timeout)
  const { vars, context } = setup
  let run: TrialRun
  try {
    const before = await world.open(setup.world, {
      case: slot.case.id,
      trial: slot.trial,
      conversationId,
      vars,
      context,
    })
    run = await play(suite, agent, slot, { setup, conversationId, real: { world, before } }, asker)
  } catch (error) {
    run = { ...namesOf(suite, agent.name, slot), steps: [], error: { ...runErrorOf(error), kind: "outage" } }
  }
  await world.close().catch((error) => noteWorldFailure(run, error))
  return run
}

/** It takes away a pass, but does not excuse an agent that had already crashed or run out of time. */
function noteWorldFailure(run: Run, error: unknown): undefined {
  if (run.error) warnOnce(errorMessage(error))
  else run.error = runErrorOf(error)
}

interface Start {
  setup: Setup
  conversationId: string
  real?: { world: LiveWorld; before: object }
}

async function play(
  suite: Suite,
  agent: NamedAgent,
  slot: Slot,
  { setup, conversationId, real }: Start,
  asker?: Asker,
): Promise<TrialRun> {
  const names = namesOf(suite, agent.name, slot)
  const guarding = suite.settings.guard && (await import("./trial-guard.ts"))
  const trial = new Trial(suite, setup, real)
  if (real)
    real.world.interrupt = () => {
      trial.end(runError("outage", message("trial_interrupted")))
      return trial.running
    }
  const { standard } = slot.case
  const { recording, renames } = setup
  trial.playback = recording && new Playback(recording, standard.policy)
  if (guarding)
    trial.guard = new guarding.TrialGuard(standard.policy, trial, { context: setup.context, system: agent.system })
  const progress: Progress = {
    id: conversationId,
    messages: [],
    unread: [],
    turns: 0,
    system: agent.system,
    duration: 0,
  }
  if (asker && rubricsOf(standard).some(({ stop }) => stop)) {
    trial.checkPlan = () => {
      const { vars, context } = trial.swap(copyJson({ vars: setup.vars, context: setup.context }))
      const world = { before: trial.swap(trial.before), after: undefined }
      const soFar = { ...names, system: progress.system, steps: trial.log.finish(), vars, context, world, renames }
      return whyStopAtPlan(soFar, standard, asker)
    }
  }
  const { timeout } = suite.settings
  trial.timeoutError = () => timeoutOf(trial, progress, timeout)
  let timer: NodeJS.Timeout | undefined
  const watchTime = (): void => {
    const left = trial.checkTime()
    if (left > 0) timer = setTimeout(watchTime, Math.min(Math.ceil(left), LONGEST_TIMER_MS))
  }
  timer = setTimeout(watchTime, Math.min(timeout, LONGEST_TIMER_MS))
  currentTrial
    .run(trial, () => converse(suite, agent, slot, setup, trial, progress))
    .then(
      () => trial.end(doubtOverTime(trial, timeout)),
      (error) => trial.end(runError("outage", errorMessage(error))),
    )
  await trial.stopped
  clearTimeout(timer)
  stopWatch(trial, progress)
  trial.stopwatch.stop()

  const { swap } = trial
  trial.guard?.finish()
  const spans = agent.telemetry && (await takeSpans(agent.telemetry, progress.id, trial))
  const steps = trial.log.finish()
  const gaps = [...trial.log.finishGaps(), ...unreadCalls(progress.unread, steps)]
  const run: TrialRun = Object.assign(names, {
    conversationId: progress.id,
    input: steps.find((step) => step.kind === "user")?.text,
    output: steps.findLast(isReply)?.text,
    system: progress.system,
    steps,
    gaps: gaps.length > 0 ? gaps : undefined,
    error: trial.error,
    renames,
    duration: progress.duration,
    routes: {
      external: agent.telemetry ? (true as const) : undefined,
      tools: trial.issued.length > 0 || agent.usedMcp?.(progress.id) || undefined,
      messages: progress.gaveMessages,
      lastStep: progress.gaveLastStep,
      ...spans,
      own: ownTools(trial.log.steps, trial.issued),
    },
  })
  if (setup.described?.length) run.variantEffects = setup.described.map((one) => swapValues(one, swap))
  if (trial.playback) notePlayback(run, trial.playback, trial.issued.length)
  if (slot.perturbation && !wasMet({ ...setup, changed: setup.changed && !setup.plainSeed }, trial, run)) {
    const seeded = setup.plainSeed && unconfirmedValues(setup.plainSeed, setup.world, real?.before)
    if (seeded) run.routes = { ...run.routes, seeded }
    if (seeded || !setup.plainSeed) run.variantUnmet = true
  }
  if (slot.case.expected && isSameTask(setup)) run.expected = swapExpected(slot.case.expected, swap)
  let after: unknown = setup.world
  if (real) {
    await real.world.waitFor(trial.running)
    after = await real.world.snapshot().catch((error) => noteWorldFailure(run, error))
    const tool = ownToolGivenNewId(run)
    if (tool) run.error = runError("outage", message("rename_met_own_tool", { tool }))
  }
  try {
    const { vars, context, world } = copyJson({ vars: setup.vars, context: setup.context, world: after })
    run.vars = swap(vars)
    run.context = swap(context)
    run.world = { before: swap(trial.before), after: swap(world) }
  } catch (error) {
    run.error = runError("outage", message("world_not_recordable", { error: errorMessage(error) }))
  }
  return addSpending(new AgentEvidence(suite, [run]).mark(run, standard.policy))
}

/** Ids trade places only on the way through the suite's tools. */
function ownToolGivenNewId({ steps, renames = {}, routes }: TrialRun): string | undefined {
  const own = steps.filter((step) => step.kind === "tool").filter(({ tool }) => routes?.own?.includes(tool))
  return own.find(({ args }) => Object.values(renames).some((id) => asText(args ?? "").includes(id)))?.tool
}

function notePlayback(run: Run, { counts }: Playback, issued: number): void {
  const own = Math.max(0, run.steps.filter(({ kind }) => kind === "tool").length - issued)
  run.metadata = { playback: { ...counts, own } }
  // The rest of the conversation never took place, so no rule can be said to have held.
  if (counts.diverged) addGap(run, makeGap(message("run_diverged"), { steps: true }))
}

/** The wait for them is no part of the agent's time, or of its timeout. */
async function takeSpans(telemetry: Telemetry, conversationId: string, { log }: Trial): Promise<Routes> {
  const turns = await telemetry.collect(conversationId)
  const spanless = turns.some(({ pieces, gaps }) => pieces.length + gaps.length === 0) || undefined
  if (turns.every(({ pieces, gaps }) => pieces.length + gaps.length === 0)) return { spanless }
  const { kinds, showCalls } = (await import("./join-telemetry.ts")).joinTelemetry(log, turns)
  return { spans: showCalls || undefined, spansForEveryTurn: !kinds.every(isOccasional) || undefined, spanless }
}

/** Time that ran out while a model was failing, or while the simulated user was thinking, is not the agent's fault. */
function timeoutOf({ log, planCheck }: Trial, progress: Progress, timeoutMs: number): RunError {
  if (progress.since === undefined) return runError("outage", message("timeout_in_user_turn", { timeoutMs }))
  if (planCheck) return runError("outage", message("timeout_in_plan_check", { timeoutMs }))
  const last = log.steps.at(-1)
  if (last?.kind === "model" && last.error)
    return runError("outage", message("timeout_while_model_failed", { timeoutMs, error: last.error }))
  return runError("timeout", message("agent_timed_out", { timeoutMs }))
}

/** The trial finished in time only if a block that could have been its own was another's. */
function doubtOverTime(trial: Trial, timeoutMs: number): RunError | undefined {
  if (trial.timeAtMost() < timeoutMs) return undefined
  return runError("outage", message("timeout_in_shared_code", { timeoutMs }))
}

/** With other facts or another request, other calls may be right. */
function isSameTask({ changed, turns, whileAging }: Setup): boolean {
  return !changed && whileAging.length === 0 && !turns.some(({ changes }) => changes)
}

function wasMet({ changed, renames = {} }: Setup, trial: Trial, { steps }: Run): boolean {
  if (changed || trial.aged || trial.disturbance.met) return true
  const told = JSON.stringify(
    steps.map((step) => (step.kind === "tool" ? [step.args, step.result] : step.kind === "user" && step.text)),
  )
  return Object.values(renames).some((id) => told.includes(id))
}

/** Prices each model call that says what it used, and adds up the run. */
function addSpending(run: Run): Run {
  const calls = modelCallsOf(run)
  calls.forEach(forgetMisfits)
  if (calls.every(({ usage }) => usage)) run.usage = calls.map(({ usage }) => usage).reduce(addUsage, undefined)
  // The trial's own clock may show any date.
  return priceRun(run, BUNDLED_PRICES, Date.now())
}

/** A function may pass on its SDK's own figures, which would add up to NaN. */
function forgetMisfits(call: ModelStep): void {
  const isAmount = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0
  if (call.usage && !(isAmount(call.usage.input) && isAmount(call.usage.output))) {
    warnOnce(message("agent_usage_unread"))
    call.usage = undefined
    // Or it would pass for a bare reply, and the other calls for the whole cost.
    call.end ??= call.start
  }
  if (call.cost !== undefined && !isAmount(call.cost)) {
    warnOnce(message("agent_cost_unread"))
    call.cost = undefined
  }
}
