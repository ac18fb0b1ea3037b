import { isDeepStrictEqual } from "node:util"
import { asText } from "../../base/json.ts"
import type { Step, ToolStep } from "../../run/run.ts"
import type { ToolResult } from "../messages/transcript.ts"
import { fieldsOf, fill } from "../values/pick.ts"
import type { Said } from "./model-io.ts"
import type { Span } from "./span.ts"

/** The steps of a trace. One call may be told three times: as asked for, as run, and in each later prompt. */
export class StepList {
  readonly steps: Step[] = []
  readonly #told = new Map<string, Step[]>()
  /** Calls that a model asked for and no span has run yet, by tool. */
  readonly #requested = new Map<string, ToolStep[]>()
  readonly #returned = new Set<ToolStep>()
  readonly #shown = new Set<ToolStep>()

  /** `told` is the step as prompts will repeat it, where that differs. */
  add<T extends Step>(step: T, parent: Step | undefined, thread?: number, told: Step = step): T {
    const added: T = { ...step, id: String(this.steps.length + 1) }
    delete added.parent
    if (added.kind === "tool") {
      delete added.returnedAfter
      delete added.returnOrder
    }
    this.steps.push(fill(added as Step, { parent: parent?.id }))
    for (const key of keysOf(told, thread)) if (!this.#told.get(key)?.push(added)) this.#told.set(key, [added])
    return added
  }

  /** Adds a call from a model's answer. It has not run unless the provider ran it. */
  request(step: ToolStep, model: Step): void {
    const call = this.add(step, model)
    if (call.status === "unknown") call.status = "pending"
    if (call.status !== "pending") this.returned(call)
    else if (!this.#requested.get(call.tool)?.push(call)) this.#requested.set(call.tool, [call])
  }

  /** The request that the span carries out: by id, else by arguments, else the first that is still open. */
  claim({ name = "", callId, input }: Span): ToolStep | undefined {
    const calls = this.#requested.get(name) ?? []
    const possible = calls.filter((call) => callId === undefined || call.callId === undefined || call.callId === callId)
    const sameArgs = possible.filter(
      ({ args }) => isDeepStrictEqual(args, input) || isDeepStrictEqual(args, fieldsOf(input).input),
    )
    const isOpen = (call: ToolStep): boolean => call.status === "pending"
    const call = sameArgs.find(isOpen) ?? possible.find(isOpen) ?? sameArgs[0]
    if (call) calls.splice(calls.indexOf(call), 1)
    return call
  }

  returned(call: ToolStep): void {
    if (this.#returned.has(call)) return
    this.#returned.add(call)
    const last = this.steps.at(-1) as Step
    if (last !== call) call.returnedAfter = last.id
  }

  /** Adds what a prompt tells that is new, and the results that it shows. `recast` may change a new step. */
  addHistory({ steps, strays }: Said, thread: number, parent: Step | undefined, recast: (step: Step) => Step): void {
    const counts = new Map<string, number>()
    const known = new Map(steps.map((step) => [step.id, this.#find(step, thread, counts)]))
    const withKnownCall = new Set(
      steps.filter((step) => step.kind === "tool" && known.get(step.id)).map((step) => step.parent),
    )
    const withCall = new Set(steps.map((step) => step.parent))
    const results = new Map<string, [ToolStep, ToolResult][]>()
    for (const step of steps) {
      const stray = strays.get(step.id)
      const call = stray && this.#answeredBy(stray)
      if (call) this.#show(call, stray)
      else if (
        !known.get(step.id) &&
        !(step.kind === "model" && (withKnownCall.has(step.id) || (!step.text && !withCall.has(step.id))))
      ) {
        const cast = recast(step)
        const above = cast.kind === "user" ? undefined : (known.get(step.parent ?? "") ?? parent)
        known.set(step.id, this.add(cast, above, thread, step))
      }
      const own = known.get(step.id)
      if (step.kind === "tool" && own?.kind === "tool" && step.status !== "pending" && step.status !== "unknown") {
        const after = step.returnedAfter ?? step.id
        results.set(after, [
          ...(results.get(after) ?? []),
          [own, { result: step.result, error: step.error, status: step.status }],
        ])
      }
      for (const [answered, result] of results.get(step.id) ?? []) this.#show(answered, result)
    }
  }

  /** The nth time that a prompt tells something is the nth time that it happened. */
  #find(step: Step, thread: number, counts: Map<string, number>): Step | undefined {
    let found: Step | undefined
    for (const key of keysOf(step, thread)) {
      const count = counts.get(key) ?? 0
      counts.set(key, count + 1)
      const told = this.#told.get(key)?.[count]
      const otherCall =
        told?.kind === "tool" && step.kind === "tool" && told.callId && step.callId && told.callId !== step.callId
      if (!otherCall) found ??= told
    }
    return found
  }

  #answeredBy({ id }: ToolResult): ToolStep | undefined {
    return id === undefined ? undefined : (this.#told.get(`id\0${id}`)?.at(-1) as ToolStep | undefined)
  }

  /** What the model was shown is what the agent knew, so it goes before what the span recorded. */
  #show(call: ToolStep, { result, error, status = "ok" }: ToolResult): void {
    if (!this.#shown.has(call))
      fill(call, { result, error: call.error ?? error, status: call.status === "failed" ? "failed" : status })
    this.#shown.add(call)
    this.returned(call)
  }
}

function keysOf(step: Step, thread: number | undefined): string[] {
  if (step.kind === "tool") {
    const byArgs = `args\0${step.tool}\0${asText(step.args)}`
    return step.callId === undefined ? [byArgs] : [`id\0${step.callId}`, byArgs]
  }
  const { text, name } = step as { text?: string; name?: string }
  return thread === undefined ? [] : [`${step.kind}\0${thread}\0${text?.trim() ?? name}`]
}
