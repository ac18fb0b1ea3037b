import { hash } from "node:crypto"
import { canonicalJson } from "../base/json.ts"
import type { Criterion } from "../policy/rubric/rubric.ts"

/** Where a judge keeps its answers and what it learned of an endpoint, from one command to the next. */
export interface JudgeMemory {
  recall<Value>(key: string): Promise<Value | undefined>
  keep(key: string, value: unknown): Promise<void>
}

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
