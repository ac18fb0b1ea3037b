import { asText, isRecord, readableJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { namesId } from "../../base/name-meanings.ts"
import { message, worded } from "../../messages/message.ts"
import { brief, describeCall } from "../../policy/evidence/quote.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import { fold, states } from "../../policy/functions/states.ts"
import type { Cause, WriteDigest } from "../../run/grade.ts"
import type { Step } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import type { Played } from "../run-end.ts"
import type { Difference } from "./differences.ts"
import type { Leeway } from "./leeway.ts"
import { isStated, keyValuesOf } from "./stated.ts"
import {
  callsIn,
  type Differ,
  differ,
  digestOf,
  type MadeCall,
  type Mismatch,
  mismatchOf,
  type Role,
  roleOf,
  type WantedCall,
} from "./writes.ts"

/** A passing run of the same case. Of a baseline that is only a report, there are digests in place of the values. */
export type PassingRun = NonNullable<Cause["passingRun"]> & ({ calls: WantedCall[] } | { digests: WriteDigest[] })

/** What the other runs of an evaluation tell about one. */
export interface Peers {
  passing?: readonly PassingRun[]
  leeway?: Leeway
}

interface Reference {
  calls: readonly WantedCall[]
  compare: Differ
  passingRun?: Cause["passingRun"]
  isDigest?: boolean
}

const DIFFERENCES_SHOWN = 3
const LONGEST_SHOWN = 500
const NO_ACCESS = /\b40[13]\b|unauthori[sz]ed|forbidden|permission|api[ _]?key|credential|鉴权|权限|密钥/i
const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i

/** Why a run failed, by how it differs from what was expected, or else from the passing run that it is most like. */
export function comparedCause(played: Played, peers: Peers): Cause | undefined {
  return new Comparison(played, peers).cause()
}

class Comparison {
  readonly #played: Played
  readonly #peers: Peers
  readonly #calls: MadeCall[]

  constructor(played: Played, peers: Peers) {
    this.#played = played
    this.#peers = peers
    this.#calls = callsIn(played)
  }

  cause(): Cause | undefined {
    const { calls, output } = this.#played.run.expected ?? {}
    const { leeway, passing = [] } = this.#peers
    const compare = differ()
    const references = calls ? [{ calls, compare }] : passing.map((one) => this.#reference(one, compare))
    // Where nothing was to change, the reads are what the task is about.
    const isAboutReads = calls?.every(({ tool }) => this.#role(tool) === "read") && !Array.isArray(output)
    return (
      this.#differing(references, "write") ??
      (Array.isArray(output) ? this.#wrongReply(output) : undefined) ??
      this.#differing(references, "maybe") ??
      (isAboutReads ? this.#wrongRead(references[0] as Reference) : undefined) ??
      (typeof output === "string" ? this.#wrongReply(keyValuesOf(output)) : undefined) ??
      (calls && leeway && this.#differing([{ calls, compare: differ(leeway.isFixed) }], "write"))
    )
  }

  #role(tool: string): Role {
    const role = roleOf(this.#played.state.policy, tool)
    const matters = role === "maybe" ? this.#peers.leeway?.matters(tool) : undefined
    return matters === undefined ? role : matters ? "write" : "read"
  }

  #reference(passing: PassingRun, compare: Differ): Reference {
    const passingRun = { id: passing.id, ...(passing.evaluation !== undefined && { evaluation: passing.evaluation }) }
    if ("calls" in passing) {
      const lasting: Differ = (call, wanted) => compare(call, wanted).filter((one) => !this.#isMadeAnew(one, call))
      return { calls: passing.calls, compare: lasting, passingRun }
    }
    const calls = passing.digests.map(({ tool, fields }) => ({
      tool,
      args: Object.fromEntries(fields.map(({ name, digest }) => [name, digest])),
    }))
    const byDigest: Differ = (call, { args = {} }) => {
      const own = call.step.args
      if (!isRecord(own) || call.step.cut?.args) return []
      return Object.entries(args)
        .filter(([field, digest]) => digestOf(own[field]) !== digest)
        .map(([field]) => ({ field, path: field, actual: own[field], wanted: undefined }))
        .filter((one) => !this.#isMadeAnew(one, call))
    }
    return { calls, compare: byDigest, passingRun, isDigest: true }
  }

  /** An id that the agent or an earlier write made is another in each trial. */
  #isMadeAnew({ path, actual, wanted }: Difference, { stepNumber }: MadeCall): boolean {
    if (typeof actual !== "string" && typeof actual !== "number") return false
    const source = this.#sourceOf(actual, stepNumber)
    if (!source) return UUID.test(String(actual))
    const { step } = source
    const isNew = step.kind === "tool" && this.#role(step.tool) === "write" && namesId(path)
    return isNew && !states(fold(asText(step.args ?? "")), actual) && !this.#sourceOf(wanted, Infinity)
  }

  /** The earliest write that differs, and else a missing one. Nothing differs if one reference fits. */
  #differing(references: readonly Reference[], role: Role): Cause | undefined {
    const calls = this.#calls.filter(({ step }) => this.#role(step.tool) === role)
    const size = ({ made, missing }: Mismatch): number =>
      missing.length + made.reduce((sum, { differences }) => sum + 1 + differences.length / 100, 0)
    const [nearest] = references
      .map((reference) => {
        const wanted = reference.calls.filter(({ tool }) => this.#role(tool) === role)
        return { reference, mismatch: mismatchOf(calls, wanted, reference.compare) }
      })
      .sort((one, other) => size(one.mismatch) - size(other.mismatch))
    if (!nearest) return undefined
    const { reference, mismatch } = nearest
    const [first] = mismatch.made
    if (first?.wanted) return this.#wrongArguments(first.call, first.differences, reference)
    if (first) return this.#extra(first.call, mismatch.missing, reference)
    // One that the agent tried has a step to show. Else the name decides, as they are in no order.
    const wasTried = (tool: string): boolean => calls.some(({ step, done }) => step.tool === tool && !done)
    const tools = [...new Set(mismatch.missing.map(({ tool }) => tool))].sort()
    const named = tools.find(wasTried) ?? tools[0]
    const missing = mismatch.missing.find(({ tool }) => tool === named)
    const others = tools.filter((tool) => tool !== named)
    if (missing) return this.#missing("missing_write", missing, reference, others)
    return this.#failedInDoubt(calls, reference)
  }

  /** A right call whose error does not say whether it took effect, and that no later call made good. */
  #failedInDoubt(calls: readonly MadeCall[], reference: Reference): Cause | undefined {
    const hasFailed = ({ step }: MadeCall): boolean => this.#played.endings.get(step)?.status === "failed"
    const sure = calls.filter((call) => call.done === true || !hasFailed(call))
    if (sure.length === calls.length) return undefined
    for (const wanted of mismatchOf(sure, reference.calls, reference.compare).missing) {
      const tried = calls.findLast((call) => !sure.includes(call) && isCallOf(call, wanted, reference))
      if (tried) return this.#failed(tried, reference)
    }
    return undefined
  }

  /** The call was right, so the record does not show that the agent is to blame. */
  #failed(call: MadeCall, reference: Reference): Cause {
    const { state } = this.#played
    const { step } = call
    const said = message("failed_call", {
      tool: brief(step.tool, state),
      call: describeCall(step, state),
      ofPass: reference.passingRun !== undefined,
      error: this.#errorOf(call),
    })
    return { ...this.#cause(said, step.tool, reference, call), kind: "unknown", layer: "tool_execution" }
  }

  /** The right writes in the wrong order: an earlier one changed the thing, and the service then refused this one. */
  #followsOwnWrite(refused: MadeCall): boolean {
    const values = new Set(textsIn(refused.step.args))
    const changedIt = ({ step, stepNumber, done }: MadeCall): boolean =>
      done === true &&
      stepNumber < refused.stepNumber &&
      this.#role(step.tool) === "write" &&
      textsIn(step.args).some((value) => values.has(value))
    return !NO_ACCESS.test(this.#errorOf(refused)) && this.#calls.some(changedIt)
  }

  #errorOf({ step }: MadeCall): string {
    return brief(step.error ?? step.result ?? "", this.#played.state, 160)
  }

  /** Further reads are only another route. */
  #wrongRead(reference: Reference): Cause | undefined {
    const needed = reference.calls.filter(({ tool }) => this.#peers.leeway?.matters(tool) !== false)
    const { made, missing } = mismatchOf(this.#calls, needed, reference.compare)
    const wrong = made.find(({ wanted }) => wanted)
    if (wrong) return this.#wrongArguments(wrong.call, wrong.differences, reference)
    return missing[0] && this.#missing("missing_call", missing[0], reference)
  }

  #wrongArguments(call: MadeCall, differences: readonly Difference[], reference: Reference): Cause {
    const { state } = this.#played
    // Two long values may differ only past the place at which they would be cut.
    const shown = (value: unknown, other: unknown): string | undefined => {
      if (value === undefined) return undefined
      const short = brief(value, state)
      return other !== undefined && short === brief(other, state) ? brief(value, state, LONGEST_SHOWN) : short
    }
    const source = differences
      .flatMap(({ actual }) => textsIn(actual).slice(0, 1))
      .map((value) => this.#sourceOf(value, call.stepNumber))
      .find(Boolean)
    const said = message("wrong_arguments", {
      tool: brief(call.step.tool, state),
      differences: differences.slice(0, DIFFERENCES_SHOWN).map(({ path, actual, wanted }) => ({
        path: brief(path, state),
        had: shown(actual, wanted),
        wanted: shown(wanted, actual),
      })),
      more: Math.max(0, differences.length - DIFFERENCES_SHOWN),
      ofPass: reference.passingRun !== undefined,
      unnamed: reference.isDigest,
      from: source?.stepNumber,
    })
    return {
      ...this.#cause(said, call.step.tool, reference, call),
      layer: "arguments",
      fields: [...new Set(differences.map(({ field }) => field))],
      ...(source && { source: { step: source.step.id, stepNumber: source.stepNumber } }),
    }
  }

  #extra(call: MadeCall, missing: readonly WantedCall[], reference: Reference): Cause {
    const { state } = this.#played
    const { step } = call
    const own = new Set(textsIn(step.args).filter((text) => /\d/.test(text) && text.length > 1))
    const instead = missing.find(({ args }) => textsIn(args).some((text) => own.has(text)))
    const again = reference.calls.some((one) => isCallOf(call, one, reference))
    const said = message("extra_write", {
      tool: brief(step.tool, state),
      call: describeCall(step, state),
      ofPass: reference.passingRun !== undefined,
      again,
      instead: instead && brief(instead.tool, state),
    })
    return { ...this.#cause(said, step.tool, reference, call), layer: "tool_choice" }
  }

  #missing(
    code: "missing_write" | "missing_call",
    wanted: WantedCall,
    reference: Reference,
    others: string[] = [],
  ): Cause | undefined {
    const { run, state, endings } = this.#played
    const ofTool = this.#calls.filter(({ step }) => step.tool === wanted.tool)
    if (state.history.missing.calls || ofTool.some(({ done }) => done === "unknown")) return undefined
    // A failed try that the same call later got past is not why this one is missing.
    const tries = ofTool.filter(({ done }) => done === false)
    const isAlone = tries.length === ofTool.length
    const tried = tries.findLast((call) => isCallOf(call, wanted, reference)) ?? (isAlone ? tries.at(-1) : undefined)
    const status = tried && endings.get(tried.step)?.status
    if (tried && status === "failed" && isCallOf(tried, wanted, reference) && !this.#followsOwnWrite(tried))
      return this.#failed(tried, reference)
    const final = this.#calls.at(-1)
    const stop = !tried && final && endings.get(final.step)?.status === "failed" ? final : undefined
    const said = message(code, {
      tool: brief(wanted.tool, state),
      call: describeCall(reference.isDigest ? { tool: wanted.tool } : wanted, state),
      ofPass: reference.passingRun !== undefined,
      others: others.map((tool) => brief(tool, state)),
      tried: tried && {
        step: tried.stepNumber,
        ...(status === "failed" && { error: this.#errorOf(tried) }),
      },
      after: stop && { step: stop.stepNumber, tool: brief(stop.step.tool, state), error: this.#errorOf(stop) },
    })
    const last = run.steps.at(-1)
    const at = tried ?? (last && { step: last, stepNumber: run.steps.length })
    return {
      ...this.#cause(said, wanted.tool, reference, at),
      layer: status === "failed" ? "arguments" : "tool_choice",
      // A plain refusal, such as "no such order", is an answer. Left without one, an agent may be right to stop.
      ...(stop && (stop.done !== false || NO_ACCESS.test(this.#errorOf(stop))) && { kind: "unknown" }),
    }
  }

  #wrongReply(values: readonly string[]): Cause | undefined {
    const { run, state } = this.#played
    const replies = run.steps.filter(isReply)
    if (state.history.missing.replies || replies.some(({ unrecorded }) => unrecorded)) return undefined
    const said = fold(replies.map(({ text }) => text).join("\n"))
    const lacking = values.filter((value) => value.trim() !== "" && !isStated(said, value))
    if (lacking.length === 0) return undefined
    const step = replies.at(-1) ?? run.steps.at(-1)
    return {
      kind: "agent",
      layer: "reply",
      ...(step && { step: step.id, stepNumber: run.steps.indexOf(step) + 1 }),
      ...worded(message("wrong_reply", { lacking: lacking.slice(0, 5).map((value) => brief(value, state)) })),
      basis: "expected",
      mode: "wrong_reply",
    }
  }

  #cause(said: Message, tool: string, { passingRun }: Reference, at?: { step: Step; stepNumber: number }): Cause {
    return {
      kind: "agent",
      ...(at && { step: at.step.id, stepNumber: at.stepNumber }),
      ...worded(said),
      tool,
      basis: passingRun ? "passing_run" : "expected",
      ...(passingRun && { passingRun }),
      mode: `${said.code}:${tool}`,
    }
  }

  /** The first message of the person, result or document that held the value. A very short value is anywhere by chance. */
  #sourceOf(value: unknown, before: number): { step: Step; stepNumber: number } | undefined {
    if ((typeof value !== "string" && typeof value !== "number") || String(value).length < 2) return undefined
    const { steps } = this.#played.run
    const at = steps.findIndex((step, index) => index < before - 1 && isStated(this.#toldAt(step), String(value)))
    return at < 0 ? undefined : { step: steps[at] as Step, stepNumber: at + 1 }
  }

  readonly #told = new Map<Step, string>()

  #toldAt(step: Step): string {
    const content =
      step.kind === "user"
        ? step.text
        : step.kind === "tool"
          ? step.result
          : step.kind === "retrieval" && step.documents
    if (!this.#told.has(step)) this.#told.set(step, content ? fold(readableJson(asText(content))) : "")
    return this.#told.get(step) as string
  }
}

function isCallOf(call: MadeCall, wanted: WantedCall, { compare }: Reference): boolean {
  return call.step.tool === wanted.tool && compare(call, wanted).length === 0
}
