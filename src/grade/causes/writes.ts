import { hash } from "node:crypto"
import { isRecord } from "../../base/json.ts"
import { namesCredential } from "../../base/name-meanings.ts"
import { effectOf, isAction, isHandover } from "../../policy/effects.ts"
import { guardedSecrets, maskSecrets } from "../../policy/evidence/quote.ts"
import { failureOf } from "../../policy/failure.ts"
import type { Policy } from "../../policy/policy.ts"
import { isFreeText } from "../../policy/reworded.ts"
import { isCall } from "../../policy/tools.ts"
import type { WriteDigest } from "../../run/grade.ts"
import type { Expected, ToolStep } from "../../run/run.ts"
import type { Played } from "../run-end.ts"
import { type Comparing, type Difference, differencesOf, spelling } from "./differences.ts"

export type WantedCall = NonNullable<Expected["calls"]>[number]

export interface MadeCall {
  step: ToolStep
  stepNumber: number
  /** Whether it took effect. */
  done: boolean | "unknown"
}

export function callsIn({ run, endings, state }: Played): MadeCall[] {
  return run.steps.flatMap((step, at): MadeCall[] => {
    if (step.kind !== "tool" || !isCall(state.policy, step)) return []
    const ending = endings.get(step)
    const isDone = ending?.status === "ok" && !ending.unsure
    const isOpen = !ending || ending.status === "unknown" || ending.status === "ok"
    const committed = ending?.status === "failed" ? failureOf(step, ending)?.committed : undefined
    return [{ step, stepNumber: at + 1, done: isDone || (isOpen ? "unknown" : (committed ?? false)) }]
  })
}

/** `maybe`: neither the policy nor its name says whether the tool changes anything. */
export type Role = "write" | "maybe" | "read"

export function roleOf(policy: Policy, tool: string): Role {
  if (effectOf(policy, tool) === undefined && policy.tools === undefined)
    return isHandover(policy, tool) ? "read" : "maybe"
  return isAction(policy, tool) ? "write" : "read"
}

/** What a passing run changed, as calls that another run can be compared with. */
export function writesIn(played: Played): WantedCall[] {
  return callsIn(played)
    .filter(({ step, done }) => done === true && roleOf(played.state.policy, step.tool) !== "read")
    .map(({ step }) => ({ tool: step.tool, ...(isRecord(step.args) && { args: wholeArgs(step) }) }))
}

function wholeArgs({ args, cut }: ToolStep): Record<string, unknown> {
  const isWhole = ([name]: [string, unknown]): boolean => cut?.args !== true && !cut?.args?.includes(name)
  return Object.fromEntries(Object.entries(args as object).filter(isWhole))
}

/** Three hex digits tell two values apart, and say next to nothing about either. */
export function digestOf(value: unknown): string {
  return hash("sha256", spelling(value)).slice(0, 3)
}

/** For a report, which may serve as a baseline and must not hold the values. Free text and secrets have no digest. */
export function writeDigests(played: Played): WriteDigest[] {
  const secrets = guardedSecrets(played.state)
  const isComparable = ([name, value]: [string, unknown]): boolean => {
    if (isFreeText(name, value) || namesCredential(name)) return false
    const text = secrets.length > 0 ? (JSON.stringify(value) ?? "") : ""
    return maskSecrets(text, secrets) === text
  }
  return writesIn(played).map(({ tool, args = {} }) => ({
    tool,
    fields: Object.entries(args)
      .filter(isComparable)
      .map(([name, value]) => ({ name, digest: digestOf(value) })),
  }))
}

/** How the calls of a run differ from the wanted ones, whatever their order. */
export interface Mismatch {
  /** In the order made. One with no `wanted` is a call too many. */
  made: { call: MadeCall; wanted?: WantedCall; differences: Difference[] }[]
  missing: WantedCall[]
}

export type Differ = (call: MadeCall, wanted: WantedCall) => Difference[]

export function differ(isFixed?: (tool: string, field: string) => boolean): Differ {
  return ({ step }, { tool, args, compare }) => {
    if (step.args === undefined || step.cut?.args === true) return []
    const comparing: Comparing = { only: compare, isFixed: isFixed && ((field) => isFixed(tool, field)) }
    const cut = step.cut?.args
    return differencesOf(step.args, args, comparing).filter(({ field }) => !cut?.includes(field))
  }
}

/** Each call is compared with each wanted one, so a run of thousands of writes is not compared at all. */
const MOST_PAIRS = 250_000

/** A call whose effect is unknown may stand for a wanted one, and is never held against the agent. */
export function mismatchOf(calls: readonly MadeCall[], wanted: readonly WantedCall[], compare: Differ): Mismatch {
  if (calls.length * wanted.length > MOST_PAIRS) return { made: [], missing: [] }
  const pairs = calls.flatMap((call) =>
    wanted
      .filter(({ tool }) => call.done !== false && tool === call.step.tool)
      .map((one) => ({ call, wanted: one, differences: compare(call, one) }))
      .filter(({ differences }) => call.done === true || differences.length === 0),
  )
  const distance = ({ call, wanted: { args = {} }, differences }: (typeof pairs)[number]): number =>
    differences.length === 0
      ? (call.done === true ? -2 : -1) - Object.keys(args).length / 1000
      : new Set(differences.map(({ field }) => field)).size + differences.length / 1000
  const partners = new Map<MadeCall, (typeof pairs)[number]>()
  const taken = new Set<WantedCall>()
  for (const pair of pairs.sort((one, other) => distance(one) - distance(other))) {
    if (partners.has(pair.call) || taken.has(pair.wanted)) continue
    partners.set(pair.call, pair)
    taken.add(pair.wanted)
  }
  return {
    made: calls
      .filter((call) => call.done === true && partners.get(call)?.differences.length !== 0)
      .map((call) => partners.get(call) ?? { call, differences: [] }),
    missing: wanted.filter((one) => !taken.has(one)),
  }
}
