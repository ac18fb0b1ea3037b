import { hash } from "node:crypto"
import { canonicalJson } from "../base/json.ts"
import type { Criterion } from "../policy/rubric/rubric.ts"
import type { Run } from "../run/run.ts"

/** Where a judge keeps its answers and what it learned of an endpoint, from one command to the next. */
export interface JudgeMemory {
  recall<Value>(key: string): Promise<Value | undefined>
  keep(key: string, value: unknown): Promise<void>
}

/** A cached answer quotes its run, so it names it as `about`, by which a deletion finds it. */
export type AnsweredRun = Pick<Run, "id" | "service" | "user" | "conversationId">

export function keyFor(content: unknown): string {
  return hash("sha256", canonicalJson(content), "hex")
}

const versions = new WeakMap<Criterion, string>()

/** A question's version is its content, so that scores of two wordings are never taken for one series. */
export function versionOf(criterion: Criterion): string {
  const version = versions.get(criterion) ?? keyFor(criterion).slice(0, 10)
  versions.set(criterion, version)
  return version
}
