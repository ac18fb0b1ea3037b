import { formatDuration } from "../base/duration.ts"
import { messageOf } from "../base/errors.ts"
import { plural } from "../base/wording.ts"
import { mask } from "../policy/evidence/quote.ts"
import { NOT_DONE, retryDecision } from "../policy/failure.ts"
import type { Failure, GuardRecord, ToolStep } from "../run/run.ts"
import { asData, detach } from "./as-data.ts"
import type { SessionLog } from "./session-log.ts"
import type { GuardSettings } from "./settings.ts"
import { traceAttempt, traceEnding } from "./spans.ts"
import { type Attempt, tryOnce } from "./try-once.ts"
import type { CallOptions, CallResult, Execute, Settlement } from "./types.ts"

/** A call that the guard has let through, and has put on record as pending. */
export interface Admitted<Args, Result> extends CallOptions {
  step: ToolStep & { guard: GuardRecord }
  args: Args
  execute: Execute<Args, Result>
  idempotencyKey: string
}

const FIRST_WAIT_MS = 250

/** Runs the call, as often as is safe, and puts its ending on record. */
export async function runCall<Args, Result>(
  log: SessionLog,
  call: Admitted<Args, Result>,
): Promise<CallResult<Result>> {
  const giveUp = (): unknown => log.givenUp.add(call.step)
  call.signal?.addEventListener("abort", giveUp)
  try {
    for (let number = 1; ; number++) {
      const result = await runAttempt(log, call, number)
      if (result) return result
    }
  } finally {
    call.signal?.removeEventListener("abort", giveUp)
  }
}

/** Gives nothing when the call is to be tried again, which is after the wait for that. */
export async function runAttempt<Args, Result>(
  log: SessionLog,
  call: Admitted<Args, Result>,
  number: number,
): Promise<CallResult<Result> | undefined> {
  const { step, args, execute, idempotencyKey, signal } = call
  const { settings } = log
  const run = (): unknown => execute(detach(args), { idempotencyKey, attempt: number, signal })
  const attempt = await traceAttempt(log, step, number, async () => {
    const attempt = await tryOnce(log, step, run)
    // Before the span is written, so that a secret which this result teaches is masked there.
    if (!attempt.fault) log.end(step, attempt.ending)
    return attempt
  })
  if (!attempt.fault || (!settings.enforced && !("error" in attempt))) {
    if (attempt.fault) log.end(step, attempt.ending)
    return { status: "ok", result: attempt.result as Result }
  }
  const { failure, text } = attempt.fault
  if (!settings.enforced) return failed(log, step, attempt, text)
  const { action, reason } = retryDecision(settings.policy, step.tool, failure)
  if (action === "reconcile") {
    const result = await reconcile(log, call, attempt, text)
    if (step.guard.reconciled) traceEnding(log, step)
    return result
  }
  const obstacle =
    action === "retry"
      ? ((await waitToRetry(settings, failure, number, signal)) ?? overtaken(log, step, idempotencyKey))
      : failure.retryable && reason
  if (obstacle !== undefined) {
    const tried = number > 1 ? ` It was tried ${plural(number, "time")}.` : ""
    const why = obstacle ? `${sentence(text)}${tried} It was not tried again: ${obstacle}.` : text + tried
    return failed(log, step, attempt, why)
  }
  step.guard.retried = [...(step.guard.retried ?? []), text]
  return undefined
}

/** Gives nothing once it is time to try again, or else why that will not be done. */
async function waitToRetry(
  { attempts, maxWaitMs, clock }: GuardSettings,
  { retryAfterMs }: Failure,
  number: number,
  signal?: AbortSignal,
): Promise<string | undefined> {
  if (number >= attempts) return "that is the limit"
  if (retryAfterMs !== undefined && retryAfterMs > maxWaitMs) {
    return `the service asks for a wait of ${formatDuration(retryAfterMs)}`
  }
  // The random part keeps the sessions that failed together from coming back together.
  const backoff = Math.min(maxWaitMs, FIRST_WAIT_MS * 2 ** (number - 1) * (1 + Math.random()))
  try {
    await clock.sleep(retryAfterMs ?? Math.round(backoff), signal)
    signal?.throwIfAborted()
    return undefined
  } catch (error) {
    return `the wait was cut short (${messageOf(error)})`
  }
}

function overtaken(log: SessionLog, step: ToolStep, idempotencyKey: string): string | undefined {
  const other = log.repeatedBy(step, idempotencyKey)
  return other === undefined ? undefined : `the same operation may have taken effect at step ${other.step}`
}

async function reconcile<Args, Result>(
  log: SessionLog,
  { step, reconcile: ask = log.settings.reconcile }: Admitted<Args, Result>,
  attempt: Attempt,
  text: string,
): Promise<CallResult<Result>> {
  let why = sentence(text)
  log.givenUp.add(step)
  try {
    const answer = await ask?.(log.operation(step, text))
    if (answer !== undefined && answer !== null) {
      const { committed, result } = checkedSettlement(answer)
      step.guard.reconciled = true
      if (!committed) {
        const ending = { status: "failed", error: text, failure: NOT_DONE } as const
        return failed(log, step, { ...attempt, ending }, `${why} It was checked, and did not take effect.`)
      }
      log.end(step, { status: "ok", result })
      return { status: "ok", result: (answer as { result?: unknown }).result as Result }
    }
  } catch (error) {
    why += ` Checking on it failed too: ${sentence(messageOf(error))}`
  }
  log.end(step, attempt.ending)
  const effect = attempt.fault?.failure.committed === true ? "took effect, but did not finish" : "may have taken effect"
  const reason = `${step.tool} ${effect}: ${why} Do not repeat it: tell the user that it has to be checked.`
  const operation = log.operation(step, text)
  return { status: "unknown", reason: mask(reason, log.runState()), ...untouched(attempt), operation }
}

/** Anything but a plain yes or no must not pass for "it did not happen". */
export function checkedSettlement(settlement: Settlement): { committed: boolean; result?: unknown } {
  if (typeof settlement?.committed !== "boolean") {
    throw new TypeError("A settlement is { committed: true, result } or { committed: false }.")
  }
  return settlement.committed ? { committed: true, result: asData(settlement.result) } : { committed: false }
}

function failed(log: SessionLog, step: ToolStep, attempt: Attempt, reason: string): CallResult<never> {
  log.end(step, attempt.ending)
  return { status: "failed", reason: mask(reason, log.runState()), ...untouched(attempt) }
}

function untouched({ ending: _, fault: __, ...own }: Attempt): Pick<Attempt, "error" | "result"> {
  return own
}

function sentence(text: string): string {
  return /[.!?。！？]$/.test(text) ? text : `${text}.`
}
