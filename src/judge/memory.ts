import { hash } from "node:crypto"
import { canonicalJson } from "../base/json.ts"

/** Where a judge keeps its answers and what it learned of an endpoint, from one command to the next. */
export interface JudgeMemory {
  recall<Value>(key: string): Promise<Value | undefined>
  keep(key: string, value: unknown): Promise<void>
}

export function keyFor(content: unknown): string {
  return hash("sha256", canonicalJson(content), "hex")
}
