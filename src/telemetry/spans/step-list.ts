import { addToGroup } from "../../base/collections.ts"
import { asText } from "../../base/json.ts"
import type { ModelStep, Step, ToolStep } from "../../run/run.ts"
import type { ModelMessages } from "../../transcript/model-io.ts"
import type { ToolResult } from "../../transcript/transcript.ts"
import { fill } from "../../transcript/values/pick.ts"
import { MAIN } from "./model-calls.ts"
import { Requests } from "./requests.ts"
import { type Span, stepNumber } from "./span.ts"
import { returnsAfter } from "./unordered.ts"

/** The steps of a conversation. One call may be told three times: as asked for, as run, and in each later prompt. */
export class StepList {
  readonly steps: Step[] = []
  /** The span in which each step was found, by the step's place. */
  readonly sources: Span[] = []
  /** The steps that keep a result whose call no span and no prompt holds. */
  readonly strays: Step[] = []
  /** The span being read. */
  source!: Span
  readonly matcher = new PromptMatcher()
  readonly #requests = new Requests()
  readonly #returned = new Set<ToolStep>()
  readonly #shown = new Set<ToolStep>()
  /** The span of each call that has one. */
  readonly ran = new Map<ToolStep, Span>()
  /** The latest answer to the person, and the place of that which ended the turn before. */
  answer: ModelStep | undefined
  #answeredAt = 0

  nextTurn(): void {
    this.#answeredAt = stepNumber(this.answer)
    this.#requests.nextTurn()
  }

  /** `told` is the step as prompts will repeat it, where that differs. */
  add<T extends Step>(step: T, parent: Step | undefined, thread?: string, told: Step = step): T {
    const { parent: _, returnedAfter: __, returnOrder: ___, ...own } = step as ToolStep
    const added = own as Step
    added.id = String(this.steps.length + 1)
    if (parent) added.parent = parent.id
    this.steps.push(added)
    this.sources.push(this.source)
    this.matcher.add(added, told, thread)
    return added as T
  }

  /** Adds a call from a model's answer. It has not run unless the provider ran it. */
  request(step: ToolStep, model: Step, thread: string): void {
    const call = this.add(step, model, thread)
    if (call.status === "unknown") call.status = "pending"
    if (call.status === "pending" || call.status === "held") this.#requests.add(call)
    else this.returned(call)
  }

  claim(span: Span): ToolStep | undefined {
    const call = this.#requests.claim(span)
    if (call && call.callId === undefined && span.callId !== undefined) {
      call.callId = span.callId
      this.matcher.addId(call)
    }
    return call
  }

  returned(call: ToolStep): void {
    if (this.#returned.has(call)) return
    this.#returned.add(call)
    const last = this.steps.at(-1) as Step
    if (last !== call) call.returnedAfter = last.id
  }

  /** Adds what a prompt tells that is new, and the results that it shows. `recast` may change a new step. */
  addHistory(prompt: ModelMessages, thread: string, parent: Step | undefined, recast: (step: Step) => Step): void {
    const { steps, strays } = prompt
    const known = this.matcher.match(prompt, thread)
    this.#forgetEchoes(steps, known, thread)
    const answeredAt = thread === MAIN ? this.#answeredAt : 0
    const lastOld = known.findLastIndex((step) => step && stepNumber(step) <= answeredAt)
    const lastUser = steps.findLastIndex((step) => step.kind === "user")
    /** Whether one of the calls of an answer is known, by the id of each answer that has calls. */
    const callers = new Map<string | undefined, boolean>()
    for (const [at, { kind, parent }] of steps.entries())
      if (kind === "tool") callers.set(parent, callers.get(parent) || known[at] !== undefined)
    const results = new Map<string, [ToolStep, ToolStep][]>()
    for (const [at, step] of steps.entries()) {
      const isEmpty = step.kind === "model" && (callers.get(step.id) ?? !step.text)
      if (!known[at] && !isEmpty) {
        const follows = stepNumber(known[at - 1])
        const rewordsAnswer = step.kind === "model" && !callers.has(step.id) && follows > 0 && follows < answeredAt
        // Such as a summary in place of old turns, or an answer that the application edited before it kept it.
        const isRewrite = rewordsAnswer || (at < lastOld && step.kind !== "tool" && !callers.has(step.id))
        const cast = isRewrite ? asHistory(step) : withoutUsage(recast(step))
        const above = cast.kind === "user" ? undefined : (known[Number(step.parent) - 1] ?? parent)
        const added = this.add(cast, above, thread, step)
        known[at] = added
        if (strays.has(step.id)) this.strays.push(added)
        if (added.kind === "tool" && added.callId !== undefined && at > lastUser) this.#requests.addRetold(added)
      }
      const own = known[at]
      const stray = strays.get(step.id)
      if (own?.kind === "tool" && stray) this.#show(own, stray)
      else if (own?.kind === "tool" && step.kind === "tool" && step.status !== "pending" && step.status !== "unknown") {
        addToGroup(results, step.returnedAfter ?? step.id, [own, step])
      }
      for (const [call, shown] of results.get(step.id) ?? []) {
        const isNew = !this.#shown.has(call)
        this.#show(call, shown as ToolResult)
        // Calls that the prompt shows in one answer were asked for together, whatever their times.
        if (isNew && own?.kind === "tool" && step.parent === shown.parent) this.#together(call, own)
      }
    }
  }

  #together(call: ToolStep, last: ToolStep): void {
    if (this.ran.get(call) !== this.sources[stepNumber(call) - 1]) return
    returnsAfter(call, last)
    returnsAfter(last, call)
  }

  /** The messages that end a prompt follow the last answer, so the same words from before it are another message. */
  #forgetEchoes(steps: readonly Step[], known: (Step | undefined)[], thread: string): void {
    const answer = steps.findLastIndex(
      ({ kind }, at) => kind === "model" || kind === "tool" || known[at]?.kind === "tool",
    )
    const last = steps.findLastIndex((step) => step.kind === "user")
    const answeredAt = thread === MAIN ? this.#answeredAt : 0
    // With no answer in the prompt, all but the last message may be history that holds only the person's side. So they
    // may after an answer that a span gave, as a later one that was withheld is in no history.
    const mayBeHistory = answer < 0 || known[answer]?.start !== undefined
    for (let at = answer + 1; at <= last; at++) {
      const floor = Math.max(stepNumber(known[answer]), mayBeHistory && at < last ? 0 : answeredAt)
      if (steps[at]?.kind === "user" && stepNumber(known[at]) < floor) known[at] = undefined
    }
  }

  /** What the model was shown is what the agent knew, so it goes before what the span recorded. */
  #show(call: ToolStep, { result, error, status = "ok" }: ToolResult): void {
    const span = this.ran.get(call)
    if (!this.#shown.has(call)) {
      const stands = span?.verdict?.status !== undefined || (span && status !== "failed" && call.status !== "pending")
      if (!stands) call.status = status === "ok" && result === undefined ? "unknown" : status
      fill(call, { result, error: call.error ?? (call.status === "ok" ? undefined : error) })
    }
    if (status === "held") return
    this.#shown.add(call)
    this.returned(call)
  }
}

function asHistory(step: Step): Step {
  return fill<Step>({ id: step.id, kind: "other", name: "history" }, { text: (step as ModelStep).text })
}

/** Some messages carry what they cost when they were first written. */
function withoutUsage(step: Step): Step {
  if (step.kind !== "model" || !step.usage) return step
  const { usage: _, ...rest } = step
  return rest
}

/** Finds the steps of a run in the prompts that repeat them. */
class PromptMatcher {
  readonly #byKey = new Map<string, Step[]>()
  readonly #byCallId = new Map<string, ToolStep[]>()
  readonly #callsOf = new Map<string, ToolStep[]>()

  /** `told` is the step as prompts will repeat it. */
  add(step: Step, told: Step, thread: string | undefined): void {
    if (told.kind === "tool") {
      addToGroup(this.#byKey, argsKey(told), step)
      this.addId(step as ToolStep)
      if (thread !== undefined) addToGroup(this.#callsOf, thread, step as ToolStep)
    } else if (thread !== undefined) addToGroup(this.#byKey, textKey(told, thread), step)
  }

  addId(call: ToolStep): void {
    if (call.callId === undefined) return
    addToGroup(this.#byKey, idKey(call), call)
    addToGroup(this.#byCallId, call.callId, call)
  }

  has(step: Step, thread: string): boolean {
    return this.#byKey.has(textKey(step, thread))
  }

  /**
   * The known step for each step of the prompt, or the call that a stray result answers. A prompt that was trimmed
   * has lost its oldest messages, so what it tells twice are the last two times that it happened.
   */
  match({ steps, strays }: ModelMessages, thread: string): (Step | undefined)[] {
    const keys = steps.map((step) => {
      if (strays.has(step.id) && this.#isAnswer(strays.get(step.id)?.id, thread)) return ""
      if (step.kind !== "tool") return textKey(step, thread)
      return step.callId !== undefined && this.#byKey.has(idKey(step)) ? idKey(step) : argsKey(step)
    })
    const totals = new Map<string, number>()
    for (const key of keys) totals.set(key, (totals.get(key) ?? 0) + 1)
    const counts = new Map<string, number>()
    return steps.map((step, at) => {
      const key = keys[at] as string
      const count = counts.get(key) ?? 0
      counts.set(key, count + 1)
      const total = totals.get(key) as number
      if (key === "") {
        const id = strays.get(step.id)?.id
        const calls = this.#callsOf.get(thread) ?? []
        if (id === undefined) return calls[calls.length - total + count]
        // The result's own call was trimmed away, and later ones may have its id.
        const named = this.#byCallId.get(id) ?? []
        const isLater = (other: Step, place: number) => place > at && other.kind === "tool" && other.callId === id
        return named.length === 1 ? named[0] : named.at(-1 - steps.filter(isLater).length)
      }
      const known = this.#byKey.get(key) ?? []
      const found = known[Math.max(0, known.length - total) + count]
      const ids = found?.kind === "tool" && step.kind === "tool" && found.callId && step.callId
      return ids && found.callId !== step.callId ? undefined : found
    })
  }

  #isAnswer(callId: string | undefined, thread: string): boolean {
    return callId === undefined ? this.#callsOf.has(thread) : this.#byCallId.has(callId)
  }
}

const idKey = ({ tool, callId }: ToolStep): string => `id\0${tool}\0${callId}`
const argsKey = ({ tool, args }: ToolStep): string => `args\0${tool}\0${asText(args)}`

function textKey(step: Step, thread: string): string {
  const { text, name } = step as { text?: string; name?: string }
  return `${step.kind}\0${thread}\0${text?.trim() ?? name}`
}
