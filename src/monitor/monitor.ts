import { NO_POLICY, type Policy } from "../policy/policy.ts"
import { loadPolicy } from "../sources/policy-file.ts"
import { openStore } from "../store/open-store.ts"
import type { Store } from "../store/store.ts"
import { type RedactionSettings, Redactor } from "./redaction/redactor.ts"

/** Plain data, as each thread is given a copy. */
export interface MonitorSettings {
  store: string
  /** The policy's file. */
  policy?: string
  /** How long a trace must be quiet after its root, and a conversation before it counts as over. */
  settleMs: number
  idleMs: number
  redaction: RedactionSettings
}

/** All that receiving and settling work with. */
export interface Monitor {
  settings: MonitorSettings
  store: Store
  policy: Policy
  redactor: Redactor
}

export async function openMonitor(settings: MonitorSettings): Promise<Monitor> {
  const policy = settings.policy === undefined ? NO_POLICY : await loadPolicy(settings.policy)
  const redactor = new Redactor(settings.redaction, policy)
  return { settings, store: await openStore(settings.store), policy: redactor.seeingThrough(policy), redactor }
}
