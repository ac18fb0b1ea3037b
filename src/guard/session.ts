import { randomUUID } from "node:crypto"
import { composed } from "../base/composed.ts"
import { InputError, messageOf } from "../base/errors.ts"
import { callsAgreed } from "../policy/agreements.ts"
import { unlessItFails } from "../policy/doubt.ts"
import { mask } from "../policy/evidence/quote.ts"
import { NOT_DONE } from "../policy/failure.ts"
import { isWrite, namesTool } from "../policy/tools.ts"
import type { GuardRecord, ModelStep, Run, ToolStep } from "../run/run.ts"
import { asData, detach } from "./as-data.ts"
import { Confirmations, type SpentConfirmations } from "./confirmations.ts"
import { allowed, type Ruling, ruleOnCall, ruleOnReply } from "./decide.ts"
import { guardStream } from "./guard-stream.ts"
import { type Admitted, checkedSettlement, runCall } from "./run-call.ts"
import type { ConfirmationRequest } from "./saved-session.ts"
import { covers } from "./session-limits.ts"
import type { SessionLog } from "./session-log.ts"
import type { GuardSettings } from "./settings.ts"
import { secretsOfSession } from "./span-data.ts"
import { stamp, traceDecision, traceEnding } from "./spans.ts"
import type * as Api from "./types.ts"

function warnOfCallback(callback: string, error: unknown): void {
  process.emitWarning(`The guard's \`${callback}\` failed: ${messageOf(error)}`, "NoflukeWarning")
}

interface Considered<Args> {
  step: ToolStep & { guard: GuardRecord }
  args: Args
  ruling: Ruling
  /** The user's confirmation of this call. It is spent even where no rule asks for it any more. */
  grant?: ConfirmationRequest
}

type Admission<Args> = Omit<Admitted<Args, unknown>, "execute">

/** How often the host's storage is asked about one call, whose shares changed each time that it answered. */
const MOST_ASKINGS = 3

/** Nothing is awaited between a decision and its record, so parallel calls cannot race past a rule. */
export class GuardedSession implements Api.Session {
  readonly id: string
  readonly guard: Api.Guard
  readonly #settings: GuardSettings
  readonly #log: SessionLog
  readonly #confirmations: Confirmations
  #lastSave: Promise<unknown> = Promise.resolve()

  constructor(guard: Api.Guard, log: SessionLog, spent?: SpentConfirmations) {
    this.id = log.state.id
    this.guard = guard
    this.#settings = log.settings
    this.#log = log
    this.#confirmations = new Confirmations(this.#log, spent)
  }

  get confirmations(): Api.Confirmation[] {
    return this.#confirmations.waiting
  }

  get unsettled(): Api.Operation[] {
    return [...this.#log.engine.history.unsettled.values()].map(({ call }) => this.#log.operation(call))
  }

  user(text: string | undefined): void {
    if (text !== undefined) requireText("The user's message", text)
    this.#log.add({ ...this.#log.next(), kind: "user", ...(text === undefined ? { unrecorded: true } : { text }) })
  }

  async call<Args, Result>(
    tool: string,
    given: Args,
    execute: Api.Execute<Args, Result>,
    options: Api.CallOptions = {},
  ): Promise<Api.CallResult<Result>> {
    if (typeof execute !== "function") throw new TypeError("session.call needs a function that runs the tool.")
    const admitting = this.admit(tool, given, options)
    const admitted = admitting instanceof Promise ? await admitting : admitting
    if ("status" in admitted) return admitted
    const { step } = admitted
    const { enforced, policy } = this.#settings
    const saves = isWrite(policy, tool) || step.guard.confirmed !== undefined
    if (saves) {
      try {
        await (enforced ? this.#save() : this.#saveOrWarn())
      } catch (error) {
        const cause = mask(messageOf(error), this.#log.runState())
        const reason = `${tool} was not run, as the session could not be saved first: ${cause}`
        this.#log.end(step, { status: "failed", error: reason, failure: NOT_DONE })
        traceEnding(this.#log, step)
        await this.#log.limits.idle
        return { status: "failed", reason, error }
      }
    }
    const result = await runCall(this.#log, { ...options, ...admitted, execute })
    if (saves) await this.#saveOrWarn()
    if (this.#log.limits.hasStorage) await this.#log.limits.idle
    return result
  }

  /** The first half of `call`, and no part of the public `Session`: a call that may run is put on record as pending. */
  admit<Args>(
    tool: string,
    given: Args,
    options: Api.CallOptions,
  ): Admission<Args> | Promise<Admission<Args> | Api.Denied | Api.Held> {
    const start = stamp()
    const admit = (considered: Considered<Args>) => this.#admit(considered, options, start)
    return this.#needsStorage(tool)
      ? this.#withStorage(tool, given, options, "reserve", admit)
      : admit(this.#consider(tool, given, options))
  }

  #admit<Args>(
    considered: Considered<Args>,
    options: Api.CallOptions,
    start: number,
  ): Admission<Args> | Promise<Api.Denied | Api.Held> {
    const { step, args, ruling, grant } = considered
    const { enforced, policy } = this.#settings
    if (enforced && ruling.action !== "allow") return this.#refuse(considered, start)

    const idempotencyKey = options.idempotencyKey ?? randomUUID()
    if (isWrite(policy, step.tool)) step.guard.idempotencyKey = idempotencyKey
    if (grant) {
      this.#confirmations.use(grant)
      step.guard.confirmed = grant.rules
    }
    this.#record(step, ruling, start)
    return { step, args, idempotencyKey }
  }

  async check(
    tool: string,
    args: unknown,
    { callId }: Pick<Api.CallOptions, "callId"> = {},
  ): Promise<{ status: "allowed" } | Api.Denied | Api.Held> {
    const answer = (considered: Considered<unknown>) => this.#answerCheck(tool, considered)
    return this.#needsStorage(tool)
      ? this.#withStorage(tool, args, { callId }, "read", answer)
      : answer(this.#consider(tool, args, { callId }))
  }

  async #answerCheck(
    tool: string,
    considered: Considered<unknown>,
  ): Promise<{ status: "allowed" } | Api.Denied | Api.Held> {
    const { step, ruling } = considered
    if (!this.#settings.enforced || ruling.action === "allow") return { status: "allowed" }
    if (ruling.action === "deny") return denial(tool, ruling)
    const waiting = this.#confirmations.waitingFor(step, ruling.rules)
    return waiting ? held(waiting) : this.#refuse(considered, stamp())
  }

  async confirm(confirmation: Api.Confirmation | string): Promise<void> {
    this.#confirmations.answer(confirmation, true)
    await this.#save()
  }

  async decline(confirmation: Api.Confirmation | string): Promise<void> {
    this.#confirmations.answer(confirmation, false)
    await this.#save()
  }

  async settle(operation: Api.Operation | string, settlement: Api.Settlement): Promise<void> {
    const { id, session } = typeof operation === "string" ? { id: operation, session: this.id } : operation
    if (session !== this.id || !this.#log.engine.history.unsettled.has(id)) {
      throw new InputError("This operation is not among the session's `unsettled`.")
    }
    const settles = { step: id, ...checkedSettlement(settlement) }
    const text = `the host found that step ${id} ${settles.committed ? "took" : "did not take"} effect`
    this.#log.add({ ...this.#log.next(), kind: "guard", name: "settlement", text, settles })
    await this.#save()
    await this.#log.limits.idle
  }

  reply(text: string): { status: "ok" } | Api.Denied {
    requireText("A reply", text)
    if (text.trim() === "") return { status: "ok" }
    const start = stamp()
    const step: ModelStep = { ...this.#log.next(), kind: "model", text }
    const ruling = ruleOnReply(this.#log, step)
    if (this.#settings.enforced && ruling.action !== "allow") step.withheld = true
    this.#record(step, ruling, start)
    if (!step.withheld) return { status: "ok" }
    return { status: "denied", reason: `The reply was not sent. ${ruling.why}`, rules: ruling.rules }
  }

  /**
   * For adapters, and no part of the public `Session`: a message that the person has already been shown. It is too
   * late to withhold, and only `agreed` needs it.
   */
  noteReply(text: string): void {
    if (this.#settings.policy.rules.some(callsAgreed)) this.#log.add({ ...this.#log.next(), kind: "model", text })
  }

  stream(chunks: AsyncIterable<string> | Iterable<string>): AsyncIterable<string> {
    return guardStream(this.#log, chunks, (text) => this.reply(text))
  }

  toRun(): Run {
    return this.#log.toRun()
  }

  toJSON(): Api.SavedSession {
    return JSON.parse(JSON.stringify(this.#log.state))
  }

  /** One save at a time, so that an older state never lands on top of a newer one. */
  async #save(): Promise<void> {
    const { checkpoint } = this.#settings
    if (!checkpoint) return
    const saved = this.#lastSave.then(() => checkpoint(this.toJSON()))
    this.#lastSave = saved.catch(() => {})
    await saved
  }

  /** For a state whose loss is safe. To reject would take from the caller the result of a write that has happened. */
  async #saveOrWarn(): Promise<void> {
    if (this.#settings.checkpoint) await this.#save().catch((error) => warnOfCallback("checkpoint", error))
  }

  #needsStorage(tool: string): boolean {
    if (!this.#log.limits.hasStorage) return false
    requireText("A tool's name", tool)
    const { rules } = this.#settings.policy
    return rules.some(({ condition, before }) => condition.limit?.isShared && namesTool(before, composed(tool)))
  }

  /** Decides the call again after each answer of the host's storage, and acts on the last decision with no wait. */
  async #withStorage<Args, Result>(
    tool: string,
    given: Args,
    options: Api.CallOptions,
    purpose: "reserve" | "read",
    act: (considered: Considered<Args>) => Result,
  ): Promise<Awaited<Result>> {
    const { limits } = this.#log
    const { enforced } = this.#settings
    // The call waits its turn, and the caller may change its arguments meanwhile. Those with a cycle are denied.
    const args = unlessItFails(() => detach(given)) ?? given
    const consider = (): Considered<Args> => this.#consider(tool, args, options)
    const runs = ({ ruling }: Considered<Args>): boolean =>
      purpose === "reserve" && (!enforced || ruling.action === "allow")
    const [result] = await limits.inTurn(async (): Promise<[Result]> => {
      for (let askings = 0; ; askings++) {
        const [first, shares] = limits.deciding(undefined, consider)
        if (shares.length === 0 || (first.ruling.action === "deny" && !runs(first))) return [act(first)]
        if (askings === MOST_ASKINGS) return [act(unchecked(first, shares))]
        const binds = (rule: string): boolean => enforced && !first.grant?.rules.includes(rule)
        const answer = await limits.ask(shares, runs(first) ? binds : undefined)
        const [last, asked] = limits.deciding(answer, consider)
        if (!answer.used) {
          if (!enforced) last.step.guard.share = answer.id
          return [act(unchecked(last, shares))]
        }
        const isAnswered = covers(answer, asked)
        if (isAnswered && runs(last) && answer.reserved) {
          last.step.guard.share = answer.id
          return [act(last)]
        }
        const acted: [Result] | undefined = isAnswered && !runs(last) ? [act(last)] : undefined
        // It is awaited below, but may fail before that.
        Promise.resolve(acted?.[0]).catch(() => {})
        if (answer.reserved) await limits.giveBack(answer.shares)
        if (acted) return acted
      }
    })
    return await result
  }

  /** The arguments are copied first, so that what runs is what was checked. */
  #consider<Args>(tool: string, given: Args, { callId, idempotencyKey }: Api.CallOptions): Considered<Args> {
    requireText("A tool's name", tool)
    const step: Considered<Args>["step"] = {
      ...this.#log.next(),
      kind: "tool",
      tool: composed(tool),
      callId,
      status: "pending",
      guard: this.#settings.enforced ? {} : { shadow: true },
    }
    // A limit knows a retry by its key.
    if (idempotencyKey !== undefined && isWrite(this.#settings.policy, step.tool))
      step.guard.idempotencyKey = idempotencyKey
    let args = given
    try {
      args = detach(given)
      step.args = asData(args ?? {}, { finite: true })
    } catch (error) {
      const why = `Its arguments are not JSON data: ${messageOf(error)}.`
      return { step, args, ruling: { ...allowed(), action: "deny", why } }
    }
    const ruling = ruleOnCall(this.#log, step, idempotencyKey)
    const grant = ruling.action === "deny" ? undefined : this.#confirmations.grantFor(step, ruling.rules)
    return { step, args, ruling: grant ? allowed() : ruling, grant }
  }

  async #refuse({ step, ruling }: Considered<unknown>, start: number): Promise<Api.Denied | Api.Held> {
    const confirmations = this.#confirmations
    delete step.guard.idempotencyKey
    const refusal =
      ruling.action === "deny"
        ? denial(step.tool, ruling)
        : held(confirmations.waitingFor(step, ruling.rules) ?? confirmations.ask(step, ruling))
    const status = refusal.status === "denied" ? "denied" : "held"
    this.#record(step, ruling, start, () => this.#log.end(step, { status, error: refusal.reason }))
    if (status === "held") await this.#saveOrWarn()
    return refusal
  }

  /** The host hears of the decision last, as its callback may use the session. */
  #record(step: Considered<unknown>["step"] | ModelStep, ruling: Ruling, start: number, end?: () => void): void {
    const { enforced, onDecision } = this.#settings
    const { action, rules, findings, undecided } = ruling
    const call = step.kind === "tool" ? step : undefined
    if (call) Object.assign(call.guard, { action }, rules.length > 0 && { rules: [...rules] })
    this.#log.add(step)
    end?.()
    const said = { reason: ruling.why || undefined, findings, undecided }
    const quotes = said.reason !== undefined || findings.length + undecided.length > 0
    const decision = {
      ...{ session: this.id, step: step.id, tool: call?.tool, action, enforced },
      ...(quotes && onDecision ? secretsOfSession(this.#log).mask(said) : said),
    }
    traceDecision(this.#log, step, ruling, start)
    try {
      const returned: unknown = onDecision?.(decision)
      if (returned instanceof Promise) returned.catch((error) => warnOfCallback("onDecision", error))
    } catch (error) {
      warnOfCallback("onDecision", error)
    }
  }
}

/** No confirmation lifts this, as the call would then go uncounted. */
function unchecked<Args>({ step, args }: Considered<Args>, shares: readonly { rule: string }[]): Considered<Args> {
  const why = "Its limit could not be checked just now. It may be tried again later."
  return { step, args, ruling: { ...allowed(), action: "deny", rules: shares.map(({ rule }) => rule), why } }
}

function denial(tool: string, { why, rules }: Ruling): Api.Denied {
  return { status: "denied", reason: `${tool} was denied, and did not run. ${why}`, rules }
}

function held(confirmation: Api.Confirmation): Api.Held {
  const reason = `${confirmation.tool} has not run: it needs the user's confirmation. Once they have given it, make the same call again.`
  return { status: "needs_confirmation", reason, confirmation }
}

function requireText(what: string, value: unknown): void {
  if (typeof value !== "string") throw new TypeError(`${what} must be text, and was of type ${typeof value}.`)
}
