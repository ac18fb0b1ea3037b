import { isReply } from "../../run/is-reply.ts"
import type { Session } from "../types.ts"
import { isSubAgent } from "./running-call.ts"

/** The person's text, or `null` for a message of the model or a tool. */
type Turn = string | null

/**
 * Tells the session those of the person's messages that it has not heard. A framework may give the whole history, the
 * end of it or only the new message, and a host may give the same again after a failure.
 */
export function hear(session: Session, history: readonly Turn[]): void {
  if (isSubAgent()) return
  const { steps } = session.toRun()
  const heard = steps.flatMap((step) => (step.kind === "user" ? [step.text] : []))
  const said = history.filter((turn) => turn !== null)
  const latest = history.slice(history.lastIndexOf(null) + 1) as string[]
  const continues = history.includes(null) && heard.every((text, index) => text === said[index])
  if (continues) {
    for (const text of said.slice(heard.length)) session.user(text)
    return
  }
  const unanswered = steps
    .slice(steps.findLastIndex(isReply) + 1)
    .flatMap((step) => (step.kind === "user" ? [step.text] : []))
  for (const text of latest.slice(overlap(unanswered, latest))) session.user(text)
}

/** How many messages end `before` and also start `after`. */
function overlap(before: readonly unknown[], after: readonly string[]): number {
  let length = Math.min(before.length, after.length)
  while (!before.slice(before.length - length).every((text, index) => text === after[index])) length--
  return length
}

/** A message's text, without its images and files. */
export function textOf(content: string | readonly object[]): string {
  if (typeof content === "string") return content
  return content.flatMap((part) => ("text" in part && typeof part.text === "string" ? [part.text] : [])).join("\n")
}
