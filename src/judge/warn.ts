import { AsyncLocalStorage } from "node:async_hooks"
import type { Message } from "../base/message.ts"
import { say } from "../messages/language.ts"
import { maskText } from "../redaction/secrets.ts"

type Listener = (warning: Message) => void

const scopes = new AsyncLocalStorage<{ listener: Listener; told: Set<string> }>()
const everywhere = {
  listener: (warning: Message): void => process.emitWarning(warningLine(warning), { code: warning.code }),
  told: new Set<string>(),
}

/** For what is worth saying while work is under way. Whoever listens decides where it goes. */
export function warn(warning: Message): void {
  ;(scopes.getStore() ?? everywhere).listener(warning)
}

/** For what every trial would repeat. */
export function warnOnce(warning: Message): void {
  const { listener, told } = scopes.getStore() ?? everywhere
  const key = JSON.stringify(warning)
  if (!told.has(key)) listener(warning)
  told.add(key)
}

/** Sets who hears the warnings of this thread, and has been told none yet. */
export function onWarning(listener: Listener): void {
  everywhere.listener = listener
  everywhere.told.clear()
}

/** The warnings that `work` gives go to `listener` alone. */
export function withWarningsTo<Result>(listener: Listener, work: () => Result): Result {
  return scopes.run({ listener, told: new Set() }, work)
}

/** An endpoint's text may hold a key, and may not steer the terminal. */
export function warningLine(warning: Message): string {
  return maskText(say(warning)).replace(/\p{Cc}+/gu, " ")
}
