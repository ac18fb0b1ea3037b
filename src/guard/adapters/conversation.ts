import type { Step } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import { ReplyDenied } from "../guard-stream.ts"
import type { GuardedSession } from "../session.ts"
import type { Session } from "../types.ts"
import { isSubAgent } from "./calls.ts"

/** The person's text, the agent's message to them, or `null` for any other message. */
export type Turn = string | { reply: string } | null

/**
 * Tells the session those of the person's messages that it has not heard. A framework may give the whole history, the
 * end of it or only the new message, and a host may give the same again after a failure. The message
 * that the person answers is passed on too, where the host wrote it or another session did. `recorded` are the
 * session's own steps, which spare a copy of it.
 */
export function passUserMessages(session: Session, history: readonly Turn[], recorded?: readonly Step[]): void {
  if (isSubAgent()) return
  const steps = recorded ?? session.toRun().steps
  const textsIn = (some: typeof steps): unknown[] => some.flatMap((step) => (step.kind === "user" ? [step.text] : []))
  const heard = textsIn(steps)
  const said = history.filter((turn) => typeof turn === "string")
  const answered = history.findLastIndex((turn) => typeof turn !== "string")
  const latest = history.slice(answered + 1) as string[]
  const continues = answered >= 0 && heard.every((text, index) => text === said[index])
  const unanswered = textsIn(steps.slice(steps.findLastIndex(isReply) + 1))
  const unheard = continues ? said.slice(heard.length) : latest.slice(overlap(unanswered, latest))

  const asked = (history[answered] as Exclude<Turn, string> | undefined)?.reply.trim()
  // Part of a history may be sent a second time, and its question and yes must not count again.
  const known = steps.filter(isReply).slice(continues ? -1 : 0)
  const isNew = asked && !known.some(({ text }) => text?.trim() === asked)
  for (const [at, text] of unheard.entries()) {
    if (isNew && at === unheard.length - latest.length) (session as Partial<GuardedSession>).noteReply?.(asked)
    session.user(text)
  }
}

/** How many messages end `before` and also start `after`. */
function overlap(before: readonly unknown[], after: readonly string[]): number {
  let length = Math.min(before.length, after.length)
  while (!before.slice(before.length - length).every((text, index) => text === after[index])) length--
  return length
}

/** A message's text, without its images, files and reasoning. */
export function textIn(content: string | readonly object[], between = "\n"): string {
  if (typeof content === "string") return content
  return content.flatMap((part) => (isSaid(part) ? [part.text] : [])).join(between)
}

function isSaid(part: { type?: unknown; text?: unknown }): part is { text: string } {
  return typeof part.text === "string" && part.type !== "reasoning"
}

export function requireSafeReply(session: Session, text: string): void {
  if (isSubAgent()) return
  const decided = session.reply(text)
  if (decided.status === "denied") throw new ReplyDenied(decided)
}

/**
 * Passes on a model's events unchanged and in order, each once its text is known to be safe. An event without text may
 * be the provider's copy of the next one, or sum up the reply, so it waits for the next text, or for the verdict.
 */
export async function* checkEvents<Event>(
  session: Session,
  events: AsyncIterable<Event>,
  textOf: (event: Event) => string,
): AsyncGenerator<Event> {
  if (isSubAgent()) return yield* events
  const source = events[Symbol.asyncIterator]()
  const waiting: { event: Event; end: number }[] = []
  let read = 0
  const take = (event: Event): string => {
    const text = textOf(event)
    read += text.length
    waiting.push({ event, end: text === "" ? Number.POSITIVE_INFINITY : read })
    return text
  }
  async function* texts(first: string): AsyncGenerator<string> {
    yield first
    for (let next = await source.next(); !next.done; next = await source.next()) yield take(next.value)
  }
  const release = (count: number): Event[] => waiting.splice(0, count).map(({ event }) => event)

  try {
    // What comes before the reply, such as reasoning, is only one event behind.
    let first = ""
    while (first === "") {
      const next = await source.next()
      if (next.done) return yield* release(waiting.length)
      first = take(next.value)
      if (first === "") yield* release(waiting.length - 1)
    }
    let safe = 0
    for await (const part of session.stream(texts(first))) {
      safe += part.length
      yield* release(waiting.findLastIndex(({ end }) => end <= safe) + 1)
    }
    yield* release(waiting.length)
  } finally {
    await source.return?.()
  }
}
