import type { Prices } from "../judge/price.ts"
import type { PolicyDefinition } from "../policy/definition.ts"
import { NO_POLICY, type Policy } from "../policy/policy.ts"
import { loadPolicy } from "../sources/policy-file.ts"
import { loadPrices } from "../sources/price-file.ts"
import { openStore } from "../store/open-store.ts"
import type { Store } from "../store/store.ts"
import { type RedactionSettings, Redactor } from "./redaction/redactor.ts"

/** Plain data, as each thread is given a copy. */
export interface MonitorSettings {
  store: string
  /** As it was at the start, so that a thread which starts later does not read an edited file. A module goes by its path. */
  policy?: PolicyDefinition | string
  /** The file of the user's prices. */
  prices?: string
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
  prices: Prices
  /** For the guard, which sees text that was not redacted. */
  loadedPolicy: Policy
  redactor: Redactor
}

export async function openMonitor(settings: MonitorSettings): Promise<Monitor> {
  const policy = settings.policy === undefined ? NO_POLICY : await loadPolicy(settings.policy)
  const prices = await loadPrices(settings.prices)
  const redactor = new Redactor(settings.redaction, policy)
  return {
    settings,
    store: await openStore(settings.store),
    policy: redactor.seeingThrough(policy),
    loadedPolicy: policy,
    prices,
    redactor,
  }
}
