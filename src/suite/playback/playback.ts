import { groupBy } from "../../base/collections.ts"
import { composed } from "../../base/composed.ts"
import { Outage, ToolError } from "../../base/errors.ts"
import { canonicalJson, isRecord } from "../../base/json.ts"
import { errorWith } from "../../messages/errors.ts"
import { message } from "../../messages/message.ts"
import { diff } from "../../policy/checks/diff.ts"
import { effectOf } from "../../policy/effects.ts"
import { failureFromText } from "../../policy/failure.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import type { Policy } from "../../policy/policy.ts"
import { isReworded } from "../../policy/reworded.ts"
import type { Failure, Run } from "../../run/run.ts"
import { fitsNoRow } from "../tools.ts"
import { isOwnCredential, lastingArgs, type RecordedCall, type Recording, stubArgs, UNFILLED } from "./recording.ts"
import { asksTheSame, canJudge, nearestRecorded } from "./similar-call.ts"

/** How the calls of one trial were answered. A run keeps it as `metadata.playback`. */
export interface PlaybackCounts {
  recorded: number
  repeated: number
  stubbed: number
  suite: number
  /** Calls that the record lacks, whose answer was taken from a similar call or, for a write, is a plain success. */
  assumed?: number
  /** Calls that the agent made to tools of its own. */
  own: number
  diverged?: true
}

export function playbackOf({ metadata }: Run): PlaybackCounts | undefined {
  return metadata?.playback as PlaybackCounts | undefined
}

type Call = Pick<RecordedCall, "tool" | "args">

interface Answer {
  result: unknown
  /** The recorded call whose place it takes. */
  recorded?: RecordedCall
}

/** Answers the calls of one trial from a case's recording. */
export class Playback {
  readonly counts: PlaybackCounts = { recorded: 0, repeated: 0, stubbed: 0, suite: 0, own: 0 }
  /** The user's turn, from 1. */
  turn = 0
  readonly #recording: Recording
  readonly #policy: Policy
  readonly #byCall: Map<string, RecordedCall[]>
  /** The arguments, by tool and name, in which the recorded agent passed credentials of its own. */
  readonly #ownCredentials: Set<string>
  readonly #used = new Set<RecordedCall>()
  /** Reads whose subject a write has changed since they were recorded. */
  readonly #outdated = new Set<RecordedCall>()

  constructor(recording: Recording, policy: Policy) {
    const { calls, stubs, scope } = recording
    const told = (): string => JSON.stringify([scope.told, calls.map(({ result }) => result)])
    this.#ownCredentials = new Set(
      calls.flatMap(({ tool, args }) =>
        Object.entries(isRecord(args) ? args : {}).flatMap(([name, value]) =>
          isOwnCredential(value, told) ? `${tool}\0${name}` : [],
        ),
      ),
    )
    this.#recording = { scope, calls: calls.map(this.#comparable), stubs: stubs.map(this.#comparable) }
    this.#policy = policy
    this.#byCall = groupBy(this.#recording.calls, keyOf)
  }

  /** `live` runs the suite's tool, if it has one. A call that nothing answers throws an `Outage`. */
  async answer(given: Call, live?: () => unknown): Promise<unknown> {
    const call = this.#comparable(given)
    const written = this.#find(call)
    if (written?.error !== undefined) throw errorOf(written)
    const { result, recorded } = written ? { result: written.result, recorded: written } : await this.#ask(call, live)
    if (!this.#isWrite(call)) return result
    const { calls } = this.#recording
    const place = recorded && calls.includes(recorded) ? calls.indexOf(recorded) : Infinity
    for (const [at, read] of calls.entries())
      if ((at < place || this.#used.has(read)) && !this.#isWrite(read) && shareValue(read, call))
        this.#outdated.add(read)
    return result
  }

  readonly #comparable = <One extends Call>(call: One): One => {
    if (this.#ownCredentials.size === 0 || !isRecord(call.args)) return call
    const kept = Object.entries(call.args).filter(([name]) => !this.#ownCredentials.has(`${call.tool}\0${name}`))
    return { ...call, args: Object.fromEntries(kept) }
  }

  #find(call: Call): RecordedCall | undefined {
    const current = this.#recordsOf(call).filter((one) => this.#isCurrent(one))
    // A write that the policy does not declare is only a guess, so it chooses among answers and rules none out.
    const likely = current.filter((one) => this.#mayWrite(one) || !this.#unmadeBefore(one).some(this.#mayWrite))
    const same = likely.length > 0 ? likely : current
    const past = same.filter(({ turn = this.turn }) => turn <= this.turn)
    const unused = (one: RecordedCall): boolean => !this.#used.has(one)
    // What was recorded nearest to this turn is the best word on how the world then was.
    const nearest = (past.at(-1) ?? same[0])?.turn
    const fresh = same.find((one) => unused(one) && (one.turn === undefined || one.turn === nearest))
    const stub = this.#recording.stubs.find((one) => (one.turn ?? 0) <= this.turn && fits(one, call))
    if (fresh && !(stub?.turn !== undefined && stub.turn > (fresh.turn ?? Infinity))) {
      this.#used.add(fresh)
      return this.#count("recorded", fresh)
    }
    if (stub) return this.#count("stubbed", stub)
    const last = same.findLast((one) => !unused(one))
    if (last && this.#stillHolds(last)) return this.#count("repeated", last)
    // A retry may have come only in a later turn.
    const later = same.find((one) => unused(one) && (one.turn ?? 0) > (nearest ?? 0))
    if (later) this.#used.add(later)
    return later && this.#count("recorded", later)
  }

  #count(how: "recorded" | "stubbed" | "repeated", call: RecordedCall): RecordedCall {
    this.counts[how]++
    return call
  }

  /** Nobody knows what a second write, or the retry of a passing fault, would have returned. */
  #stillHolds(call: RecordedCall): boolean {
    if (call.error !== undefined) return !failureIn(call).retryable && failureIn(call).committed === false
    return !this.#isWrite(call)
  }

  #recordsOf(call: Call): RecordedCall[] {
    return (this.#byCall.get(keyOf(call)) ?? []).filter(this.#applies)
  }

  /** A write may have been refused because of an earlier one, so an agent that takes another order is not refused. */
  readonly #applies = (call: RecordedCall): boolean =>
    call.error === undefined || !this.#mayWrite(call) || !this.#unmadeBefore(call).some(this.#mayWrite)

  /** A read that came after a write to the same thing shows that write, so it cannot answer before it. */
  #isCurrent(call: RecordedCall): boolean {
    if (this.#isWrite(call)) return true
    return !this.#outdated.has(call) && !this.#unmadeBefore(call).some((one) => this.#isWrite(one))
  }

  /** The successful calls on the same thing that were recorded before it, and that this agent has not made. */
  #unmadeBefore(call: RecordedCall): RecordedCall[] {
    const { calls } = this.#recording
    return calls
      .slice(0, calls.indexOf(call))
      .filter((one) => one.error === undefined && !this.#used.has(one) && shareValue(one, call))
  }

  readonly #mayWrite = ({ tool }: Call): boolean => effectOf(this.#policy, tool) === "write"

  #isWrite({ tool }: Call): boolean {
    return this.#policy.tools?.get(tool)?.effect === "write"
  }

  async #ask(call: Call, live?: () => unknown): Promise<Answer> {
    if (live) {
      this.counts.suite++
      try {
        return { result: await live() }
      } catch (error) {
        if (!fitsNoRow(error)) throw error
        this.counts.suite--
      }
    }
    const assumed = this.#recordsOf(call).length > 0 ? undefined : this.#assume(call)
    if (assumed) {
      this.counts.assumed = (this.counts.assumed ?? 0) + 1
      if (assumed.recorded?.error !== undefined) throw errorOf(assumed.recorded)
      return assumed
    }
    this.counts.diverged = true
    const stub = JSON.stringify({ ...call, args: stubArgs(call.args), result: UNFILLED })
    throw errorWith(Outage, message("call_diverged", { tool: call.tool, stub }))
  }

  #assume(call: Call): Answer | undefined {
    const own = this.#recording.calls.filter((one) => one.tool === call.tool && this.#applies(one))
    const answered = own.filter((one) => one.error === undefined && this.#isCurrent(one))
    if (!this.#mayWrite(call))
      return this.#answerLike(
        call,
        answered.filter((one) => asksTheSame(one.args, call.args)),
      )

    const isSame = (one: RecordedCall): boolean => isReworded(lastingArgs(one.args ?? {}), lastingArgs(call.args ?? {}))
    const unused = answered.filter((one) => !this.#used.has(one))
    if (unused.some(isSame)) return this.#answerLike(call, unused.filter(isSame))
    const refused = own.filter((one) => one.error !== undefined && !failureIn(one).retryable)
    const again = refused.find((one) => isSame(one) && (!this.#used.has(one) || this.#stillHolds(one)))
    if (again) {
      this.#used.add(again)
      return { result: undefined, recorded: again }
    }
    const { tools, facts } = this.#policy
    // What a rule learns from the result, such as that a login worked, may rest on any argument.
    if ([...facts.values()].some((fact) => fact.tools.has(call.tool))) return undefined
    const isOnlyRefused = refused.some((one) => shareValue(one, call)) && !answered.some((one) => shareValue(one, call))
    if (!canJudge(call, this.#recording, this.#policy, isOnlyRefused)) return undefined
    return this.#answerLike(call, answered) ?? (tools?.get(call.tool)?.returns ? undefined : { result: { ok: true } })
  }

  #answerLike(call: Call, candidates: readonly RecordedCall[]): Answer | undefined {
    const { calls } = this.#recording
    const similar = nearestRecorded(candidates, call.args)
    if (!similar) return undefined
    const { recorded, result, replaced } = similar
    // What was recorded after it still holds, unless it shows a value that this call does not have.
    const later = JSON.stringify(calls.slice(calls.indexOf(recorded) + 1))
    if (replaced.some((value) => later.includes(JSON.stringify(value).slice(1, -1)))) return { result }
    this.#used.add(recorded)
    return { result, recorded }
  }
}

function keyOf({ tool, args }: Call): string {
  return canonicalJson([tool, lastingArgs(composed(args ?? {}))])
}

function fits(stub: RecordedCall, { tool, args }: Call): boolean {
  return stub.tool === tool && diff(stub.args ?? args, args, { subset: true }).length === 0
}

function shareValue(one: Call, other: Call): boolean {
  const values = new Set(textsIn(one.args))
  return textsIn(other.args).some((value) => values.has(value))
}

function errorOf(call: RecordedCall): ToolError {
  return new ToolError(errorText(call), failureIn(call))
}

function errorText({ error = "" }: RecordedCall): string {
  return typeof error === "string" ? error : error.message
}

function failureIn(call: RecordedCall): Failure {
  const { message, ...known } = isRecord(call.error) ? call.error : { message: "" }
  return { ...failureFromText(errorText(call)), ...known }
}
