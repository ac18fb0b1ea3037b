import { AsyncLocalStorage } from "node:async_hooks"
import { setImmediate, setTimeout } from "node:timers/promises"
import { setAt } from "../../base/data-path.ts"
import { formatDuration, parseDuration } from "../../base/duration.ts"
import { messageOf, Outage, PAUSED, ToolError } from "../../base/errors.ts"
import { copyJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { tracebackOf } from "../../base/traceback.ts"
import { didYouMean } from "../../base/wording.ts"
import { PYTHON } from "../../config/read-document.ts"
import { failureIn } from "../../guard/try-once.ts"
import { errorMessage, errorWith } from "../../messages/errors.ts"
import { message, worded } from "../../messages/message.ts"
import { type Swap, swapOf } from "../../run/rename.ts"
import type { RunError, ToolStep } from "../../run/run.ts"
import type { TrialClock } from "../agent.ts"
import type { Changes } from "../perturbation.ts"
import type { Playback } from "../playback/playback.ts"
import type { Suite } from "../suite.ts"
import type { ToolContext } from "../tools.ts"
import { Disturbance, noteInjected } from "./disturbance.ts"
import type { LiveWorld } from "./live-world.ts"
import type { Setup } from "./set-up.ts"
import { Stopwatch } from "./stopwatch.ts"
import type { TrialGuard } from "./trial-guard.ts"
import { TrialLog } from "./trial-log.ts"

/** An agent that retries for ever once its trial is over must not keep the others from running. */
const LATE_CALL_MS = 100

/** The trial whose agent or tool is running, for the time that it takes and errors that it throws outside its promise. */
export const currentTrial = new AsyncLocalStorage<Trial>()

/** The world of one trial: its state, its clock and its tools, until it ends. */
export class Trial {
  readonly log: TrialLog
  readonly clock: TrialClock
  readonly disturbance: Disturbance
  /** Between the ids that the world knows and those that the agent sees. */
  readonly swap: Swap
  /** The world for goals to read as `before`. */
  before: unknown
  readonly real?: LiveWorld
  /** Settles when the trial ends early. */
  readonly stopped: Promise<void>
  readonly running = new Set<Promise<unknown>>()
  readonly stopwatch: Stopwatch
  guard?: TrialGuard
  playback?: Playback
  /** The calls that came through the trial's tools, in order. */
  readonly issued: ToolStep[] = []
  /** Says whose fault it is that the time has run out. */
  timeoutError?: () => RunError
  /** Says why the latest plan must end the trial. */
  checkPlan?: () => Promise<Message | undefined>
  /** Present while a plan is being judged. Calls wait for it. */
  planCheck?: Promise<void>
  error?: RunError
  /** Milliseconds in which the user was away, or a plan was being judged. */
  paused = 0
  aged = false
  readonly #suite: Suite
  readonly #setup: Setup
  #controller?: AbortController
  #over = false
  #stop = (): void => {}
  #steps = 0
  #skipped: number
  /** Present while a real world is being changed. Calls wait for it, and the agent's time stands still. */
  #changing?: Promise<void>
  #changeTime = 0

  constructor(suite: Suite, setup: Setup, real?: { world: LiveWorld; before: object }) {
    this.stopwatch = new Stopwatch(PYTHON.test(suite.file) ? undefined : () => currentTrial.getStore()?.stopwatch)
    this.real = real?.world
    this.#suite = suite
    this.#setup = setup
    this.#skipped = (suite.settings.now ?? Date.now()) - performance.now()
    this.clock = {
      now: () => Math.round(performance.now() + this.#skipped),
      sleep: async (milliseconds) => {
        const until = this.clock.now() + milliseconds
        await (this.#over ? this.#refuse() : setImmediate())
        // Sleeps that overlap end together, as they would in real time.
        if (until > this.clock.now()) this.#skipped += until - this.clock.now()
      },
    }
    this.log = new TrialLog(this.clock.now)
    this.disturbance = new Disturbance(setup.effects, this.clock)
    this.swap = setup.renames ? swapOf(setup.renames) : (data) => data
    this.before = real?.before ?? JSON.parse(JSON.stringify(setup.world))
    this.stopped = new Promise((resolve) => {
      this.#stop = resolve
    })
  }

  /** Made on first use, as most function agents never read it. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.#over) this.#controller.abort()
    return this.#controller.signal
  }

  get over(): boolean {
    return this.#over
  }

  /** The first reason to end is the one that counts. */
  end(error?: RunError): void {
    if (this.#over) return
    this.#over = true
    this.error = error
    this.#stop()
    this.#controller?.abort(new Error(error?.message ?? "The trial is over."))
  }

  /** Ends the trial if its time is up, and gives what is left. A timer alone would miss code that blocks. */
  checkTime(): number {
    if (this.#changing) return LATE_CALL_MS
    const left = this.#suite.settings.timeout + this.#changeTime - this.stopwatch.elapsed()
    if (left <= 0) this.end(this.timeoutError?.())
    return left
  }

  /** The trial's time if every block in doubt was its own. */
  timeAtMost(): number {
    return this.stopwatch.atMost() - this.#changeTime
  }

  /** Whether one more step may be recorded. */
  readonly admit = (counts: boolean): boolean => {
    this.checkTime()
    const { maxSteps } = this.#suite.settings
    if (counts && ++this.#steps > maxSteps) {
      this.end(runError("step_limit", message("agent_past_step_limit", { limit: maxSteps })))
    }
    return !this.#over
  }

  pause(milliseconds: number): void {
    this.#skipped += milliseconds
    this.paused += milliseconds
    this.log.add({ kind: "other", name: "pause", text: `${formatDuration(milliseconds)} passed` })
  }

  /** The change is not the agent's doing, so goals see it as how the world was before. */
  change(changes: Changes): Promise<void> | undefined {
    for (const [path, value] of changes) setAt(this.#setup, path, value)
    const ofWorld = changes.flatMap(([[root, ...path], value]): Changes => (root === "world" ? [[path, value]] : []))
    if (!this.real) for (const [path, value] of ofWorld) setAt(this, ["before", ...path], copyJson(value))
    else if (ofWorld.length > 0 && !this.#over) this.#changing = this.#changeReal(this.real, ofWorld)
    return this.#changing
  }

  async #changeReal(real: LiveWorld, changes: Changes): Promise<void> {
    const [since, elapsed] = [this.clock.now(), this.stopwatch.elapsed()]
    try {
      this.before = await real.change(changes, this.before)
    } catch (error) {
      this.end(runErrorOf(error))
    }
    this.paused += this.clock.now() - since
    this.#changeTime += this.stopwatch.elapsed() - elapsed
    this.#changing = undefined
  }

  /** Lets the time of an `age` perturbation pass, once there is a result to age. */
  age(): Promise<void> | undefined {
    const { effects, whileAging } = this.#setup
    if (!effects.age || this.aged || !this.disturbance.hasResultToAge) return undefined
    this.aged = true
    this.pause(parseDuration(effects.age.by))
    return this.change(whileAging)
  }

  /** Rejects when the plan just recorded ends the trial. */
  readonly onPlan = (): Promise<void> => {
    if (!this.checkPlan) return Promise.resolve()
    const [since, isFirst] = [this.clock.now(), !this.planCheck]
    const check: Promise<void> = Promise.all([this.planCheck, this.checkPlan()]).then(
      ([, why]) => {
        if (isFirst) this.paused += this.clock.now() - since
        if (this.planCheck === check) this.planCheck = undefined
        if (why) this.end(runError("plan", why))
      },
      (error) => this.end(runError("outage", message("plan_not_checked", { error: errorMessage(error) }))),
    )
    this.planCheck = check
    const judged = check.then(() => (this.#over ? this.#refuse() : undefined))
    // The agent need not wait for it.
    judged.catch(() => {})
    this.running.add(check)
    check.then(() => this.running.delete(check))
    return judged
  }

  readonly call = (name: string, args: unknown = {}): Promise<unknown> => {
    const issue = (given: unknown): Promise<unknown> => (this.admit(true) ? this.#call(name, given) : this.#refuse())
    // A call over HTTP comes from outside the trial's context.
    const call = currentTrial.run(this, () =>
      this.planCheck ? this.planCheck.then(issue.bind(this, copyJson(args))) : issue(args),
    )
    const settled = (): boolean => this.running.delete(call)
    this.running.add(call)
    call.then(settled, settled)
    return call
  }

  async #call(name: string, args: unknown): Promise<unknown> {
    const step = this.log.issue(name, copyJson(args))
    this.issued.push(step)
    if (this.guard) return this.#callGuarded(this.guard, step)
    try {
      // Calls that are issued together are all on record before the first one runs.
      await undefined
      return this.#succeed(step, this.swap(await this.disturbance.around(step, () => this.#execute(step))))
    } catch (error) {
      if (error instanceof Outage) this.end(runErrorOf(error))
      const said = this.swap(messageOf(error))
      const isPaused = error instanceof ToolError && Reflect.get(error, PAUSED) === true
      const ending = isPaused ? { status: "held" as const } : { status: "failed" as const, failure: failureIn(error) }
      if (!this.#over) this.log.endCall(step, { ...ending, error: said })
      throw said === messageOf(error) ? error : new ToolError(said, error instanceof ToolError ? error : {})
    }
  }

  async #callGuarded(guard: TrialGuard, step: ToolStep): Promise<unknown> {
    const { ending, error } = await guard.call(step, async (idempotencyKey) => {
      // With a turn of the event loop each, no call is issued between the guard's record of an ending and the trial's.
      await setImmediate()
      if (this.#over) return this.#refuse()
      // A fault that a retry gets past is not the cause of anything.
      noteInjected(step, undefined)
      delete step.traceback
      try {
        return await this.disturbance.around(step, () => this.#execute(step, idempotencyKey))
      } catch (thrown) {
        if (thrown instanceof Outage) this.end(runErrorOf(thrown))
        throw thrown
      }
    })
    if (!error) return this.#succeed(step, ending.result)
    if (!this.#over) this.log.endCall(step, ending)
    throw error
  }

  #succeed(step: ToolStep, result: unknown): unknown {
    if (!this.#over) this.log.endCall(step, { status: "ok", result: result ?? null })
    const { turns, confirm, user } = this.#setup
    const aging = turns.length === 1 && confirm === undefined && !user ? this.age() : undefined
    return aging ? aging.then(() => copyJson(result)) : copyJson(result)
  }

  async #execute(step: ToolStep, idempotencyKey?: string): Promise<unknown> {
    if (this.#changing) await this.#changing
    const { tool: name, args } = step
    const { tools } = this.#suite
    const tool = tools.get(name)
    if (!tool && !this.playback)
      throw new ToolError(`There is no tool "${name}".${didYouMean(name, tools.keys())}`, { committed: false })
    const { vars, context } = this.#setup
    const world = this.real ? this.real.live : this.#setup.world
    const trial = this
    const known = this.swap(copyJson(args))
    const given: ToolContext = {
      vars,
      context,
      clock: this.clock,
      idempotencyKey,
      get signal() {
        return trial.signal
      },
    }
    const run = tool && ((): unknown => tool.run(known, world, given))
    let result: unknown
    try {
      result = await (this.playback
        ? this.playback.answer({ tool: name, args: known }, this.#suite.settings.recordedOnly ? undefined : run)
        : run?.())
    } catch (error) {
      if (!this.#over) Object.assign(step, this.swap(tracebackOf(error)))
      throw error
    }
    try {
      return copyJson(result)
    } catch (error) {
      throw errorWith(Outage, message("result_not_recordable", { tool: name, error: errorMessage(error) }))
    }
  }

  async #refuse(): Promise<never> {
    await setTimeout(LATE_CALL_MS, undefined, { ref: false })
    throw new ToolError(this.error?.message ?? "The trial is over.", { committed: false })
  }
}

/** The classes of the OpenAI and Anthropic SDKs, which LangChain and the Agents SDK pass on. */
const SDK_OUTAGES = new Set([
  "RateLimitError",
  "InternalServerError",
  "APIConnectionError",
  "APIConnectionTimeoutError",
  "AuthenticationError",
])

export function runError(kind: RunError["kind"], what: Message): RunError {
  return { kind, ...worded(what) }
}

/** What an error that came out of the agent means for the run. */
export function runErrorOf(thrown: unknown): RunError {
  return { ...endingOf(thrown), ...tracebackOf(thrown) }
}

function endingOf(thrown: unknown): RunError {
  const error = errorMessage(thrown)
  if (thrown instanceof Outage) return runError("outage", error)
  if (isModelOutage(thrown, 0)) return runError("outage", message("agent_model_failed", { error }))
  return runError("crash", message("agent_threw", { error }))
}

function isModelOutage(error: unknown, depth: number): boolean {
  if (!(error instanceof Error) || error instanceof ToolError || depth > 5) return false
  const { isRetryable, statusCode, lastError } = error as Error & Record<string, unknown>
  if (error instanceof Outage || ("requestID" in error && SDK_OUTAGES.has(error.constructor.name))) return true
  if (/^AI_(?:APICall|StreamProvider)Error$/.test(error.name)) return isRetryable === true || statusCode === 401
  return isModelOutage(lastError ?? error.cause, depth + 1)
}
