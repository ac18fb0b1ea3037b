import { announce, forgetPersonal, settings, subscribe } from "./settings.ts"

/** The token with which all that this tab shows was fetched. */
let held = settings.token.get()
let wasRefused = false

/** `forget` is called as soon as the token is another or none, whichever tab changed it. */
export function watchSession(forget: () => void): void {
  forgetPersonal("others'")
  subscribe(() => {
    if (settings.token.get() === held) return
    held = settings.token.get()
    forgetPersonal("others'")
    forget()
  })
}

/** Another tab may have signed out a moment ago, before this one has been told. It is told now. */
export function hasSessionEnded(): boolean {
  const hasEnded = settings.token.get() !== held
  if (hasEnded) announce()
  return hasEnded
}

export function startSession(token: string): void {
  wasRefused = false
  settings.token.set(token)
}

export function endSession(): void {
  forgetPersonal("everyone's")
  settings.token.set(undefined)
}

/** A late answer to an earlier token must not end the session of the next. */
export function noteRefusal(token: string | undefined): void {
  if (token !== settings.token.get()) return
  wasRefused ||= token !== undefined
  endSession()
}

export function wasTokenRefused(): boolean {
  return wasRefused
}
