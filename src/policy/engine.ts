import { message } from "../messages/message.ts"
import type { GuardStep, ModelStep, Step, ToolStep } from "../run/run.ts"
import { isReply } from "../run/steps.ts"
import { type CallEnding, completeView, endingOf, viewOf } from "./call-ending.ts"
import { checkRule, type RuleCheck, similarCall } from "./check-rule.ts"
import { type AskAgain, askAgain } from "./consent/ask-again.ts"
import { noteSecrets } from "./evidence/quote.ts"
import { learnFrom } from "./facts/learn.ts"
import { checkWithOpenWrites, openWrites } from "./facts/open-writes.ts"
import { failureOf, NOT_DONE, UNCLEAR } from "./failure.ts"
import { History, type Issued, partOf, type RunSetting } from "./history.ts"
import { Moment, type Subject } from "./moment.ts"
import type { Policy, Rule } from "./policy.ts"
import { isCall, isWrite, namesTool, operationOf } from "./tools.ts"

interface NewCall extends Pick<ToolStep, "tool" | "args" | "cut" | "handoff" | "guard"> {
  /** When it is issued, in milliseconds since 1970. */
  start?: number
}

/**
 * Applies a policy to one run as it unfolds, live or from a record. For each step: check it, if it is a call or a
 * reply, then `observe` it. When a call comes back, `complete` it. A check changes nothing but the clock, and gives one
 * result for each rule that applies.
 */
export class Engine {
  readonly policy: Policy
  readonly history: History
  readonly #following: readonly Rule[]
  readonly #similar: (tool: string) => RuleCheck[]
  readonly #askAgain: AskAgain
  /** The call that was checked last, unless a step has come since. */
  #checked?: NewCall

  constructor(policy: Policy, setting: RunSetting = {}) {
    this.policy = policy
    this.history = new History(policy, setting)
    this.#following = policy.rules.filter(({ condition }) => condition.onCall)
    this.#similar = similarCall(policy)
    this.#askAgain = askAgain(policy)
  }

  check(call: NewCall): RuleCheck[] {
    this.history.advance(call.start)
    this.#turnTo(call)
    if (!isCall(this.policy, call)) return []
    this.history.usage.inHand = { time: this.history.timeOf(call.start), idempotencyKey: call.guard?.idempotencyKey }
    const concerns = (rule: Rule): boolean => rule.at === "call" && namesTool(rule.before, call.tool)
    return this.#check(call, concerns, openWrites(this.policy, this.history)).concat(this.#similar(call.tool))
  }

  checkReply(step: Pick<ModelStep, "text" | "unrecorded" | "start">): RuleCheck[] {
    this.history.advance(step.start)
    this.#turnTo()
    return this.#check({ reply: step.text, replyDoubt: partOf(step) }, (rule) => rule.at === "reply")
  }

  checkEnd(): RuleCheck[] {
    this.#turnTo()
    return this.#check(this.history.ending, (rule) => rule.at === "end" && !rule.condition.check)
  }

  /** Takes in a step as it is issued. A call is `pending` from here until it is completed. */
  observe(step: Step): void {
    const { history } = this
    history.steps.push(step)
    history.advance(step.start)
    if (step.kind === "user") history.noteUser(step)
    else if (step.kind === "tool") this.#issue(step)
    else if (step.kind === "guard" && step.settles) this.#reconcile(step.settles)
    else if (isReply(step)) [history.lastReply, history.lastReplyDoubt] = [step.text, partOf(step)]
    this.#turnTo()
  }

  #turnTo(call?: NewCall): void {
    this.#checked = call
    this.history.consent.turnTo(call?.tool)
  }

  /** Takes in how an observed call ended. Only now can a fact be learned from it. */
  complete(step: ToolStep): CallEnding {
    const issued = this.history.pending.get(step.id)
    if (!issued) throw new Error(`Step ${step.id} is not a pending call.`)
    this.history.pending.delete(step.id)
    this.history.advance(step.end)
    return this.#end(issued, step)
  }

  #end(issued: Issued, step: ToolStep): CallEnding {
    const { history, policy } = this
    const moment = new Moment(history, step)
    const ending = endingOf(policy, step, moment)
    if (!isCall(policy, step)) return ending
    if (issued.view) completeView(issued.view, step, ending, moment)
    this.#noteEffect(issued, step, ending)
    const trusted = !(policy.tools?.get(step.tool)?.untrusted ?? policy.allowlist)
    history.returned.push({ call: step, step: issued.step, status: ending.status, unsure: ending.unsure, trusted })
    const returned = { step, origin: { step: issued.step, tool: step.tool }, ending, moment, trusted }
    for (const factState of history.factStates.values()) learnFrom(factState, returned, policy)
    // A secret that a fact holds stays one after the fact has changed.
    if (policy.secrets.length > 0) noteSecrets({ policy, history, scope: moment })
    return ending
  }

  /** A call keeps its `once` keys and its shares of limits unless it is known to have done nothing. */
  #noteEffect(issued: Issued, step: ToolStep, ending: CallEnding): void {
    const { history, policy } = this
    const failure = failureOf(step, ending)
    const unrecorded = ending.status === "unknown" && !failure
    Object.assign(issued, { call: step, status: ending.status, failure, doubt: undefined })
    if (ending.unsure) issued.doubt = message("ending_may_be_failure")
    else if (unrecorded) issued.doubt = message("ending_unrecorded")
    else if (failure && ending.doubt !== undefined) issued.doubt = ending.doubt
    else if (failure === UNCLEAR) issued.doubt = message("ending_unclear")
    if (isWrite(policy, step.tool) && (unrecorded || (failure && failure.committed !== false))) {
      history.unsettledOperations.take(operationOf(policy, step, history.context), issued)
      history.unsettled.set(step.id, issued)
    } else if (ending.status !== "ok" && !unrecorded) {
      history.done.release(issued)
      history.usage.release(issued)
    }
  }

  /** The write ends a second time, as the host says that it did. */
  #reconcile({ step: id, committed, result = null }: NonNullable<GuardStep["settles"]>): void {
    const { history } = this
    const issued = history.unsettled.get(id)
    if (!issued) return
    const step = issued.call
    history.unsettled.delete(id)
    history.unsettledOperations.release(issued)
    if (issued.view) {
      const place = history.calls.indexOf(issued.view)
      issued.view = history.calls[place] = viewOf(step)
    }
    const call = { id, kind: "tool", tool: step.tool, args: step.args, guard: { reconciled: true } } as const
    const undone = { status: "failed", error: "it did not take effect", failure: NOT_DONE } as const
    this.#end(issued, { ...call, ...(committed ? { status: "ok", result } : undone) })
  }

  #issue(call: ToolStep): void {
    const { history, policy } = this
    const { id, tool } = call
    const step = history.steps.length
    const issued: Issued = { step, tool, call, status: "pending" }
    history.pending.set(id, issued)
    if (!isCall(policy, call)) return
    if (this.#checked !== call) this.#askAgain(call, history)
    for (const key of history.consent.wanted) history.done.take(key, issued)
    history.called.add(tool)
    for (const rule of this.#following) {
      if (namesTool(rule.before, tool))
        rule.condition.onCall?.(rule, issued, { policy, history, scope: new Moment(history, call) })
    }
    if (policy.readsCalls) {
      issued.view = viewOf(call)
      history.calls.push(issued.view)
      history.callSteps.push(step)
    }
    history.lastCall = id
    for (const factState of history.factStates.values()) {
      if (factState.fact.tools.has(tool)) factState.miss = { step, tool, how: "pending" }
    }
  }

  #check(subject: Subject, concerns: (rule: Rule) => boolean, open: readonly Issued[] = []): RuleCheck[] {
    const checks: RuleCheck[] = []
    let moment: Moment | undefined
    for (const rule of this.policy.rules) {
      if (!concerns(rule)) continue
      moment ??= new Moment(this.history, subject)
      const state = { policy: this.policy, history: this.history, scope: moment }
      let check = checkRule(rule, state)
      if (open.length > 0 && (check?.status ?? "kept") === "kept")
        check = checkWithOpenWrites(rule, open, state) ?? check
      if (check) checks.push(check)
    }
    return checks
  }
}
