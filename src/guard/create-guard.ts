import { composed } from "../base/composed.ts"
import { InputError } from "../base/errors.ts"
import { isRecord } from "../base/json.ts"
import type { SpentConfirmations } from "./confirmations.ts"
import { newSession, readSaved } from "./saved-session.ts"
import { GuardedSession } from "./session.ts"
import { SessionLog } from "./session-log.ts"
import { checkedSettings, type GuardSettings } from "./settings.ts"
import type { Guard, GuardOptions, SavedSession } from "./types.ts"

/** One for the process, as a host may make a guard for each request. */
export const spent: SpentConfirmations = new Map()

/** Enforces a policy on live conversations. One guard serves any number of sessions. */
export function createGuard(options: GuardOptions): Guard {
  const settings = checkedSettings(options)
  const { policy, enforced } = settings
  const allows = (tool: string): boolean => !enforced || !policy.allowlist || policy.tools?.has(composed(tool)) === true
  const offer = (tools: object): unknown =>
    Array.isArray(tools)
      ? tools.filter((tool, index) => allows(nameOf(tool, index)))
      : Object.fromEntries(Object.entries(tools).filter(([name]) => allows(name)))
  const guard: Guard = {
    allows,
    names: (tool) => policy.toolNames.has(tool),
    offer: offer as Guard["offer"],
    session: (given = {}) => new GuardedSession(guard, new SessionLog(settings, newSession(given, settings)), spent),
    restore: (saved) => new GuardedSession(guard, restoredLog(settings, saved), spent),
  }
  return guard
}

/** A call that was running when the session was saved will give no result. */
export function restoredLog(settings: GuardSettings, saved: SavedSession | string): SessionLog {
  const log = new SessionLog(settings, readSaved(saved))
  for (const step of log.state.steps) {
    if (step.kind === "tool" && step.status === "pending")
      log.abandon(step, "the session was restored before the call returned")
  }
  return log
}

function nameOf(tool: unknown, index: number): string {
  const name = isRecord(tool) ? (tool.name ?? (isRecord(tool.function) ? tool.function.name : undefined)) : tool
  if (typeof name === "string") return name
  throw new InputError(
    `guard.offer: tool ${index + 1} has no \`name\`, so the policy cannot say whether it is allowed.`,
  )
}
