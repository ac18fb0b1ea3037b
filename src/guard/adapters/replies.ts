import { ReplyDenied } from "../reply-denied.ts"
import type { Session } from "../types.ts"
import { isSubAgent } from "./running-call.ts"

export function checkReply(session: Session, text: string): void {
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
